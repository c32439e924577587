//! The one window: opening it, and where it stands.

mod closing;
pub mod menu;
mod tray;

use std::{
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
};

use convene_engine::Engine;
use tauri::{
    AppHandle, DragDropEvent, Manager, Url, WebviewWindow, WebviewWindowBuilder, WindowEvent,
};

use crate::{files, log_failure, size};

/// Kept from events, since asking the window would wait for the main thread.
static IS_IN_FRONT: AtomicBool = AtomicBool::new(false);

pub fn open(app: &AppHandle, home: &Path) -> tauri::Result<()> {
    for config in &app.config().app.windows {
        let mut config = config.clone();
        app.manage(size::Memory::restore(home, &mut config));
        let window = WebviewWindowBuilder::from_config(app, &config)?
            .data_directory(home.join("webview"))
            .on_navigation(is_own_page)
            .build()?;
        let own = window.clone();
        window.on_window_event(move |event| heed(&own, event));
    }
    Ok(())
}

/// Whether this is the app's page, which no link, clicked or dropped, may replace. Windows has the second form.
fn is_own_page(url: &Url) -> bool {
    url.scheme() == "tauri" || url.host_str() == Some("tauri.localhost")
}

fn heed(window: &WebviewWindow, event: &WindowEvent) {
    match event {
        WindowEvent::Focused(is_focused) => IS_IN_FRONT.store(*is_focused, Ordering::Relaxed),
        WindowEvent::Resized(size) => log_failure(
            window.state::<size::Memory>().note(window, *size),
            "the window's size will not be remembered",
        ),
        WindowEvent::DragDrop(DragDropEvent::Drop { paths, .. }) => files::hold(window, paths),
        WindowEvent::CloseRequested { api, .. } if window.state::<Engine>().is_at_work() => {
            api.prevent_close();
            closing::ask(window.clone());
        }
        _ => {}
    }
}

pub fn find(app: &AppHandle) -> Option<WebviewWindow> {
    app.get_webview_window("main")
}

pub fn is_in_front() -> bool {
    IS_IN_FRONT.load(Ordering::Relaxed)
}

/// Brings the window out from behind others, or out of the tray.
pub fn come_forward(app: &AppHandle) {
    let Some(window) = find(app) else { return };
    let raise = || {
        window.show()?;
        window.unminimize()?;
        window.set_focus()?;
        tray::hide(app)
    };
    log_failure(raise(), "the window did not come forward");
}

/// Into the tray, or where there can be none, only as far as the task bar.
pub fn withdraw(window: &WebviewWindow) {
    let withdrawn = match tray::show(window.app_handle()) {
        Ok(()) => window.hide(),
        Err(error) => {
            tracing::warn!(%error, "there is no tray icon, so the window is minimised");
            window.minimize()
        }
    };
    log_failure(withdrawn, "the window stays open");
}
