use notify_rust::{Notification, error::Result};

use super::Alert;

pub fn avoid_blank_window() {}

pub fn has_display() -> bool {
    true
}

pub fn can_have_tray() -> bool {
    true
}

/// A program with a window has no console, and so prints nowhere until it joins its parent's.
#[expect(unsafe_code, reason = "the standard library has no such call")]
pub fn attach_console() {
    const PARENT: u32 = u32::MAX;
    // SAFETY: this is its documented signature, and it takes no pointer.
    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn AttachConsole(process: u32) -> i32;
    }
    // If the parent has none, there is nobody to tell.
    AttachConsole(PARENT);
}

pub(super) fn adapt(notification: &mut Notification, alert: &Alert) -> Result<()> {
    // Windows drops a notification from a sender that it does not know.
    if let Some(sender) = &alert.sender {
        notification.app_id(sender);
    }
    Ok(())
}
