//! A copy in which an outside agent works: at its real path, and perhaps with no sandbox around it.
//!
//! What the sandbox does with mounts must be true on the disk here. So dependencies are real
//! copies, and later commands see the tree at that same path.

use std::collections::BTreeMap;

use convene_process::user_env;
use convene_protocol::FolderError;
use serde::{Deserialize, Serialize};

use super::{LockedTree, Worktree, git};
use crate::{dependencies, error::Result};

/// What an outside agent has come for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Visit {
    /// A turn outside any task. It gets the project's files and git, and nothing that is ignored.
    Discuss,
    /// A review or a read-only task. It also gets the dependencies and the set-up.
    Inspect,
    /// A writing task, and the only visit of which the next reset keeps anything.
    Write,
}

impl Worktree {
    /// Readies the copy for an agent that works in [`Self::path`] by itself. Until the next reset,
    /// asking again touches nothing, since the agent may still be at work.
    ///
    /// Gives the set-up's failure, if it failed: the copy is safe all the same, and the task may
    /// be to mend it.
    pub async fn admit(&self, visit: Visit) -> Result<Option<FolderError>> {
        let turn = self.turn().await?;
        if self.hold(move |held| held.begin_visit(visit)).await? {
            return Ok(None);
        }
        let mut failure = None;
        if visit != Visit::Discuss {
            let spec = self.spec(super::CommandKind::Check).await;
            self.hold(move |held| held.prepare(&held.placed(spec)).map(drop))
                .await?;
            match self.try_set_up(&turn, None).await {
                Err(error @ FolderError::SetupFailed { .. }) => failure = Some(error),
                outcome => outcome?,
            }
        }
        self.hold(|held| {
            let mut files = held.tracked()?;
            held.turn_links_inwards(&mut files)?;
            held.withhold_secrets(&mut files)?;
            // With the links and secrets as they are now, so that `git checkout .` does not bring the others back.
            let head = held.repo()?.commit(&files, &[])?;
            held.make_repository(&head, &git::object_stores(&held.slot.project))?;
            held.withhold_history(&files)?;
            held.state.is_admitted = true;
            held.save()
        })
        .await?;
        Ok(failure)
    }

    /// The variables that name the user's folder, pointed at the copy: `PATH` and `VIRTUAL_ENV`
    /// do when the project's own environment is active. For [`convene_process::Program::variables`].
    pub async fn repointed_variables(&self) -> BTreeMap<String, String> {
        let (slot, search_path) = (&self.0, user_env::search_path().await);
        let variables = convene_process::variables(search_path, &slot.environment.hidden_variables);
        let repointed = variables.iter().filter_map(|(name, value)| {
            let (from, to) = (slot.project.folder().to_str()?, slot.tree.to_str()?);
            let text = dependencies::repoint(value.to_str()?, from, to);
            (*value != *text).then_some((name.to_str()?.to_owned(), text))
        });
        repointed.collect()
    }
}

impl LockedTree<'_> {
    /// Says whether the copy is ready already.
    fn begin_visit(&mut self, visit: Visit) -> Result<bool> {
        if self.state.is_admitted && self.state.visit == Some(visit) {
            return Ok(true);
        }
        self.end_set_up()?;
        if self.state.visit.is_none() {
            self.slot.project.retire(&self.slot.lease, self.caller)?;
            // What was built in the sandbox knows the tree by the path of the user's folder.
            let found = self.scan(&self.tracked()?).run()?;
            for path in found.ignored.iter().chain(&found.foreign) {
                self.disk.remove(path)?;
            }
            self.state.brought.clear();
            self.state.layers = None;
            self.state.is_set_up = false;
        }
        self.state.visit = Some(visit);
        self.save().map(|()| false)
    }
}
