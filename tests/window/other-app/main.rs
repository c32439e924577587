//! Another application on a test's display, from which a file is copied or dragged.
//!
//! `other-app image FILE` and `other-app file FILE` fill the clipboard. `other-app drag FILE` opens a
//! window at the screen's bottom left corner to drag the file from. Each prints `ready`.

#[cfg(target_os = "linux")]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    use gtk::{
        Clipboard, SelectionData, TargetEntry, TargetFlags, gdk, gdk_pixbuf::Pixbuf, glib,
        prelude::*,
    };

    let [_, how, path] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: other-app image|file|drag FILE".into());
    };
    gtk::init()?;
    let clipboard = Clipboard::get(&gdk::SELECTION_CLIPBOARD);
    // As file managers do, it offers the path as text too.
    let targets = ["text/uri-list", "UTF8_STRING", "text/plain;charset=utf-8"]
        .map(|it| TargetEntry::new(it, TargetFlags::empty(), 0));
    let (uri, text) = (glib::filename_to_uri(path, None)?, path.clone());
    let give = move |data: &SelectionData| _ = data.set_uris(&[&uri]) || data.set_text(&text);
    match how.as_str() {
        "image" => clipboard.set_image(&Pixbuf::from_file(path)?),
        "file" => _ = clipboard.set_with_data(&targets, move |_, data, _| give(data)),
        _ => {
            let window = gtk::Window::new(gtk::WindowType::Popup);
            window.drag_source_set(
                gdk::ModifierType::BUTTON1_MASK,
                &targets,
                gdk::DragAction::COPY,
            );
            window.connect_drag_data_get(move |_, _, data, _, _| give(data));
            window.set_default_size(40, 40);
            window.move_(0, 860);
            window.show_all();
        }
    }
    glib::idle_add_once(|| println!("ready"));
    gtk::main();
    Ok(())
}

/// The window's tests run on Linux alone.
#[cfg(not(target_os = "linux"))]
fn main() {}
