//! What the window needs of the desktop around it.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(windows)]
mod windows;

use notify_rust::{Notification, NotificationResponse, error::Result};

#[cfg(target_os = "linux")]
use self::linux as system;
#[cfg(target_os = "macos")]
use self::macos as system;
#[cfg(windows)]
use self::windows as system;
pub use system::{attach_console, avoid_blank_window, can_have_tray, has_display};

/// A system notification. All its text is shown as it is.
pub struct Alert {
    /// The identifier by which the system knows the app, if an installer has told it.
    pub sender: Option<String>,
    pub title: String,
    pub text: String,
    /// What a click does, for systems that show it as a button.
    pub action: String,
}

impl Alert {
    /// Blocks until the notification has gone, and says whether it was clicked.
    pub fn show(&self) -> Result<bool> {
        let mut notification = Notification::new();
        notification
            .summary(&self.title)
            .body(&self.text)
            .action("default", &self.action);
        system::adapt(&mut notification, self)?;
        let mut is_clicked = false;
        let note = |response: &NotificationResponse| {
            is_clicked = !matches!(response, NotificationResponse::Closed(_));
        };
        notification.show()?.wait_for_response(note)?;
        Ok(is_clicked)
    }
}
