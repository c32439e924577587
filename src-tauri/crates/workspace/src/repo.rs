//! The private repository, used as a store of objects only. No filter, attribute or hook comes
//! between it and the bytes on disk.

mod trees;

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, Read},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use cap_std::fs::Metadata;
use convene_protocol::CommitId;
use git2::{Blob, ObjectType, Oid, Repository, RepositoryInitOptions, Tree};
use itertools::{EitherOrBoth, Itertools};
use serde::{Deserialize, Serialize};

use crate::{
    disk::{self, Disk, Kind},
    error::{GitContext, IoContext, Result, if_present},
    platform,
};

/// A larger file is streamed, not held in memory.
const IN_MEMORY: u64 = 8 << 20;

/// One version of one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FileEntry {
    #[serde(with = "hex")]
    pub blob: Oid,
    pub kind: Kind,
}

pub(crate) mod hex {
    use git2::Oid;
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(id: &Oid, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(id)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Oid, D::Error> {
        Oid::from_str(&String::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

/// A whole tree, by path.
pub(crate) type Files = BTreeMap<String, FileEntry>;

/// One file's way from one version to another. `None` means that there is no such file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Delta {
    pub path: String,
    pub from: Option<FileEntry>,
    pub to: Option<FileEntry>,
}

pub(crate) fn deltas(from: &Files, to: &Files) -> Vec<Delta> {
    let pairs = from.iter().merge_join_by(to, |a, b| a.0.cmp(b.0));
    let delta = |pair: EitherOrBoth<(&String, &FileEntry)>| {
        let (from, to) = pair.left_and_right();
        let path = from.or(to)?.0;
        let [from, to] = [from, to].map(|side| side.map(|file| *file.1));
        (from != to).then(|| Delta {
            path: path.clone(),
            from,
            to,
        })
    };
    pairs.filter_map(delta).collect()
}

pub(crate) fn set(files: &mut Files, path: &str, entry: Option<FileEntry>) {
    match entry {
        Some(entry) => files.insert(path.to_owned(), entry),
        None => files.remove(path),
    };
}

/// Whether `path` can be a file among `files`.
pub(crate) fn has_place(files: &Files, path: &str) -> bool {
    let next = files.range(format!("{path}/")..).next();
    !next.is_some_and(|(next, _)| disk::is_within(next, path))
        && !disk::ancestors(path).any(|folder| files.contains_key(folder))
}

/// A short name for any text, fit for a file.
pub(crate) fn digest(bytes: &[u8]) -> Result<String> {
    let mut hash = Oid::hash_object(ObjectType::Blob, bytes).git()?.to_string();
    hash.truncate(16);
    Ok(hash)
}

pub(crate) fn oid(commit: &CommitId) -> Result<Oid> {
    Oid::from_str(commit.as_str()).git()
}

pub(crate) struct Repo(pub Repository);

impl Repo {
    pub fn open(path: &Path) -> Result<Self> {
        Repository::open_bare(path).git().map(Self)
    }

    /// The repository appears whole or not at all. The caller holds the project's lock.
    pub fn create(path: &Path) -> Result<()> {
        let partial = path.with_extension("partial");
        disk::remove_folder(&partial)?;
        let mut options = RepositoryInitOptions::new();
        Repository::init_opts(&partial, options.bare(true).external_template(false)).git()?;
        platform::rename(&partial, path).at(path)
    }

    pub fn tree(&self, commit: &CommitId) -> Result<Tree<'_>> {
        self.0.find_commit(oid(commit)?).git()?.tree().git()
    }

    pub fn blob(&self, entry: FileEntry) -> Result<Blob<'_>> {
        self.0.find_blob(entry.blob).git()
    }

    /// A run asks for the same few trees again and again, so each is worked out from the one before.
    pub fn files(&self, commit: &CommitId) -> Result<Files> {
        static LATEST: Mutex<Option<(PathBuf, CommitId, Arc<Files>)>> = Mutex::new(None);
        let latest = || LATEST.lock().unwrap_or_else(PoisonError::into_inner);
        let known = latest().clone().filter(|it| it.0 == self.0.path());
        // The earlier commit may have been pruned since.
        let known = known.and_then(|(_, at, files)| Some((self.deltas(&at, commit).ok()?, files)));
        let files = match known {
            Some((deltas, files)) if deltas.is_empty() => return Ok(Files::clone(&files)),
            Some((deltas, files)) => {
                let mut files = Files::clone(&files);
                deltas
                    .iter()
                    .for_each(|it| set(&mut files, &it.path, it.to));
                files
            }
            None => self.read_files(commit)?,
        };
        *latest() = Some((
            self.0.path().into(),
            commit.clone(),
            Arc::new(files.clone()),
        ));
        Ok(files)
    }

    fn read_files(&self, commit: &CommitId) -> Result<Files> {
        let mut files = Vec::new();
        self.walk(commit, |path, item| {
            if item.kind() == Some(ObjectType::Blob) {
                files.push((path, FileEntry::of(item)));
            }
        })?;
        Ok(Files::from_iter(files))
    }

    fn walk(
        &self,
        commit: &CommitId,
        mut visit: impl FnMut(String, &git2::TreeEntry),
    ) -> Result<()> {
        let walked = self
            .tree(commit)?
            .walk(git2::TreeWalkMode::PreOrder, |folder, item| {
                visit(
                    format!("{folder}{}", String::from_utf8_lossy(item.name_bytes())),
                    item,
                );
                git2::TreeWalkResult::Ok
            });
        walked.git()
    }

    /// Stores a file or link as it is on disk.
    pub fn store(&self, disk: &Disk, path: &str, metadata: &Metadata) -> io::Result<FileEntry> {
        let kind = Kind::of(metadata);
        let blob = if kind == Kind::Link {
            self.0.blob(disk.link_target(path)?.as_bytes())
        } else if metadata.len() <= IN_MEMORY {
            self.0.blob(&disk.read(path, u64::MAX)?)
        } else {
            let odb = self.0.odb().map_err(io::Error::other)?;
            let writer = odb.writer(metadata.len() as usize, ObjectType::Blob);
            let mut writer = writer.map_err(io::Error::other)?;
            io::copy(&mut disk.open_file(path)?.take(metadata.len()), &mut writer)?;
            writer.finalize()
        };
        let blob = blob.map_err(io::Error::other)?;
        Ok(FileEntry { blob, kind })
    }

    pub fn restore(&self, disk: &Disk, path: &str, entry: FileEntry) -> Result<()> {
        disk.put(path, entry.kind, self.blob(entry)?.content())
    }

    /// Flushes to the disk what it takes to make `deltas` between `commits`, or to take them back.
    pub fn sync(&self, commits: [&CommitId; 2], deltas: &[Delta]) -> Result<()> {
        let entries = deltas
            .iter()
            .flat_map(|delta| [delta.from, delta.to])
            .flatten();
        let mut objects: BTreeSet<_> = entries.map(|entry| entry.blob).collect();
        for commit in commits {
            objects.extend([oid(commit)?, self.tree(commit)?.id()]);
            self.walk(commit, |_, item| {
                objects.extend((item.kind() == Some(ObjectType::Tree)).then(|| item.id()));
            })?;
        }
        let paths = objects.iter().map(Oid::to_string).flat_map(|id| {
            let folder = self.0.path().join("objects").join(&id[..2]);
            [folder.join(&id[2..]), folder]
        });
        for path in paths.collect::<BTreeSet<_>>() {
            if_present(platform::sync(&path)).at(path)?;
        }
        Ok(())
    }
}
