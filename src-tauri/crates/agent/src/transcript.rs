//! A stored session, for a person to read.

use std::collections::HashSet;

use convene_protocol::{Result, SessionEntry, TurnId, TurnRecord};
use serde_json::Value;

use crate::{
    session::{Describe, read},
    step::Step,
};

/// Fills in what a turn was sent and did, from all the entries of its session, oldest first.
pub fn recount(
    record: &mut TurnRecord,
    turn: &TurnId,
    session: &[(TurnId, Value)],
    describe: Describe,
) -> Result<()> {
    let earlier = session.iter().take_while(|(other, _)| other != turn);
    let own = session.iter().filter(|(other, _)| other == turn);
    let turns: HashSet<_> = earlier.clone().map(|(turn, _)| turn).collect();
    record.earlier_turns = convene_protocol::count(turns.len());
    for (of, body) in earlier.chain(own.clone()) {
        match read(body)? {
            Step::Brief {
                setting: Some(setting),
                ..
            } => {
                (record.system, record.tools) = (Some(setting.system), setting.tools);
            }
            Step::Answer(answer) if of == turn => {
                let model = answer.source.map(|it| it.provider + "/" + &it.model);
                let is_new = |model: &String| !record.models.contains(model);
                record.models.extend(model.filter(is_new));
            }
            _ => {}
        }
    }
    record.entries = transcript(own.map(|(_, body)| body), describe)?;
    Ok(())
}

/// A session as the user reads it, from the bodies of its steps, oldest first.
pub fn transcript<'a>(
    bodies: impl IntoIterator<Item = &'a Value>,
    describe: Describe,
) -> Result<Vec<SessionEntry>> {
    let mut entries = Vec::new();
    // Where the calls stand that have no outcome yet, the next one last.
    let mut open = Vec::new();
    for body in bodies {
        match read(body)? {
            Step::Brief { text, .. }
            | Step::Message { text }
            | Step::Notes { text }
            | Step::Correction { text } => {
                entries.push(SessionEntry::Sent { text });
            }
            Step::Answer(answer) => {
                let text = Some(answer.text()).filter(|text| !text.is_empty());
                entries.extend(text.map(|text| SessionEntry::Answered { text }));
                let first = entries.len();
                entries.extend(answer.calls().map(|call| SessionEntry::Used {
                    tool: describe(call),
                }));
                open = (first..entries.len()).rev().collect();
            }
            Step::Outcome(outcome) => {
                if let Some(SessionEntry::Used { tool }) =
                    open.pop().and_then(|at| entries.get_mut(at))
                {
                    (tool.state, tool.output) = (outcome.state(), outcome.text);
                }
            }
            Step::Used { tools } => {
                entries.extend(tools.into_iter().map(|tool| SessionEntry::Used { tool }))
            }
            Step::Lost | Step::Started(_) | Step::Mark { .. } => {}
        }
    }
    Ok(entries)
}
