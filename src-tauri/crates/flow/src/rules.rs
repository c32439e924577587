//! Turns an input into events. An input is refused before its first event, or not at all.

mod halt;
mod stages;

use std::ops::Deref;

use convene_protocol::{
    AppError, Error, Handle, MessageBody, Notice, Phase, Result, TaskId, TeamSettings, Timestamp,
};

use crate::{
    BoardFileText, Checked, Conversation, Event, Input, Job, Logged, Output, Run, Setup,
    UserMessage, add_new,
    conversation::Note,
    event::{Course, Halt},
    stage::Stage,
};

/// What one input led to. It is stored whole or not at all.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Commit {
    pub events: Vec<Logged>,
    pub messages: Vec<MessageBody>,
    pub board_files: Vec<BoardFileText>,
}

impl Run {
    /// Begins a run with the user's message.
    pub fn start(
        setup: Setup,
        mut conversation: Conversation,
        said: UserMessage,
        now: Timestamp,
    ) -> Result<(Self, Commit)> {
        if let Some(action) = &said.action {
            conversation.prepare_for(action);
        }
        let (mut run, started) = Self::started(setup, conversation, now);
        run.guard(None)?;
        let mut commit = run.handle(Input::Say(said), now)?;
        commit.events.insert(0, started);
        Ok((run, commit))
    }

    /// A new run, and the first event of its log.
    pub(crate) fn started(
        mut setup: Setup,
        conversation: Conversation,
        at: Timestamp,
    ) -> (Self, Logged) {
        setup.anchor_off_limits();
        let run = Self::begin(setup.clone(), conversation.clone(), at);
        let event = Event::Started {
            setup: Box::new(setup),
            conversation: Box::new(conversation),
        };
        (run, Logged { at, event })
    }

    /// The events of the commit are already folded into the run.
    pub fn handle(&mut self, input: Input, now: Timestamp) -> Result<Commit> {
        let mut rules = Rules::new(self, now);
        rules.take(input)?;
        rules.settle();
        Ok(rules.commit)
    }
}

/// A run that can be read freely, and changed through events alone.
pub(crate) struct Rules<'a> {
    run: &'a mut Run,
    pub now: Timestamp,
    pub commit: Commit,
}

impl Deref for Rules<'_> {
    type Target = Run;

    fn deref(&self) -> &Run {
        self.run
    }
}

impl<'a> Rules<'a> {
    pub fn new(run: &'a mut Run, now: Timestamp) -> Self {
        Self {
            run,
            now,
            commit: Commit::default(),
        }
    }

    fn take(&mut self, input: Input) -> Result<()> {
        match input {
            Input::Say(said) => return self.hear(said),
            Input::Converge => return self.converge(),
            Input::EditPlan { revision, plan } => return self.edit_plan(revision, plan),
            Input::Approve { revision } => return self.approve(revision),
            Input::AnswerPermission { request, decision } => {
                return self.answer(&request, decision);
            }
            Input::Remedy { task, remedy } => return self.remedy(&task, remedy),
            Input::Retry { turn } => return self.retry(&turn),
            Input::EditContext { edit } => return self.edit_context(edit),
            Input::Resume {
                budget_tokens,
                spent,
            } => return self.resume(budget_tokens, spent),
            Input::Decline => return self.decline(),
            Input::Discard => return self.discard(),
            Input::EditTeam { settings } => self.edit_team(*settings),
            Input::Excuse { tests, excused } => return self.excuse_failures(tests, excused),
            Input::Stop => self.stop(),
            Input::Guide { guide } => {
                if guide != self.guide {
                    self.emit(Event::RulesLoaded { guide });
                }
            }
            Input::Call { turn, call, what } => self.call(&turn, call, what),
            Input::Restrict { agent, cause } => self.restrict(agent, cause),
            Input::Applied { applied } => self.applied(applied),
            Input::Undone => {
                self.emit(Event::Undone);
                self.notice(Notice::Undone);
            }
            Input::AskPermission {
                turn,
                request,
                action,
            } => self.ask(turn, request, action),
            Input::AnswerQuestions { inquiry, answers } => return self.reply(&inquiry, answers),
            Input::AskUser {
                turn,
                inquiry,
                questions,
            } => self.inquire(turn, inquiry, questions),
            Input::Stalling { job, error } => self.stalling(&job, &error),
            Input::Stalled { error } => {
                let halt = match error {
                    Error::App(AppError::BudgetSpent { .. }) => Halt::Budget,
                    error => Halt::Failed { error },
                };
                if !self.jobs().is_empty() {
                    self.emit(Event::Halted { halt });
                }
            }
            Input::Finished { job, output } => {
                if self.jobs().contains(&job) {
                    self.finish(job, output);
                }
            }
        }
        Ok(())
    }

