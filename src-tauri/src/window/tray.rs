//! The tray icon, which shows only while the window is away. It is made when it is first needed,
//! so that a start does not pay for its library.

use std::io;

use convene_platform::desktop::can_have_tray;
use tauri::{
    AppHandle,
    tray::{MouseButton, MouseButtonState, TrayIcon, TrayIconBuilder, TrayIconEvent},
};

use super::menu;
use crate::window;

const ID: &str = "convene";

pub fn show(app: &AppHandle) -> tauri::Result<()> {
    // The language may have changed since the last time.
    let menu = menu::of_tray(app)?;
    if let Some(tray) = app.tray_by_id(ID) {
        tray.set_menu(Some(menu))?;
        return tray.set_visible(true);
    }
    if !can_have_tray() {
        return Err(io::Error::other("libayatana-appindicator3 cannot be loaded").into());
    }
    let mut tray = TrayIconBuilder::with_id(ID)
        .tooltip(&app.package_info().name)
        .menu(&menu)
        .show_menu_on_left_click(cfg!(target_os = "macos"));
    if !cfg!(target_os = "macos") {
        tray = tray.on_tray_icon_event(open_on_click);
    }
    if let Some(icon) = app.default_window_icon() {
        tray = tray.icon(icon.clone());
    }
    tray.build(app).map(drop)
}

/// Hides the icon but keeps it, because Linux's library cannot publish a second one under the same name.
pub fn hide(app: &AppHandle) -> tauri::Result<()> {
    app.tray_by_id(ID)
        .map_or(Ok(()), |tray| tray.set_visible(false))
}

fn open_on_click(tray: &TrayIcon, event: TrayIconEvent) {
    if let TrayIconEvent::Click {
        button: MouseButton::Left,
        button_state: MouseButtonState::Up,
        ..
    } = event
    {
        window::come_forward(tray.app_handle());
    }
}
