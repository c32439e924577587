//! Commands in a worktree. They take turns, since they share its files and its layers.

use std::{convert::Infallible, fs::File, sync::Arc, time::Duration};

use convene_process::{Output, Transcript, user_env};
use convene_protocol::{CheckResult, Exit, FolderError, Resource};
use tokio::sync::watch;

use super::{
    Worktree, git,
    launch::Prepared,
    order::{CommandKind, Order, Watcher},
    room::require_room,
};
use crate::{
    blocking::blocking,
    error::Result,
    sandbox::{SandboxSpec, sandbox},
    secrets::Redactor,
};

/// A sandbox fails to start if something that it was about to hide has just gone.
const RESTARTS: usize = 2;
const WATCHED_BYTES: usize = 2_000;
/// Output gathers for this long, so that a watcher has no more to do for a noisier command.
const WATCH_PAUSE: Duration = Duration::from_millis(200);

impl Worktree {
    /// Runs a shell command, in the sandbox where there is one. What it starts ends with it, and
    /// also when this future is dropped or the app is killed.
    pub async fn run(&self, command: &str, kind: CommandKind) -> Result<CheckResult> {
        self.run_within(command, kind, kind.time_limit()).await
    }

    pub async fn run_within(
        &self,
        command: &str,
        kind: CommandKind,
        limit: Duration,
    ) -> Result<CheckResult> {
        Ok(self
            .run_transcribed(Order::new(command, kind, limit))
            .await?
            .0)
    }

    pub(super) async fn run_transcribed(
        &self,
        order: Order<'_>,
    ) -> Result<(CheckResult, Transcript)> {
        let turn = self.turn().await?;
        let note = self.set_up(&turn, order.watcher).await?;
        let (mut result, transcript) = self.execute(&order, &turn).await?;
        self.note_missed(order.command, &result.unreached);
        result
            .output
            .insert_str(0, &(note + &self.take_sandbox_note().await));
        Ok((result, transcript))
    }

    /// Waits until no other command is running. None begins while this is held.
    pub(super) async fn turn(&self) -> Result<Arc<File>> {
        let slot = self.0.clone();
        let lock = blocking(move |caller| slot.lock("command.lock", caller));
        lock.await.map(Arc::new)
    }

    pub(crate) async fn spec(&self, kind: CommandKind) -> SandboxSpec {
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
            network: match kind {
                CommandKind::Agent => slot.environment.commands_network,
                CommandKind::Check => slot.environment.checks_network,
            },
        }
    }

    pub(super) async fn execute(
        &self,
        order: &Order<'_>,
        turn: &Arc<File>,
    ) -> Result<(CheckResult, Transcript)> {
        // An agent's own commands are each asked about instead.
        if order.kind == CommandKind::Check {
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
        let mut prepared = self.prepare_launch(order).await?;
        self.join_sandbox(&mut prepared).await;
        let Prepared {
            launch,
            visible,
            redactor,
            spec,
            ..
        } = prepared;
        let (sandbox, started) = (spec.sandbox, launch.watchdog.as_ref().map(|it| it.started));
        let mut output = Output::new(spec.is_observed || order.kind == CommandKind::Agent);
        let (echo, printed) = watch::channel(Output::default());
        output.echo = order.watcher.map(|_| echo);
        let mut ran = tokio::select! {
            ran = convene_process::run(order.command, launch, order.limit, output, turn.clone()) => ran?,
            never = relay(printed, &redactor, order.watcher) => match never {},
        };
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
            let mut result = ran.result(&command, |bytes| redactor.output(bytes));
            if !result.passed() {
                require_room(&folder)?;
                let missed = SandboxSpec::missed(sandbox, &visible, &result.output);
                result.unreached.extend(missed);
            }
            Ok((result, transcript))
        })
        .await
    }
}

/// Shows `watcher` what is printed, for as long as this is polled.
pub(super) async fn relay(
    mut printed: watch::Receiver<Output>,
    redactor: &Redactor,
    watcher: Option<Watcher<'_>>,
) -> Infallible {
    while let Some(watcher) = watcher
        && printed.changed().await.is_ok()
    {
        let lines = printed.borrow_and_update().whole_lines();
        let text = lines.text(|bytes| redactor.output(bytes));
        let start = text.ceil_char_boundary(text.len().saturating_sub(WATCHED_BYTES));
        watcher(text[start..].to_owned());
        tokio::time::sleep(WATCH_PAUSE).await;
    }
    std::future::pending().await
}
