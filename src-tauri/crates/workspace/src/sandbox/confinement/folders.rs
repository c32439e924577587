//! The folders of ours in which a confined program writes, under `programs` in the data folder.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use convene_process::VisiblePaths;

use super::{Owner, Source, State};
use crate::{
    blocking::Caller,
    disk,
    error::{IoContext, Result},
    platform, repo,
};

/// Its time says when the folders were last used.
const USED: &str = "used";
const SESSIONS: &str = "sessions";
const CACHES: &str = "caches";
/// A process that has been started since may still be running.
const LEAST_IDLE: Duration = Duration::from_hours(48);
/// A session that is lost begins anew from a recap.
const SESSION_IDLE: Duration = Duration::from_hours(30 * 24);

/// Those that outlast a process.
pub(super) struct Folders(PathBuf);

/// One process's temporary files and layers. They go when this is dropped, or else with the next one.
pub(super) struct Scratch {
    path: PathBuf,
    _lock: File,
}

impl Folders {
    pub fn open(data: &Path, owner: &Owner) -> Result<Self> {
        let (kind, name) = match owner {
            Owner::Session(name) => (SESSIONS, name),
            Owner::Server(name) => ("servers", name),
        };
        Self::at(data, kind, name)
    }

    /// The caches of a command that fetches its program.
    pub fn caches(data: &Path, command: &str) -> Result<Self> {
        Self::at(data, CACHES, command)
    }

    fn at(data: &Path, kind: &str, name: &str) -> Result<Self> {
        let path = private(data, kind)?.join(repo::digest(name.as_bytes())?);
        fs::create_dir_all(&path).at(&path)?;
        fs::write(path.join(USED), "\n").at(&path)?;
        Ok(Self(path))
    }

    /// The one that a program has at `path`.
    pub fn standing_for(&self, path: &Path) -> Result<PathBuf> {
        Ok(self
            .0
            .join(repo::digest(path.as_os_str().as_encoded_bytes())?))
    }

    /// What is mounted for each of a program's paths, and where. Blank files are made in `scratch`.
    pub fn sources(
        &self,
        state: &[(PathBuf, State)],
        visible: &VisiblePaths,
        scratch: &Path,
    ) -> Result<Vec<(PathBuf, Source)>> {
        let mut sources = Vec::new();
        for (index, (path, state)) in state.iter().enumerate() {
            let blank = scratch.join(format!("blank-{index}"));
            let source = match (state, dunce::canonicalize(path)) {
                (State::Private, _) => Source::Own(self.standing_for(path)?),
                (State::Writable, Ok(real)) => Source::Writable(real),
                (_, Ok(real)) => Source::ReadOnly(real),
                (State::ReadOnly | State::Writable, Err(_)) => continue,
                (State::File(text), Err(_)) => {
                    fs::write(&blank, text).at(&blank)?;
                    Source::ReadOnly(blank)
                }
                (State::Folder, Err(_)) => {
                    fs::create_dir_all(&blank).at(&blank)?;
                    Source::ReadOnly(blank)
                }
            };
            sources.push((place(path, visible), source));
        }
        sources.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(sources)
    }
}

/// The place to which `path` leads in the sandbox, which has the user's links above their home folder, and some within
/// it.
fn place(path: &Path, visible: &VisiblePaths) -> PathBuf {
    let home = std::env::home_dir();
    let mut links = visible.links.keys().rev().chain(&home);
    let through = |link: &PathBuf| {
        let rest = path.strip_prefix(link).ok()?;
        Some(
            dunce::canonicalize(link)
                .ok()?
                .join(rest)
                .components()
                .collect(),
        )
    };
    links.find_map(through).unwrap_or_else(|| path.to_owned())
}

impl Scratch {
    pub fn new(data: &Path, caller: &Caller) -> Result<Self> {
        let all = private(data, "scratch")?;
        let _alone = caller.lock(&all.with_extension("lock"))?;
        for entry in fs::read_dir(&all).at(&all)?.flatten() {
            let lock = File::open(entry.path().join("lock"));
            if lock.is_ok_and(|it| it.try_lock().is_ok()) {
                remove(entry.path());
            }
        }
        let path = all.join(uuid::Uuid::new_v4().simple().to_string());
        fs::create_dir(&path).at(&path)?;
        let _lock = caller.lock(&path.join("lock"))?;
        Ok(Self { path, _lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn blank_folder(&self) -> Result<PathBuf> {
        let path = self.path.join("blank");
        fs::create_dir_all(&path).at(&path).map(|()| path)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove(self.path.clone());
    }
}

/// Nobody waits for it. The lock goes last, so that what is left of a folder is found again.
fn remove(scratch: PathBuf) {
    thread::spawn(move || {
        let entries = fs::read_dir(&scratch).into_iter().flatten().flatten();
        let mut folders = entries.map(|it| it.path()).filter(|it| it.is_dir());
        let removed = folders.try_for_each(|it| disk::remove_folder(&it));
        if let Err(error) = removed.and_then(|()| disk::remove_folder(&scratch)) {
            tracing::warn!(
                ?error,
                "a program's temporary files stay until the next one starts"
            );
        }
    });
}

/// Removes the sessions that are old, and the caches that have been unused for `idle`. What a server keeps may be all there is of it.
pub(crate) fn prune_program_folders(data: &Path, idle: Duration) -> Result<()> {
    for (kind, idle) in [(SESSIONS, SESSION_IDLE), (CACHES, idle.max(LEAST_IDLE))] {
        let folders = fs::read_dir(data.join("programs").join(kind))
            .into_iter()
            .flatten()
            .flatten();
        let is_idle =
            |folder: &PathBuf| disk::age(&folder.join(USED)).is_some_and(|age| age > idle);
        folders
            .map(|it| it.path())
            .filter(is_idle)
            .try_for_each(|it| disk::remove_folder(&it))?;
    }
    Ok(())
}

fn private(data: &Path, name: &str) -> Result<PathBuf> {
    let path = data.join("programs").join(name);
    let made = fs::create_dir_all(&path).and_then(|()| platform::give_to_owner(&path));
    made.at(&path).map(|()| path)
}
