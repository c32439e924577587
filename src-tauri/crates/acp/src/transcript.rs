//! What a program has said and done during one prompt.

use agent_client_protocol::v1::schema::{
    ContentBlock, ContentChunk, MessageId, SessionUpdate, ToolCallContent, ToolCallId,
    ToolCallStatus, ToolCallUpdate, ToolKind, UsageUpdate,
};
use convene_protocol::{ToolState, ToolUse};
use convene_runtime::{Progress, clip, team_tools::TeamTool};
use serde_json::Value;

use crate::server::NAME;

/// Characters of a tool's subject and output that a watcher sees.
const SHOWN: usize = 1000;

#[derive(Default)]
pub struct Transcript {
    /// The latest message. What came before a tool call only led up to it.
    pub text: String,
    message: Option<MessageId>,
    text_is_whole: bool,
    tools: Vec<Tool>,
    /// Bytes that the model has written.
    pub written: usize,
    /// At the start of each model call, the bytes that the prompt had added to the context.
    pub model_calls: Vec<usize>,
    awaits_model: bool,
    pub usage: Option<UsageUpdate>,
}

/// A tool call, with all its updates.
#[derive(Clone)]
pub struct Tool {
    id: ToolCallId,
    name: Option<String>,
    /// OpenCode sends no name, but its first title is one.
    first_title: String,
    pub title: String,
    pub kind: ToolKind,
    pub paths: Vec<String>,
    input: Value,
    state: ToolState,
    output: String,
    output_bytes: usize,
}

pub enum Change {
    Nothing,
    Tools,
    Shown(Vec<Progress>),
}

impl Transcript {
    pub fn hear(&mut self, update: SessionUpdate) -> Change {
        match update {
            SessionUpdate::AgentMessageChunk(chunk) => return self.add_text(chunk),
            SessionUpdate::AgentThoughtChunk(chunk) => {
                self.model_speaks();
                self.written += text_of(&chunk.content).len();
            }
            SessionUpdate::ToolCall(call) => return self.update_tool(call.into()),
            SessionUpdate::ToolCallUpdate(update) => return self.update_tool(update),
            SessionUpdate::UsageUpdate(usage) => {
                let cost = self.usage.take().and_then(|earlier| earlier.cost);
                let latest = self.usage.insert(usage);
                latest.cost = latest.cost.take().or(cost);
            }
            _ => {}
        }
        Change::Nothing
    }

    /// The call that a request for permission is about. The request may leave out what is known.
    pub fn asked_about(&mut self, request: &ToolCallUpdate) -> Tool {
        if !self.tools.iter().any(|it| it.id == request.tool_call_id) {
            self.update_tool(request.clone());
        }
        let known = self.tools.iter().find(|it| it.id == request.tool_call_id);
        let mut tool = known.cloned().unwrap_or_else(|| Tool::new(request));
        let mut request = request.clone();
        // OpenCode asks in this way before a call leaves its folder, and names that folder too.
        if request.fields.kind == Some(ToolKind::Other) && tool.kind != ToolKind::Other {
            request.fields.kind = None;
            (request.fields.locations.iter_mut()).for_each(|paths| paths.truncate(1));
        }
        tool.update(request);
        tool
    }

    pub fn has_begun(&self) -> bool {
        !self.model_calls.is_empty()
    }

    pub fn is_in_tool(&self) -> bool {
        self.tools.iter().any(|it| it.state == ToolState::Running)
    }

    pub fn tool_input_bytes(&self) -> usize {
        self.tools.iter().map(|it| it.input.to_string().len()).sum()
    }

    pub fn added_bytes(&self) -> usize {
        let outputs: usize = self.tools.iter().map(|tool| tool.output_bytes).sum();
        self.written + self.tool_input_bytes() + outputs
    }

    /// Paths are shown from `folder`, as a built-in agent's are.
    pub fn tool_uses(&self, folder: &str) -> impl Iterator<Item = ToolUse> {
        self.tools.iter().map(move |tool| {
            let subject = tool.subject();
            let inside = subject.strip_prefix(folder);
            let inside = inside.and_then(|rest| rest.strip_prefix(std::path::is_separator));
            ToolUse {
                tool: tool.name(),
                subject: clip(inside.unwrap_or(&subject), SHOWN),
                state: tool.state,
                output: tool.output.clone(),
            }
        })
    }

    fn add_text(&mut self, chunk: ContentChunk) -> Change {
        let text = text_of(&chunk.content);
        let is_other = self.message.is_some() && chunk.message_id.is_some();
        let is_other = is_other && self.message != chunk.message_id;
        let is_new = self.text_is_whole || is_other;
        if text.is_empty() || (is_new && text.trim().is_empty()) {
            return Change::Nothing;
        }
        self.model_speaks();
        let mut shown = Vec::new();
        if is_new {
            self.text.clear();
            shown.push(Progress::NewText);
        }
        self.text += text;
        self.written += text.len();
        shown.push(Progress::Text(text.to_owned()));
        (self.message, self.text_is_whole) = (chunk.message_id, false);
        Change::Shown(shown)
    }

