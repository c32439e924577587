//! One window for each data folder. The first holds a lock there, which ends with its process, and
//! a later one writes a file that the first watches. Tauri's own plugin allows one window for each
//! user, whatever the folder, and needs D-Bus.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};
use tauri::AppHandle;

use crate::window;

pub enum Launch {
    First(Instance),
    /// The window that is open has been asked to come forward.
    Later,
}

pub struct Instance {
    _lock: File,
    _watcher: Option<RecommendedWatcher>,
}

pub fn launch(app: &AppHandle, home: &Path) -> io::Result<Launch> {
    let folder = home.join("window");
    fs::create_dir_all(&folder)?;
    let lock = File::create(folder.join("lock"))?;
    let call = folder.join("call");
    match lock.try_lock() {
        Ok(()) => {
            let watcher = answer(app.clone(), &folder, call).inspect_err(
                |error| tracing::warn!(%error, "a second launch will not bring this window forward"),
            );
            Ok(Launch::First(Instance {
                _lock: lock,
                _watcher: watcher.ok(),
            }))
        }
        Err(TryLockError::WouldBlock) => {
            if let Err(error) = fs::write(call, "come forward") {
                tracing::warn!(%error, "the open window was not asked to come forward");
            }
            Ok(Launch::Later)
        }
        Err(TryLockError::Error(error)) => Err(error),
    }
}

fn answer(app: AppHandle, folder: &Path, call: PathBuf) -> notify::Result<RecommendedWatcher> {
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
        let is_call = |path: &PathBuf| path.file_name() == call.file_name();
        if event.is_ok_and(|event| !event.kind.is_access() && event.paths.iter().any(is_call)) {
            window::come_forward(&app);
        }
    })?;
    watcher.watch(folder, RecursiveMode::NonRecursive)?;
    Ok(watcher)
}
