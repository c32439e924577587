//! Lays a past commit out as a replica, and runs the checks on versions of it where no agent sees them.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use convene_eval::{CheckRun, EvalProject, serves};
use convene_forge::Git;
use convene_proof::{
    executor::{CheckExecutor, Trial},
    report::Outcome,
};
use convene_protocol::{CommitId, ProjectAccess, Reach, Result, TeamSettings};
use convene_workspace::{CommandKind, Environment, Project};

use super::files::Files;
use crate::Engine;

pub(super) struct Judge {
    /// The user's project.
    pub source: Project,
    snapshot: CommitId,
    pub bench: EvalProject,
    pub replica: PathBuf,
    home: PathBuf,
    pub environment: Environment,
}

impl Judge {
    pub async fn open(engine: &Engine, files: &Files, bench: &EvalProject) -> Result<Self> {
        let source = Project::open(&engine.data.home, Path::new(&bench.folder)).await?;
        let mut environment = engine.runners.environment(&TeamSettings {
            folder: Some(bench.folder.clone()),
            setup: bench.setup.clone(),
            copy_files: bench.copy_files.clone(),
            checks_network: bench.network,
            ..TeamSettings::default()
        })?;
        hide_answers(&mut environment.access, &source, &engine.data.home).await?;
        environment.require_sandbox().await?;
        Ok(Self {
            snapshot: source.snapshot().await?,
            replica: files.replica(source.folder()),
            home: files.judge(),
            bench: bench.clone(),
            source,
            environment,
        })
    }

    /// The project before one of the user's commits and after it, as commits of the source's.
    pub async fn versions(&self, parent: &str, commit: &str) -> Result<[CommitId; 2]> {
        let versions = self.source.revisions(parent, commit, &self.snapshot);
        Ok(versions.await?)
    }

    pub async fn lay_out(&self, before: &CommitId) -> Result<()> {
        let (replica, copy_files) = (&self.replica, &self.bench.copy_files);
        Ok(self.source.replicate(before, replica, copy_files).await?)
    }

    /// An executor on the replica that is laid out.
    pub async fn executor(&self) -> Result<CheckExecutor> {
        Ok(CheckExecutor {
            project: Project::open(&self.home, &self.replica).await?,
            owner: "judge".to_owned(),
            environment: self.environment.clone(),
        })
    }

    /// Runs the checks, taking turns with the project's conversations, whose checks may use the same database or port.
    pub async fn check(
        &self,
        executor: &CheckExecutor,
        at: &CommitId,
        limit: Duration,
    ) -> Result<Vec<Trial>> {
        let _turn = self.source.turn_to_check().await?;
        let checks = &self.bench.checks;
        Ok(executor.run(at, checks, CommandKind::Check, limit).await?)
    }
}

pub(super) fn outcomes(trials: &[Trial]) -> Vec<CheckRun> {
    let outcome = |Trial { result, report }: &Trial| match report {
        Some(report) => CheckRun {
            tests: (report.tests.iter())
                .map(|(test, outcome)| (test.name.clone(), *outcome == Outcome::Passed))
                .collect(),
            is_cut_short: report.load_failed,
        },
        None => CheckRun {
            tests: [(result.command.clone(), result.passed())].into(),
            is_cut_short: !result.passed(),
        },
    };
    trials.iter().map(outcome).collect()
}

/// Refuses each folder and host that holds the project's later code, whatever the user has allowed there.
async fn hide_answers(access: &mut ProjectAccess, source: &Project, home: &Path) -> Result<()> {
    let mut places = source.whereabouts().await?;
    places.push(home.to_owned());
    // A sandbox shows what is on the search path, such as the project's virtual environment if that is active.
    let programs = std::env::split_paths(convene_process::user_env::search_path().await);
    for folder in programs.filter_map(|it| dunce::canonicalize(it).ok()) {
        let above = folder.ancestors().map(Path::to_owned);
        places.extend(above.filter(|it| it.starts_with(source.folder())));
    }
    let holds_answers = |path: &str| {
        let real = dunce::canonicalize(path).unwrap_or_else(|_| path.into());
        places.iter().any(|place| real.starts_with(place))
    };
    let remotes = remotes_of(source.folder()).await?;
    let is_too_far = |it: &mut Reach| {
        it.path().is_some_and(holds_answers) || remotes.iter().any(|remote| serves(it, remote))
    };
    // Merely forgotten, they would be asked for again and again.
    (access.refused).extend(access.allowed.extract_if(.., is_too_far));
    access.refused.extend(remotes);
    let hidden = places.iter().filter_map(|it| Reach::of_path(it.to_str()?));
    access.refused.extend(hidden);
    Ok(())
}

async fn remotes_of(folder: &Path) -> Result<Vec<Reach>> {
    let (git, mut hosts) = (Git::at(folder), Vec::new());
    if convene_process::has_program("git").await {
        for remote in git.remotes().await? {
            let repository = git.repository(&remote).await?;
            hosts.extend(repository.and_then(|it| Reach::parse(&it.authority())));
        }
    }
    Ok(hosts)
}
