//! What a copy's commands may reach outside it, and what the user is asked when that is too little.

use std::path::PathBuf;

use convene_process::{Shown, VisiblePaths};
use convene_protocol::{CheckResult, FolderError, ProjectAccess, Reach};

use super::{Environment, Slot, Worktree};
use crate::{
    error::Result,
    sandbox::{SandboxSpec, sandbox, sandbox_problem},
    secrets,
};

impl Environment {
    /// Fails if a command was kept from something that the user has yet to be asked about.
    pub fn require_answers<'a>(
        &self,
        results: impl IntoIterator<Item = &'a CheckResult>,
    ) -> Result<()> {
        let mut results = results.into_iter();
        results.try_for_each(|it| self.require_answer(&it.command, &it.unreached))
    }

    fn require_answer(&self, command: &str, missed: &[Reach]) -> Result<()> {
        match self.access.unanswered(missed) {
            wanted if wanted.is_empty() => Ok(()),
            wanted => Err(FolderError::NeedsAccess {
                command: command.to_owned(),
                wanted,
            }),
        }
    }

    /// Fails if no sandbox confines commands, unless the user has agreed to do without.
    pub async fn require_sandbox(&self) -> Result<()> {
        let has_agreed = self.access.allowed.contains(&Reach::unconfined());
        match sandbox_problem().await {
            Some(problem) if !has_agreed && !sandbox().await.confines_commands() => Err(problem),
            _ => Ok(()),
        }
    }
}

impl Worktree {
    pub fn access(&self) -> &ProjectAccess {
        &self.0.environment.access
    }

    /// The sandbox kept `command` from these, and it failed.
    pub fn note_missed(&self, command: &str, missed: &[Reach]) {
        if let Err(question) = self.0.environment.require_answer(command, missed) {
            self.0.question.get_or_init(|| question);
        }
    }

    pub(crate) fn visible(&self, spec: &SandboxSpec, shown: Shown) -> VisiblePaths {
        self.0.visible(spec, shown)
    }

    /// [`Environment::require_answers`], for all that has been noted through this handle.
    pub fn require_answers(&self) -> Result<()> {
        self.0.question.get().cloned().map_or(Ok(()), Err)
    }
}

impl Slot {
    /// Adds what the project's commands see to `shown`.
    pub(super) fn visible(&self, spec: &SandboxSpec, mut shown: Shown) -> VisiblePaths {
        let allowed = self.environment.access.allowed.iter();
        let allowed = Vec::from_iter(allowed.filter_map(Reach::path).map(PathBuf::from));
        // A part of a repository is built with the rest, as a workspace's member is.
        let around = self.project.origin().filter(|it| !it.prefix.is_empty());
        let around = around.map(|it| it.root);
        let mut skills = self.skills().clone();
        skills.retain(|it| !it.starts_with(self.project.folder()));
        let secrets = self.secrets_near.get_or_init(|| {
            let others = Vec::from_iter(allowed.iter().chain(&around).chain(&skills).cloned());
            let histories = others
                .iter()
                .map(|it| it.join(".git"))
                .filter_map(|it| dunce::canonicalize(it).ok());
            histories
                .chain(secrets::files_near(self.project.folder(), &others))
                .collect()
        });
        let secrets = secrets.iter().filter(|it| it.exists()).cloned();
        // Where no copy takes the project's place, a folder around it would show the real one.
        let project = Some(self.project.folder().to_owned()).filter(|it| *it != spec.folder);
        shown.allowed.extend(allowed);
        shown.others.extend(around.into_iter().chain(skills));
        let refused = self.environment.access.refused.iter();
        let refused = refused.filter_map(|it| dunce::canonicalize(PathBuf::from(it.path()?)).ok());
        let secrets = secrets.chain(project).chain(refused).chain(spec.sockets());
        VisiblePaths::new(
            (&spec.folder, &spec.home),
            &spec.search_path,
            &shown,
            secrets,
        )
    }
}
