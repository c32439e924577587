//! What a copy's commands may reach outside it, and what the user is asked when that is too little.

use std::path::PathBuf;

use convene_process::Sight;
use convene_protocol::{CheckResult, FolderError, ProjectAccess, Reach};

use super::{Environment, Slot, Worktree};
use crate::{
    error::Result,
    sandbox::{Cell, sandbox_problem},
    secrets,
};

impl Environment {
    /// Fails if a command was kept from something that the user has yet to be asked about.
    pub fn require_answers<'a>(
        &self,
        results: impl IntoIterator<Item = &'a CheckResult>,
    ) -> Result<()> {
        for result in results {
            let wanted = self.access.unanswered(&result.unreached);
            if !wanted.is_empty() {
                let command = result.command.clone();
                return Err(FolderError::NeedsAccess { command, wanted });
            }
        }
        Ok(())
    }

    /// Fails if there is no sandbox, unless the user has agreed to do without.
    pub async fn require_sandbox(&self) -> Result<()> {
        let has_agreed = self.access.allowed.contains(&Reach::unconfined());
        sandbox_problem()
            .await
            .filter(|_| !has_agreed)
            .map_or(Ok(()), Err)
    }
}

impl Worktree {
    pub fn access(&self) -> &ProjectAccess {
        &self.0.environment.access
    }

    /// [`Environment::require_answers`], for the commands that an agent has run through this handle.
    pub fn require_answers(&self) -> Result<()> {
        self.0.question.get().cloned().map_or(Ok(()), Err)
    }
}

impl Slot {
    pub(super) fn sight(&self, cell: &Cell) -> Sight {
        let allowed = self.environment.access.allowed.iter();
        let allowed = Vec::from_iter(allowed.filter_map(Reach::path).map(PathBuf::from));
        // A part of a repository is built with the rest, as a workspace's member is.
        let around = self.project.origin().filter(|it| !it.prefix.is_empty());
        let around = around.map(|it| it.root);
        let secrets = self.secrets_near.get_or_init(|| {
            let others = Vec::from_iter(allowed.iter().chain(&around).cloned());
            let histories = others
                .iter()
                .map(|it| it.join(".git"))
                .filter_map(|it| it.canonicalize().ok());
            histories
                .chain(secrets::files_near(&cell.folder, &others))
                .collect()
        });
        let secrets = secrets.iter().filter(|it| it.exists()).cloned();
        let secrets = secrets.chain(cell.sockets());
        Sight::new(
            (&cell.folder, &cell.home),
            cell.search_path,
            &allowed,
            around.as_deref(),
            secrets,
        )
    }
}
