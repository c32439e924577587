//! An agent's processes that outlast their command, and the sandbox that they share with its later ones.
//!
//! That sandbox is set up when the first of them starts. Until then each command has one of its own,
//! over the same files.

use std::{
    collections::BTreeMap,
    mem::{replace, take},
    sync::Arc,
    time::{Duration, Instant},
};

use convene_process::{Background, OwnNetwork, Progress, SharedSandbox};
use convene_protocol::{Exit, FolderError, Reach};
use tokio::{sync::Mutex, time::timeout};

use super::{
    CommandKind, Watcher, Worktree,
    browser::Browsing,
    launch::{Prepared, Terms},
    order::Order,
    run::relay,
};
use crate::{blocking::blocking, error::Result, record};

const MAX_RUNNING: usize = 10;
/// A process that has printed something and then nothing for this long is taken to be ready.
const QUIET: Duration = Duration::from_secs(1);
/// In the slot, from the time that its first sandbox is shared: the highest number given out.
const RECORD: &str = "processes.json";
const RESTARTED: &str =
    "[The sandbox had to start anew, so your background processes and the browser have ended.]\n";

/// What runs on for one task or turn. All of it ends when this is dropped.
#[derive(Default)]
pub struct Processes(Arc<Shared>);

pub(super) type Shared = Mutex<Table>;

#[derive(Default)]
pub(super) struct Table {
    /// By the numbers that an agent knows them by, from 1.
    commands: BTreeMap<u32, Command>,
    pub browsing: Browsing,
    sandbox: Option<(Terms, SharedSandbox)>,
    /// The highest number that this copy has given out, once that has been read.
    last_number: Option<u32>,
    /// The agent has yet to be told.
    was_restarted: bool,
}

struct Command {
    line: String,
    /// `None` once it has been stopped.
    running: Option<Background>,
    progress: Progress,
    started: Instant,
    lines_read: usize,
    /// How much has been read of its transcript.
    bytes_read: usize,
}

/// What is waited for besides a process's end, and for how long at most.
#[derive(Clone, Copy)]
pub enum Wait {
    /// New output, and then a pause.
    ForOutput(Duration),
    ForEnd(Duration),
}

/// What a background process has printed since it was last looked at.
#[derive(Debug)]
pub struct Printed {
    pub number: u32,
    pub output: String,
    /// Since it was started.
    pub age: Duration,
    /// `None` while it runs.
    pub exit: Option<Exit>,
    /// What the sandbox kept it from, if it has failed.
    pub unreached: Vec<Reach>,
}

impl Worktree {
    /// What its commands leave running belongs to `processes`, which can outlast this handle.
    pub fn with_processes(self, processes: &Processes) -> Self {
        self.0
            .processes
            .get_or_init(|| Arc::downgrade(&processes.0));
        self
    }

    /// Starts an agent's command, and waits for its first output, at most for `patience`. The inner
    /// error is a refusal, for the model.
    pub async fn start_background(
        &self,
        line: &str,
        patience: Duration,
        watcher: Watcher<'_>,
    ) -> Result<Result<Printed, String>> {
        let (shared, turn) = (self.processes()?, self.turn().await?);
        let note = self.set_up(&turn, Some(watcher)).await?;
        let mut table = shared.lock().await;
        if table
            .commands
            .values()
            .filter(|it| it.progress.end().is_none())
            .count()
            >= MAX_RUNNING
        {
            return Ok(Err(format!(
                "{MAX_RUNNING} processes are running already. Stop one first."
            )));
        }
        let prepared = self.prepare_to_last(&mut table, line).await?;
        let running = Background::start(line, prepared.launch)?;
        let number = table.last_number.unwrap_or(0) + 1;
        table.last_number = Some(number);
        record::note(&self.0.folder.join(RECORD), &number)?;
        let (line, progress) = (line.to_owned(), running.progress.clone());
        table.commands.insert(
            number,
            Command {
                line,
                running: Some(running),
                progress,
                started: Instant::now(),
                lines_read: 0,
                bytes_read: 0,
            },
        );
        drop((table, turn));
        let printed = self
            .read_background(number, Wait::ForOutput(patience), watcher)
            .await?;
        Ok(printed.map(|it| Printed {
            output: note + &it.output,
            ..it
        }))
    }

