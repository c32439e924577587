//! Starting turns, and acting on their replies.

use convene_i18n::Words;
use convene_protocol::{
    AppError, Error, Finding, Handle, Language, MessageBody, Notice, Phase, Plan, PlanError,
    Proposal, Recovery, Review, TaskId, TeamReport, ToolUse, TurnId, Usage,
};
use serde_json::Value;

use super::Rules;
use crate::{
    Event, Purpose, Turn, TurnOutput, brief,
    event::{Halt, Stage},
    plan,
    reply::{self, Found, Marker, Next, NextStep, Notes},
    scope::Scope,
    setup::Note,
};

const MAX_REPAIRS: u32 = 2;

/// The object that was due, understood.
enum Answer {
    /// None was due.
    Words,
    Boundaries(Vec<String>),
    Next(Next),
    Proposal(Proposal),
    Tasks(Plan, Notes),
    Report(TeamReport),
    Findings(TaskId, Vec<Finding>),
    Recovery(TaskId, Recovery),
}

impl Rules<'_> {
    /// Starts the turn if its session and a slot are free.
    pub(super) fn try_turn(&mut self, agent: &Handle, purpose: Purpose) {
        let busy = self.turns.iter().map(|open| &open.turn).any(|turn| {
            turn.purpose.task() == purpose.task()
                && (turn.agent == *agent || purpose.task().is_some())
        });
        // A turn that waits for the user holds up no other.
        let in_flight = self
            .due_turns()
            .filter(|turn| !self.is_asking(&turn.id))
            .count();
        if !busy && in_flight < self.setup.max_parallel() {
            let brief = brief::write(self, agent, &purpose);
            self.start_turn(agent, purpose, 0, brief);
        }
    }

    fn start_turn(&mut self, agent: &Handle, purpose: Purpose, repairs: u32, brief: String) {
        let id = format!("{}-{}", self.setup.id, self.turns_started + 1).into();
        self.emit(Event::TurnStarted {
            turn: Turn {
                id,
                agent: agent.clone(),
                purpose,
                repairs,
                brief,
            },
        });
    }

    /// Ends turns whose answers are no longer wanted.
    pub(super) fn drop_turns(&mut self, unwanted: impl Fn(&Purpose) -> bool) {
        let dropped = self
            .turns
            .iter()
            .filter(|open| unwanted(&open.turn.purpose));
        for turn in dropped.map(|open| open.turn.id.clone()).collect::<Vec<_>>() {
            self.emit(Event::TurnEnded { turn });
        }
    }

    pub(super) fn end_turn(&mut self, id: &TurnId, output: TurnOutput) {
        let Some(open) = self.open_turn(id).cloned() else {
            return;
        };
        let turn = &open.turn;
        for error in output.warnings {
            self.warn(&turn.agent, error);
        }
        if output.compacted {
            self.notice(Notice::Compacted {
                agent: self.setup.speaker(&turn.agent).name,
            });
        }
        if let Some(model) = output.toolless_model {
            self.notice(Notice::NoTools {
                agent: self.setup.speaker(&turn.agent).name,
                model,
            });
        }
        match (&output.reply, &turn.purpose) {
            (Err(_), _) if !output.began => self.emit(Event::TurnWithdrawn { turn: id.clone() }),
            // The run cannot do without these, so they stay open: resuming goes on with the same turn.
            (Err(_), Purpose::Steer | Purpose::Merge) => {}
            _ => self.emit(Event::TurnEnded { turn: id.clone() }),
        }
        if let (Some(candidate), Some(task)) = (output.candidate, turn.purpose.own_task()) {
            self.emit(Event::TaskCaptured {
                task: task.clone(),
                candidate,
            });
        }
        for unread in open.messages.iter().skip(output.messages_read) {
            self.owe_reply(&turn.agent, unread);
        }
        match output.reply {
            Ok(text) => self.replied(turn, &text, output.tools, output.usage),
            Err(error) => self.turn_failed(turn, error),
        }
    }

    fn replied(&mut self, turn: &Turn, text: &str, tools: Vec<ToolUse>, usage: Usage) {
        // No steering turn comes during the work, so a reply to the user can draw a boundary.
        let draws = turn.purpose == Purpose::Chat && self.phase() >= Phase::Execute;
        let marker = turn.purpose.marker().or(draws.then_some(Marker::Next));
        let reading = reply::read(text, marker, turn.repairs > 0);
        let answer = self.understand(turn, &reading.found);
        let words = reading.words;
        self.show_reply(turn, &words, tools, usage, &answer);
        self.share(turn, &words);
        let silent = words.is_empty() && turn.repairs == 0;
        match answer {
            Ok(
                Answer::Words
                | Answer::Next(Next {
                    step: NextStep::Wait,
                    ..
                }),
            ) if silent => {
                self.turn_failed(turn, AppError::EmptyAnswer.into());
            }
            Ok(answer) => self.act(turn, answer),
            Err(fault) => self.repair(turn, fault),
        }
    }

    /// The error is for the model to read.
    fn understand(&self, turn: &Turn, found: &Found) -> Result<Answer, String> {
        let object = || match found {
            Found::Object(object) => Ok(object),
            Found::Broken(fault) => Err(fault.clone()),
            Found::Nothing => Err("it is missing".to_owned()),
        };
        Ok(match &turn.purpose {
            Purpose::Chat if matches!(found, Found::Object(_)) => {
                Answer::Boundaries(reply::off_limits(object()?))
            }
            Purpose::Discuss | Purpose::Summary | Purpose::Chat => Answer::Words,
            Purpose::Steer if *found == Found::Nothing => Answer::Next(Next::default()),
            Purpose::Steer => Answer::Next(reply::next(object()?)?),
            Purpose::Plan => Answer::Proposal(reply::proposal(object()?)),
            Purpose::Merge => self.task_list(object()?)?,
            Purpose::Execute(task) | Purpose::Fix(task) => {
                let attempt = self.task(task).map_or(0, |task| task.reports.len()) + 1;
                Answer::Report(reply::report(object()?, task, &turn.agent, attempt)?)
            }
            Purpose::Recover(task) => {
                let recovery = reply::recovery(object()?)?;
                self.may_recover(&recovery)?;
                Answer::Recovery(task.clone(), recovery)
            }
            Purpose::Review(task) => Answer::Findings(task.clone(), reply::findings(object()?)?),
        })
    }

    fn task_list(&self, object: &Value) -> Result<Answer, String> {
        let (mut plan, notes) = reply::tasks(object)?;
        for task in &mut plan.tasks {
            if let Some(member) = self.setup.called(task.agent.as_str()) {
                task.agent = member.handle.clone();
            }
        }
        plan::anchor(&mut plan, &self.setup);
        plan::validate(&plan, &self.setup).map_err(in_words)?;
        Ok(Answer::Tasks(plan, notes))
    }

    fn show_reply(
        &mut self,
        turn: &Turn,
        words: &str,
        tools: Vec<ToolUse>,
        usage: Usage,
        answer: &Result<Answer, String>,
    ) {
        let (id, speaker, text) = (
            turn.id.clone(),
            self.setup.speaker(&turn.agent),
            words.to_owned(),
        );
        if let Ok(Answer::Proposal(proposal)) = answer {
            self.show(MessageBody::Proposal {
                turn: id,
                speaker,
                text,
                tools,
                usage,
                proposal: proposal.clone(),
            });
        } else if !text.is_empty() || !tools.is_empty() {
            let task = turn.purpose.subject().cloned();
            self.show(MessageBody::Reply {
                turn: id,
                speaker,
                kind: turn.kind(),
                task,
                text,
                tools,
                usage,
            });
        }
    }

    /// Passes an agent's words to the members who are to know them.
    fn share(&mut self, turn: &Turn, words: &str) {
        if words.is_empty() || turn.repairs > 0 {
            return;
        }
        let (handle, text) = (turn.agent.clone(), words.to_owned());
        match turn.purpose {
            Purpose::Discuss => self.emit(Event::Withheld { from: handle, text }),
            Purpose::Steer | Purpose::Summary => {
                self.post(self.setup.advisers(), Note::Member { handle, text })
            }
            Purpose::Chat if handle != self.setup.controller => {
                self.post(
                    vec![self.setup.controller.clone()],
                    Note::Member { handle, text },
                );
            }
            _ => {}
        }
    }

    fn act(&mut self, turn: &Turn, answer: Answer) {
        match answer {
            Answer::Words if turn.purpose == Purpose::Summary => self.enter(Stage::Finished),
            Answer::Words => {}
            Answer::Boundaries(off_limits) => {
                let patterns = self.note(
                    turn,
                    Notes {
                        off_limits,
                        ..Notes::default()
                    },
                );
                if !patterns.is_empty() {
                    self.notice(Notice::OffLimitsAdded { patterns });
                }
            }
            Answer::Next(Next { step, notes }) => {
                self.note(turn, notes);
                self.steer(step);
            }
            Answer::Proposal(proposal) => self.post(
                vec![self.setup.controller.clone()],
                Note::Proposal { proposal },
            ),
            Answer::Tasks(plan, notes) => {
                // An agent's word only ever adds to what is off limits.
                self.note(turn, notes);
                self.draft_plan(Plan {
                    off_limits: self.memory.off_limits.clone(),
                    ..plan
                });
                self.enter(if self.user_has_more() {
                    Stage::Merge
                } else {
                    Stage::Approve
                });
            }
            Answer::Recovery(task, recovery) => self.recover(&task, recovery),
            Answer::Report(report) => self.reported(report),
            Answer::Findings(task, findings) => self.reviewed(
                &task,
                Review::Done {
                    reviewer: turn.agent.clone(),
                    findings,
                },
            ),
        }
    }

    /// Adds to the shared context, and returns the patterns that are newly off limits. The user
    /// relies on those, so one that cannot be read is shown, and costs none of the others.
    fn note(&mut self, turn: &Turn, mut notes: Notes) -> Vec<String> {
        self.setup.anchor(&mut notes.off_limits);
        notes
            .off_limits
            .retain(|pattern| match Scope::new(std::slice::from_ref(pattern)) {
                Ok(_) => !self.memory.off_limits.contains(pattern),
                Err(error) => {
                    self.show_failure(Some(&turn.agent), None, &error.into());
                    false
                }
            });
        let added = notes.off_limits.clone();
        if notes != Notes::default() {
            self.emit(Event::ContextNoted { notes });
        }
        if !added.is_empty() {
            self.warn_of_off_limits_changes();
        }
        added
    }

    fn repair(&mut self, turn: &Turn, fault: String) {
        let Some(marker) = turn.purpose.marker() else {
            return;
        };
        if turn.repairs < MAX_REPAIRS {
            let brief = brief::repair(turn.purpose.subject(), marker, &fault);
            self.start_turn(&turn.agent, turn.purpose.clone(), turn.repairs + 1, brief);
        } else if turn.purpose == Purpose::Steer {
            self.steer(NextStep::Wait);
        } else {
            self.turn_failed(
                turn,
                AppError::NoAnswer {
                    marker: marker.to_string(),
                    cause: fault,
                }
                .into(),
            );
        }
    }

    fn turn_failed(&mut self, turn: &Turn, error: Error) {
        self.show_failure(Some(&turn.agent), turn.purpose.subject(), &error);
        match &turn.purpose {
            // The rest go on without it.
            Purpose::Discuss | Purpose::Plan => {}
            Purpose::Steer | Purpose::Merge => self.emit(Event::Halted {
                halt: Halt::Failed { error },
            }),
            Purpose::Execute(task) | Purpose::Fix(task) => self.break_task(task, error),
            Purpose::Review(task) => self.reviewed(
                task,
                Review::NotReviewed {
                    reviewer: turn.agent.clone(),
                    error,
                },
            ),
            Purpose::Recover(task) => self.end_as_reported(task),
            // The verdicts stand without it.
            Purpose::Summary => self.enter(Stage::Finished),
            Purpose::Chat => self.emit(Event::ReplyFailed {
                agent: turn.agent.clone(),
                error,
            }),
        }
    }
}

fn in_words(error: PlanError) -> String {
    Words::of(Language::En).error(&error.into())
}