    fn finish(&mut self, job: Job, output: Output) {
        match (job, output) {
            (Job::Turn(turn), Output::Turn(output)) => self.end_turn(&turn, *output),
            (Job::Snapshot { .. }, Output::Merged(it)) => self.snapshot_taken(it),
            (Job::Merge { task, .. }, Output::Merged(it)) => self.merged(&task, it),
            (Job::Rebase { task, .. }, Output::Merged(it)) => {
                self.rebased(&task, it.span, &it.conflicts)
            }
            (
                Job::Baseline { commands, .. },
                Output::Baseline {
                    results,
                    known_failures,
                },
            ) => self.emit(Event::BaselineChecked {
                results,
                commands,
                known_failures,
            }),
            (Job::Prove { of, .. }, Output::Proved { results, proof }) => match of {
                Checked::Task(task) => self.checked(&task, results, Some(*proof)),
                Checked::Result => self.result_checked(results, *proof),
            },
            (Job::Survey { patterns, .. }, Output::Unmatched(unmatched)) => {
                self.emit(Event::Surveyed { patterns });
                if !unmatched.is_empty() {
                    let patterns = unmatched;
                    self.notice(Notice::OffLimitsUnmatched { patterns });
                }
            }
            (Job::CrossTest { task, .. }, Output::Crossed(grid)) => self.crossed(&task, grid),
            (Job::TryTests(_), Output::Tried(trial)) => self.tests_tried(*trial),
            (Job::FindChanges { .. }, Output::ToReview(diff)) => self.inspect(diff),
            // The clock may have been set back meanwhile.
            (Job::Alarm { at }, _) => {
                self.now = self.now.max(at);
                if self.resumes_at().is_some() {
                    self.resume_after_reset();
                } else if self.baseline_deadline().is_some_and(|due| due <= at) {
                    self.emit(Event::BaselineOverdue);
                }
            }
            (job, Output::Failed(error)) => self.job_failed(job, error),
            (job, _) => {
                let cause = format!("{job:?} gave another job's output");
                self.job_failed(job, AppError::Internal { cause }.into());
            }
        }
    }

    pub fn emit(&mut self, event: Event) {
        if let Some(conversation) = self.run.rejoined.take() {
            self.emit(Event::Returned { conversation });
        }
        let logged = Logged {
            at: self.now,
            event,
        };
        self.commit.events.push(logged.clone());
        self.run.apply(logged);
    }

    pub fn enter(&mut self, stage: Stage) {
        self.emit(Event::Entered { stage });
    }

    pub fn set_course(&mut self, course: Course) {
        self.emit(Event::CourseSet { course });
    }

    pub fn halt(&mut self, halt: Halt) {
        self.emit(Event::Halted { halt });
    }

    pub fn post(&mut self, to: Vec<Handle>, note: Note) {
        if !to.is_empty() {
            self.emit(Event::Posted { to, note });
        }
    }

    pub fn tell_controller(&mut self, text: String) {
        self.post_to_controller(Note::App { text });
    }

    pub fn post_to_controller(&mut self, note: Note) {
        self.post(vec![self.setup.controller.clone()], note);
    }

    pub fn show(&mut self, message: MessageBody) {
        self.commit.messages.push(message);
    }

    pub fn notice(&mut self, notice: Notice) {
        self.show(MessageBody::Notice { notice });
    }

    pub fn show_failure(&mut self, agent: Option<&Handle>, task: Option<&TaskId>, error: &Error) {
        let speaker = agent.map(|agent| self.setup.speaker(agent));
        self.show(MessageBody::Failure {
            speaker,
            task: task.cloned(),
            error: error.clone(),
            turn: None,
        });
    }

    /// Takes what a run cannot get past while it is wrong. Checks that were approved stay,
    /// and so does what is off limits.
    pub fn edit_team(&mut self, edited: TeamSettings) {
        let own = &self.setup.settings;
        let (mut off_limits, mut further) = (own.off_limits.clone(), edited.off_limits);
        self.setup.anchor(&mut further);
        add_new(&mut off_limits, further);
        let settings = TeamSettings {
            off_limits,
            setup: edited.setup,
            copy_files: edited.copy_files,
            shared_secrets: edited.shared_secrets,
            checks_network: edited.checks_network,
            commands_network: edited.commands_network,
            checks: match self.phase() < Phase::Execute {
                true => edited.checks,
                false => own.checks.clone(),
            },
            ..own.clone()
        };
        if settings != *own {
            let settings = Box::new(settings);
            self.emit(Event::SettingsMended { settings });
        }
    }
}
