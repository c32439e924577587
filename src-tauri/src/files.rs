//! Files that are dropped on the window or pasted into it. The page never names a path, so it can
//! read only what the user has handed over.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use convene_platform::clipboard;
use convene_protocol::{
    AppError, DocumentError, MAX_ATTACHMENT_BYTES, MAX_ATTACHMENTS, Received, Result, Upload,
    command::{DROP_EVENT, FilesDropped, FilesPasted},
};
use tauri::{AppHandle, Manager, State, WebviewWindow, async_runtime::spawn_blocking};

use crate::log_failure;

/// The latest drop, until the page takes it.
#[derive(Default)]
pub struct Dropped(Mutex<Vec<PathBuf>>);

impl Dropped {
    fn replace(&self, paths: Vec<PathBuf>) -> Vec<PathBuf> {
        std::mem::replace(
            &mut self.0.lock().unwrap_or_else(PoisonError::into_inner),
            paths,
        )
    }
}

pub fn hold(window: &WebviewWindow, paths: &[PathBuf]) {
    // A link that is dragged from a browser comes as a path too.
    window.state::<Dropped>().replace(
        paths
            .iter()
            .filter(|it| it.is_absolute())
            .cloned()
            .collect(),
    );
    let told = window.eval(format!("window.dispatchEvent(new Event('{DROP_EVENT}'))"));
    log_failure(told, "the page has not heard of a drop");
}

#[tauri::command]
#[specta::specta]
pub async fn files_dropped(dropped: State<'_, Dropped>, request: FilesDropped) -> Result<Received> {
    let FilesDropped {} = request;
    read_all(dropped.replace(Vec::new())).await
}

#[tauri::command]
#[specta::specta]
pub async fn files_pasted(app: AppHandle, request: FilesPasted) -> Result<Received> {
    let FilesPasted {} = request;
    let (sender, pasted) = tokio::sync::oneshot::channel();
    // Sending fails only once the app is quitting.
    app.run_on_main_thread(move || drop(sender.send(clipboard::files_or_image())))
        .map_err(internal)?;
    let (paths, image) = pasted.await.map_err(internal)?;
    let mut received = read_all(paths).await?;
    if let Some(png) = image {
        add(&mut received, "image.png".to_owned(), png);
    }
    Ok(received)
}

async fn read_all(paths: Vec<PathBuf>) -> Result<Received> {
    let read = spawn_blocking(move || {
        let mut received = Received::default();
        for path in paths {
            let name = path.file_name().unwrap_or_default().display().to_string();
            if received.files.len() == MAX_ATTACHMENTS {
                let limit = MAX_ATTACHMENTS as u32;
                received
                    .refused
                    .push(DocumentError::OneTooMany { name, limit }.into());
            } else {
                add(&mut received, name, read(&path));
            }
        }
        received
    });
    read.await.map_err(internal)
}

/// A file's bytes, and at most one more than a message takes.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    // Opening a pipe would wait for ever.
    match fs::metadata(path)? {
        found if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        found if !found.is_file() => return Err(io::ErrorKind::InvalidInput.into()),
        _ => {}
    }
    let mut bytes = Vec::new();
    File::open(path)?
        .take(MAX_ATTACHMENT_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn add(received: &mut Received, name: String, bytes: io::Result<Vec<u8>>) {
    let megabytes = (MAX_ATTACHMENT_BYTES / 1_000_000) as u32;
    match bytes {
        Ok(bytes) if bytes.len() > MAX_ATTACHMENT_BYTES => received
            .refused
            .push(DocumentError::TooLarge { name, megabytes }.into()),
        Ok(bytes) => received.files.push(Upload {
            name,
            base64: BASE64_STANDARD.encode(bytes),
        }),
        Err(error) => received.refused.push(
            DocumentError::Unreadable {
                name,
                cause: error.to_string(),
            }
            .into(),
        ),
    }
}

fn internal(cause: impl ToString) -> convene_protocol::Error {
    AppError::Internal {
        cause: cause.to_string(),
    }
    .into()
}
