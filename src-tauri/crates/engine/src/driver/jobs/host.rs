//! The engine's side of a turn: its record, its budget, and its line to the user.

use std::{
    convert::Infallible,
    sync::{Arc, Mutex, OnceLock},
    time::Duration,
};

use async_trait::async_trait;
use convene_agent::{Host, Progress};
use convene_flow::{Input, Job, Run, TurnOrder};
use convene_protocol::{
    Action, AppError, BOARD_INDEX, Change, Error, LiveState, LiveTurn, Question, RequestId, Result,
    StoredStep, TeamCall, Usage,
};
use convene_store::Account;
use convene_workspace::{Processes, Worktree};
use tokio::sync::Notify;

use super::stopwatch::Stopwatch;
use crate::{
    driver::{RunDriver, RunProject},
    internal,
    live::LiveHandle,
    lock, now,
};

/// Watchers read the whole run again for its totals, so a turn has them do that no more often.
const TOTALS_PAUSE: Duration = Duration::from_millis(500);

pub(crate) struct TurnHost<'a> {
    driver: &'a Arc<RunDriver>,
    order: &'a TurnOrder,
    pub live: LiveHandle<'a>,
    pub(super) stopwatch: Stopwatch,
    /// Once the turn has one.
    pub worktree: OnceLock<Worktree>,
    /// Once a turn outside any task has run a command. What it leaves running there ends with the turn.
    throwaway: Mutex<Option<(Worktree, Processes)>>,
    facts: Mutex<TurnFacts>,

    has_spent: Notify,
}

/// What the rules need to know of how the turn went.
#[derive(Clone, Default)]
pub(crate) struct TurnFacts {
    pub messages_read: usize,
    pub compacted: bool,
    pub toolless_model: Option<String>,
    pub warnings: Vec<Error>,
}

impl<'a> TurnHost<'a> {
    pub fn new(driver: &'a Arc<RunDriver>, order: &'a TurnOrder) -> Result<Self> {
        // A resumed turn has used some already.
        let usage = driver.data.store.usage(&driver.id, Some(&order.turn.id))?;
        let live = LiveTurn {
            turn: order.turn.id.clone(),
            chat: driver.chat.clone(),
            speaker: order.speaker.clone(),
            kind: order.turn.kind(),
            task: order.turn.purpose.subject().cloned(),
            started_at: now(),
            state: LiveState::Working,
            text: String::new(),
            reasoning: String::new(),
            tools: Vec::new(),
            usage: usage.unwrap_or_default(),
        };
        Ok(Self {
            driver,
            order,
            live: driver.shared.live.show(live),
            stopwatch: Stopwatch::default(),
            worktree: OnceLock::new(),
            throwaway: Mutex::default(),
            facts: Mutex::default(),
            has_spent: Notify::new(),
        })
    }

    /// Tells this process's watchers and the other processes when the run's totals have moved.
    pub async fn announce_totals(&self) -> Infallible {
        loop {
            self.has_spent.notified().await;
            let chat = self.driver.chat.clone();
            self.driver.data.feed.publish(Change::Chat { chat });
            self.driver.data.signal.raise();
            tokio::time::sleep(TOTALS_PAUSE).await;
        }
    }

    /// Puts something to the user or the team, and waits until `settled` finds their word in the log.
    async fn consult<T>(&self, ask: Input, settled: impl Fn(&Run) -> Option<T>) -> Result<T> {
        let _waiting = self.stopwatch.hold();
        let mut moved = self.driver.watch();
        self.driver.report(ask)?;
        loop {
            if let Some(word) = self.driver.read(&settled)? {
                return Ok(word);
            }
            moved.changed().await.map_err(internal)?;
        }
    }

    /// Ends what runs in the throw-away copy, and gives that back.
    pub async fn throw_away(&self, run: &RunProject<'_>) -> Result<()> {
        if lock(&self.throwaway).take().is_some() {
            let owner = run.name_of_throwaway(&self.order.turn.agent);
            run.project.release(&owner).await?;
        }
        Ok(())
    }

    fn request_id(&self, call: &str) -> RequestId {
        format!("{}:{call}", self.order.turn.id).into()
    }

    pub fn facts(&self) -> TurnFacts {
        lock(&self.facts).clone()
    }
}

impl Drop for TurnHost<'_> {
    /// A turn that is stopped records the cost of its call last of all.
    fn drop(&mut self) {
        self.driver.data.signal.raise();
    }
}

