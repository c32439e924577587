//! Commands in a worktree. They take turns, since they share its files and its layers.

use std::{
    collections::BTreeMap, ffi::OsString, fmt, fs::File, path::Path, sync::Arc, time::Duration,
};

use convene_documents::decode_lines;
use convene_process::{Output, Transcript, Watchdog, user_env};
use convene_protocol::{CheckResult, Exit, FolderError, Resource};

use super::{Worktree, git, room::require_room};
use crate::{
    blocking::blocking,
    error::Result,
    sandbox::{SandboxSpec, sandbox},
};

/// A sandbox fails to start if something that it was about to hide has just gone.
const RESTARTS: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Agent,
    Check,
}

impl Purpose {
    pub fn time_limit(self) -> Duration {
        match self {
            Self::Agent => Duration::from_mins(10),
            Self::Check => Duration::from_mins(30),
        }
    }
}

/// What is put beside a check to watch it. Its folder is outside the tree, and new for each check.
pub trait Probe: fmt::Debug + Send + Sync {
    /// Programs and other files for its folder, by path.
    fn files(&self) -> Vec<(String, &'static str)>;

    /// Adds to the check's variables. Both paths are as the check sees them.
    fn adjust(&self, variables: &mut BTreeMap<OsString, OsString>, probe: &Path, root: &Path);

    /// Whether a file of this name is of interest if the check writes it.
    fn wants(&self, name: &str) -> bool;
}

/// One command to run.
pub(super) struct Order<'a> {
    /// As its result names it.
    pub command: &'a str,
    pub script: &'a str,
    pub purpose: Purpose,
    pub limit: Duration,
    pub probe: Option<&'a Arc<dyn Probe>>,
}

impl<'a> Order<'a> {
    pub fn new(command: &'a str, purpose: Purpose, limit: Duration) -> Self {
        Self {
            command,
            script: command,
            purpose,
            limit,
            probe: None,
        }
    }
}

impl Worktree {
    /// Runs a shell command, in the sandbox where there is one. What it starts ends with it, and
    /// also when this future is dropped or the app is killed.
    pub async fn run(&self, command: &str, purpose: Purpose) -> Result<CheckResult> {
        self.run_within(command, purpose, purpose.time_limit())
            .await
    }

    pub async fn run_within(
        &self,
        command: &str,
        purpose: Purpose,
        limit: Duration,
    ) -> Result<CheckResult> {
        Ok(self.run_transcribed(command, purpose, limit).await?.0)
    }

    pub(super) async fn run_transcribed(
        &self,
        command: &str,
        purpose: Purpose,
        limit: Duration,
    ) -> Result<(CheckResult, Transcript)> {
        let turn = self.turn().await?;
        self.set_up(&turn).await?;
        let order = Order::new(command, purpose, limit);
        let ran = self.execute(&order, &turn).await?;
        self.note_missed(command, &ran.0.unreached);
        Ok(ran)
    }

    /// Waits until no other command is running. None begins while this is held.
    pub(super) async fn turn(&self) -> Result<Arc<File>> {
        let slot = self.0.clone();
        let lock = blocking(move |caller| slot.lock("command.lock", caller));
        lock.await.map(Arc::new)
    }

    pub(crate) async fn spec(&self, purpose: Purpose) -> SandboxSpec {
        let slot = &self.0;
        SandboxSpec {
            sandbox: sandbox().await,
            folder: slot.project.folder().to_owned(),
            home: slot.project.home().to_owned(),
            slot: slot.folder.clone(),
            tree: slot.tree.clone(),
            stores: git::object_stores(&slot.project),
            search_path: user_env::search_path().await.to_owned(),
            in_place: false,
            is_observed: false,
            network: match purpose {
                Purpose::Agent => slot.environment.commands_network,
                Purpose::Check => slot.environment.checks_network,
            },
        }
    }

