//! The window's size, kept in the data folder from one start to the next.
//!
//! Tauri's own plugin resizes the window after it has been shown and centred, lets it overflow a
//! smaller screen, and needs a second folder.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

use serde::{Deserialize, Serialize};
use tauri::{PhysicalSize, WebviewWindow, utils::config::WindowConfig};

/// The window's size, in logical pixels. A maximised window keeps the size that it would go back to.
#[derive(Deserialize, Serialize)]
struct Size {
    width: u16,
    height: u16,
    maximized: bool,
}

pub struct Memory {
    file: PathBuf,
    size: Mutex<Size>,
}

impl Memory {
    /// Puts the remembered size into `config`.
    pub fn restore(home: &Path, config: &mut WindowConfig) -> Self {
        let file = home.join("window").join("size.json");
        match read(&file) {
            Ok(size) => {
                config.width = f64::from(size.width).max(config.min_width.unwrap_or_default());
                config.height = f64::from(size.height).max(config.min_height.unwrap_or_default());
                config.maximized = size.maximized;
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => tracing::warn!(%error, ?file, "the window opens at its usual size"),
        }
        let size = Mutex::new(Size {
            width: config.width as u16,
            height: config.height as u16,
            maximized: config.maximized,
        });
        Self { file, size }
    }

    pub fn note(&self, window: &WebviewWindow, now: PhysicalSize<u32>) -> tauri::Result<()> {
        if window.is_minimized()? || window.is_fullscreen()? {
            return Ok(());
        }
        let maximized = window.is_maximized()?;
        let now = now.to_logical(window.scale_factor()?);
        let mut size = self.size();
        size.maximized = maximized;
        if !maximized {
            (size.width, size.height) = (now.width, now.height);
        }
        Ok(())
    }

    pub fn save(&self) -> io::Result<()> {
        fs::write(&self.file, serde_json::to_vec(&*self.size())?)
    }

    fn size(&self) -> MutexGuard<'_, Size> {
        self.size.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn read(file: &Path) -> io::Result<Size> {
    Ok(serde_json::from_slice(&fs::read(file)?)?)
}
