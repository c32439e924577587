//! A throw-away repository in the worktree, with the user's branches, tags and attributes.
//!
//! It borrows objects from the private repository and from a copy of the user's history. Borrowing
//! from the user's own would not do: git touches the files of objects that it would have written,
//! and those hold stashes and all else that was never meant to be seen.

mod attributes;

use std::{
    fs,
    path::PathBuf,
    time::{SystemTime, UNIX_EPOCH},
};

use convene_protocol::CommitId;
use git2::{Config, Index, ObjectType};

use super::LockedTree;
use crate::{
    disk::{self, Kind},
    error::{GitContext, IoContext, Result},
    project::{History, Project},
};

/// The branch that a copy is on. The user's own stay where they were.
const BRANCH: &str = "refs/heads/convene-copy";
const CONFIG: &str = "[core]\nrepositoryformatversion = 0\nlongpaths = true\n[gc]\nauto = 0\n\
[commit]\ngpgSign = false\n[tag]\ngpgSign = false\n";

/// The folders of objects that a worktree's repository borrows from.
pub(super) fn object_stores(project: &Project) -> Vec<PathBuf> {
    vec![
        project.private("repo").join("objects"),
        project.private("history"),
    ]
}

impl LockedTree<'_> {
    /// `stores` is where commands see the [`object_stores`].
    pub(super) fn make_repository(&self, at: &CommitId, stores: &[PathBuf]) -> Result<()> {
        let put = |name: &str, content: &[u8]| {
            self.disk.put(&format!(".git/{name}"), Kind::Plain, content)
        };
        self.disk.remove(".git")?;
        let history = (self.slot.project)
            .copy_history(self.caller)
            .inspect_err(|error| tracing::warn!(?error, "no history for agents"));
        let (history, origin) = (history.ok().flatten(), self.slot.project.origin());
        let mut at = at.clone();
        let mut config = format!(
            "{CONFIG}{}[core]\nautocrlf = false\nfileMode = {}\n",
            identity(),
            cfg!(unix)
        );
        let (mut parent, mut users_tree) = (String::new(), None);
        if let Some((history, origin)) = history.as_ref().zip(origin.as_ref()) {
            parent = format!("parent {}\n", history.head.0);
            users_tree = origin.project_tree(history.head.0)?;
            history
                .shallow
                .as_ref()
                .map_or(Ok(()), |it| put("shallow", it))?;
            put("packed-refs", packed_refs(history).as_bytes())?;
            config += &self.copy_attributes(origin)?;
            if let Some(users_tree) = users_tree {
                at = self.as_git_stores(&at, origin, users_tree)?;
            }
        }

        // Written by hand, because its parent is not in the private repository.
        let tree = self.repo()?.tree(&at)?;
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
        put("config", config.as_bytes())?;
        // With nothing uncommitted it stands where the user does, and `git describe` says the same.
        let unchanged = history.filter(|_| users_tree == Some(tree.id()));
        let head = unchanged.map_or(commit, |it| it.head.0);
        put(BRANCH, format!("{head}\n").as_bytes())?;
        put("HEAD", format!("ref: {BRANCH}\n").as_bytes())?;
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

fn packed_refs(history: &History) -> String {
    let own = history.refs.iter().filter(|it| it.0 != BRANCH);
    let own = own.map(|(name, id)| format!("{} {name}\n", id.0));
    let trees = history.subtrees.iter();
    let trees = trees.map(|(whole, part)| format!("{} refs/replace/{}\n", part.0, whole.0));
    own.chain(trees).collect()
}

/// Git commits nothing without one, and the user may have theirs only in their repository.
fn identity() -> String {
    let is_set =
        |key| Config::open_default().is_ok_and(|it| it.get_entry(&format!("user.{key}")).is_ok());
    let missing = [("name", "Convene"), ("email", "convene@localhost")]
        .into_iter()
        .filter(|it| !is_set(it.0));
    missing
        .map(|(key, value)| format!("[user]\n{key} = {value}\n"))
        .collect()
}