    pub(super) async fn set_up(&self, turn: &Arc<File>) -> Result<()> {
        let Some(setup) = &self.0.environment.setup else {
            return Ok(());
        };
        let is_due = self.hold(|held| -> Result<bool> {
            if !held.state.is_set_up {
                held.end_set_up()?;
                let before = held.files(&held.tracked()?)?;
                held.state.setting_up = Some(held.repo()?.commit(&before, &[])?);
                held.save()?;
            }
            Ok(!held.state.is_set_up)
        });
        if !is_due.await? {
            return Ok(());
        }
        let order = Order::new(setup, Purpose::Check, Purpose::Check.time_limit());
        let result = self.execute(&order, turn).await.map(|ran| ran.0);
        let passed = result.as_ref().is_ok_and(CheckResult::passed);
        self.hold(move |held| {
            held.state.is_set_up = passed;
            held.end_set_up()
        })
        .await?;
        let result = result?;
        self.0.environment.require_answers([&result])?;
        let CheckResult {
            command,
            output,
            exit,
            ..
        } = result;
        match exit {
            Exit::Code { code: 0 } => Ok(()),
            _ => Err(FolderError::SetupFailed { command, output }),
        }
    }

    pub(super) async fn execute(
        &self,
        order: &Order<'_>,
        turn: &Arc<File>,
    ) -> Result<(CheckResult, Transcript)> {
        // An agent's own commands are each asked about instead.
        if order.purpose == Purpose::Check {
            self.0.environment.require_sandbox().await?;
        }
        for _ in 0..RESTARTS {
            match self.attempt(order, turn).await {
                Err(FolderError::CannotRun { cause, .. }) => {
                    tracing::warn!(cause, "starting again")
                }
                outcome => return outcome,
            }
        }
        self.attempt(order, turn).await
    }

    async fn attempt(
        &self,
        order: &Order<'_>,
        turn: &Arc<File>,
    ) -> Result<(CheckResult, Transcript)> {
        let (script, probe) = (order.script.to_owned(), order.probe.cloned());
        let is_observed = probe.is_some();
        let spec = SandboxSpec {
            is_observed,
            ..self.spec(order.purpose).await
        };
        let sandbox = spec.sandbox;
        let prepared = self.hold(move |held| -> Result<_> {
            let (spec, environment) = (held.placed(spec), &held.slot.environment);
            let layers = held.prepare(&spec)?;
            let sight = held.slot.sight(&spec, Default::default());
            let mut launch = spec.launch(&script, &layers, &sight, environment)?;
            launch.watchdog = Some(Watchdog::new(environment.limits, &held.slot.folder));
            if let Some(probe) = probe {
                probe.adjust(&mut launch.variables, &spec.seen_probe(), spec.seen_at());
            }
            Ok((launch, sight, held.slot.redactor()?))
        });
        let (launch, sight, redactor) = prepared.await?;
        let started = launch.watchdog.as_ref().map(|it| it.started);
        let output = Output::new(is_observed || order.purpose == Purpose::Agent);
        let running =
            convene_process::run(order.command, launch, order.limit, output, turn.clone());
        let mut ran = running.await?;
        let transcript = ran.output.transcript.take().unwrap_or_default();
        if let (
            Exit::OverLimit {
                resource: Resource::Disk,
                ..
            },
            Some(started),
        ) = (ran.exit, started)
        {
            self.hold(move |held| held.make_room(started)).await?;
        }
        let (command, folder) = (order.command.to_owned(), self.0.folder.clone());
        blocking(move |_| {
            let text_of = |bytes: &[u8]| redactor.redact(None, &decode_lines(bytes)).into_owned();
            let mut result = ran.result(&command, text_of);
            if !result.passed() {
                require_room(&folder)?;
                let missed = SandboxSpec::missed(sandbox, &sight, &result.output);
                result.unreached.extend(missed);
            }
            Ok((result, transcript))
        })
        .await
    }
}
