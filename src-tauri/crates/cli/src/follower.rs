//! Follows a run to its outcome, answering what it needs from the flags or the user.

use std::time::Duration;

use convene_engine::{Engine, Updates};
use convene_protocol::{
    AppError, Change, Error, Need, Outcome, Result, ResultState, RunId, RunView,
    command::{
        AgentAbort, ChatSend, GetRunView, RunAccess, RunAnswer, RunApprove, RunConverge, RunExcuse,
        RunReply, RunResume,
    },
};

use crate::{
    access,
    args::RunFlags,
    board,
    exit::Exit,
    folder,
    interrupt::Interrupt,
    json,
    progress::Progress,
    questions::{self, Reply},
    report, terminal,
    transcript::Transcript,
    wording::{self, say},
};

/// A command does not stay for a limit that resets later than this.
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 3600);

pub struct RunFollower<'a> {
    engine: &'a Engine,
    flags: RunFlags,
    leaves_plans: bool,
    leaves_results: bool,
    interrupt: Interrupt,
    updates: Updates,
    progress: Progress,
    transcript: Transcript,
}

/// What the flags or the user say to a run.
enum Response {
    Converge,
    Approve(u32),
    Excuse,
    Send(String),
    Answer(RunAnswer),
    Reply(RunReply),
    Budget(u64),
    Access(RunAccess),
}

impl<'a> RunFollower<'a> {
    /// Comes before the run starts, so that nothing of it is missed.
    pub fn new(engine: &'a Engine, flags: RunFlags, interrupt: Interrupt) -> Self {
        Self {
            engine,
            flags,
            leaves_plans: false,
            leaves_results: false,
            interrupt,
            updates: engine.updates(None),
            progress: Progress::from_now(),
            transcript: Transcript::default(),
        }
    }

    /// Whoever writes `/plan` wants to read the plan, so their `--yes` does not approve it.
    pub fn leaving_plans(self) -> Self {
        Self {
            leaves_plans: true,
            ..self
        }
    }

    /// A follower that applies nothing, for work that goes on a branch.
    pub fn leaving_results(self) -> Self {
        Self {
            leaves_results: true,
            ..self
        }
    }

    pub async fn follow(mut self, mut run: RunId) -> Result<Exit> {
        let view = loop {
            let mut view = self.look(&run).await?;
            if let Some(Need::Reset { error, at }) = view.status.need.clone() {
                let wait = Duration::from_millis(at.saturating_sub(convene_engine::now()));
                if wait > LONGEST_WAIT {
                    view.status.outcome = Some(Outcome::Incomplete);
                    view.status.need = Some(Need::Retry { error });
                    break view;
                }
                self.progress.awaiting_reset(at, wait);
            }
            if self.awaits_baseline(&view) {
                self.progress.awaiting_baseline();
                self.wait(&view).await;
                continue;
            }
            let decision = decide(&view, self.flags, self.leaves_plans);
            let response = self.interrupt.unless(decision).await.flatten();
            if self.interrupt.came() {
                break self.stop(view).await?;
            }
            match response {
                Some(response) => run = self.take(response, view).await?,
                None if view.status.outcome.is_some() => break view,
                None => self.wait(&view).await,
            }
        };
        self.finish(view).await
    }

    /// Whoever approves, now or later, should first know whether the checks pass as things are.
    fn awaits_baseline(&self, view: &RunView) -> bool {
        view.status.need == Some(Need::Approval)
            && view.baseline_pending
            && !(self.interrupt.came() || view.driven_elsewhere)
    }

    /// Tells what is new, and returns how the run stands.
    async fn look(&mut self, run: &RunId) -> Result<RunView> {
        let read = || self.engine.run_view(GetRunView { run: run.clone() });
        let mut view = read().await?;
        loop {
            let messages = self.transcript.catch_up(self.engine, &view).await?;
            if messages.is_empty() {
                self.progress.state(self.engine, &view).await?;
                return Ok(view);
            }
            // How a message is told depends on the state that it led to.
            view = read().await?;
            self.progress.messages(messages, &view);
        }
    }

