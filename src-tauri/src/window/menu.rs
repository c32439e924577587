//! The menu bar of macOS, without which copy and paste have no keys there, and the tray's menu.

use tauri::{
    AppHandle, Wry,
    menu::{Menu, MenuBuilder, MenuEvent, MenuItem, SubmenuBuilder},
};

use super::closing;
use crate::{log_failure, preferences, window};

const OPEN: &str = "open";
const QUIT: &str = "quit";

/// Puts the menu bar in the window's language.
pub fn refresh(app: &AppHandle) {
    if cfg!(target_os = "macos") {
        let set = bar(app).and_then(|bar| app.set_menu(bar));
        log_failure(set.map(drop), "the menus were not set");
    }
}

fn bar(app: &AppHandle) -> tauri::Result<Menu<Wry>> {
    let words = preferences::words(app);
    let text = |name: &str| words.text(&format!("desktop.menu_{name}"));
    // The system's own item would end the app without asking.
    let quit = MenuItem::with_id(app, QUIT, words.text("desktop.quit"), true, Some("Cmd+Q"))?;
    let own = SubmenuBuilder::new(app, &app.package_info().name)
        .about_with_text(text("about"), None)
        .separator()
        .services_with_text(text("services"))
        .separator()
        .hide_with_text(text("hide"))
        .hide_others_with_text(text("hide_others"))
        .show_all_with_text(text("show_all"))
        .separator()
        .item(&quit)
        .build()?;
    let edit = SubmenuBuilder::new(app, text("edit"))
        .undo_with_text(text("undo"))
        .redo_with_text(text("redo"))
        .separator()
        .cut_with_text(text("cut"))
        .copy_with_text(text("copy"))
        .paste_with_text(text("paste"))
        .select_all_with_text(text("select_all"))
        .build()?;
    let window = SubmenuBuilder::new(app, text("window"))
        .minimize_with_text(text("minimize"))
        .maximize_with_text(text("zoom"))
        .fullscreen_with_text(text("full_screen"))
        .separator()
        .close_window_with_text(text("close"))
        .build()?;
    Menu::with_items(app, &[&own, &edit, &window])
}

pub fn of_tray(app: &AppHandle) -> tauri::Result<Menu<Wry>> {
    let words = preferences::words(app);
    MenuBuilder::new(app)
        .text(OPEN, words.text("desktop.open"))
        .text(QUIT, words.text("desktop.quit"))
        .build()
}

pub fn chosen(app: &AppHandle, event: MenuEvent) {
    match event.id().as_ref() {
        OPEN => window::come_forward(app),
        QUIT => closing::quit(app),
        _ => {}
    }
}
