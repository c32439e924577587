//! Understanding a reply, and acting on it.

use convene_i18n::Words;
use convene_protocol::{
    AppError, Finding, Language, MessageBody, Notice, Phase, Plan, PlanError, Proposal, Recovery,
    Review, Task, TaskId, TeamReport, ToolUse, Usage,
};
use serde_json::Value;

use super::Rules;
use crate::{
    Event, Purpose, Turn, board, brief, design,
    event::Stage,
    plan,
    reply::{self, Found, Marker, Next, NextStep, Notes},
    run::OpenTurn,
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
    Repair(Vec<Task>),
    /// With the topic and text of each file for the board.
    Report(TeamReport, Vec<(String, String)>),
    /// With no task, of a `/review`.
    Findings(Option<TaskId>, Vec<Finding>),
    Position(Option<bool>),
    Recovery(TaskId, Recovery),
}

impl Rules<'_> {
    pub(super) fn replied(
        &mut self,
        open: &OpenTurn,
        text: &str,
        tools: Vec<ToolUse>,
        usage: Usage,
    ) {
        let turn = &open.turn;
        // No steering turn comes during the work, so a reply to the user can draw a boundary.
        let draws = turn.purpose == Purpose::Chat && self.phase() >= Phase::Execute;
        let marker = match turn.purpose {
            Purpose::Roundtable => Some(Marker::Position),
            _ => turn.purpose.marker().or(draws.then_some(Marker::Next)),
        };
        let reading = reply::read(text, marker, turn.repairs > 0);
        let answer = self.understand(turn, &reading.found);
        let words = reading.words;
        self.show_reply(open, &words, tools, usage, &answer);
        self.share(turn, &words);
        let silent = words.is_empty() && turn.repairs == 0;
        match answer {
            Ok(
                Answer::Words
                | Answer::Position(_)
                | Answer::Next(Next {
                    step: NextStep::Wait,
                    ..
                }),
            ) if silent && turn.purpose != Purpose::Wake => {
                self.turn_failed(turn, AppError::EmptyAnswer.into());
            }
            Ok(Answer::Position(changed)) => self.give_view(turn, words, changed, usage),
            Ok(Answer::Words) => self.heed(turn, words),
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
            Purpose::Discuss
            | Purpose::Summary
            | Purpose::Chat
            | Purpose::Synthesis
            | Purpose::Compact
            | Purpose::Ask(_)
            | Purpose::Wake
            | Purpose::Cite
            | Purpose::Describe(_) => Answer::Words,
            Purpose::Roundtable => Answer::Position(object().ok().and_then(reply::changed)),
            Purpose::Inspect => Answer::Findings(None, reply::findings(object()?)?),
            Purpose::Steer if *found == Found::Nothing => Answer::Next(Next::default()),
            Purpose::Steer => Answer::Next(reply::next(object()?)?),
            Purpose::Plan => Answer::Proposal(reply::proposal(object()?)),
            Purpose::Merge => self.task_list(object()?)?,
            Purpose::Replan => Answer::Repair(self.repair_tasks(self.read_tasks(object()?)?.0)?),
            Purpose::Execute(task) | Purpose::Fix(task) => {
                let attempt = self.task(task).map_or(0, |task| task.reports.len()) + 1;
                let files = reply::board_files(object()?);
                files
                    .iter()
                    .try_for_each(|(_, text)| board::check_length(text))?;
                Answer::Report(reply::report(object()?, task, &turn.agent, attempt)?, files)
            }
            Purpose::Recover(task) => {
                let recovery = self.admit_recovery(task, reply::recovery(object()?)?)?;
                Answer::Recovery(task.clone(), recovery)
            }
            Purpose::Review(task) => {
                Answer::Findings(Some(task.clone()), reply::findings(object()?)?)
            }
        })
    }

    fn read_tasks(&self, object: &Value) -> Result<(Plan, Notes), String> {
        let (mut plan, notes) = reply::tasks(object)?;
        for task in &mut plan.tasks {
            if let Some(member) = self.setup.called(task.agent.as_str()) {
                task.agent = member.handle.clone();
            }
        }
        plan::anchor(&mut plan, &self.setup);
        Ok((plan, notes))
    }

    fn task_list(&self, object: &Value) -> Result<Answer, String> {
        let (plan, notes) = self.read_tasks(object)?;
        plan::validate(&plan, &self.setup).map_err(in_words)?;
        design::validate(&plan, &self.setup, &self.guide.ui_files).map_err(in_words)?;
        Ok(Answer::Tasks(plan, notes))
    }

    fn show_reply(
        &mut self,
        OpenTurn { turn, notes, .. }: &OpenTurn,
        words: &str,
        tools: Vec<ToolUse>,
        usage: Usage,
        answer: &Result<Answer, String>,
    ) {
        if !turn.purpose.properties().shows_reply {
            return;
        }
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
            let thread = notes.iter().rev().find_map(|note| match note {
                Note::Question { thread, .. } if turn.purpose == Purpose::Chat => Some(*thread),
                _ => None,
            });
            self.show(MessageBody::Reply {
                turn: id,
                speaker,
                kind: turn.kind(),
                task,
                text,
                tools,
                usage,
                thread: thread.flatten(),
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
            Purpose::Steer | Purpose::Summary | Purpose::Synthesis => {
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

    /// For a reply that needs no object.
    fn heed(&mut self, turn: &Turn, words: String) {
        match &turn.purpose {
            Purpose::Summary => self.enter(Stage::Finished),
            Purpose::Synthesis => self.sum_up_table(words),
            Purpose::Ask(call) => self.pass_answer(turn, call, words),
            Purpose::Cite => self.cited(&words),
            Purpose::Describe(place) => self.described(*place, Some(words)),
            _ => {}
        }
    }

    fn act(&mut self, turn: &Turn, answer: Answer) {
        match answer {
            Answer::Words | Answer::Position(_) => {}
            Answer::Findings(None, findings) => self.inspected(&turn.agent, findings),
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
            Answer::Next(Next {
                step,
                notes,
                line_up,
            }) => {
                self.note(turn, notes);
                self.propose_line_up(&line_up);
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
            Answer::Repair(tasks) => self.begin_repair(tasks),
            Answer::Recovery(task, recovery) => self.recover(&task, recovery),
            Answer::Report(report, files) => {
                for (topic, text) in files {
                    self.write_for(turn, &topic, text);
                }
                self.reported(report);
            }
            Answer::Findings(Some(task), findings) => self.reviewed(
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
}

pub(super) fn in_words(error: PlanError) -> String {
    Words::of(Language::En).error(&error.into())
}
