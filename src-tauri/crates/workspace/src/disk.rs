//! A folder whose content is not trusted. Nothing here follows a link or leaves the folder.
//!
//! Paths are relative, with `/` between their parts.

use std::{
    fs,
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use cap_std::fs::{Dir, File, Metadata, OpenOptions};
use serde::{Deserialize, Serialize};

use crate::{
    error::{IoContext, Result, if_present},
    platform,
};

/// How the name of a file begins until it has been written whole.
pub(crate) const PARTIAL: &str = ".convene-partial";

pub(crate) struct Disk {
    dir: Dir,
    root: PathBuf,
    /// Each change is flushed to the disk before it counts as made.
    durable: bool,
    partial: String,
}

pub(crate) enum Found {
    Nothing,
    /// A regular file or a symbolic link.
    File(Metadata),
    Folder,
    /// A pipe, socket or device.
    Special,
    /// This ancestor is something other than a real folder.
    Beneath(String),
}

impl Found {
    pub fn of(metadata: Metadata) -> Self {
        if metadata.is_file() || metadata.is_symlink() {
            Self::File(metadata)
        } else if metadata.is_dir() {
            Self::Folder
        } else {
            Self::Special
        }
    }
}

impl Disk {
    pub fn open(root: &Path) -> Result<Self> {
        Ok(Self {
            dir: Dir::open_ambient_dir(root, cap_std::ambient_authority()).at(root)?,
            root: root.to_owned(),
            durable: false,
            partial: PARTIAL.to_owned(),
        })
    }

    pub fn create(root: &Path) -> Result<Self> {
        fs::create_dir_all(root).at(root)?;
        Self::open(root)
    }

    /// The same disk with writes that outlast a crash, for the user's folder. No other project's files have the
    /// `writer`'s name while they are written.
    pub fn durable(self, writer: &str) -> Self {
        Self {
            durable: true,
            partial: format!("{PARTIAL}-{writer}"),
            ..self
        }
    }

    /// The name of the file at `path` until it has been written whole.
    pub fn partial(&self, path: &str) -> String {
        join(parent(path), &self.partial)
    }

    pub fn full(&self, path: &str) -> PathBuf {
        under(&self.root, path)
    }

    pub fn look(&self, path: &str) -> Result<Found> {
        for ancestor in ancestors(path) {
            match self.look_at_last(ancestor)? {
                Found::Folder => {}
                Found::Nothing => return Ok(Found::Nothing),
                _ => return Ok(Found::Beneath(ancestor.to_owned())),
            }
        }
        self.look_at_last(path)
    }

    /// Looks at a path whose ancestors are known to be real folders.
    pub fn look_at_last(&self, path: &str) -> Result<Found> {
        let metadata = if_present(self.dir.symlink_metadata(or_dot(path))).at(self.full(path))?;
        Ok(metadata.map_or(Found::Nothing, Found::of))
    }

    /// The entries of a folder, by name. Names that are not Unicode are left out.
    pub fn list(&self, folder: &str) -> io::Result<Vec<(String, Found)>> {
        self.list_some(folder, |_| true)
    }

    /// The same, but it may leave out the regular files whose names are not wanted. Asking for a
    /// file's metadata takes most of a listing's time.
    pub fn list_some(
        &self,
        folder: &str,
        mut is_wanted: impl FnMut(&str) -> bool,
    ) -> io::Result<Vec<(String, Found)>> {
        let mut entries = Vec::new();
        for entry in self.dir.read_dir(or_dot(folder))? {
            let entry = entry?;
            let name = match entry.file_name().into_string() {
                Ok(name) => name,
                Err(name) => {
                    tracing::warn!(?name, folder, "not a Unicode name; left out");
                    continue;
                }
            };
            // Some file systems list no kinds, and then an entry is neither a file nor a folder here.
            let kind = entry.file_type()?;
            if !is_wanted(&name) && kind.is_file() {
                continue;
            }
            let found = match kind.is_dir() {
                true => Some(Found::Folder),
                false => if_present(entry.metadata())?.map(Found::of),
            };
            entries.extend(found.map(|found| (name, found)));
        }
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(entries)
    }

    /// How `folder` spells `name`, if it differs in letter case at most.
    pub fn spelling(&self, folder: &str, name: &str) -> io::Result<Option<String>> {
        let (lower, mut similar) = (name.to_lowercase(), None);
        for entry in self.dir.read_dir(or_dot(folder))? {
            match entry?.file_name().into_string() {
                Ok(real) if real == name => return Ok(Some(real)),
                Ok(real) if real.to_lowercase() == lower => similar = Some(real),
                _ => {}
            }
        }
        Ok(similar)
    }

    pub fn open_file(&self, path: &str) -> io::Result<File> {
        let file = platform::open(&self.dir, path)?;
        if file.metadata()?.is_file() {
            Ok(file)
        } else {
            Err(io::Error::other("not a regular file"))
        }
    }

    /// The first `limit` bytes of a regular file.
    pub fn read(&self, path: &str, limit: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open_file(path)?.take(limit).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    pub fn link_target(&self, path: &str) -> io::Result<String> {
        let target = self.dir.read_link_contents(path)?;
        Ok(slashed(&target))
    }

    /// Makes `path` a real folder, in place of whatever is in the way.
    pub fn force_folder(&self, path: &str) -> Result<()> {
        for folder in ancestors(path).chain([path]) {
            if !matches!(self.look_at_last(folder)?, Found::Folder) {
                self.remove(folder)?;
                self.dir.create_dir(folder).at(self.full(folder))?;
            }
        }
        Ok(())
    }

    /// Makes a folder where nothing is, in one that exists.
    pub fn add_folder(&self, path: &str, mode: Option<u32>) -> Result<()> {
        let set_mode = |mode| platform::set_folder_mode(&self.dir, path, mode);
        let made = self.dir.create_dir(path);
        made.and_then(|()| mode.map_or(Ok(()), set_mode))
            .at(self.full(path))
    }

    /// Moves a file or folder to where nothing is, in a folder that exists.
    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        platform::patiently(|| self.dir.rename(from, &self.dir, to)).at(self.full(from))?;
        self.settle(from).and_then(|()| self.settle(to))
    }

    /// The permissions of a regular file or a folder.
    pub fn mode(&self, path: &str) -> Result<Option<u32>> {
        if !matches!(self.look(path)?, Found::File(_) | Found::Folder) {
            return Ok(None);
        }
        let metadata = self.dir.symlink_metadata(path).at(self.full(path))?;
        Ok((!metadata.is_symlink()).then(|| platform::mode(&metadata)))
    }

    /// Writes a plain file where nothing is, in a folder that is known to be real.
    pub fn add(&self, path: &str, content: &[u8]) -> io::Result<()> {
        let mut options = OpenOptions::new();
        let file = self
            .dir
            .open_with(path, options.write(true).create_new(true));
        file?.write_all(content)
    }

    /// Replaces a file in one step, and makes the folders that it needs.
    pub fn put(&self, path: &str, kind: Kind, content: &[u8]) -> Result<()> {
        self.put_back(path, kind, content, None)
    }

    /// `mode` is the permissions for a file that replaces none.
    pub fn put_back(
        &self,
        path: &str,
        kind: Kind,
        content: &[u8],
        mode: Option<u32>,
    ) -> Result<()> {
        self.try_put(path, kind, content, mode)?.at(self.full(path))
    }

    /// The inner error is that of the write itself, as the system gave it.
    pub fn try_put(
        &self,
        path: &str,
        kind: Kind,
        content: &[u8],
        mode: Option<u32>,
    ) -> Result<io::Result<()>> {
        let replaced = match self.look(path)? {
            Found::File(metadata) if metadata.is_file() => Some(platform::mode(&metadata)),
            Found::Beneath(ancestor) => {
                return Err(io::ErrorKind::NotADirectory.into()).at(self.full(&ancestor));
            }
            _ => mode,
        };
        let partial = self.partial(path);
        self.remove(&partial)?;
        let write = || {
            self.dir.create_dir_all(or_dot(parent(path)))?;
            if kind == Kind::Link {
                let target = PathBuf::from(&*String::from_utf8_lossy(content));
                let target: PathBuf = if cfg!(windows) {
                    target.components().collect()
                } else {
                    target
                };
                let to_folder = self.full(parent(path)).join(&target).is_dir();
                platform::link(&target, &self.full(&partial), to_folder)?;
            } else {
                let mut options = OpenOptions::new();
                let mut file = self
                    .dir
                    .open_with(&partial, options.write(true).create_new(true))?;
                platform::set_mode(&file, replaced, kind == Kind::Executable)?;
                file.write_all(content)?;
                if self.durable {
                    file.sync_all()?;
                }
            }
            platform::patiently(|| self.dir.rename(&partial, &self.dir, path))
        };
        if let Err(error) = write() {
            self.remove(&partial)?;
            return Ok(Err(error));
        }
        self.settle(path).map(Ok)
    }

    /// Removes a file, or a folder with all that is in it.
    pub fn remove(&self, path: &str) -> Result<()> {
        match self.look(path)? {
            Found::Nothing | Found::Beneath(_) => return Ok(()),
            Found::Folder => remove_folder(&self.full(path))?,
            // On Windows a link to a folder is removed as a folder.
            _ => (self.dir.remove_file(path))
                .or_else(|error| self.dir.remove_dir(path).map_err(|_| error))
                .at(self.full(path))?,
        }
        self.settle(path)
    }

    /// Removes a folder if it is empty, and says whether it did.
    pub fn remove_if_empty(&self, folder: &str) -> bool {
        matches!(self.look(folder), Ok(Found::Folder)) && self.dir.remove_dir(folder).is_ok()
    }

    fn settle(&self, path: &str) -> Result<()> {
        if self.durable {
            for folder in ancestors(path).chain([""]) {
                platform::sync(&self.full(folder)).at(self.full(folder))?;
            }
        }
        Ok(())
    }
}

/// The time since a file was last written, if it is there.
pub(crate) fn age(path: &Path) -> Option<std::time::Duration> {
    let written = path.symlink_metadata().ok()?.modified().ok()?;
    Some(written.elapsed().unwrap_or_default())
}

/// Removes a folder of ours, even where a tool has made parts of it read-only.
pub(crate) fn remove_folder(folder: &Path) -> Result<()> {
    fn open_up(folder: &Path) -> io::Result<()> {
        platform::give_to_owner(folder)?;
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let kind = entry.file_type()?;
            if kind.is_dir() {
                open_up(&entry.path())?;
            } else if cfg!(windows) && kind.is_file() {
                platform::give_to_owner(&entry.path())?;
            }
        }
        Ok(())
    }
    let remove = || if_present(fs::remove_dir_all(folder));
    let removed = remove().or_else(|_| if_present(open_up(folder)).and_then(|_| remove()));
    removed.map(drop).at(folder)
}

