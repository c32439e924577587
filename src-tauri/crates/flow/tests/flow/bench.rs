//! A run with a team of four, and a stand-in for the engine that a test works by hand.

use convene_flow::{
    BoardFileText, Candidate, Checked, Conversation, Driver, Input, Job, Logged, Member, Merged,
    Output, Run, Setup, Span, Spending, TurnOrder, TurnOutput, UserMessage, role,
};
use convene_protocol::{
    Action, AppError, ChangeKind, CheckResult, CheckedReport, Conclusion, Decision, Error, Exit,
    FileChange, MessageBody, ModelError, Need, Notice, Outcome, Proof, Question, Remedy, RequestId,
    Result, Role, RunView, TaskState, TeamCall, TeamSettings,
};
use serde_json::{Value, json};

pub const GOAL: &str = "Add a rate limit";
pub const DONE: &str = r#"REPORT: {"status": "done", "result": ["It works"]}"#;
pub const TEAM: [(&str, Role); 3] = [
    ("lead", Role::Lead),
    ("coder", Role::Implementer),
    ("tester", Role::Tester),
];
pub const REVIEWED: [(&str, Role); 3] = [
    ("lead", Role::Lead),
    ("coder", Role::Implementer),
    ("critic", Role::Reviewer),
];

pub struct Bench {
    pub run: Run,
    pub log: Vec<Logged>,
    pub messages: Vec<MessageBody>,
    pub board_files: Vec<BoardFileText>,
    /// Added to the clock, which otherwise ticks a millisecond for each event.
    pub elapsed: u64,
    /// The test ends the checks on the start, and the tasks' on the combined result, itself.
    pub by_hand: bool,
}

pub fn setup(members: &[(&str, Role)], settings: TeamSettings) -> Setup {
    let member = |&(handle, role): &(&str, Role)| Member {
        id: format!("id-{handle}").into(),
        handle: handle.into(),
        name: format!("The {handle}"),
        role,
        custom_role: None,
        system: role::prompt(role).to_owned(),
        permissions: role::permissions(role),
        session: format!("agent:id-{handle}:team:t").into(),
        scripted: false,
        outside: false,
        unconfined: false,
        sees_images: false,
        has_stronger: false,
    };
    Setup {
        id: "run".into(),
        chat: "chat".into(),
        team: Some("t".into()),
        controller: "lead".into(),
        members: members.iter().map(member).collect(),
        settings,
        reserves: Vec::new(),
        excused: Default::default(),
        branch: None,
        notes: Vec::new(),
    }
}

/// A task for the coder that writes `<id>/` and has one check.
pub fn task(id: &str, after: &[&str]) -> Value {
    json!({"id": id, "title": format!("Task {id}"), "agent": "coder", "brief": "Do it.", "writes": [format!("{id}/**")], "after": after, "checks": [format!("check {id}")]})
}

pub fn with(mut task: Value, field: &str, value: Value) -> Value {
    task[field] = value;
    task
}

pub fn tasks(tasks: &[Value]) -> String {
    format!("TASKS: {}", json!({ "tasks": tasks }))
}

pub fn next(step: &str) -> String {
    format!("I say {step}.\nNEXT: {}", json!({ "step": step }))
}

pub fn files(paths: &[&str]) -> Vec<FileChange> {
    let file = |path: &&str| FileChange {
        adds_secret: false,
        path: path.to_string(),
        kind: ChangeKind::Modified,
        added: 1,
        removed: 0,
        binary: false,
    };
    paths.iter().map(file).collect()
}

pub fn question() -> Question {
    Question {
        text: "Which port?".into(),
        options: Vec::new(),
        multiple: false,
    }
}

pub fn down() -> Error {
    ModelError::Unauthorized {
        provider: "p".into(),
    }
    .into()
}

pub fn output(reply: Result<String>, candidate: Option<Candidate>) -> Output {
    Output::Turn(Box::new(TurnOutput {
        reply,
        candidate,
        began: true,
        ..TurnOutput::failed(down())
    }))
}

