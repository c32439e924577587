//! Commands in a worktree. They take turns, since they share its files and its layers.

use std::{
    fs::{self, File},
    path::Path,
    sync::Arc,
    time::Duration,
};

use convene_protocol::{CheckResult, Exit, FolderError};

use super::{Probe, Worktree, git};
use crate::{
    blocking::blocking,
    command::{self, Launch, Transcript},
    error::{IoContext, Result, if_present, is_full},
    sandbox::{Cell, sandbox},
};

/// A sandbox fails to start if something that it was about to hide has just gone.
const RESTARTS: usize = 2;
/// A disk with less room than this counts as full.
const ROOM_BYTES: usize = 1 << 20;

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
        let turn = self.turn().await?;
        self.set_up(&turn).await?;
        let order = Order::new(command, purpose, limit);
        Ok(self.execute(&order, &turn).await?.0)
    }

    /// Waits until no other command is running. None begins while this is held.
    pub(super) async fn turn(&self) -> Result<Arc<File>> {
        let slot = self.0.clone();
        let lock = blocking(move |caller| slot.lock("command.lock", caller));
        lock.await.map(Arc::new)
    }

    pub(super) async fn cell(&self, purpose: Purpose) -> Cell {
        let slot = &self.0;
        Cell {
            sandbox: sandbox().await,
            folder: slot.project.folder().to_owned(),
            home: slot.project.home().to_owned(),
            slot: slot.folder.clone(),
            tree: slot.tree.clone(),
            stores: git::object_stores(&slot.project),
            search_path: command::search_path().await,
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
        let CheckResult {
            command,
            output,
            exit,
            ..
        } = result?;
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
        let cell = Cell {
            is_observed,
            ..self.cell(order.purpose).await
        };
        let launch = self.hold(move |held| -> Result<Launch> {
            let cell = held.placed(cell);
            let layers = held.prepare(&cell)?;
            let mut launch =
                cell.launch(&script, &layers, &held.slot.environment.hidden_variables)?;
            if let Some(probe) = probe {
                probe.adjust(&mut launch.variables, &cell.seen_probe(), cell.seen_at());
            }
            Ok(launch)
        });
        let (launch, held) = (launch.await?, turn.clone());
        let (result, transcript) =
            command::transcribe(order.command, launch, order.limit, held, is_observed).await?;
        if !result.passed() {
            let folder = self.0.folder.clone();
            blocking(move |_| require_room(&folder)).await?;
        }
        Ok((result, transcript))
    }
}

/// A command that fails on a full disk says nothing about the work, and must not cost a round.
fn require_room(folder: &Path) -> Result<()> {
    let probe = folder.join("room");
    let written = fs::write(&probe, vec![1; ROOM_BYTES]);
    if_present(fs::remove_file(&probe)).at(&probe)?;
    match written {
        Err(error) if is_full(&error) => Err(error).at(folder),
        _ => Ok(()),
    }
}
