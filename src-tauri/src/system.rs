//! What the page asks of the desktop around it.

use std::{fmt::Display, path::Path};

use convene_protocol::{
    AppError, FolderError, Language, Result,
    command::{FilePick, FolderOpen, FolderPick, GetSystemLanguage, LinkOpen},
};
use tauri::{AppHandle, Url, Window, Wry};
use tauri_plugin_dialog::{DialogExt, FileDialogBuilder, FilePath};
use tokio::sync::oneshot;

use crate::preferences;

#[tauri::command]
#[specta::specta]
pub fn system_language(request: GetSystemLanguage) -> Result<Language> {
    let GetSystemLanguage {} = request;
    Ok(crate::system_language())
}

#[tauri::command]
#[specta::specta]
pub async fn folder_pick(window: Window, request: FolderPick) -> Result<Option<String>> {
    Ok(pick(&window, request.title, FileDialogBuilder::pick_folder).await)
}

#[tauri::command]
#[specta::specta]
pub async fn file_pick(window: Window, request: FilePick) -> Result<Option<String>> {
    let show = |dialog: FileDialogBuilder<Wry>, answer| match request.save_as {
        Some(name) => dialog.set_file_name(name).save_file(answer),
        None => dialog.pick_file(answer),
    };
    Ok(pick(&window, request.title, show).await)
}

type Answer = Box<dyn FnOnce(Option<FilePath>) + Send>;

async fn pick(
    window: &Window,
    title: String,
    show: impl FnOnce(FileDialogBuilder<Wry>, Answer),
) -> Option<String> {
    let (sender, picked) = oneshot::channel();
    let dialog = window.dialog().file().set_parent(window).set_title(title);
    // Sending fails only once the app is quitting.
    show(dialog, Box::new(|path| drop(sender.send(path))));
    Some(picked.await.ok()??.simplified().to_string())
}

#[tauri::command]
#[specta::specta]
pub async fn folder_open(app: AppHandle, request: FolderOpen) -> Result<()> {
    let folder = Path::new(&request.folder);
    // To open a file would be to run it, or whichever program claims it.
    if !(folder.is_absolute() && folder.is_dir()) {
        return Err(FolderError::Missing {
            path: request.folder,
        }
        .into());
    }
    tauri_plugin_opener::open_path(folder, None::<&str>)
        .or_else(|error| not_opened(&app, &request.folder, "desktop.no_file_manager", error))
}

#[tauri::command]
#[specta::specta]
pub async fn link_open(app: AppHandle, request: LinkOpen) -> Result<()> {
    // Models write these links, and other schemes start programs.
    let url = Url::parse(&request.url).ok();
    let Some(url) = url.filter(|url| matches!(url.scheme(), "http" | "https" | "mailto")) else {
        return Err(AppError::BadAddress {
            address: request.url,
        }
        .into());
    };
    tauri_plugin_opener::open_url(&url, None::<&str>)
        .or_else(|error| not_opened(&app, &request.url, "desktop.no_browser", error))
}

/// The opener's own error is a launcher's exit status, which helps only in the log.
fn not_opened(app: &AppHandle, target: &str, key: &str, error: impl Display) -> Result<()> {
    tracing::warn!(%error, "nothing could open a folder or a link");
    Err(AppError::OpenFailed {
        target: target.to_owned(),
        cause: preferences::words(app).text(key),
    }
    .into())
}
