// Without this, Windows opens a console beside the window.
#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

fn main() -> tauri::Result<()> {
    convene_documents::serve_if_child();
    convene_platform::token::launch_if_child();
    convene_desktop::draw_if_child();
    convene_desktop::run()
}
