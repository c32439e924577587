//! One run in this process: commits its inputs, and keeps exactly the jobs running that are due.

mod claim;
mod jobs;
mod run_project;
mod spending;
mod tidy;
mod view;

use std::{
    collections::HashMap,
    fs::File,
    sync::{
        Arc, Mutex, MutexGuard, Weak,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use convene_agent::lock;
use convene_flow::{Commit, Input, InputKind, Job, Output, Run, Span, UserMessage};
use convene_protocol::{AppError, Change, ChatId, Error, Result, RunId, TaskId, TeamSettings};
use convene_store::{Batch, Store};
use convene_workspace::{Processes, Worktree};
use tokio::{sync::watch, task::JoinHandle};

use crate::{
    data::{Data, images::RunImages},
    keys::Keys,
    live::Live,
    now,
    runners::Runners,
};

pub(crate) use self::{
    claim::{DriverLock, LockFile},
    run_project::RunProject,
};

/// What all drivers work with.
pub(crate) struct Shared {
    pub keys: Arc<Keys>,
    pub runners: Arc<Runners>,
    pub live: Live,
    /// How long a model may give no sign of life before its agent shows as unwell.
    pub quiet: Duration,
    /// Once it is set, no job starts.
    pub is_closed: AtomicBool,
}

pub(crate) struct RunDriver {
    pub id: RunId,
    pub chat: ChatId,
    data: Arc<Data>,
    shared: Arc<Shared>,
    lock_file: claim::LockFile,
    state: Mutex<State>,
    /// Sent each time the run moves.
    moved: watch::Sender<()>,
    /// Held while the user's folder is changed, and for each decision of theirs but Stop.
    pub decision_lock: tokio::sync::Mutex<()>,
    /// Held while copies of the project are leased or given back.
    leasing: tokio::sync::RwLock<()>,
    /// How many tasks are giving copies back.
    tidying: watch::Sender<usize>,
    spent: spending::Spent,
    /// What checks have given on each tree.
    pub results: convene_proof::Memory,
    /// The project's turn to run checks, while any of this run's jobs has it.
    turn_to_check: tokio::sync::Mutex<Weak<File>>,
}

struct State {
    run: Run,
    working: HashMap<Job, Work>,
    /// Tasks that were told to stop, or that tidy up, until they have ended.
    ending: Vec<(Option<Job>, JoinHandle<()>)>,
    /// What tasks have left running between their turns.
    processes: HashMap<TaskId, Processes>,
    /// Makes copies of the project ahead of need.
    stocking: Option<JoinHandle<()>>,
    /// What kept the run's latest step from being stored. The log cannot say so itself.
    fault: Option<Error>,
    /// `run` has events that were not stored, so the log must be folded again.
    is_ahead: bool,
}

enum Work {
    Running(JoinHandle<()>),
    /// It met something that pauses the run, and waits for the other jobs to come to rest.
    Stalled(Error),
}

impl Work {
    fn is_running(&self) -> bool {
        matches!(self, Self::Running(_))
    }
}

impl RunDriver {
    pub fn load(data: Arc<Data>, shared: Arc<Shared>, id: &RunId) -> Result<Self> {
        let lock_file = data.home.join("locks").join(id.as_str());
        let run = fold(&data.store, id)?;
        Ok(Self {
            id: id.clone(),
            chat: run.setup().chat.clone(),
            state: Mutex::new(State {
                run,
                working: HashMap::new(),
                ending: Vec::new(),
                processes: HashMap::new(),
                stocking: None,
                fault: None,
                is_ahead: false,
            }),
            lock_file: claim::LockFile::new(lock_file, data.feed.clone()),
            moved: watch::Sender::default(),
            decision_lock: Default::default(),
            leasing: Default::default(),
            tidying: Default::default(),
            spent: Default::default(),
            results: Default::default(),
            turn_to_check: Default::default(),
            data,
            shared,
        })
    }

    /// Makes this process the run's only writer, until the claim and all its copies are dropped.
    pub async fn claim(&self) -> Result<DriverLock> {
        self.lock_file.claim().await
    }

    fn is_closed(&self) -> bool {
        self.shared.is_closed.load(Ordering::SeqCst)
    }

    pub fn watch(&self) -> watch::Receiver<()> {
        self.moved.subscribe()
    }

    /// Locks the state, with what other processes have added to the log, and later runs to the conversation.
    fn state(&self) -> Result<MutexGuard<'_, State>> {
        let (mut state, store) = (lock(&self.state), &self.data.store);
        if state.is_ahead {
            (state.run, state.is_ahead) = (fold(store, &self.id)?, false);
        }
        if state.working.is_empty() {
            for logged in store.events(&self.id, state.run.length())? {
                state.run.apply(logged);
            }
            if let Some(later) = store.returned_to(&self.id, state.run.length())? {
                state.run.rejoin(later);
            }
            state.end_spent_processes();
        }
        Ok(state)
    }

    pub fn read<T>(&self, read: impl FnOnce(&Run) -> T) -> Result<T> {
        Ok(read(&self.state()?.run))
    }

    pub fn settings(&self) -> Result<TeamSettings> {
        self.read(|run| run.setup().settings.clone())
    }

    /// The project's folder. A personal chat has none.
    pub fn folder(&self) -> Result<String> {
        Ok(self.settings()?.folder.ok_or(AppError::NotNow)?)
    }

    /// The result, unless it has been discarded or there is none yet.
    pub fn standing_result(&self) -> Result<Span> {
        self.read(Run::standing_result)?
    }

    /// Starts what is due in a run that was just stored, or that only has checks to inform the user.
    pub async fn drive(self: &Arc<Self>) -> Result<()> {
        let claim = self.claim().await?;
        self.reconcile(&mut *self.state()?, &claim);
        Ok(())
    }

    pub async fn submit(self: &Arc<Self>, input: Input) -> Result<()> {
        let claim = self.claim().await?;
        self.act(self.state()?, &claim, input, None)
    }

    /// The same for a job, which has the claim.
    fn report(self: &Arc<Self>, input: Input) -> Result<()> {
        let claim = self.lock_file.try_claim()?;
        self.act(self.state()?, &claim, input, None)
    }

    /// Returns whether the run took the message. If not, the message begins the next run.
    pub fn say(
        self: &Arc<Self>,
        claim: &DriverLock,
        said: &UserMessage,
        key: Option<&str>,
    ) -> Result<bool> {
        let state = self.state()?;
        if !state.run.takes_messages() {
            return Ok(false);
        }
        (self.act(state, claim, Input::Say(said.clone()), key)).map(|()| true)
    }

    /// Decides, stores, and only then starts and stops jobs.
    fn act(
        self: &Arc<Self>,
        mut state: MutexGuard<State>,
        claim: &DriverLock,
        input: Input,
        key: Option<&str>,
    ) -> Result<()> {
        let kind = input.kind();
        // After a failed write only the user sets the run going again.
        if let Some(error) = state.fault.clone().filter(|_| kind == InputKind::FromJob) {
            return Err(error);
        }

        let about_result = kind == InputKind::AboutResult;
        if !about_result && state.working.is_empty() && self.data.store.is_superseded(&self.id)? {
            return state.run.refuse_as_superseded(input, now());
        }
        let drives = !state.working.is_empty() || !(about_result || kind == InputKind::Upkeep);
        if kind == InputKind::FreshTry {
            self.results.clear();
        }
        if matches!(input, Input::Resume { .. }) {
            state.working.retain(|_, work| work.is_running());
        }

        let commit = self.commit(&mut state, input, key)?;
        state.fault = None;
        state.end_spent_processes();
        let started = drives && self.reconcile(&mut state, claim);
        if !commit.events.is_empty() {
            self.tidy_after(&mut state, &commit);
        }
        let stalled = state.stalled();
        drop(state);
        if started || commit != Commit::default() {
            self.moved.send_replace(());
            self.data.announce(Some(&self.chat));
        }
        stalled.map_or(Ok(()), |input| self.report(input))
    }

    /// What the commands in `copy` leave running is then the task's, and ends with it.
    fn lend_processes(&self, task: &TaskId, copy: Worktree) -> Worktree {
        let mut state = lock(&self.state);
        let copy = copy.with_processes(state.processes.entry(task.clone()).or_default());
        state.end_spent_processes();
        copy
    }

    fn images(&self) -> RunImages {
        RunImages {
            data: self.data.clone(),
            run: self.id.clone(),
        }
    }

    /// What is about to pause the run, if this job is not to make another model call before that.
    pub fn pausing(&self, job: &Job) -> Option<Error> {
        let state = lock(&self.state);
        let stall = state.stall().filter(|error| state.run.stalls(job, error));
        stall.cloned()
    }

    fn commit(&self, state: &mut State, mut input: Input, key: Option<&str>) -> Result<Commit> {
        self.shared.keys.redact_input(&mut input)?;
        if let Input::Finished { job, output } = &input
            && let Some(error) = output.error()
        {
            tracing::warn!(run = %self.id, ?job, ?error, "a job has failed");
        }
        let (after, at) = (state.run.length(), now());
        let may_return = input.kind() != InputKind::AboutResult;
        let commit = state.run.handle(input, at)?;
        if commit.events.is_empty() && commit.messages.is_empty() {
            return Ok(commit);
        }

        let batch = Batch {
            run: &self.id,
            chat: &self.chat,
            after,
            events: &commit.events,
            messages: &commit.messages,
            at,
            key,
        };
        let files = self.data.boards.update(&state.run, &commit.board_files);
        let (run, store) = (&state.run, &self.data.store);
        let earlier = (run.returns_to()).filter(|_| may_return && !commit.events.is_empty());
        let stored = files.and_then(|()| match earlier {
            Some(earlier) => store.return_to(earlier, &run.hand_back(at), Some(&batch)),
            None => store.append(&batch),
        });
        if let Err(error) = stored {
            // What was decided but not stored must not be acted on.
            state.stop_unless(|_| false);
            (state.fault, state.is_ahead) = (Some(error.clone()), true);
            self.data.feed.publish(Change::Everything);
            return Err(error);
        }
        Ok(commit)
    }

    /// Returns whether it started anything.
    fn reconcile(self: &Arc<Self>, state: &mut State, claim: &DriverLock) -> bool {
        let due = match self.is_closed() {
            true => Vec::new(),
            false => state.run.jobs(),
        };
        if state.working.is_empty() {
            // Another process may have driven it since.
            self.spent.forget();
        }
        state.stop_unless(|job| due.contains(job));
        let before = state.working.len();
        for job in due {
            if state.working.contains_key(&job) {
                continue;
            }
            let earlier = state
                .ending
                .extract_if(.., |it| it.0.as_ref() == Some(&job));
            let earlier: Vec<_> = earlier.map(|(_, task)| task).collect();
            let (driver, claim, own) = (self.clone(), claim.clone(), job.clone());
            let task = tokio::spawn(async move {
                // Stopped and resumed at once, a job must not meet itself.
                futures::future::join_all(earlier).await;
                tracing::debug!(run = %driver.id, job = ?own, "a job begins");
                let output = jobs::perform(&driver, &own).await;
                tracing::debug!(run = %driver.id, job = ?own, "a job has ended");
                driver.finish(own, output);
                drop(claim);
            });
            state.working.insert(job, Work::Running(task));
        }
        state.working.len() > before
    }

    fn finish(self: &Arc<Self>, job: Job, output: Output) {
        let mut state = lock(&self.state);
        let input = match output.error().filter(|error| state.run.stalls(&job, error)) {
            Some(error) => {
                let is_first = state.stall().is_none();
                match state.working.get_mut(&job) {
                    Some(work) => *work = Work::Stalled(error.clone()),
                    None => return,
                }
                let error = error.clone();
                match is_first {
                    true => Some(Input::Stalling { job, error }),
                    false => state.stalled(),
                }
            }
            None => Some(Input::Finished { job, output }),
        };
        drop(state);
        if let Some(Err(error)) = input.map(|input| self.report(input)) {
            tracing::error!(?error, run = %self.id, "a job's result was not stored");
            let mut state = lock(&self.state);
            state.stop_unless(|_| false);
            state.fault = Some(error);
            self.data.feed.publish(Change::Everything);
        }
    }

    /// Stops the jobs without a word in the log, and waits until all that they started has ended.
    pub async fn wind_down(&self) {
        // A job that was already handing in its result starts the next ones.
        loop {
            let ending = {
                let mut state = lock(&self.state);
                state.stop_unless(|_| false);
                state.stop_stocking();
                state.processes.clear();
                std::mem::take(&mut state.ending)
            };
            if ending.is_empty() {
                return;
            }
            futures::future::join_all(ending.into_iter().map(|(_, task)| task)).await;
        }
    }
}

impl State {
    fn stop_unless(&mut self, keep: impl Fn(&Job) -> bool) {
        self.ending.retain(|(_, task)| !task.is_finished());
        for (job, work) in self.working.extract_if(|job, _| !keep(job)) {
            if let Work::Running(task) = work {
                task.abort();
                self.ending.push((Some(job), task));
            }
        }
    }

    fn end_spent_processes(&mut self) {
        self.processes
            .retain(|task, _| self.run.keeps_processes(task));
    }

    fn stall(&self) -> Option<&Error> {
        self.working.values().find_map(|work| match work {
            Work::Stalled(error) => Some(error),
            Work::Running(_) => None,
        })
    }

    /// Calls in flight are paid for, so the run halts only once they have come back.
    fn stalled(&self) -> Option<Input> {
        let error = self.stall()?.clone();
        let is_awaited = |(job, work): (_, &Work)| work.is_running() && self.run.waits_on(job);
        (!self.working.iter().any(is_awaited)).then_some(Input::Stalled { error })
    }
}

fn fold(store: &Store, id: &RunId) -> Result<Run> {
    let run = id.to_string();
    Ok(Run::fold(store.events(id, 0)?).ok_or(AppError::RunNotFound { run })?)
}
