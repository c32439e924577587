//! A throw-away repository in the worktree, so that agents can use `git log`, `diff` and `blame`.
//!
//! It borrows objects from the private repository and from a copy of the user's history. Borrowing
//! from the user's own would not do: git touches the files of objects that it would have written,
//! and those hold stashes and all else that was never meant to be seen.

use std::{
    fs,
    path::PathBuf,
    time::{SystemTime, UNIX_EPOCH},
};

use convene_protocol::CommitId;
use git2::{Index, ObjectType};

use super::Held;
use crate::{
    disk::{self, Kind},
    error::{GitContext, IoContext, Result},
    project::{History, Project},
};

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
        let history = (self.slot.project)
            .copy_history(self.caller)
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

        // So that it is not pruned.
        let note = self.slot.folder.join("head");
        fs::write(&note, commit.to_string()).at(note)?;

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
}
