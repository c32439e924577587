//! The tools of one turn, and the refusal of calls that cannot run.

use convene_agent::{
    AnyTool, Definition, Host, Turn,
    session::{Pending, Session},
    step::{Call, Outcome},
    tool::{Context, INTERRUPTED, Output},
};
use convene_protocol::Result;

const BROKEN: &str = "Nothing was done: the arguments were cut off or are not valid JSON. If they \
                      were long, send less at once: write a short file, then extend it by edits.";
const NO_TOOLS_NOW: &str = "No tool runs in this turn. Answer with the JSON object alone.";
/// Less of a result than this would tell a model nothing.
const LEAST_ROOM: usize = 500;

pub struct Toolbox<'a> {
    turn: &'a Turn,
    host: &'a dyn Host,
    offered: Vec<&'a dyn AnyTool>,
    definitions: Vec<Definition>,
}

impl<'a> Toolbox<'a> {
    pub fn new(tools: &[&'a dyn AnyTool], turn: &'a Turn, host: &'a dyn Host) -> Self {
        let offered = Vec::from_iter(tools.iter().copied().filter(|it| it.is_offered(turn)));
        Self {
            turn,
            host,
            definitions: offered.iter().map(|tool| tool.definition()).collect(),
            offered,
        }
    }

    pub fn definitions(&self) -> &[Definition] {
        &self.definitions
    }

    pub fn names(&self) -> Vec<String> {
        self.definitions.iter().map(|it| it.name.clone()).collect()
    }

    pub async fn run(&self, pending: &Pending, session: &mut Session<'_>) -> Result<Outcome> {
        let (call, started) = (&pending.call, &pending.started);
        let refusal = match self.tool_of(call) {
            None if started.is_some() => INTERRUPTED.to_owned(),
            _ if self.turn.is_repair() => NO_TOOLS_NOW.to_owned(),
            None => format!(
                "Refused: {} is not available to you here. Your tools: [{}].",
                call.tool,
                self.names().join(", ")
            ),
            Some(_) if call.broken => BROKEN.to_owned(),
            Some(tool) => {
                let mut context = Context {
                    turn: self.turn,
                    host: self.host,
                    call: &pending.name,
                    session: Some(session),
                };
                let output = tool.call(&call.arguments, started.as_ref(), &mut context);
                return output.await?.into_outcome(&call.tool, self.turn);
            }
        };
        Ok(Output::failure(refusal).into())
    }

    /// Shortens a result to the `room` bytes that the context has for it. The user's answers stay whole.
    pub fn fit(&self, outcome: &mut Outcome, call: &Call, room: usize) {
        let (text, room) = (&outcome.text, room.max(LEAST_ROOM));
        if outcome.from_user || text.len() <= room {
            return;
        }
        let tool = self.tool_of(call).filter(|_| !outcome.failed);
        let shortened = tool.and_then(|it| it.shortened(&call.arguments, text, room));
        outcome.text = shortened.unwrap_or_else(|| both_ends(text, room));
    }

    pub fn is_live(&self, call: &Call) -> bool {
        self.tool_of(call).is_some_and(AnyTool::is_live)
    }

    fn tool_of(&self, call: &Call) -> Option<&'a dyn AnyTool> {
        let mut tools = self.offered.iter().copied();
        tools.find(|tool| tool.tool_name() == call.tool)
    }
}

/// A command's verdict comes last.
fn both_ends(text: &str, room: usize) -> String {
    let start = text.floor_char_boundary(room / 2);
    let end = text.ceil_char_boundary(text.len() - room / 2);
    format!(
        "{}\n[{} bytes were left out to fit your context. To see them, ask for less: a narrower \
         path or pattern, or a command that filters its output.]\n{}",
        &text[..start],
        end - start,
        &text[end..]
    )
}
