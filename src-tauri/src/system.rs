//! What the page asks of the desktop around it.

use std::{fmt::Display, path::Path};

use convene_protocol::{
    AppError, Error, FolderError, Language, Result,
    command::{FolderOpen, FolderPick, GetSystemLanguage, LinkOpen},
};
use tauri::{Url, Window};
use tauri_plugin_dialog::DialogExt;
use tokio::sync::oneshot;

pub fn language() -> Language {
    Language::of_locale(&sys_locale::get_locale().unwrap_or_default())
}

#[tauri::command]
#[specta::specta]
pub fn system_language(request: GetSystemLanguage) -> Result<Language> {
    let GetSystemLanguage {} = request;
    Ok(language())
}

#[tauri::command]
#[specta::specta]
pub async fn folder_pick(window: Window, request: FolderPick) -> Result<Option<String>> {
    let (sender, picked) = oneshot::channel();
    let dialog = window
        .dialog()
        .file()
        .set_parent(&window)
        .set_title(request.title);
    // Sending fails only once the app is quitting.
    dialog.pick_folder(|folder| drop(sender.send(folder)));
    Ok(picked
        .await
        .ok()
        .flatten()
        .map(|folder| folder.simplified().to_string()))
}

#[tauri::command]
#[specta::specta]
pub async fn folder_open(request: FolderOpen) -> Result<()> {
    let folder = Path::new(&request.folder);
    // To open a file would be to run it, or whichever program claims it.
    if !(folder.is_absolute() && folder.is_dir()) {
        return Err(FolderError::Missing {
            path: request.folder,
        }
        .into());
    }
    tauri_plugin_opener::open_path(folder, None::<&str>)
        .map_err(|error| failed(&request.folder, error))
}

#[tauri::command]
#[specta::specta]
pub async fn link_open(request: LinkOpen) -> Result<()> {
    // Models write these links, and other schemes start programs.
    let url = Url::parse(&request.url).ok();
    let Some(url) = url.filter(|url| matches!(url.scheme(), "http" | "https" | "mailto")) else {
        return Err(AppError::BadAddress {
            address: request.url,
        }
        .into());
    };
    tauri_plugin_opener::open_url(&url, None::<&str>).map_err(|error| failed(&request.url, error))
}

fn failed(target: &str, cause: impl Display) -> Error {
    AppError::OpenFailed {
        target: target.to_owned(),
        cause: cause.to_string(),
    }
    .into()
}
