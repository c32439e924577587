//! Keeps a coding agent or an MCP server from writing to the user's folder and to other copies.
//!
//! Each gives a [`convene_process::Program::wrapper`], which is empty without bubblewrap.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use convene_process::places;
use convene_protocol::Sandbox;

use super::{Worktree, git};
use crate::sandbox::{Mount, fence, sandbox};

impl Worktree {
    /// The user's folder.
    pub fn project_folder(&self) -> &Path {
        self.0.project.folder()
    }

    /// For a program that works in this copy. Of Convene's data, it has only that and `own`.
    pub async fn agent_fence(&self, own: &Path) -> Vec<OsString> {
        if sandbox().await != Sandbox::Bubblewrap {
            return Vec::new();
        }
        let (project, tree) = (&self.0.project, &self.0.tree);
        let mut mounts = Vec::from_iter(self.read_only());
        mounts.push((project.home().to_owned(), Mount::Hidden));
        mounts.extend(
            git::object_stores(project)
                .into_iter()
                .map(|it| (it, Mount::ReadOnly)),
        );
        mounts.extend(own.canonicalize().map(|it| (it, Mount::Writable)));
        mounts.push((tree.clone(), Mount::Writable));
        // A mount stays with the folder that it was made from, so a copy that is made anew needs a new process.
        let made = tree.metadata().and_then(|it| it.created()).ok();
        fence(mounts, &format!("{:?} {made:?}", self.0.lease))
    }

    /// For a server that the project's turns share.
    pub async fn server_fence(&self) -> Vec<OsString> {
        match self.read_only() {
            Some(mount) if sandbox().await == Sandbox::Bubblewrap => fence(vec![mount], ""),
            _ => Vec::new(),
        }
    }

    /// The repository around the project, or else the project. A program must be able to write its own settings.
    fn read_only(&self) -> Option<(PathBuf, Mount)> {
        let project = &self.0.project;
        let around = project.origin().map(|it| it.root);
        let mut folders = around.into_iter().chain([project.folder().to_owned()]);
        Some((
            folders.find(|it| !places::holds_state(it))?,
            Mount::ReadOnly,
        ))
    }
}
