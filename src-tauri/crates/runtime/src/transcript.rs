//! A stored session, for a person to read.

use convene_protocol::{Result, SessionEntry, ToolState, ToolUse};
use serde_json::Value;

use crate::{session::read, step::Step, tools};

/// From the bodies of its entries, oldest first.
pub fn transcript<'a>(bodies: impl IntoIterator<Item = &'a Value>) -> Result<Vec<SessionEntry>> {
    let mut entries = Vec::new();
    // Where the calls stand that have no outcome yet, the next one last.
    let mut open = Vec::new();
    for body in bodies {
        match read(body)? {
            Step::Brief { text, .. } | Step::Message { text } | Step::Notes { text } => {
                entries.push(SessionEntry::Sent { text });
            }
            Step::Answer(answer) => {
                let text = Some(answer.text()).filter(|text| !text.is_empty());
                entries.extend(text.map(|text| SessionEntry::Answered { text }));
                let first = entries.len();
                entries.extend(answer.calls().map(|call| SessionEntry::Used {
                    tool: ToolUse {
                        tool: call.tool.clone(),
                        subject: tools::subject(call),
                        state: ToolState::Running,
                        output: String::new(),
                    },
                }));
                open = (first..entries.len()).rev().collect();
            }
            Step::Outcome(outcome) => {
                if let Some(SessionEntry::Used { tool }) =
                    open.pop().and_then(|at| entries.get_mut(at))
                {
                    tool.state = if outcome.failed {
                        ToolState::Failed
                    } else {
                        ToolState::Done
                    };
                    tool.output = outcome.text;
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
