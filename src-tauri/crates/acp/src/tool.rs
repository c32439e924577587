//! One of a program's tool calls, however the program describes it.

use agent_client_protocol::v1::schema::{
    ToolCallContent, ToolCallId, ToolCallStatus, ToolCallUpdate, ToolKind,
};
use convene_protocol::{ToolState, ToolUse, text::clip};
use convene_tools::TEAM_TOOLS;
use serde_json::Value;

use crate::{
    codex, gemini,
    preset::Kind,
    team_tool::{NAME, TeamTool, tool_name},
    text_of,
};

/// Characters of a tool's subject and output that a watcher sees.
const SHOWN: usize = 1000;
/// Bytes at the end of its output, in which a failure names its cause.
const TAIL: usize = 16_000;

const FAILURE_WORDS: [&str; 12] = [
    "403",
    "cannot",
    "could not",
    "denied",
    "enoent",
    "err",
    "exited with",
    "fail",
    "no such",
    "not found",
    "refused",
    "unable",
];

/// A tool call, with all its updates.
#[derive(Clone)]
pub struct Tool {
    pub id: ToolCallId,
    program: Option<Kind>,
    /// Codex gives such a call a command's kind, and wraps its arguments.
    is_codex_mcp: bool,
    name: Option<String>,
    /// OpenCode sends no name, but its first title is one.
    first_title: String,
    pub title: String,
    pub kind: ToolKind,
    pub paths: Vec<String>,
    pub input: Value,
    pub state: ToolState,
    output: String,
    diff: String,
    pub output_bytes: usize,
    pub tail: String,
    /// Some count a command as done whatever it exits with.
    has_bad_exit: bool,
}

impl Tool {
    pub fn new(first: &ToolCallUpdate, program: Option<Kind>) -> Self {
        let name = match program {
            Some(Kind::Codex) => codex::mcp_tool(first),
            Some(Kind::Gemini) => gemini::tool_name(&first.tool_call_id),
            _ => None,
        };
        Self {
            id: first.tool_call_id.clone(),
            program,
            is_codex_mcp: program == Some(Kind::Codex) && name.is_some(),
            name,
            first_title: first.fields.title.clone().unwrap_or_default(),
            title: String::new(),
            kind: ToolKind::Other,
            paths: Vec::new(),
            input: Value::Null,
            state: ToolState::Running,
            output: String::new(),
            diff: String::new(),
            output_bytes: 0,
            tail: String::new(),
            has_bad_exit: false,
        }
    }

    pub fn update(&mut self, ToolCallUpdate { mut fields, .. }: ToolCallUpdate) {
        if self.is_codex_mcp {
            (fields.kind, fields.name) = (None, None);
            fields.raw_input = (fields.raw_input).and_then(|it| it.get("arguments").cloned());
        }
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
        let (mut output, mut diffs) = (String::new(), Vec::new());
        for content in fields.content.into_iter().flatten() {
            match content {
                ToolCallContent::Diff(diff) => {
                    diffs.push(convene_agent::diff(
                        diff.old_text.as_deref().unwrap_or_default(),
                        &diff.new_text,
                    ));
                    if !paths.contains(&diff.path) {
                        paths.push(diff.path);
                    }
                }
                ToolCallContent::Content(content) => output += text_of(&content.content),
                _ => {}
            }
        }
        if !diffs.is_empty() {
            self.diff = diffs.join("\n …\n");
        }
        if !paths.is_empty() {
            self.paths = paths.iter().map(|it| it.display().to_string()).collect();
        }
        if !output.is_empty() {
            (self.output, self.output_bytes) = (clip(&output, SHOWN), output.len());
        }
        let raw = fields.raw_output.unwrap_or_default();
        let exit = [&raw["exit_code"], &raw["metadata"]["exit"]];
        self.has_bad_exit |= exit
            .iter()
            .any(|it| it.as_i64().is_some_and(|code| code != 0));
        let said = [&raw["formatted_output"], &raw]
            .into_iter()
            .find_map(Value::as_str);
        if let Some(said) = Some(&*output).filter(|it| !it.is_empty()).or(said) {
            self.tail = said[said.ceil_char_boundary(said.len().saturating_sub(TAIL))..].to_owned();
        }
    }

    /// Gemini CLI does not tell what a command has exited with, so there its words must do.
    pub fn has_failed(&self) -> bool {
        let is_untold = self.program == Some(Kind::Gemini) && self.kind == ToolKind::Execute;
        let tail = self.tail.to_lowercase();
        self.state == ToolState::Failed
            || self.has_bad_exit
            || is_untold && FAILURE_WORDS.iter().any(|it| tail.contains(it))
    }

    /// The team tool that is called, if any. Each program has its own way to name the tool of an MCP server.
    pub fn team_tool(&self) -> Option<TeamTool> {
        let called = self.name.as_ref().unwrap_or(&self.first_title);
        let is_plain = matches!(self.kind, ToolKind::Other | ToolKind::Execute);
        let named = TEAM_TOOLS.into_iter().find(|tool| {
            let tool = tool_name(*tool, self.program);
            let names = [
                format!("{NAME}_{tool}"),
                format!("mcp__{NAME}__{tool}"),
                format!("mcp_{NAME}_{tool}"),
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
            (Some(tool), _) => tool.tool_name().to_owned(),
            (None, Some(name)) => clip(name, SHOWN),
            (None, None) if is_word || self.kind == ToolKind::Other => {
                clip(&self.first_title, SHOWN)
            }
            (None, None) => format!("{:?}", self.kind).to_lowercase(),
        }
    }

    /// Paths are shown from `folder`, as a built-in agent's are.
    pub fn shown(&self, folder: &str) -> ToolUse {
        let subject = self.subject();
        let inside = subject.strip_prefix(folder);
        let inside = inside.and_then(|rest| rest.strip_prefix(std::path::is_separator));
        ToolUse {
            tool: self.name(),
            subject: clip(inside.unwrap_or(&subject), SHOWN),
            state: self.state,
            output: self.output.clone(),
            diff: self.diff.clone(),
        }
    }

    pub fn subject(&self) -> String {
        if let Some((tool, arguments)) = self.team_tool().zip(self.input.as_object()) {
            return tool.subject_of(arguments);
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

    /// The folder in which a command is to run, if the call says.
    pub fn folder(&self) -> Option<&str> {
        let given = self.text(&["workdir", "cwd", "dir_path"]);
        match self.program {
            Some(Kind::Gemini) => given.or_else(|| gemini::command_folder(&self.output)),
            _ => given,
        }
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
