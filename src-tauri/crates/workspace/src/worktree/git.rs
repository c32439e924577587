//! A throw-away repository in the worktree, so that agents can use `git log`, `diff` and `blame`.
//!
//! It borrows objects from the private repository and from a copy of the user's. Borrowing from
//! the user's own would not do: git touches the files of objects that it would have written.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

use convene_protocol::CommitId;
use git2::{Index, ObjectType, Oid};

use super::Held;
use crate::{
    disk::{self, Disk, Found},
    error::{GitContext, IoContext, Result},
    project::Project,
    repo::Kind,
};

/// A larger history is not copied.
const MAX_HISTORY_BYTES: u64 = 1 << 30;

/// The folders of objects that a worktree's repository borrows from.
pub(super) fn object_stores(project: &Project) -> Vec<PathBuf> {
    vec![
        project.private("repo").join("objects"),
        project.private("history"),
    ]
}

impl Held<'_> {
    /// `stores` is where commands see the [`object_stores`].
    pub(super) fn make_repository(&self, at: &CommitId, stores: &[PathBuf]) -> Result<()> {
        let put = |name: &str, content: &[u8]| {
            self.disk.put(&format!(".git/{name}"), Kind::Plain, content)
        };
        self.disk.remove(".git")?;
        let history = self
            .copy_history()
            .inspect_err(|error| tracing::warn!(?error, "no history for agents"));
        let mut parent = String::new();
        if let Ok(Some(History { head, shallow })) = history {
            parent = format!("parent {head}\n");
            shallow.map_or(Ok(()), |shallow| put("shallow", &shallow))?;
        }

        // Written by hand, because its parent is not in the private repository.
        let tree = self.repo()?.tree(at)?;
        let now = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .map_or(0, |now| now.as_secs());
        let who = format!("Convene <convene@localhost> {now} +0000");
        let commit = format!(
            "tree {}\n{parent}author {who}\ncommitter {who}\n\nThe project as this turn began\n",
            tree.id()
        );
        let commit = self
            .repo()?
            .0
            .odb()
            .git()?
            .write(ObjectType::Commit, commit.as_bytes())
            .git()?;

        let stores: String = stores
            .iter()
            .map(|store| disk::slashed(store) + "\n")
            .collect();
        put("objects/info/alternates", stores.as_bytes())?;
        self.exclude_brought()?;
        put(
            "config",
            b"[core]\nrepositoryformatversion = 0\nautocrlf = false\nlongpaths = true\n[gc]\nauto = 0\n",
        )?;
        put("refs/heads/convene", format!("{commit}\n").as_bytes())?;
        put("HEAD", b"ref: refs/heads/convene\n")?;
        let mut index = Index::open(&self.disk.full(".git/index")).git()?;
        index.read_tree(&tree).and_then(|()| index.write()).git()
    }

    /// Keeps what has come from the user's folder out of `git status`.
    pub(super) fn exclude_brought(&self) -> Result<()> {
        let lines = String::from_iter(self.state.brought.iter().map(|path| format!("/{path}\n")));
        self.disk
            .put(".git/info/exclude", Kind::Plain, lines.as_bytes())
    }

    fn copy_history(&self) -> Result<Option<History>> {
        let project = &self.slot.project;
        let _lock = self.caller.lock(&project.private("history.lock"))?;
        let copy = Disk::create(&project.private("history"))?;
        // The history of a repository around the project is mostly about other things.
        let Some(origin) = project.origin().filter(|origin| origin.prefix.is_empty()) else {
            return Ok(None);
        };
        let common = origin.repository.commondir();
        let Ok(head) = origin.repository.refname_to_id("HEAD") else {
            return Ok(None);
        };
        let source = Disk::open(&common.join("objects"))?;
        let wanted = objects(&source)?;
        let bytes: u64 = wanted.iter().map(|object| object.1).sum();
        if bytes > MAX_HISTORY_BYTES || source.full("info/alternates").exists() {
            return Ok(None);
        }
        for (path, _) in wanted
            .iter()
            .filter(|object| !copy.full(&object.0).exists())
        {
            self.caller.still_waiting()?;
            copy.force_folder(disk::parent(path))?;
            copy.remove(disk::PARTIAL)?;
            copy_whole(
                &source.full(path),
                &copy.full(disk::PARTIAL),
                &copy.full(path),
            )?;
        }
        for (path, _) in objects(&copy)?
            .iter()
            .filter(|object| !source.full(&object.0).exists())
        {
            copy.remove(path)?;
        }
        let shallow = fs::read(common.join("shallow")).ok();
        Ok(Some(History { head, shallow }))
    }
}

struct History {
    head: Oid,
    /// Where a shallow clone ends.
    shallow: Option<Vec<u8>>,
}

fn copy_whole(from: &Path, partial: &Path, to: &Path) -> Result<()> {
    reflink_copy::reflink_or_copy(from, partial).at(from)?;
    fs::rename(partial, to).at(to)
}

/// Loose objects and packs, with their sizes. Each is named by its content and never changes.
fn objects(store: &Disk) -> Result<Vec<(String, u64)>> {
    let mut objects = Vec::new();
    for (folder, found) in store.list("").at(store.full(""))? {
        if matches!(found, Found::Folder) && (folder.len() == 2 || folder == "pack") {
            for (name, found) in store.list(&folder).at(store.full(&folder))? {
                let is_object =
                    folder != "pack" || name.ends_with(".pack") || name.ends_with(".idx");
                if let (Found::File(metadata), true) = (found, is_object) {
                    objects.push((disk::join(&folder, &name), metadata.len()));
                }
            }
        }
    }
    Ok(objects)
}
