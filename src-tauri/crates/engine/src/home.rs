//! The data folder, and the log in it.

mod windows;

use std::{
    env,
    path::{Path, PathBuf},
};

use convene_platform::files::create_private;
use convene_protocol::{AppError, InDataFolder, Result};
use tracing::Level;
use tracing_appender::rolling::{Builder, Rotation};
use tracing_subscriber::{filter::Targets, layer::SubscriberExt, util::SubscriberInitExt};

const LOG_DAYS: usize = 7;

/// `CONVENE_HOME` when it is set, and otherwise a folder in the platform's data folder.
pub fn home() -> Result<PathBuf> {
    if let Some(home) = env::var_os("CONVENE_HOME").filter(|home| !home.is_empty()) {
        return std::path::absolute(&home).in_data(home.as_ref());
    }
    let usual = dirs::data_local_dir()
        .ok_or(AppError::NoDataFolder)?
        .join("convene");
    match cfg!(windows) {
        true => windows::beside(&usual).in_data(&usual),
        false => Ok(usual),
    }
}

/// Sends `tracing`'s events to a daily file. Call it once, before all else.
pub fn start_log(home: &Path) -> Result<()> {
    let folder = log_folder(&prepare(home)?);
    let files = Builder::new()
        .rotation(Rotation::DAILY)
        .filename_suffix("log")
        .max_log_files(LOG_DAYS);
    let file = files.build(&folder).in_data(&folder)?;
    let wants_debug = env::var_os("CONVENE_DEBUG").is_some_and(|it| !it.is_empty() && it != "0");
    let own = match wants_debug {
        true => Level::DEBUG,
        false => Level::WARN,
    };
    // Our client libraries log whole requests and replies at the finer levels, keys included.
    let levels = Targets::new()
        .with_default(Level::WARN)
        .with_target("convene", own);
    let log = tracing_subscriber::fmt()
        .with_writer(file)
        .log_internal_errors(false)
        .with_max_level(own);
    (log.finish().with(levels).try_init()).map_err(crate::internal)
}

pub(crate) fn log_folder(home: &Path) -> PathBuf {
    home.join("logs")
}

/// Makes the folder, for its user's eyes only, and resolves its links.
pub(crate) fn prepare(home: &Path) -> Result<PathBuf> {
    for name in ["locks", "logs", "signals"] {
        create_private(&home.join(name)).in_data(home)?;
    }
    dunce::canonicalize(home).in_data(home)
}
