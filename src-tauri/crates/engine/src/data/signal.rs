//! Wakes the other processes that share the data folder. Each writes a file of its own, and
//! watches the rest.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use convene_protocol::{AppError, Change, Result};
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};

use crate::{new_id, updates::Feed};

/// A file this old is most likely a killed process's. A live one writes its own again.
const STALE: Duration = Duration::from_secs(24 * 60 * 60);

pub(crate) struct Signal {
    own: PathBuf,
    _watcher: Option<RecommendedWatcher>,
}

impl Signal {
    pub fn open(home: &Path, feed: Arc<Feed>) -> Result<Self> {
        let folder = home.join("signals");
        for file in fs::read_dir(&folder)
            .map_err(|error| AppError::data_folder(&folder, error))?
            .flatten()
        {
            let written = file.metadata().and_then(|metadata| metadata.modified());
            if written.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > STALE)) {
                remove(&file.path());
            }
        }
        let own = folder.join(new_id::<String>());
        let ours = own.clone();
        let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            let is_ours = |event: &Event| {
                event
                    .paths
                    .first()
                    .is_some_and(|path| path.file_name() == ours.file_name())
            };
            if !event.is_ok_and(|event| event.kind.is_access() || is_ours(&event)) {
                feed.publish(Change::Everything);
            }
        });
        let watcher = watcher.and_then(|mut watcher| {
            watcher
                .watch(&folder, RecursiveMode::NonRecursive)
                .map(|()| watcher)
        });
        let watcher = watcher.inspect_err(
            |error| tracing::warn!(%error, "other processes' runs will not show live"),
        );
        Ok(Self {
            own,
            _watcher: watcher.ok(),
        })
    }

    pub fn raise(&self) {
        // A file that is emptied and written again is flushed to the disk when it is closed.
        let file = fs::File::options()
            .create(true)
            .truncate(false)
            .write(true)
            .open(&self.own);
        if let Err(error) = file.and_then(|mut file| file.write_all(b"changed")) {
            tracing::warn!(%error, "other processes were not told of a change");
        }
    }

    /// This wakes the others too, who then see that our runs have no driver.
    pub fn leave(&self) {
        remove(&self.own);
    }
}

fn remove(file: &Path) {
    match fs::remove_file(file) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            tracing::warn!(%error, ?file, "a file stays behind")
        }
        _ => {}
    }
}
