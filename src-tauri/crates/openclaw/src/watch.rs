//! Shows a run's text and tool calls as they come.

use convene_agent::{Host, Progress};
use convene_protocol::{ToolState, ToolUse, text::clip};
use serde_json::Value;

use crate::{items, text};

/// Characters that a watcher sees of a tool's subject, and of its output.
const SHOWN: usize = 1000;

pub struct Watch<'a> {
    host: &'a dyn Host,
    text: String,
    /// The tool calls of the whole turn, with the gateway's id for each.
    calls: Vec<(String, ToolUse)>,
    /// How many of them are of runs that have ended.
    earlier: usize,
}

impl<'a> Watch<'a> {
    pub fn new(host: &'a dyn Host) -> Self {
        Self {
            host,
            text: String::new(),
            calls: Vec::new(),
            earlier: 0,
        }
    }

    /// `event` is the payload of an `agent` event. `redact` takes keys out of a text.
    pub fn see(&mut self, event: &Value, redact: impl Fn(&str) -> String) {
        let data = &event["data"];
        match (text(&event["stream"]), text(&data["kind"])) {
            // The whole text so far, which makes up for whatever a dropped connection lost.
            ("assistant", _) if data["text"].is_string() => self.say(redact(text(&data["text"]))),
            ("item", "preamble") => self.say(redact(text(&data["progressText"]))),
            // Only the connection that began a run gets `tool`. Any gets the vaguer `item`.
            ("item", "tool") => self.change_call(data, |call| {
                if call.subject.is_empty() {
                    call.subject = redact(&clip(text(&data["meta"]), SHOWN));
                }
                call.state = match text(&data["status"]) {
                    _ if data["phase"] != "end" => call.state,
                    "completed" => ToolState::Done,
                    _ => ToolState::Failed,
                };
            }),
            ("tool", _) if data["phase"] == "start" => {
                self.change_call(data, |call| call.subject = redact(&subject(&data["args"])));
            }
            ("tool", _) if data["phase"] == "result" => self.change_call(data, |call| {
                call.output = redact(&output(&data["result"]));
                call.state = match data["isError"] == true {
                    true => ToolState::Failed,
                    false => ToolState::Done,
                };
            }),
            _ => self.host.progress(Progress::Alive),
        }
    }

    /// Ends a run with the calls that its history has, or with none, those that were seen.
    pub fn end_run(&mut self, recorded: Vec<ToolUse>) {
        if !recorded.is_empty() {
            self.calls.truncate(self.earlier);
            let recorded = recorded.into_iter().map(|call| (String::new(), call));
            self.calls.extend(recorded);
        }
        for (_, call) in &mut self.calls {
            if call.state == ToolState::Running {
                call.state = ToolState::Failed;
            }
        }
        self.earlier = self.calls.len();
    }

    /// Those since the last answer, which are stored with the next.
    pub fn take_calls(&mut self) -> Vec<ToolUse> {
        self.earlier = 0;
        self.calls.drain(..).map(|(_, call)| call).collect()
    }

    fn say(&mut self, text: String) {
        let more = text.strip_prefix(&self.text).unwrap_or_else(|| {
            self.host.progress(Progress::NewText);
            &text
        });
        self.host.progress(match more {
            "" => Progress::Alive,
            more => Progress::Text(more.to_owned()),
        });
        self.text = text;
    }

    fn change_call(&mut self, data: &Value, change: impl FnOnce(&mut ToolUse)) {
        let id = text(&data["toolCallId"]);
        let known = (self.earlier..self.calls.len()).rfind(|at| self.calls[*at].0 == id);
        let at = known.unwrap_or_else(|| {
            let call = ToolUse {
                tool: text(&data["name"]).to_owned(),
                subject: String::new(),
                state: ToolState::Running,
                output: String::new(),
                diff: String::new(),
            };
            self.calls.push((id.to_owned(), call));
            self.calls.len() - 1
        });
        change(&mut self.calls[at].1);
        let calls = self.calls.iter().map(|(_, call)| call.clone());
        self.host.progress(Progress::Tools(calls.collect()));
    }
}

pub fn subject(arguments: &Value) -> String {
    let names = [
        "command",
        "path",
        "file_path",
        "url",
        "query",
        "pattern",
        "id",
    ];
    let subject = names.iter().find_map(|name| arguments[name].as_str());
    clip(subject.unwrap_or_default(), SHOWN)
}

pub fn output(result: &Value) -> String {
    clip(&words(&result["content"]), SHOWN)
}

/// Content is one string, or a list of parts.
pub fn words(content: &Value) -> String {
    let parts = items(content).iter().filter(|part| part["type"] == "text");
    let texts = parts
        .map(|part| text(&part["text"]))
        .chain(content.as_str());
    Vec::from_iter(texts).join("\n")
}
