//! The proof of a change that anyone made, with no team and no model.

use std::path::{Path, PathBuf};

use convene_flow::scope::Scope;
use convene_proof::{Answer, Prover, Question, lab::Lab};
use convene_protocol::{Result, TeamSettings, Verification, command::TeamVerify};
use convene_workspace::Project;

use crate::{Engine, new_id};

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

impl Engine {
    pub async fn team_verify(&self, TeamVerify { id }: TeamVerify) -> Result<Verification> {
        let team = self.team(&id)?;
        self.verify(Verify {
            folder: self.folder(&team, &self.conversation(&id)?)?.into(),
            base: "HEAD".to_owned(),
            changes_tests: Vec::new(),
            settings: team.settings,
        })
        .await
    }

    pub async fn verify(&self, request: Verify) -> Result<Verification> {
        let allowed = Scope::new(&request.changes_tests)?;
        let project = Project::open(&self.0.home, &request.folder).await?;
        let head = project.snapshot().await?;
        let base = project.revision(&request.base, &head).await?;
        let checks = match request.settings.checks.clone() {
            checks if checks.is_empty() => {
                convene_workspace::suggest(&request.folder).await?.checks
            }
            checks => checks,
        };
        let question = Question {
            origin: base.clone(),
            excused: self.excused(project.folder())?,
            base,
            head,
            checks,
        };
        let owner = new_id::<String>();
        let prover = Prover {
            lab: Lab {
                project: project.clone(),
                owner: format!("{owner}/checks"),
                environment: self.environment(&request.settings)?,
            },
            memory: Default::default(),
        };
        let answer = prover.prove(&question).await;
        project.release_all(&owner).await?;
        let Answer { checks, mut proof } = answer?;
        for test in &mut proof.changed_tests {
            test.allowed = allowed.covers(&test.path);
        }
        let mut verification = Verification {
            base_tree: project.tree_id(&question.base).await?,
            head_tree: project.tree_id(&question.head).await?,
            files: project.changes(&question.base, &question.head).await?,
            checks,
            proof,
        };
        self.blank_verification(&mut verification)?;
        Ok(verification)
    }

    /// The known failures that the user has excused for the project in this folder.
    pub(crate) fn excused(&self, folder: &Path) -> Result<Vec<String>> {
        self.store().excused(&project_key(folder))
    }
}

/// One folder is one project, by whatever path it is reached.
pub(crate) fn project_key(folder: &Path) -> String {
    let real = dunce::canonicalize(folder);
    real.as_deref().unwrap_or(folder).display().to_string()
}
