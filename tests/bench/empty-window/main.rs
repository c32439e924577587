//! A window with a heading, a text field and a button, and nothing behind them.

fn main() -> tauri::Result<()> {
    tauri::Builder::default().run(tauri::generate_context!())
}
