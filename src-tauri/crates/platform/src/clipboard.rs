//! What is on the clipboard, where the web view keeps it from the page. Only WebKitGTK does.

use std::{io, path::PathBuf};

/// The files on it, or else its image as a PNG. It must be called on the main thread.
#[cfg(target_os = "linux")]
pub fn files_or_image() -> (Vec<PathBuf>, Option<io::Result<Vec<u8>>>) {
    let clipboard = gtk::Clipboard::get(&gtk::gdk::SELECTION_CLIPBOARD);
    let path = |uri: gtk::glib::GString| Some(gtk::glib::filename_from_uri(&uri).ok()?.0);
    let paths = Vec::from_iter(clipboard.wait_for_uris().into_iter().filter_map(path));
    let image = paths.is_empty().then(|| clipboard.wait_for_image());
    let png = image
        .flatten()
        .map(|it| it.save_to_bufferv("png", &[]).map_err(io::Error::other));
    (paths, png)
}

#[cfg(not(target_os = "linux"))]
pub fn files_or_image() -> (Vec<PathBuf>, Option<io::Result<Vec<u8>>>) {
    (Vec::new(), None)
}