pub fn results(commands: &[String], code: i32, output: &str) -> Vec<CheckResult> {
    let result = |command: &String| CheckResult {
        unreached: Vec::new(),
        command: command.clone(),
        exit: Exit::Code { code },
        millis: 1,
        output: output.to_owned(),
        tests: Default::default(),
    };
    commands.iter().map(result).collect()
}

pub fn proof(conclusion: Conclusion) -> Proof {
    Proof {
        conclusion,
        ..Proof::default()
    }
}

/// The output of checks that all end so, and that prove the change if they pass.
pub fn ran(job: &Job, code: i32, output: &str) -> Output {
    match job {
        Job::Baseline { commands, .. } => Output::Baseline {
            results: results(commands, code, output),
            known_failures: Vec::new(),
        },
        Job::Prove { commands, .. } => Output::Proved {
            results: results(commands, code, output),
            proof: Box::new(proof(match code {
                _ if commands.is_empty() => Conclusion::Unchecked,
                0 => Conclusion::Proven,
                _ => Conclusion::CheckFailed,
            })),
        },
        _ => panic!("{job:?} runs no checks"),
    }
}

impl Bench {
    pub fn start(setup: Setup, conversation: Conversation, said: impl Into<UserMessage>) -> Self {
        let (run, commit) = Run::start(setup, conversation, said.into(), 0).expect("a good start");
        let mut bench = Self {
            run,
            log: commit.events,
            messages: commit.messages,
            board_files: commit.board_files,
            elapsed: 0,
            by_hand: false,
        };
        bench.look_at_folder();
        bench
    }

    /// Does the jobs that few tests are about: those that only read the user's folder, and checks
    /// that are neither a task's nor the team's on the result.
    fn look_at_folder(&mut self) {
        let has_checks = !self.run.setup().settings.checks.is_empty();
        for job in self.run.jobs() {
            let output = match &job {
                Job::Snapshot { unapplied } => {
                    let (head, changes) = unapplied
                        .as_ref()
                        .map_or(("folder".into(), Vec::new()), |span| {
                            (span.head.clone(), files(&["carried"]))
                        });
                    Output::Merged(Merged {
                        span: Span {
                            base: "folder".into(),
                            head,
                        },
                        changes,
                        conflicts: Vec::new(),
                    })
                }
                Job::Survey { .. } => Output::Unmatched(Vec::new()),
                _ if self.by_hand => continue,
                Job::Baseline { .. } => ran(&job, 0, ""),
                Job::Prove { of, commands, .. }
                    if commands.is_empty() || *of == Checked::Result && !has_checks =>
                {
                    ran(&job, 0, "")
                }
                _ => continue,
            };
            self.finish(job, output);
        }
    }

    pub fn new(members: &[(&str, Role)], settings: TeamSettings) -> Self {
        Self::start(setup(members, settings), Conversation::default(), GOAL)
    }

    /// The next run of the conversation.
    pub fn follow_up(&self, text: impl Into<UserMessage>) -> Self {
        assert!(!self.run.takes_messages());
        Self::start(self.run.setup().clone(), self.run.conversation(), text)
    }

    /// The three of [`TEAM`], given this message.
    pub fn told(said: impl Into<UserMessage>) -> Self {
        Self::start(
            setup(&TEAM, TeamSettings::default()),
            Conversation::default(),
            said,
        )
    }

    /// With the controller about to write the task list.
    pub fn merging(members: &[(&str, Role)], settings: TeamSettings) -> Self {
        let mut bench = Self::new(members, settings);
        bench.all_reply("An opinion");
        bench.reply("lead", &next("direct"));
        bench
    }

    pub fn executing(members: &[(&str, Role)], settings: TeamSettings, list: &[Value]) -> Self {
        let mut bench = Self::merging(members, settings);
        bench.reply("lead", &tasks(list));
        bench.give(Input::Approve { revision: 1 });
        bench
    }

