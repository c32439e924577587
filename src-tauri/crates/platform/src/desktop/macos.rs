use std::sync::OnceLock;

use notify_rust::{Notification, error::Result};

use super::Alert;

pub fn avoid_blank_window() {}

pub fn has_display() -> bool {
    true
}

pub fn can_have_tray() -> bool {
    true
}

pub fn attach_console() {}

pub(super) fn adapt(_: &mut Notification, alert: &Alert) -> Result<()> {
    static NAMED: OnceLock<bool> = OnceLock::new();
    // It can be named only once. Outside a bundle that fails, and the system picks a sender.
    if let Some(sender) = &alert.sender {
        NAMED.get_or_init(|| notify_rust::set_application(sender).is_ok());
    }
    Ok(())
}
