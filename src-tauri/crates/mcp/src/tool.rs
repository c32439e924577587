//! A server's tools, in a form that every provider accepts.

use std::{collections::HashSet, sync::Arc};

use async_trait::async_trait;
use convene_agent::{
    AnyTool, Definition, Tool, Turn,
    step::Start,
    tool::{Arguments, Context, Input, Output, Part},
};
use convene_protocol::{Access, Action, Result, ToolError, text::clip};
use serde_json::{Value, json};

use crate::{ServerLease, arguments::Renamed, pool::CallError, result, schema};

/// OpenAI takes 128 tools in all, and names of 64 characters.
const MOST_TOOLS: usize = 100;
const LONGEST_NAME: usize = 64;
const LONGEST_SERVER: usize = 20;
const LONGEST_DESCRIPTION: usize = 1000;

struct ServerTool {
    server: Arc<ServerLease>,
    /// As the server knows it.
    name: String,
    definition: Definition,
    renamed: Renamed,
    read_only: bool,
}

/// The servers' tools, in the order of the servers and then by name. The errors are for tools that were left out.
pub fn server_tools(servers: Vec<ServerLease>) -> (Vec<Box<dyn AnyTool>>, Vec<ToolError>) {
    let (mut tools, mut left_out) = (Vec::<Box<dyn AnyTool>>::new(), Vec::new());
    let mut names = HashSet::new();
    for server in servers.into_iter().map(Arc::new) {
        let (label, room) = (&server.launch().name, MOST_TOOLS - tools.len());
        if server.tools.len() > room {
            left_out.push(ToolError::TooManyTools {
                server: label.clone(),
                limit: MOST_TOOLS as u32,
            });
        }
        for tool in server.tools.iter().take(room) {
            let description = tool.description.as_deref().or(tool.title.as_deref());
            let annotations = tool.annotations.as_ref();
            let mut schema = schema::portable(&tool.input_schema);
            let renamed = Renamed::within(&mut schema);
            tools.push(Box::new(ServerTool {
                server: server.clone(),
                name: tool.name.to_string(),
                definition: Definition {
                    name: name(server.id().as_str(), label, &tool.name, &mut names),
                    description: clip(description.unwrap_or(&tool.name), LONGEST_DESCRIPTION),
                    schema,
                },
                renamed,
                read_only: annotations.and_then(|it| it.read_only_hint) == Some(true),
            }));
        }
    }
    (tools, left_out)
}

/// Arguments that go to the server as they are, for it to judge.
struct Unchecked(Arguments);

impl Input for Unchecked {
    fn schema() -> Value {
        json!({"type": "object"})
    }

    fn parse(_: &str, arguments: &Arguments) -> Result<Self, String> {
        Ok(Self(arguments.clone()))
    }
}

#[async_trait]
impl Tool for ServerTool {
    type Input = Unchecked;

    fn name(&self) -> &str {
        &self.definition.name
    }

    fn description(&self) -> &str {
        &self.definition.description
    }

    fn schema(&self) -> Value {
        self.definition.schema.clone()
    }

    /// One that may change something needs the user's permission outside the agent's own task.
    fn access(&self, turn: &Turn) -> Access {
        match self.read_only || turn.writing_task {
            true => Access::Allow,
            false => Access::Ask,
        }
    }

    fn action(&self, Unchecked(arguments): &Unchecked) -> Option<Action> {
        // So that a lasting permission covers the same arguments in any order.
        let mut arguments = Value::from(arguments.clone());
        arguments.sort_all_objects();
        Some(Action::Tool {
            tool: self.definition.name.clone(),
            arguments: arguments.to_string(),
        })
    }

    async fn run(
        &self,
        Unchecked(arguments): Unchecked,
        context: &mut Context<'_, '_>,
    ) -> Result<Output> {
        context.begin(Start::default()).await?;
        let mut images = Vec::new();
        let worded = |error: ToolError| convene_i18n::in_english(error);
        let arguments = self.renamed.for_server(&arguments, &self.definition.schema);
        let (text, failed) = match self.server.call(&self.name, arguments).await {
            Ok(result) => {
                images = result::images(&result);
                (result::text(&result), result.is_error == Some(true))
            }
            Err(CallError::NotSent(error)) => {
                (format!("Nothing was done. {}", worded(error)), true)
            }
            Err(CallError::Unanswered(error)) => {
                let advice = "The call may have done some or all of its work, so check before you \
                              make it again.";
                (format!("{advice} {}", worded(error)), true)
            }
        };
        // A key that is cut in two would no longer be found.
        let mut text = result::bounded(self.server.launch().redact(&text));
        if failed {
            text += &self.server.note_failure(&self.name, &text).await;
        }
        let text = (!text.is_empty()).then_some(Part::Text(text));
        Ok(Output {
            parts: text.into_iter().chain(images).collect(),
            failed,
            from_user: false,
        })
    }
}

/// `mcp__server__tool`. Where that is taken or says too little, it ends in a mark of its own.
fn name(id: &str, server: &str, tool: &str, taken: &mut HashSet<String>) -> String {
    let plain = |text: &str| text.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    let mut label = plain(server);
    label.truncate(LONGEST_SERVER);
    let whole = format!("mcp__{label}__{}", plain(tool));
    let is_faithful = whole.len() <= LONGEST_NAME && server.is_ascii() && tool.is_ascii();
    let marked = (0..).map(|attempt: u32| {
        let start = &whole[..whole.len().min(LONGEST_NAME - 9)];
        format!("{start}_{:08x}", fnv(&format!("{id}/{tool}/{attempt}")))
    });
    let mut names = is_faithful.then(|| whole.clone()).into_iter().chain(marked);
    let free = names.find(|name| taken.insert(name.clone()));
    free.expect("the marks do not run out")
}

/// The standard library's hash may change between releases, and these names are stored.
fn fnv(text: &str) -> u32 {
    let step = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    text.bytes().fold(0x811c_9dc5, step)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_valid_and_unique() {
        let long = "a".repeat(200);
        let tools = [
            ("db", "run.query"),
            ("db", "run/query"),
            ("db", "run/query"),
            ("数据库", "查询"),
            (&long, &long),
            ("", ""),
        ];
        let mut taken = HashSet::new();
        let names = tools.map(|(server, tool)| name("id", server, tool, &mut taken));
        assert_eq!(names[0], "mcp__db__run_query");
        assert_eq!(HashSet::from(names.clone()).len(), tools.len());
        for name in names {
            let is_valid = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
            assert!(name.len() <= 64 && name.chars().all(is_valid), "{name}");
        }
    }
}