    /// A refused input must change nothing, and the stored log must always fold to the same run.
    pub fn try_give(&mut self, input: Input) -> Result<()> {
        let before = self.run.clone();
        let commit = self
            .run
            .handle(input, self.log.len() as u64 + self.elapsed)
            .inspect_err(|_| assert_eq!(self.run, before))?;
        let mut folded = before;
        for logged in &commit.events {
            folded.apply(
                serde_json::from_str(&json!(logged).to_string()).expect("an event reads back"),
            );
        }
        assert_eq!(folded, self.run);
        self.log.extend(commit.events);
        self.messages.extend(commit.messages);
        self.board_files.extend(commit.board_files);
        self.look_at_folder();
        Ok(())
    }

    pub fn give(&mut self, input: Input) {
        self.try_give(input).expect("the input is accepted");
    }

    pub fn refuses(&mut self, input: Input, error: AppError) {
        assert_eq!(self.try_give(input), Err(error.into()));
    }

    pub fn say(&mut self, text: &str) {
        assert!(self.run.takes_messages());
        self.give(Input::Say(text.into()));
    }

    pub fn resume(&mut self) {
        self.give(Input::Resume {
            budget_tokens: None,
            spent: 0,
        });
    }

    pub fn finish(&mut self, job: Job, output: Output) {
        self.give(Input::Finished { job, output });
    }

    pub fn orders(&self) -> Vec<TurnOrder> {
        let turns = self.run.jobs().into_iter().filter_map(|job| match job {
            Job::Turn(id) => Some(self.run.order(&id).expect("a due turn has an order")),
            _ => None,
        });
        turns.collect()
    }

    /// The due turns, as in `coder execute A`.
    pub fn turns(&self) -> Vec<String> {
        let heading = |order: &TurnOrder| {
            let line = order.turn.brief.lines().next().unwrap_or_default();
            format!(
                "{} {}",
                order.turn.agent,
                line.trim_start_matches("[turn: ").trim_end_matches(']')
            )
        };
        self.orders().iter().map(heading).collect()
    }

    /// The one due turn of this agent outside tasks, or about this task.
    pub fn order(&self, who: &str) -> TurnOrder {
        let fits = |order: &TurnOrder| {
            order
                .turn
                .purpose
                .subject()
                .map_or(order.turn.agent.as_str(), |task| task.as_str())
                == who
        };
        self.orders()
            .into_iter()
            .find(fits)
            .unwrap_or_else(|| panic!("no turn for {who} among {:?}", self.turns()))
    }

    pub fn brief(&self, who: &str) -> String {
        self.order(who).turn.brief
    }

    pub fn reply(&mut self, who: &str, text: &str) {
        self.finish(
            Job::Turn(self.order(who).turn.id),
            output(Ok(text.to_owned()), None),
        );
    }

    /// For each member but the controller, also those that wait for a slot.
    pub fn all_reply(&mut self, text: &str) {
        let is_member = |order: &TurnOrder| order.turn.agent.as_str() != "lead";
        while let Some(order) = self.orders().into_iter().find(is_member) {
            self.reply(order.turn.agent.as_str(), text);
        }
    }

    /// Has this turn call a team tool.
    pub fn call(&mut self, order: &TurnOrder, what: TeamCall) -> RequestId {
        let call = RequestId::from(format!("call-{}", self.log.len()));
        self.give(Input::Call {
            turn: order.turn.id.clone(),
            call: call.clone(),
            what,
        });
        call
    }

    /// What a call that does not wait returns.
    pub fn returned(&mut self, who: &str, what: TeamCall) -> Result<String, String> {
        let call = self.call(&self.order(who), what);
        self.run.result_of(&call).expect("a result").clone()
    }

    pub fn sheet_names(&self) -> Vec<&str> {
        self.board_files
            .iter()
            .map(|sheet| sheet.name.as_str())
            .collect()
    }

    pub fn fail(&mut self, who: &str) {
        self.finish(
            Job::Turn(self.order(who).turn.id),
            output(Err(down()), None),
        );
    }

    /// Ends a task's turn with these files changed.
    pub fn work(&mut self, task: &str, text: &str, paths: &[&str]) {
        let id = self.order(task).turn.id;
        let candidate = Candidate {
            commit: format!("work-{id}").into(),
            files: files(paths),
            patch: "+the patch".into(),
            ..Candidate::default()
        };
        self.finish(Job::Turn(id), output(Ok(text.to_owned()), Some(candidate)));
    }

