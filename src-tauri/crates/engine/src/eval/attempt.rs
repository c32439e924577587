//! One entrant's go at one case, and what the hidden tests make of it.

use convene_eval::{Case, Halts, Place, Spent};
use convene_proof::with_tests_of;
use convene_protocol::{
    Change, CommitId, Error, EvalAttempt, EvalError, FolderError, Result, RunView,
    command::{GetRunView, RunResume},
};
use convene_workspace::{CommandKind, Project};

use super::{
    isolated::IsolatedEngine,
    judge::{Judge, outcomes},
    stand_in::{self, Cause, Status},
    work::{Work, discard},
};
use crate::Updates;

const FAILING_NAMED: usize = 5;

/// The last run of an attempt, and what ended it early.
type Ending = (RunView, Option<Error>);

impl Work {
    /// Makes one attempt, which stays under way if the evaluation's budget ends first.
    pub async fn attempt(&mut self, judge: &Judge, place: Place) -> Result<()> {
        let case = self.record.cases[place.case].clone();
        let [before, after] = judge.versions(&case.parent, &case.commit).await?;
        let home = self.files.isolated(place);
        if self.record.under_way.is_none() || !judge.replica.is_dir() {
            judge.lay_out(&before).await?;
        }
        let earlier = *self.record.under_way.get_or_insert_default();
        self.save()?;

        let entrant = &self.record.entrants[place.entrant];
        let isolated =
            IsolatedEngine::open(&self.engine, home.clone(), judge, entrant, earlier).await?;
        self.isolated = Some(isolated.clone());
        let Some((view, error)) = self.follow(&isolated, place).await? else {
            return self.close_isolated().await;
        };
        // A run goes on without a member that fails, and is then not the team that was to be scored.
        let (failures, _) = isolated.failures(self.record.halts.heard)?;
        let cause = |error| stand_in::cause(error, true);
        if let Some(error) = failures.iter().find(|it| self.halts_for(cause(it))) {
            self.close_isolated().await?;
            drop(isolated);
            convene_workspace::remove_folder(home).await?;
            self.record.wasted += self.record.under_way.take().unwrap_or_default().usage;
            self.record.halts.heard = 0;
            return Err(error.clone());
        }
        let refusal = failures.iter().find(|it| cause(it) == Cause::Refusal);
        let error = error.or(refusal.cloned());
        let result = |run: &convene_flow::Run| run.result().map(|it| it.head.clone());
        let result = isolated.engine.runs.read(&view.id, result)?;
        self.close_isolated().await?;
        self.save()?;
        drop(isolated);

        let result = match result {
            Some(head) => (Project::open(&home, &judge.replica).await?, head),
            None => (judge.source.clone(), before),
        };
        let mut failing = self.failing(judge, &case, result, &after).await?;
        let solved = failing.is_empty();
        failing.truncate(FAILING_NAMED);
        let secrets = self.engine.keys.secrets()?;
        failing.iter_mut().for_each(|name| secrets.redact(name));

        let Spent { usage, millis } = self.record.under_way.take().unwrap_or_default();
        self.record.halts = Halts::default();
        let status = view.status;
        let is_whole = status.tasks_succeeded == status.tasks_total;
        self.record.cases[place.case].attempts.push(EvalAttempt {
            solved,
            verdict: status.verdict.filter(|_| is_whole),
            failing,
            error,
            usage,
            millis,
        });
        self.save()?;
        discard(home).await;
        Ok(())
    }

    /// Ends the attempt's jobs, and notes what it has cost, calls that were cut off included.
    pub async fn close_isolated(&mut self) -> Result<()> {
        if let Some(isolated) = &self.isolated {
            isolated.engine.shutdown().await;
            self.record.under_way = Some(isolated.spent()?);
        }
        self.isolated = None;
        Ok(())
    }

