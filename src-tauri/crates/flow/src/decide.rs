//! Turns an input into events. An input is refused before its first event, or not at all.

mod amendments;
mod board;
mod claims;
mod commands;
mod failures;
mod message;
mod preparation;
mod proof;
mod recovery;
mod repair;
mod replies;
mod roundtable;
mod stages;
mod talk;
mod tasks;
mod turns;
mod user;

use std::ops::Deref;

use convene_protocol::{AppError, Error, Handle, MessageBody, Notice, Result, TaskId, Timestamp};

use crate::{
    BoardFileText, Carry, Checked, Event, Input, Job, Logged, Output, Run, Said, Setup,
    event::{Halt, Stage},
    setup::Note,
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
        mut setup: Setup,
        carry: Carry,
        said: Said,
        now: Timestamp,
    ) -> Result<(Self, Commit)> {
        let mut off_limits = setup.settings.off_limits.clone();
        setup.anchor(&mut off_limits);
        setup.settings.off_limits = off_limits;
        let mut run = Self::begin(setup.clone(), carry.clone(), now);
        run.guard(None)?;
        let mut commit = run.handle(Input::Say(said), now)?;
        let event = Event::Started {
            setup: Box::new(setup),
            carry: Box::new(carry),
        };
        commit.events.insert(0, Logged { at: now, event });
        Ok((run, commit))
    }

    /// The events of the commit are already folded into the run.
    pub fn handle(&mut self, input: Input, now: Timestamp) -> Result<Commit> {
        let mut rules = Rules {
            run: self,
            now,
            commit: Commit::default(),
        };
        rules.take(input)?;
        rules.settle();
        Ok(rules.commit)
    }
}

/// A run that can be read freely, and changed through events alone.
struct Rules<'a> {
    run: &'a mut Run,
    now: Timestamp,
    commit: Commit,
}

impl Deref for Rules<'_> {
    type Target = Run;

    fn deref(&self) -> &Run {
        self.run
    }
}

impl Rules<'_> {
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
            Input::Return { carry } => self.emit(Event::Returned { carry }),
            Input::Excuse { tests, excused } => return self.excuse_failures(tests, excused),
            Input::Stop => self.stop(),
            Input::Guide { guide } => {
                if guide != self.guide {
                    self.emit(Event::RulesLoaded { guide });
                }
            }
            Input::Call { turn, call, what } => self.call(&turn, call, what),
            Input::Restrict { agent, cause } => self.restrict(agent, cause),
            Input::Applied { applied } => {
                let count = convene_protocol::count(applied.paths.len());
                self.emit(Event::Applied { applied });
                self.close_work_requests();
                self.notice(Notice::Applied { count });
            }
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
            (
                Job::Snapshot { .. },
                Output::Merged {
                    span,
                    changes,
                    conflicts,
                },
            ) => {
                self.emit(Event::ResultMoved { span, changes });
                let is_news = conflicts != self.conflicted;
                if is_news {
                    self.emit(Event::ConflictsCarried {
                        paths: conflicts.clone(),
                    });
                }
                if is_news && !conflicts.is_empty() {
                    self.tell_controller(crate::brief::carried_conflicts(&conflicts));
                    self.notice(Notice::ResultConflicts { paths: conflicts });
                }
            }
            (
                Job::Merge { task, .. },
                Output::Merged {
                    span,
                    changes,
                    conflicts,
                },
            ) => {
                self.merged(&task, span, changes, conflicts);
            }
            (
                Job::Rebase { task, .. },
                Output::Merged {
                    span, conflicts, ..
                },
            ) => self.rebased(&task, span, &conflicts),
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
                    self.notice(Notice::OffLimitsUnmatched {
                        patterns: unmatched,
                    });
                }
            }
            (Job::Uncommitted { .. }, Output::Patch(patch)) => self.inspect_patch(patch),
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

    fn emit(&mut self, event: Event) {
        let logged = Logged {
            at: self.now,
            event,
        };
        self.commit.events.push(logged.clone());
        self.run.apply(logged);
    }

    fn enter(&mut self, stage: Stage) {
        self.emit(Event::Entered { stage });
    }

    fn post(&mut self, to: Vec<Handle>, note: Note) {
        if !to.is_empty() {
            self.emit(Event::Posted { to, note });
        }
    }

    fn tell_controller(&mut self, text: String) {
        self.post(vec![self.setup.controller.clone()], Note::App { text });
    }

    fn show(&mut self, message: MessageBody) {
        self.commit.messages.push(message);
    }

    fn notice(&mut self, notice: Notice) {
        self.show(MessageBody::Notice { notice });
    }

    fn show_failure(&mut self, agent: Option<&Handle>, task: Option<&TaskId>, error: &Error) {
        let speaker = agent.map(|agent| self.setup.speaker(agent));
        self.show(MessageBody::Failure {
            speaker,
            task: task.cloned(),
            error: error.clone(),
            turn: None,
        });
    }
}
