//! What a program has said and done during one prompt.

use agent_client_protocol::v1::schema::{
    ContentChunk, MessageId, SessionUpdate, ToolCallUpdate, ToolKind, UsageUpdate,
};
use convene_agent::Progress;
use convene_protocol::{ToolState, ToolUse};

use crate::{preset::Kind, text_of, tool::Tool};

#[derive(Default)]
pub struct Transcript {
    program: Option<Kind>,
    /// The latest message. What came before a tool call only led up to it.
    pub text: String,
    message: Option<MessageId>,
    text_is_whole: bool,
    tools: Vec<Tool>,
    /// Bytes that the model has written.
    pub written: usize,
    pub model_calls: Vec<ModelCall>,
    awaits_model: bool,
    /// The places of the tools that have ended since this was last asked.
    ended: Vec<usize>,
    pub usage: Option<UsageUpdate>,
}

pub struct ModelCall {
    /// The bytes that the prompt had added to the context when it began.
    pub at: usize,
    /// Its input and output, if the program has reported the context after it.
    pub tokens: Option<u64>,
}

pub enum Change {
    Nothing,
    Tools,
    Shown(Vec<Progress>),
}

impl Transcript {
    pub fn new(program: Option<Kind>) -> Self {
        Self {
            program,
            ..Self::default()
        }
    }

    pub fn hear(&mut self, update: SessionUpdate) -> Change {
        match update {
            SessionUpdate::AgentMessageChunk(chunk) => return self.add_text(chunk),
            SessionUpdate::AgentThoughtChunk(chunk) => {
                self.model_speaks();
                let thought = text_of(&chunk.content);
                self.written += thought.len();
                return Change::Shown(vec![Progress::Reasoning(thought.to_owned())]);
            }
            SessionUpdate::ToolCall(call) => return self.update_tool(call.into()),
            SessionUpdate::ToolCallUpdate(update) => return self.update_tool(update),
            SessionUpdate::UsageUpdate(usage) => {
                if usage.used > 0 {
                    self.measure(&usage);
                }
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
        let mut tool = known
            .cloned()
            .unwrap_or_else(|| Tool::new(request, self.program));
        let mut request = request.clone();
        // OpenCode asks in this way before a call leaves its folder, and names that folder too.
        if request.fields.kind == Some(ToolKind::Other) && tool.kind != ToolKind::Other {
            request.fields.kind = None;
            (request.fields.locations.iter_mut()).for_each(|paths| paths.truncate(1));
        }
        tool.update(request);
        tool
    }

    pub fn take_ended(&mut self) -> Vec<Tool> {
        self.ended
            .drain(..)
            .map(|at| self.tools[at].clone())
            .collect()
    }

    pub fn has_begun(&self) -> bool {
        !self.model_calls.is_empty()
    }

    /// Changes whenever the model has sent something.
    pub fn progress(&self) -> (usize, usize) {
        (self.written, self.tools.len())
    }

    pub fn tool_count(&self) -> usize {
        self.tools.len()
    }

    /// The latest message, unless it is blank or a tool call has followed it.
    pub fn last_message(&self) -> Option<&str> {
        Some(self.text.trim()).filter(|text| !text.is_empty() && !self.text_is_whole)
    }

    /// Takes back the latest message, which no model wrote, and a call that showed nothing else.
    pub fn retract(&mut self) {
        self.written -= std::mem::take(&mut self.text).len();
        let before = self.added_bytes();
        self.model_calls.pop_if(|call| call.at == before);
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

    pub fn tool_uses(&self, folder: &str) -> impl Iterator<Item = ToolUse> {
        self.tools.iter().map(move |tool| tool.shown(folder))
    }

    /// The text so far is void.
    pub fn restart(&mut self) {
        self.text.clear();
    }

    /// The prompt ends unanswered. Unless a tool is running, it ends during a model call.
    pub fn cut_short(&mut self) {
        if !self.is_in_tool() {
            self.model_speaks();
        }
    }

    /// Claude Code and Gemini CLI report a call's tokens before its tools run, and others after.
    fn measure(&mut self, report: &UsageUpdate) {
        let is_early = matches!(self.program, Some(Kind::ClaudeCode | Kind::Gemini));
        // With a cost, it is the summary at the end of a prompt.
        if is_early && report.cost.is_none() {
            self.model_speaks();
        }
        let Some(last) = self.model_calls.last_mut() else {
            return;
        };
        match last.tokens {
            // Of a call that has shown nothing else.
            Some(tokens) if !is_early && tokens != report.used => {
                let (at, tokens) = (self.added_bytes(), Some(report.used));
                self.model_calls.push(ModelCall { at, tokens });
            }
            _ => last.tokens = Some(report.used),
        }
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
            self.tools.push(Tool::new(&update, self.program));
            self.tools.len() - 1
        });
        let was_running = self.tools[at].state == ToolState::Running;
        self.tools[at].update(update);
        if was_running && self.tools[at].state != ToolState::Running {
            self.ended.push(at);
        }
        self.awaits_model |= was_running && !self.is_in_tool();
        Change::Tools
    }

    /// The protocol does not show model calls, but one begins when all tools have returned.
    fn model_speaks(&mut self) {
        if std::mem::take(&mut self.awaits_model) || !self.has_begun() {
            let (at, tokens) = (self.added_bytes(), None);
            self.model_calls.push(ModelCall { at, tokens });
        }
    }
}