#[async_trait]
impl Host for TurnHost<'_> {
    async fn history(&self) -> Result<Vec<StoredStep>> {
        self.driver.data.store.steps(&self.order.session)
    }

    async fn record(&self, entry: &StoredStep) -> Result<()> {
        self.record_now(entry)
    }

    fn record_now(&self, entry: &StoredStep) -> Result<()> {
        let usage = entry.usage;
        let account = Account {
            session: &self.order.session,
            run: &self.driver.id,
            agent: &self.order.speaker.id,
            task: self.order.turn.purpose.subject(),
        };
        self.driver.add_step(account, entry)?;
        if usage != Usage::default() {
            self.live.spend(Usage {
                unpriced: usage.cost.is_none(),
                ..usage
            });
            self.has_spent.notify_one();
        }
        Ok(())
    }

    async fn may_call(&self) -> Result<()> {
        if let Some(error) = self.driver.pausing(&Job::Turn(self.order.turn.id.clone())) {
            return Err(error);
        }
        let throwaway = lock(&self.throwaway).as_ref().map(|it| it.0.clone());
        let mut copies = throwaway.iter().chain(self.worktree.get());
        copies.try_for_each(Worktree::require_answers)?;
        let spent = self.driver.spent()?;
        match self.driver.read(|run| run.affords(spent))? {
            true => Ok(()),
            false => Err(AppError::BudgetSpent { spent }.into()),
        }
    }

    async fn messages(&self, seen: usize) -> Result<Vec<String>> {
        let turn = &self.order.turn.id;
        let all = self.driver.read(|run| run.messages_for(turn))?;
        lock(&self.facts).messages_read = all.len();
        Ok(all.into_iter().skip(seen).collect())
    }

    async fn permit(&self, call: &str, action: &Action) -> Result<bool> {
        let (turn, request) = (&self.order.turn, self.request_id(call));
        let ask = Input::AskPermission {
            turn: turn.id.clone(),
            request: request.clone(),
            action: action.clone(),
        };
        self.consult(ask, |run| run.permits(&turn.agent, &request, action))
            .await
    }

    async fn ask(&self, call: &str, questions: &[Question]) -> Result<Vec<String>> {
        let inquiry = self.request_id(call);
        let ask = Input::AskUser {
            turn: self.order.turn.id.clone(),
            inquiry: inquiry.clone(),
            questions: questions.to_vec(),
        };
        self.consult(ask, |run| run.answers_to(&inquiry).map(<[String]>::to_vec))
            .await
    }

    async fn call_team(&self, call: &str, what: TeamCall) -> Result<Result<String, String>> {
        let call = self.request_id(call);
        let input = Input::Call {
            turn: self.order.turn.id.clone(),
            call: call.clone(),
            what,
        };
        self.consult(input, |run| run.result_of(&call).cloned())
            .await
    }

    async fn read_board(&self, name: &str) -> Result<Result<String, String>> {
        self.driver.read(|run| {
            if name.trim().eq_ignore_ascii_case(BOARD_INDEX) {
                return Ok(run.board_index());
            }
            let file = run.board_file_for(&self.order.turn.id, name)?;
            let text = self.driver.data.boards.read(&file.run, &file.name);
            text.map_err(convene_i18n::in_english)
        })
    }

    async fn throwaway_copy(&self) -> Result<Option<Worktree>> {
        let turn = &self.order.turn;
        let (Some(at), None, None) = (&self.order.at, turn.purpose.task(), &self.order.capture)
        else {
            return Ok(None);
        };
        let (run, processes) = (RunProject::open(self.driver).await?, Processes::default());
        let owner = run.name_of_throwaway(&turn.agent);
        let copy = run.worktree(&owner, at, turn.id.as_str()).await?;
        let copy = copy.with_processes(&processes);
        *lock(&self.throwaway) = Some((copy.clone(), processes));
        Ok(Some(copy))
    }

    fn may_write(&self, path: &str) -> Result<(), String> {
        self.order.guard.check(path).or_else(|refusal| {
            // The user may have widened the task's scope since the turn began.
            let order = |run: &Run| run.order(&self.order.turn.id);
            match self.driver.read(order) {
                Ok(Ok(order)) => order.guard.check(path),
                _ => Err(refusal),
            }
        })
    }

    fn progress(&self, progress: Progress) {
        match &progress {
            Progress::NoTools { model } => lock(&self.facts).toolless_model = Some(model.clone()),
            Progress::Warning(error) => lock(&self.facts).warnings.push(error.clone()),
            Progress::Compacted => lock(&self.facts).compacted = true,
            _ => {}
        }
        self.stopwatch.hear(&progress);
        self.live.progress(progress);
    }
}
