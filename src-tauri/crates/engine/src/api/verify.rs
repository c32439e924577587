//! The proof of a change that anyone made, with no team and no model.

mod receipt;
mod receipt_file;

use std::path::PathBuf;

use convene_config::team_file::holds_key;
use convene_flow::scope::Scope;
use convene_proof::{Answer, Prover, Question, executor::CheckExecutor};
use convene_protocol::{
    CommitId, FileError, FolderError, Reach, Result, TeamSettings, Verification,
    command::ChatVerify,
};
use convene_workspace::Project;

use self::{receipt::Receipt, receipt_file::ReceiptFile};
use super::lease::{self, LeaseFile};
use crate::{Engine, keys::redaction::redact_proof};

pub use self::receipt::{Difference, Inputs};

/// What `convene verify` is asked.
#[derive(Clone, Debug)]
pub struct Verify {
    pub folder: PathBuf,
    /// A git revision. The change is from where it and `HEAD` meet to the folder as it is.
    pub base: String,
    /// Globs of the existing tests that the change may change.
    pub changes_tests: Vec<String>,
    /// Its checks, set-up, files to copy and network. With no checks, the project's usual ones run.
    pub settings: TeamSettings,
}

/// A change whose trees and commands are settled. None of the commands has run yet.
pub struct Case {
    project: Project,
    base: CommitId,
    head: CommitId,
    inputs: Inputs,
    allowed: Scope,
    settings: TeamSettings,
    receipt: Option<ReceiptFile>,
}

pub struct Judged {
    pub verification: Verification,
    /// Where a replay's results are not the receipt's.
    pub differences: Option<Vec<Difference>>,
}

impl Case {
    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    /// Whether its commands come from a receipt.
    pub fn is_replay(&self) -> bool {
        self.receipt.as_ref().is_some_and(|it| it.held.is_some())
    }
}

impl Engine {
    pub async fn chat_verify(&self, ChatVerify { chat }: ChatVerify) -> Result<Verification> {
        let chat = self.data.chat(&chat)?;
        let team = self.data.team_of(&chat)?;
        let project = self.data.project_of(&team, &chat)?;
        self.verify(Verify {
            settings: team.settings_on(&project),
            folder: project.folder.into(),
            base: "HEAD".to_owned(),
            changes_tests: Vec::new(),
        })
        .await
    }

    pub async fn verify(&self, request: Verify) -> Result<Verification> {
        let case = self.open_case(request, None).await?;
        Ok(self.judge_case(case).await?.verification)
    }

    /// A `receipt` that exists is to be replayed, and one that does not is to be written.
    pub async fn open_case(&self, request: Verify, receipt: Option<PathBuf>) -> Result<Case> {
        let receipt = match receipt {
            Some(path) => Some(ReceiptFile::open(path).await?),
            None => None,
        };
        let project = Project::open(&self.data.home, &request.folder).await?;
        let recorded = receipt.as_ref().and_then(|file| {
            let inputs = &file.held.as_ref()?.inputs;
            Some((file.name(), inputs))
        });
        let base_commit = match &recorded {
            Some((_, inputs)) => inputs.base_commit.clone(),
            None => project.revision_id(&request.base).await?,
        };
        let mut head = project.snapshot().await?;
        let base = match &base_commit {
            Some(commit) => project.revision(commit, &head).await,
            None => project.empty().await,
        };
        let base = base.map_err(|error| match &recorded {
            Some((path, inputs)) if is_not_in_history(&error) => inputs.other_base(path).into(),
            _ => convene_protocol::Error::from(error),
        })?;
        if let Some(file) = &receipt {
            head = file.leave_out(&project, &base, &head).await?;
        }
        let (base_tree, head_tree) = (project.tree_id(&base).await?, project.tree_id(&head).await?);

        let inputs = match recorded {
            Some((path, inputs)) => {
                inputs.require_trees(&path, &base_tree, &head_tree)?;
                inputs.require_options(&path, &request, &project).await?;
                inputs.clone()
            }
            None => Inputs {
                base_commit,
                base_tree,
                head_tree,
                setup: request.settings.setup.clone(),
                checks: match request.settings.checks.as_slice() {
                    [] => convene_workspace::suggest(project.folder()).await?.checks,
                    checks => checks.to_vec(),
                },
                changes_tests: request.changes_tests,
                excused: self.data.excused(project.folder())?,
            },
        };
        if let Some(file) = receipt.as_ref().filter(|file| file.held.is_none())
            && self.names_a_key(&inputs)?
        {
            return Err(FileError::ReceiptKey { path: file.name() }.into());
        }
        Ok(Case {
            allowed: Scope::new(&inputs.changes_tests)?,
            settings: TeamSettings {
                setup: inputs.setup.clone(),
                folder: Some(project.folder().display().to_string()),
                ..request.settings
            },
            project,
            base,
            head,
            inputs,
            receipt,
        })
    }

