//! Language, theme and active team, in tauri-plugin-store.
//!
//! The plugin rewrites its file in place and silently drops a damaged one, so the file is checked
//! before the plugin sees it, and a second copy is kept.

use std::{
    fmt::Display,
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
    time::{SystemTime, UNIX_EPOCH},
};

use convene_i18n::Words;
use convene_protocol::{AppError, Error, Preferences, Result, command::GetPreferences};
use serde_json::{Map, Value};
use tauri::{AppHandle, Manager, State, Wry};
use tauri_plugin_dialog::{DialogExt, MessageDialogKind};
use tauri_plugin_store::{Store, StoreBuilder};

use crate::system_language;

pub struct PreferenceStore {
    store: Arc<Store<Wry>>,
    file: PathBuf,
}

impl PreferenceStore {
    pub fn open(app: &AppHandle, home: &Path) -> Result<Self> {
        let file = std::path::absolute(home.join("preferences.json")).map_err(failed)?;
        let repair = repair(&file).map_err(failed)?;
        let store = StoreBuilder::new(app, &file)
            .disable_auto_save()
            .build()
            .map_err(failed)?;
        let this = Self { store, file };

        if let Some(Repair { key, kept }) = repair {
            let text = this.words().format(key, &[("path", &kept.display())]);
            tracing::warn!("{text}");
            app.dialog()
                .message(text)
                .kind(MessageDialogKind::Warning)
                .show(drop);
        }
        Ok(this)
    }

    fn words(&self) -> &'static Words {
        // The page reads the preferences too, and tells the user if that fails.
        let chosen = self
            .read()
            .ok()
            .and_then(|preferences| preferences.language);
        convene_translations::words(chosen.unwrap_or_else(system_language))
    }

    fn read(&self) -> Result<Preferences> {
        serde_json::from_value(self.store.entries().into_iter().collect()).map_err(failed)
    }

    pub fn write(&self, preferences: &Preferences) -> Result<()> {
        let entries: Map<String, Value> = serde_json::to_value(preferences)
            .and_then(serde_json::from_value)
            .map_err(failed)?;
        for (key, value) in entries {
            self.store.set(key, value);
        }
        self.store.save().map_err(failed)?;
        fs::copy(&self.file, backup_of(&self.file)).map_err(failed)?;
        Ok(())
    }
}

/// The texts in the language that the window shows.
pub fn words(app: &AppHandle) -> &'static Words {
    app.state::<PreferenceStore>().words()
}

#[tauri::command]
#[specta::specta]
pub fn preferences(
    store: State<'_, PreferenceStore>,
    request: GetPreferences,
) -> Result<Preferences> {
    let GetPreferences {} = request;
    store.read()
}

struct Repair {
    /// The words that say what was done.
    key: &'static str,
    kept: PathBuf,
}

/// Moves a damaged file aside, and puts the copy in its place if that is sound.
fn repair(file: &Path) -> io::Result<Option<Repair>> {
    if !file.exists() || is_sound(file) {
        return Ok(None);
    }
    let now = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default();
    let kept = file.with_extension(format!("damaged-{}.json", now.as_millis()));
    fs::rename(file, &kept)?;
    let backup = backup_of(file);
    let key = if is_sound(&backup) {
        fs::copy(backup, file)?;
        "desktop.preferences_restored"
    } else {
        "desktop.preferences_reset"
    };
    Ok(Some(Repair { key, kept }))
}

fn is_sound(file: &Path) -> bool {
    fs::read(file).is_ok_and(|bytes| serde_json::from_slice::<Preferences>(&bytes).is_ok())
}

fn backup_of(file: &Path) -> PathBuf {
    file.with_extension("backup.json")
}

fn failed(cause: impl Display) -> Error {
    AppError::Preferences {
        cause: cause.to_string(),
    }
    .into()
}
