//! Wakes the other processes that share the data folder. Each writes a file of its own, and
//! watches the rest.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use convene_protocol::{Change, InDataFolder, Result};
use notify::{Event, RecommendedWatcher, RecursiveMode::NonRecursive, Watcher};

use crate::{new_id, note_failure, updates::Feed};

/// A file this old is most likely a killed process's. A live one writes its own again.
const STALE: Duration = Duration::from_secs(24 * 60 * 60);

pub(crate) struct Signal {
    own: PathBuf,
    _watcher: Option<RecommendedWatcher>,
}

impl Signal {
    pub fn open(home: &Path, feed: Arc<Feed>) -> Result<Self> {
        let folder = home.join("signals");
        for file in fs::read_dir(&folder).in_data(&folder)?.flatten() {
            let written = file.metadata().and_then(|metadata| metadata.modified());
            if written.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > STALE)) {
                note_failure(fs::remove_file(file.path()));
            }
        }
        let own = folder.join(new_id::<String>());
        let ours = own.clone();
        let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            let is_ours =
                |it: &Event| it.paths.first().and_then(|it| it.file_name()) == ours.file_name();
            if !event.is_ok_and(|event| event.kind.is_access() || is_ours(&event)) {
                feed.publish(Change::Everything);
            }
        });
        let watcher = watcher.and_then(|mut it| it.watch(&folder, NonRecursive).map(|()| it));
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

    /// Ends this process's signals, which wakes the others, who then see that our runs have no driver.
    pub fn leave(&self) {
        note_failure(fs::remove_file(&self.own));
    }
}