    /// Returns when the run may have moved. Streamed text alone does not move it.
    async fn wait(&mut self, view: &RunView) {
        while let Some(updates) = self.interrupt.unless(self.updates.next()).await {
            let mut moved = false;
            for update in updates {
                match update.change {
                    Change::Turn { turn } if turn.chat == view.chat => self.progress.hear(*turn),
                    Change::Tools { turn, from, tools } => {
                        self.progress.hear_tools(&turn, from as usize, tools);
                    }
                    Change::Text { .. } | Change::Reasoning { .. } | Change::Spent { .. } => {
                        continue;
                    }
                    _ => {}
                }
                moved = true;
            }
            if moved {
                return;
            }
        }
    }

    /// Returns the run to follow from here on.
    async fn take(&self, response: Response, view: RunView) -> Result<RunId> {
        let (engine, run) = (self.engine, view.id.clone());
        let taken = match response {
            Response::Converge => engine.run_converge(RunConverge { run }).await,
            Response::Approve(revision) => engine.run_approve(RunApprove { run, revision }).await,
            Response::Excuse => excuse(engine, &view).await,
            Response::Answer(answer) => engine.run_answer(answer).await,
            Response::Access(answer) => engine.run_access(answer).await,
            Response::Reply(reply) => engine.run_reply(reply).await,
            Response::Budget(tokens) => resume(engine, run, Some(tokens)).await,
            Response::Send(message) => {
                let request = ChatSend {
                    chat: view.chat,
                    message,
                    thread: None,
                    files: Vec::new(),
                    roundtable: None,
                };
                return engine.chat_send(request).await;
            }
        };
        match taken {
            // The run moved on while the user was thinking; the next look shows where to.
            Err(error @ Error::App(AppError::NotNow | AppError::PlanChanged))
                if !self.flags.yes =>
            {
                terminal::note(&wording::words().error(&error));
            }
            other => other?,
        }
        Ok(view.id)
    }

    async fn stop(&mut self, view: RunView) -> Result<RunView> {
        terminal::note("");
        let at_work = view.status.outcome.is_none()
            || !view.requests.is_empty()
            || !view.inquiries.is_empty();
        if at_work && !view.driven_elsewhere {
            let run = view.id.clone();
            self.engine.agent_abort(AgentAbort { run }).await?;
        }
        self.look(&view.id).await
    }

    async fn finish(mut self, mut view: RunView) -> Result<Exit> {
        let failure = self.transcript.fail_if_unanswered(&mut view).cloned();
        let answer = self.transcript.answer(&view);
        terminal::note_each(wording::verdict(&view));
        match &answer {
            Some(answer) if self.flags.json => terminal::note(&wording::indented(answer)),
            Some(answer) => terminal::print(answer)?,
            None => {}
        }
        terminal::note_each(report::work(&view));
        terminal::note_each(board::listing(self.engine, &view).await);
        terminal::note_each(report::suggestions(self.engine, &view).await);

        let mut applied = Ok(());
        if self.should_apply(&view).await {
            folder::tell(&view);
            applied = folder::apply(self.engine, &view, None, &mut self.interrupt).await;
            view = self.look(&view.id).await?;
        }
        let advice = report::advice(self.engine, &view).await?;
        // A turn's tokens are stored as it is dropped. The status stays the one that ended the command.
        self.engine.wind_down().await;
        let run = view.id.clone();
        view.usage = self.engine.run_view(GetRunView { run }).await?.usage;
        terminal::note(&report::standing(&view, advice.as_deref()));
        if self.leaves_results && view.result == ResultState::Ready {
            terminal::note(&say!("next_push", run = view.id));
        }
        // A script gets its object even when the result would not apply.
        if self.flags.json {
            let findings = self.transcript.findings(&view);
            let object = json::run(&view, answer, findings, failure.as_ref(), advice.as_deref());
            terminal::print(&object)?;
        }
        applied.map(|()| Exit::of_run(&view))
    }