    pub fn checks_due(&self) -> Vec<Checked> {
        let checks = self.run.jobs().into_iter().filter_map(|job| match job {
            Job::Prove { of, .. } => Some(of),
            _ => None,
        });
        checks.collect()
    }

    pub fn checks_job(&self) -> Job {
        let is_checks = |job: &Job| matches!(job, Job::Baseline { .. } | Job::Prove { .. });
        let mut jobs = self.run.jobs().into_iter();
        jobs.find(is_checks).expect("checks are due")
    }

    pub fn check(&mut self, code: i32, text: &str) {
        let job = self.checks_job();
        self.finish(job.clone(), ran(&job, code, text));
    }

    /// Ends the checks that are due with this proof. They fail where it has any failure.
    pub fn prove(&mut self, proof: Proof) {
        let job = self.checks_job();
        let Job::Prove { commands, .. } = &job else {
            panic!("{job:?} proves nothing");
        };
        let fails = proof.conclusion == Conclusion::CheckFailed || !proof.known_failures.is_empty();
        let output = Output::Proved {
            results: results(commands, fails.into(), "the output"),
            proof: Box::new(proof),
        };
        self.finish(job, output);
    }

    /// Answers the one request that is open, and returns what it asked for.
    pub fn decide(&mut self, decision: Decision) -> Action {
        let [request] = &self.view().requests[..] else {
            panic!("not one request: {:?}", self.view().requests);
        };
        let (request, action) = (request.id.clone(), request.action.clone());
        self.give(Input::AnswerPermission { request, decision });
        action
    }

    pub fn remedy(&mut self, task: &str, remedy: Remedy) {
        let task = task.into();
        self.give(Input::Remedy { task, remedy });
    }

    pub fn merge(&mut self, conflicts: &[&str]) {
        let job = self
            .run
            .jobs()
            .into_iter()
            .find(|job| matches!(job, Job::Merge { .. } | Job::Rebase { .. }))
            .expect("a merge is due");
        self.finish(job.clone(), merged(&job, conflicts));
    }

    /// Takes a task through work, checks and the merge.
    pub fn complete(&mut self, task: &str) {
        self.work(task, DONE, &[&format!("{task}/file")]);
        self.check(0, "");
        self.merge(&[]);
    }

    pub fn view(&self) -> RunView {
        self.run.view(Driver::Here, &Spending::default())
    }

    pub fn standing(&self) -> (Option<Outcome>, Option<Need>) {
        let status = self.view().status;
        (status.outcome, status.need)
    }

    pub fn states(&self) -> Vec<TaskState> {
        self.view().tasks.iter().map(|task| task.state).collect()
    }

    pub fn last_report(&self) -> &CheckedReport {
        let mut reports = self
            .messages
            .iter()
            .rev()
            .filter_map(|message| match message {
                MessageBody::Report { checked, .. } => Some(checked),
                _ => None,
            });
        reports.next().expect("a report")
    }

    pub fn noticed(&self, notice: Notice) -> bool {
        self.messages.contains(&MessageBody::Notice { notice })
    }
}

pub fn merged(job: &Job, conflicts: &[&str]) -> Output {
    let (task, work, base, onto) = match job {
        Job::Rebase { task, work, onto } => (task, work, onto, onto),
        Job::Merge { task, work, result } if conflicts.is_empty() => {
            (task, work, &result.base, &result.head)
        }
        Job::Merge { task, work, result } => (task, work, &result.head, &result.head),
        _ => panic!("{job:?} is no merge"),
    };
    Output::Merged(Merged {
        span: Span {
            base: base.clone(),
            head: format!("{onto}+{}", work.head.as_str().len()).into(),
        },
        changes: files(&[&format!("{task}/file"), "other"]),
        conflicts: conflicts.iter().map(|path| path.to_string()).collect(),
    })
}

pub fn to_review(patch: &str) -> Output {
    Output::ToReview(convene_flow::review::ReviewDiff {
        subject: convene_protocol::ReviewSubject::Uncommitted,
        at: "folder".into(),
        patch: patch.into(),
        needs_reading: false,
    })
}
