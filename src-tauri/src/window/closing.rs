//! Closing the window or quitting, which asks first while agents are at work.

use std::sync::atomic::{AtomicBool, Ordering};

use convene_engine::Engine;
use tauri::{AppHandle, Manager, WebviewWindow};
use tauri_plugin_dialog::{DialogExt, MessageDialogButtons, MessageDialogResult};

use crate::{preferences, window};

static IS_ASKING: AtomicBool = AtomicBool::new(false);

pub fn quit(app: &AppHandle) {
    match window::find(app).filter(|_| app.state::<Engine>().is_at_work()) {
        Some(window) => ask(window),
        None => app.exit(0),
    }
}

pub fn ask(window: WebviewWindow) {
    let app = &window.app_handle().clone();
    if IS_ASKING.swap(true, Ordering::Relaxed) {
        return;
    }
    // The question hangs from the window, which may be in the tray.
    if !window::is_in_front() {
        window::come_forward(app);
    }
    let words = preferences::words(app);
    let [keep, stop, cancel] =
        ["keep", "stop", "cancel"].map(|choice| words.text(&format!("desktop.closing_{choice}")));
    let buttons = MessageDialogButtons::YesNoCancelCustom(keep.clone(), stop.clone(), cancel);
    app.dialog()
        .message(words.text("desktop.closing_text"))
        .title(words.text("desktop.closing_title"))
        .buttons(buttons)
        .parent(&window)
        .show_with_result(move |answer| {
            IS_ASKING.store(false, Ordering::Relaxed);
            match answer {
                MessageDialogResult::Custom(label) if label == keep => window::withdraw(&window),
                MessageDialogResult::Custom(label) if label == stop => window.app_handle().exit(0),
                _ => {}
            }
        });
}