    async fn should_apply(&mut self, view: &RunView) -> bool {
        let ready = view.status.outcome == Some(Outcome::Done) && view.result == ResultState::Ready;
        let engine = self.engine;
        let asked = async || loop {
            match questions::propose(say!("ask_apply")).await {
                Reply::Message(letter) if letter.eq_ignore_ascii_case("d") => {
                    match engine.run_patch(&view.id).await {
                        Ok(patch) => terminal::note(terminal::patch_text(&patch).trim_end()),
                        Err(error) => terminal::note(&wording::words().error(&error)),
                    }
                }
                reply => break matches!(reply, Reply::Yes),
            }
        };
        let asks = terminal::has_user() && !self.leaves_results;
        let agrees = async { self.flags.apply || asks && asked().await };
        ready && self.interrupt.unless(agrees).await == Some(true)
    }
}

pub async fn resume(engine: &Engine, run: RunId, budget_tokens: Option<u64>) -> Result<()> {
    engine.run_resume(RunResume { run, budget_tokens }).await
}

/// Excuses the run's known failures for its project, and says which they are.
pub async fn excuse(engine: &Engine, view: &RunView) -> Result<()> {
    let open = view.known_failures.iter().filter(|it| !it.excused);
    let tests: Vec<_> = open.map(|it| it.test.clone()).collect();
    if tests.is_empty() {
        terminal::note(&say!("nothing_to_excuse"));
        return Ok(());
    }
    let request = RunExcuse {
        run: view.id.clone(),
        tests: tests.clone(),
        excused: true,
    };
    engine.run_excuse(request).await?;
    terminal::note(&wording::block(say!("now_excused"), tests));
    Ok(())
}

/// `None` leaves the run as it is.
async fn decide(view: &RunView, flags: RunFlags, leaves_plans: bool) -> Option<Response> {
    if view.driven_elsewhere {
        return None;
    }
    let need = view.status.need.as_ref()?;
    match need {
        Need::Converge if flags.yes => Some(Response::Converge),
        Need::Approval if flags.yes && leaves_plans && view.plan_only => None,
        Need::Approval if flags.yes => Some(Response::Approve(view.draft.as_ref()?.revision)),
        _ if !terminal::has_user() => None,
        Need::Converge => propose(say!("ask_converge"), Response::Converge).await,
        Need::Approval => {
            let approve = Response::Approve(view.draft.as_ref()?.revision);
            if view.known_failures.iter().all(|it| it.excused) {
                return propose(say!("ask_approve"), approve).await;
            }
            match propose(say!("ask_approve_or_excuse"), approve).await? {
                Response::Send(letter) if letter.eq_ignore_ascii_case("e") => {
                    Some(Response::Excuse)
                }
                response => Some(response),
            }
        }
        Need::Permission => {
            let request = view.requests.first()?;
            let decision = questions::permission(request).await;
            Some(Response::Answer(RunAnswer {
                run: view.id.clone(),
                request: request.id.clone(),
                decision,
            }))
        }
        Need::Answer => {
            let inquiry = view.inquiries.first()?;
            let answers = questions::answers(inquiry).await;
            Some(Response::Reply(RunReply {
                run: view.id.clone(),
                inquiry: inquiry.id.clone(),
                answers,
            }))
        }
        Need::Access { error, wanted } => Some(Response::Access(RunAccess {
            allowed: access::question(error, wanted).await?,
            run: view.id.clone(),
            wanted: wanted.clone(),
        })),
        Need::Budget => questions::budget(view.usage.counted())
            .await
            .map(Response::Budget),
        Need::Resume | Need::Retry { .. } | Need::Reset { .. } => None,
    }
}

async fn propose(question: String, response: Response) -> Option<Response> {
    match questions::propose(question).await {
        Reply::Yes => Some(response),
        Reply::No => None,
        Reply::Message(message) => Some(Response::Send(message)),
    }
}