    pub async fn read_background(
        &self,
        number: u32,
        wait: Wait,
        watcher: Watcher<'_>,
    ) -> Result<Result<Printed, String>> {
        let shared = self.processes()?;
        let mut table = shared.lock().await;
        let note = table.take_note();
        let Some(command) = table.commands.get_mut(&number) else {
            return Ok(Err(unknown(number)));
        };
        let slot = self.0.clone();
        let redactor = blocking(move |_| slot.redactor()).await?;
        let progress = &command.progress;
        let pausing = async {
            let mut printed = progress.printed.clone();
            let mut is_live = printed
                .wait_for(|it| it.lines() > command.lines_read)
                .await
                .is_ok();
            while is_live {
                match timeout(QUIET, printed.changed()).await {
                    Ok(changed) => is_live = changed.is_ok(),
                    Err(_) => return,
                }
            }
            std::future::pending().await
        };
        let (Wait::ForOutput(patience) | Wait::ForEnd(patience)) = wait;
        tokio::select! {
            biased;
            _ = progress.ended() => {}
            () = tokio::time::sleep(patience) => {}
            () = pausing, if matches!(wait, Wait::ForOutput(_)) => {}
            never = relay(progress.printed.clone(), &redactor, Some(watcher)) => match never {},
        }
        let (exit, unreached) = progress.end().transpose()?.unzip();
        let (mut output, lines) = progress
            .output()
            .text_after(command.lines_read, |it| redactor.output(it));
        command.lines_read = lines;
        let new = progress.printed.borrow().transcript.as_ref().map(|all| {
            let end = all
                .bytes
                .iter()
                .rposition(|byte| *byte == b'\n')
                .map_or(0, |at| at + 1);
            all.bytes[replace(&mut command.bytes_read, end)..end].to_vec()
        });
        output += &self.keep_output(new.unwrap_or_default()).await?;
        let unreached = unreached
            .filter(|_| command.running.is_some())
            .unwrap_or_default();
        self.note_missed(&command.line, &unreached);
        output.insert_str(0, note.unwrap_or_default());
        Ok(Ok(Printed {
            number,
            output,
            age: command.started.elapsed(),
            exit,
            unreached,
        }))
    }

    /// Ends it and all that it has started. Its last output can still be read.
    pub async fn stop_background(&self, number: u32) -> Result<()> {
        let shared = self.processes()?;
        let running = shared
            .lock()
            .await
            .commands
            .get_mut(&number)
            .and_then(|it| it.running.take());
        match running {
            Some(running) => running.stop().await.map(drop),
            None => Ok(()),
        }
    }

    pub(super) fn processes(&self) -> Result<Arc<Shared>> {
        let shared = self.0.processes.get().and_then(|it| it.upgrade());
        shared.ok_or(FolderError::Released)
    }

    /// Prepares a process that is to outlast its command. The caller has the turn.
    pub(super) async fn prepare_to_last(&self, table: &mut Table, line: &str) -> Result<Prepared> {
        let order = Order::new(line, CommandKind::Agent, Duration::MAX);
        let mut prepared = self.prepare_launch(&order).await?;
        self.recall(table);
        table.keep_if_fit(&prepared.terms).await;
        if table.sandbox.is_none() {
            record::note(&self.0.folder.join(RECORD), &table.last_number)?;
            // Its processes take a moment to die, in which no other task may get the copy.
            let slot = self.0.clone();
            blocking(move |caller| slot.project.retire(&slot.lease, caller)).await?;
            let Prepared {
                launch,
                spec,
                terms,
                ..
            } = self.prepare_launch(&order).await?;
            table.sandbox = Some((
                terms,
                SharedSandbox::start(line, launch, spec.seen_at()).await?,
            ));
        }
        table.admit(&mut prepared).await;
        Ok(prepared)
    }

    /// Has a command start in the shared sandbox, if one is up.
    pub(super) async fn join_sandbox(&self, prepared: &mut Prepared) {
        if let Ok(shared) = self.processes() {
            let mut table = shared.lock().await;
            self.recall(&mut table);
            table.keep_if_fit(&prepared.terms).await;
            table.admit(prepared).await;
        }
    }

    /// After a pause or a restart, the agent still knows processes that have gone.
    fn recall(&self, table: &mut Table) {
        if table.last_number.is_none() {
            let earlier: Option<u32> = record::read_or_default(&self.0.folder.join(RECORD));
            (table.last_number, table.was_restarted) = (earlier.or(Some(0)), earlier.is_some());
        }
    }

    pub(super) async fn take_sandbox_note(&self) -> String {
        match self.processes() {
            Ok(shared) => shared
                .lock()
                .await
                .take_note()
                .unwrap_or_default()
                .to_owned(),
            Err(_) => String::new(),
        }
    }
}

impl Processes {
    /// That of their sandbox, once one is up that has its own.
    pub async fn own_network(&self) -> Option<OwnNetwork> {
        self.0.lock().await.sandbox.as_ref()?.1.own_network()
    }
}

impl Table {
    /// What an agent must be told before the next output.
    pub fn take_note(&mut self) -> Option<&'static str> {
        take(&mut self.was_restarted).then_some(RESTARTED)
    }

    /// Two sandboxes must never write to the same layers, so the old one has gone when this returns.
    async fn keep_if_fit(&mut self, wanted: &Terms) {
        let unfit = self
            .sandbox
            .take_if(|(terms, sandbox)| !(sandbox.is_up() && terms.serve(wanted)));
        let Some((_, sandbox)) = unfit else { return };
        self.was_restarted = true;
        self.browsing.close();
        for running in self
            .commands
            .values_mut()
            .filter_map(|it| it.running.take())
        {
            if let Err(error) = running.stop().await {
                tracing::warn!(?error, "a background process's end was not seen");
            }
        }
        sandbox.stop().await;
    }

    async fn admit(&self, prepared: &mut Prepared) {
        let Some((_, sandbox)) = &self.sandbox else {
            return;
        };
        sandbox.admit(&mut prepared.launch.isolation);
        // What others were refused is not why this one may fail.
        if let Some(proxy) = &prepared.launch.isolation.proxy {
            proxy.take_unreached().await;
        }
    }
}

fn unknown(number: u32) -> String {
    format!(
        "There is no process {number}. Processes end when their task or turn does, and when the run pauses."
    )
}