    /// `None` if the evaluation's budget ends before the run does.
    async fn follow(&mut self, isolated: &IsolatedEngine, place: Place) -> Result<Option<Ending>> {
        let (engine, allowance) = (&isolated.engine, self.record.allowance(place));
        let entrant = &self.record.entrants[place.entrant];
        let goal = self.record.cases[place.case].goal(entrant);
        let way = if entrant.is_alone() {
            "/implement "
        } else {
            ""
        };
        let mut updates = engine.updates(None);
        let (mut run, mut is_idle) = match engine.store().latest_team_run()? {
            Some(run) => (run, true),
            None => (
                isolated
                    .send(&format!("{way}{goal}"), allowance.tokens())
                    .await?,
                false,
            ),
        };
        loop {
            let view = engine.run_view(GetRunView { run: run.clone() }).await?;
            let spent = self.note(isolated.spent()?)?;
            let left = allowance.tokens().saturating_sub(spent);
            let was_idle = std::mem::take(&mut is_idle);
            match stand_in::status(&view) {
                Status::Ended(error) => return Ok(Some((view, error))),
                Status::OnlyTalked if isolated.runs()?.len() > 1 => {
                    return Ok(Some((view, None)));
                }
                Status::OnlyTalked if left > 0 => {
                    run = isolated.send(&format!("/run {goal}"), left).await?;
                }
                _ if was_idle && left > 0 => {
                    let budget_tokens = Some(view.usage.counted().saturating_add(left));
                    let run = run.clone();
                    engine.run_resume(RunResume { run, budget_tokens }).await?;
                }
                Status::AtWork if !was_idle => moved(&mut updates).await,
                Status::Asking if !was_idle => stand_in::answer(engine, &view).await?,
                Status::Failed(cause, error) if !was_idle => {
                    let is_halted = self.halts_for(cause);
                    self.record.halts.heard = isolated.failures(self.record.halts.heard)?.1;
                    if is_halted {
                        return Err(error);
                    }
                    return Ok(Some((view, Some(error))));
                }
                _ if allowance.own.is_some_and(|own| spent >= own) => {
                    return Ok(Some((view, Some(EvalError::OwnBudget { spent }.into()))));
                }
                _ => return Ok(None),
            }
        }
    }

    fn halts_for(&mut self, cause: Cause) -> bool {
        match cause {
            Cause::Outside => true,
            Cause::Refusal => !std::mem::replace(&mut self.record.halts.was_refused, true),
            Cause::Team => false,
        }
    }

    /// Returns the tokens that count.
    fn note(&mut self, spent: Spent) -> Result<u64> {
        let known = self.record.under_way.replace(spent);
        if known.is_none_or(|it| it.usage != spent.usage) {
            self.save()?;
        }
        Ok(spent.usage.counted())
    }

    /// The hidden tests that do not pass on the result's code, in a second run either.
    async fn failing(
        &self,
        judge: &Judge,
        case: &Case,
        (project, result): (Project, CommitId),
        after: &CommitId,
    ) -> Result<Vec<String>> {
        let tests = self.files.hidden_tests(&case.commit)?;
        let executor = judge.executor().await?;
        let result = executor.project.take_from(&project, &result).await?;
        let after = executor.project.take_from(&judge.source, after).await?;
        let tree = with_tests_of(&executor.project, &result, &after, &judge.bench.checks).await?;
        let (mut runs, limit) = (Vec::new(), case.limit);
        while runs.len() < 2 && !tests.failing(&runs).is_empty() {
            runs.push(match judge.check(&executor, &tree, limit).await {
                Err(Error::Folder(
                    FolderError::SetupFailed { .. } | FolderError::NeedsAccess { .. },
                )) => {
                    // That is the result's fault only if the commit itself can still be set up.
                    executor.run(&after, &[], CommandKind::Check, limit).await?;
                    Vec::new()
                }
                trials => outcomes(&trials?),
            });
        }
        Ok(tests.failing(&runs))
    }
}

/// Streamed text alone does not move a run.
async fn moved(updates: &mut Updates) {
    let is_text =
        |change: &Change| matches!(change, Change::Text { .. } | Change::Reasoning { .. });
    while updates.next().await.iter().all(|it| is_text(&it.change)) {}
}