    pub async fn judge_case(&self, case: Case) -> Result<Judged> {
        let Answer { checks, mut proof } = self.prove(&case).await?;
        let policy = self.runners.environment(&case.settings)?.secrets;
        redact_proof(&case.project.redactor(&policy).await?, &mut proof);
        for test in &mut proof.changed_tests {
            test.allowed = case.allowed.covers(&test.path);
        }
        let mut verification = Verification {
            base_tree: case.inputs.base_tree.clone(),
            head_tree: case.inputs.head_tree.clone(),
            files: case.project.changes(&case.base, &case.head).await?,
            checks,
            proof,
        };
        self.keys.redact_verification(&mut verification)?;
        let differences = match case.receipt {
            Some(file) => file.settle(Receipt::of(case.inputs, &verification)).await?,
            None => None,
        };
        Ok(Judged {
            verification,
            differences,
        })
    }

    async fn prove(&self, case: &Case) -> Result<Answer> {
        let question = Question {
            origin: case.base.clone(),
            base: case.base.clone(),
            head: case.head.clone(),
            checks: case.inputs.checks.clone(),
            excused: case.inputs.excused.clone(),
        };
        let mut environment = self.runners.environment(&case.settings)?;
        environment.installed_for = Some(case.base.clone());
        // The code is the user's own, and they have asked for it to be run.
        environment.access.allowed.push(Reach::unconfined());
        let _turn = match case.settings.parallel_checks {
            true => None,
            false => Some(case.project.turn_to_check().await?),
        };
        let lease = LeaseFile::take(&self.data.home, &case.project).await?;
        let prover = Prover {
            executor: CheckExecutor {
                project: case.project.clone(),
                owner: format!("{}/checks", lease.owner()),
                environment,
            },
            memory: Default::default(),
        };
        let answer = prover.prove(&question).await;
        drop(lease);
        self.release_abandoned().await;
        Ok(answer?)
    }

    /// Gives back the copies of proofs that have ended, were dropped, or died with their process.
    pub(crate) async fn release_abandoned(&self) {
        lease::release_abandoned(self.data.home.clone()).await;
    }

    /// The receipt for what a run has proven, as the text of a file. `None` if a command holds a key.
    pub(super) fn receipt_of(
        &self,
        inputs: Inputs,
        found: &Verification,
    ) -> Result<Option<String>> {
        match self.names_a_key(&inputs)? {
            true => Ok(None),
            false => Receipt::of(inputs, found).to_json().map(Some),
        }
    }

    /// A command cannot be redacted, since a replay must run it as it was.
    fn names_a_key(&self, inputs: &Inputs) -> Result<bool> {
        let secrets = self.keys.secrets()?;
        let is_secret = |command: &String| {
            holds_key(command) || secrets.0.iter().any(|key| key.redact(command) != *command)
        };
        Ok(inputs.setup.iter().chain(&inputs.checks).any(is_secret))
    }
}

fn is_not_in_history(error: &FolderError) -> bool {
    matches!(
        error,
        FolderError::UnknownRevision { .. }
            | FolderError::ShallowClone { .. }
            | FolderError::UnrelatedRevision { .. }
    )
}
