//! What is the same for every reply: reading it, showing it, and asking again for an object that is of no use.

use convene_protocol::{
    AppError, CheckResult, MessageBody, Phase, Proposal, TaskId, ToolState, ToolUse, Usage,
};

use super::OpenTurn;
use crate::{
    Purpose, Turn,
    brief::Brief,
    conversation::Note,
    reply::{self, Marker, NextStep, Reading},
    rules::Rules,
};

const MAX_REPAIRS: u32 = 2;

impl Rules<'_> {
    pub fn replied(
        &mut self,
        open: &OpenTurn,
        text: &str,
        tools: Vec<ToolUse>,
        usage: Usage,
        tried: &[CheckResult],
    ) {
        let turn = &open.turn;
        if turn.purpose == Purpose::Inspect && tools.iter().any(|it| it.state == ToolState::Done) {
            self.note_reading();
        }
        // No steering turn comes during the work, so a reply to the user can draw a boundary.
        let draws = turn.purpose == Purpose::Chat && self.phase() >= Phase::Execute;
        let marker = match turn.purpose {
            Purpose::Roundtable => Some(Marker::Position),
            _ => turn.purpose.marker().or(draws.then_some(Marker::Next)),
        };
        let Reading { words, found } = match turn.purpose {
            Purpose::Steer => reply::read_steering(text, turn.repairs > 0),
            _ => reply::read(text, marker, turn.repairs > 0),
        };
        let is_plan = turn.purpose == Purpose::Plan;
        let proposal = found.object().ok().filter(|_| is_plan);
        self.show_reply(open, &words, tools, usage, proposal.map(reply::proposal));
        self.share(turn, &words);
        if let Err(fault) = self.take_reply(turn, words, &found, usage, tried) {
            self.repair(turn, fault);
        }
    }

    fn show_reply(
        &mut self,
        OpenTurn { turn, notes, .. }: &OpenTurn,
        words: &str,
        tools: Vec<ToolUse>,
        usage: Usage,
        proposal: Option<Proposal>,
    ) {
        if !turn.purpose.properties().shows_reply {
            return;
        }
        let id = turn.id.clone();
        let speaker = self.setup.speaker(&turn.agent);
        let text = words.to_owned();
        if let Some(proposal) = proposal {
            self.show(MessageBody::Proposal {
                turn: id,
                speaker,
                text,
                tools,
                usage,
                proposal,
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

    fn repair(&mut self, turn: &Turn, fault: String) {
        let Some(marker) = turn.purpose.marker() else {
            return;
        };
        if turn.repairs < MAX_REPAIRS {
            let brief = repair_brief(turn.purpose.subject(), marker, &fault);
            self.start_turn(&turn.agent, turn.purpose.clone(), turn.repairs + 1, brief);
        } else if turn.purpose == Purpose::Steer {
            self.steer(NextStep::Wait);
        } else {
            let (marker, cause) = (marker.to_string(), fault);
            self.turn_failed(turn, AppError::NoAnswer { marker, cause }.into());
        }
    }
}

/// Asks for the object alone, so that the work is not done again.
fn repair_brief(task: Option<&TaskId>, marker: Marker, fault: &str) -> String {
    let mut brief = Brief::new("repair", task);
    brief.say(format!(
        "Your {marker} could not be used: {fault}\nDo not redo any work, and call no tool. Answer with the whole JSON object alone:\n{}",
        marker.shape()
    ));
    brief.end(None)
}