/// Whether some file system would take `name` for `.git`.
pub(crate) fn is_git(name: &str) -> bool {
    if name.starts_with(|c: char| c.is_ascii() && !matches!(c, '.' | 'g' | 'G')) {
        return false;
    }
    let invisible = |c: &char| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    let stem = name.chars().take_while(|c| !matches!(c, ':' | '\\'));
    let stem: String = stem.filter(|c| !invisible(c)).collect();
    let stem = stem.trim_end_matches(['.', ' ']);
    stem.eq_ignore_ascii_case(".git") || stem.eq_ignore_ascii_case("git~1")
}

/// Whether Windows refuses `name`, or takes it for a device, a stream or another name.
pub(crate) fn is_special_on_windows(name: &str) -> bool {
    let stem = name
        .split('.')
        .next()
        .unwrap_or_default()
        .trim_end()
        .to_uppercase();
    let number = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    name.ends_with(['.', ' '])
        || name.contains(['<', '>', ':', '"', '|', '?', '*'])
        || ["AUX", "CON", "CONIN$", "CONOUT$", "NUL", "PRN"].contains(&&*stem)
        || number.is_some_and(|it| it.chars().count() == 1 && "0123456789¹²³".contains(it))
}

/// `a/b/c` gives `a`, then `a/b`.
pub(crate) fn ancestors(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

pub(crate) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |parts| parts.0)
}