    fn update_tool(&mut self, update: ToolCallUpdate) -> Change {
        let known = self
            .tools
            .iter()
            .position(|it| it.id == update.tool_call_id);
        let at = known.unwrap_or_else(|| {
            self.model_speaks();
            self.text_is_whole = true;
            self.tools.push(Tool::new(&update));
            self.tools.len() - 1
        });
        let was_running = self.tools[at].state == ToolState::Running;
        self.tools[at].update(update);
        self.awaits_model |= was_running && !self.is_in_tool();
        Change::Tools
    }

    /// The protocol does not show model calls, but one begins when all tools have returned.
    fn model_speaks(&mut self) {
        if std::mem::take(&mut self.awaits_model) || !self.has_begun() {
            self.model_calls.push(self.added_bytes());
        }
    }
}

impl Tool {
    fn new(first: &ToolCallUpdate) -> Self {
        Self {
            id: first.tool_call_id.clone(),
            name: None,
            first_title: first.fields.title.clone().unwrap_or_default(),
            title: String::new(),
            kind: ToolKind::Other,
            paths: Vec::new(),
            input: Value::Null,
            state: ToolState::Running,
            output: String::new(),
            output_bytes: 0,
        }
    }

    fn update(&mut self, ToolCallUpdate { fields, .. }: ToolCallUpdate) {
        self.name = fields.name.or(self.name.take());
        self.kind = fields.kind.unwrap_or(self.kind);
        if let Some(title) = fields.title {
            self.title = title;
        }
        match (&mut self.input, fields.raw_input) {
            (Value::Object(known), Some(Value::Object(more))) => known.extend(more),
            (known, Some(input)) => *known = input,
            (_, None) => {}
        }
        match fields.status {
            Some(ToolCallStatus::Completed) => self.state = ToolState::Done,
            Some(ToolCallStatus::Failed) => self.state = ToolState::Failed,
            _ => {}
        }
        let mut paths = Vec::from_iter(fields.locations.into_iter().flatten().map(|it| it.path));
        let mut output = String::new();
        for content in fields.content.into_iter().flatten() {
            match content {
                ToolCallContent::Diff(diff) if !paths.contains(&diff.path) => paths.push(diff.path),
                ToolCallContent::Content(content) => output += text_of(&content.content),
                _ => {}
            }
        }
        if !paths.is_empty() {
            self.paths = paths.iter().map(|it| it.display().to_string()).collect();
        }
        if !output.is_empty() {
            (self.output, self.output_bytes) = (clip(&output, SHOWN), output.len());
        }
    }

    /// Each program has its own way to name the tool of an MCP server.
    pub fn team_tool(&self) -> Option<TeamTool> {
        let called = self.name.as_ref().unwrap_or(&self.first_title);
        let is_plain = matches!(self.kind, ToolKind::Other | ToolKind::Execute);
        let named = TeamTool::ALL.into_iter().find(|tool| {
            let tool = tool.name();
            let names = [
                format!("{NAME}_{tool}"),
                format!("mcp__{NAME}__{tool}"),
                format!("mcp.{NAME}.{tool}"),
                format!("{tool} ({NAME} MCP Server)"),
            ];
            names.contains(called)
        });
        named.filter(|_| is_plain && self.command().is_none())
    }

    pub fn name(&self) -> String {
        let is_word = !self.first_title.contains([' ', '/', '\\']) && !self.first_title.is_empty();
        match (self.team_tool(), &self.name) {
            (Some(tool), _) => tool.name().to_owned(),
            (None, Some(name)) => clip(name, SHOWN),
            (None, None) if is_word || self.kind == ToolKind::Other => {
                clip(&self.first_title, SHOWN)
            }
            (None, None) => format!("{:?}", self.kind).to_lowercase(),
        }
    }

    fn subject(&self) -> String {
        if let Some((tool, arguments)) = self.team_tool().zip(self.input.as_object()) {
            return tool.subject(arguments);
        }
        let named = self.text(&["url", "pattern", "query"]).map(str::to_owned);
        let subject = self.command().or(named).or(self.paths.first().cloned());
        subject.unwrap_or_else(|| match self.title == self.name() {
            true => String::new(),
            false => self.title.clone(),
        })
    }

    pub fn arguments(&self) -> String {
        match &self.input {
            Value::Null => self.title.clone(),
            input => input.to_string(),
        }
    }

    /// The first of these arguments that it has.
    pub fn text(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.input[name].as_str())
    }

    /// A line for a shell, or a program with its arguments.
    pub fn command(&self) -> Option<String> {
        let quoted = |word: &Value| match word.as_str() {
            Some(word) if !word.contains([' ', '\t', '\n', '"', '\'']) => word.to_owned(),
            _ => word.to_string(),
        };
        match &self.input["command"] {
            Value::String(line) => Some(line.clone()),
            Value::Array(words) => Some(Vec::from_iter(words.iter().map(quoted)).join(" ")),
            _ => None,
        }
    }
}

fn text_of(content: &ContentBlock) -> &str {
    match content {
        ContentBlock::Text(text) => &text.text,
        _ => "",
    }
}