pub(crate) fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |parts| parts.1)
}

pub(crate) fn join(folder: &str, name: &str) -> String {
    match folder {
        "" => name.to_owned(),
        _ => [folder, "/", name].concat(),
    }
}

/// Whether `path` is `folder` or lies beneath it.
pub(crate) fn is_within(path: &str, folder: &str) -> bool {
    let rest = path.strip_prefix(folder);
    folder.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub(crate) fn under(root: &Path, path: &str) -> PathBuf {
    let mut full = root.to_owned();
    full.extend(path.split('/').filter(|part| !part.is_empty()));
    full
}

pub(crate) fn slashed(path: &Path) -> String {
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

fn or_dot(path: &str) -> &str {
    if path.is_empty() { "." } else { path }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Kind {
    Plain,
    Executable,
    Link,
}

impl Kind {
    pub fn of(metadata: &Metadata) -> Self {
        if metadata.is_symlink() {
            Self::Link
        } else if platform::is_executable(metadata) {
            Self::Executable
        } else {
            Self::Plain
        }
    }

    pub fn from_mode(mode: u32) -> Self {
        let kinds = [Self::Executable, Self::Link];
        (kinds.into_iter().find(|kind| kind.mode() == mode)).unwrap_or(Self::Plain)
    }

    pub fn mode(self) -> u32 {
        match self {
            Self::Plain => 0o100644,
            Self::Executable => 0o100755,
            Self::Link => 0o120000,
        }
    }
}
