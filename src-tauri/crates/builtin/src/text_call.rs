//! Finds a tool call that a model wrote into its answer instead of making it.
//!
//! Such a call never runs: text can be a quotation, from a web page for one. So a wrong guess here
//! costs only one more model call.

use std::ops::Range;

use serde_json::Value;

use crate::think::ThinkFilter;

/// How chat templates open a call, for a server's parser to take out of the text.
const MARKUP: &[&str] = &[
    "<tool_call",
    "<tool_use",
    "<function_call",
    "<function=",
    "<invoke name=",
    "<minimax:tool_call",
    "<seed:tool_call",
    "<|python_tag|>",
    "<|tool_call",
    "<|channel|>commentary to=",
    "<|DSML|",
    "<｜DSML｜",
    "<｜tool▁call",
    "[TOOL_CALLS]",
    "[TOOL_REQUEST]",
];
const NAME_FIELDS: &[&str] = &["name", "tool", "tool_name", "function", "action"];
const ARGUMENT_FIELDS: &[&str] = &[
    "arguments",
    "parameters",
    "args",
    "params",
    "input",
    "tool_input",
    "action_input",
];
const WRAPPER_FIELDS: &[&str] = &[
    "function",
    "function_call",
    "functionCall",
    "tool_call",
    "tool_calls",
    "tool_use",
];
/// In the sentence before a call, these show that it is only quoted.
const QUOTING: &[&str] = &[
    "for example",
    "an example",
    "example:",
    "example of",
    "example call",
    "for instance",
    "e.g.",
    "like this",
    "like so",
    "like:",
    "such as",
    "would",
    "例如",
    "比如",
    "示例",
    "例子",
    "例えば",
    "例：",
    "例です",
];
/// In the line before a call, these show that the model means to make it.
const INTENDING: &[&str] = &[
    "i'll",
    "i’ll",
    "i will",
    "i need to",
    "i'm going to",
    "i am going to",
    "let me",
    "let's",
    "我将",
    "我会",
    "我来",
    "我先",
    "让我",
    "します",
];
/// Bytes from the start of a call within which it names its tool.
const HEAD_BYTES: usize = 200;

pub struct Finder<'a> {
    /// Those that the model has been offered, now or in another turn.
    pub tools: Vec<&'a str>,
    /// The turn is there to change files, and not to explain things.
    pub is_working: bool,
}

struct Written {
    tool: String,
    at: Range<usize>,
}

impl Finder<'_> {
    /// The tool that the answer means to call.
    pub fn find(&self, answer: &str) -> Option<String> {
        let mut filter = ThinkFilter::default();
        let text = filter.push(answer) + &filter.finish();
        let text = text.trim();
        let mut written = self.markup(text);
        for (at, value) in objects(text) {
            let tool = match &value {
                // After other words, a mere `tool` field is more likely a record, as in a log.
                Some(value) if at.start > 0 && !self.is_working && is_flat(value) => None,
                Some(value) => self.called_by(value),
                None => self.named_in_broken(&text[at.clone()]),
            };
            match tool {
                Some(tool) => written.push(Written { tool, at }),
                None if follows_marker(&text[..at.start]) => return None,
                None => {}
            }
        }
        let meant = written.into_iter().find(|it| self.is_meant(text, &it.at));
        meant.map(|it| it.tool).or_else(|| self.function(text))
    }

    fn is_meant(&self, text: &str, at: &Range<usize>) -> bool {
        let before = &text[..at.start];
        let own_line = before.rsplit('\n').next().unwrap_or_default().trim();
        let is_inline_code = !own_line.starts_with("```") && own_line.matches('`').count() % 2 == 1;
        if own_line.starts_with('>') || is_inline_code {
            return false;
        }
        let is_fenced = ends_in_fence(before);
        let is_last = !text[at.end..].chars().any(char::is_alphanumeric);
        // Before several calls, what counts is the words before the first.
        let is_prose = |line: &&str| {
            !line.trim_start().starts_with(['`', '{', '[', '<', '"'])
                && line.chars().any(char::is_alphanumeric)
        };
        let Some(lead_in) = before.lines().rev().find(is_prose) else {
            return is_last || !is_fenced || self.is_working;
        };
        let lead_in = lead_in.to_lowercase();
        let has = |text: &str, phrases: &[&str]| phrases.iter().any(|it| text.contains(it));
        !has(last_sentence(&lead_in), QUOTING)
            && (has(&lead_in, INTENDING) || is_last && (!is_fenced || self.is_working))
    }

    /// The first use of each kind. Its end is not looked for, since servers often cut that off.
    fn markup(&self, text: &str) -> Vec<Written> {
        // A tag such as <search> could be HTML.
        let tags = self.tools.iter().filter(|tool| tool.contains('_'));
        let tags = tags.map(|tool| format!("<{tool}>"));
        let openings = MARKUP.iter().map(|it| it.to_string()).chain(tags);
        let written = |opening: String| {
            let start = text.find(&opening)?;
            let body = &text[start + opening.len()..];
            let end = text.rfind(['>', '}', ']', ')'])? + 1;
            let tool = self.first_tool(head(&text[start..]));
            // Otherwise the answer only speaks of the tag.
            let has_call = body.contains(['{', '<']) || tool.is_some() && end == text.len();
            let has_call = has_call && (tool.is_some() || !ends_in_fence(&text[..start]));
            let begins_line = start == 0 || text[..start].trim_end_matches(' ').ends_with('\n');
            (has_call && end > start && (begins_line || end == text.len())).then(|| Written {
                tool: tool.map_or(opening, str::to_owned),
                at: start..end,
            })
        };
        openings.filter_map(written).collect()
    }

    fn first_tool(&self, text: &str) -> Option<&str> {
        let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-');
        words.find_map(|word| self.tool(word))
    }

    fn tool(&self, name: &str) -> Option<&str> {
        let name = name.strip_prefix("functions.").unwrap_or(name);
        self.tools.iter().copied().find(|tool| *tool == name)
    }

    fn called_by(&self, value: &Value) -> Option<String> {
        if let Value::Array(calls) = value {
            return calls.iter().find_map(|call| self.called_by(call));
        }
        let has = |field: &&str| value.get(field).is_some();
        // With a description, it defines the tool.
        let is_call = (ARGUMENT_FIELDS.iter().any(has) || has(&"tool")) && !has(&"description");
        let mut names = NAME_FIELDS.iter().filter_map(|it| value[it].as_str());
        let tool = names.find_map(|name| self.tool(name)).filter(|_| is_call);
        let mut wrapped = WRAPPER_FIELDS.iter().filter_map(|field| value.get(field));
        (tool.map(str::to_owned)).or_else(|| wrapped.find_map(|it| self.called_by(it)))
    }

    /// Often a call is left as text just because it is not valid JSON.
    fn named_in_broken(&self, text: &str) -> Option<String> {
        let quoted: Vec<_> = head(text).split(['"', '\'']).skip(1).step_by(2).collect();
        let [field, name, next, ..] = quoted[..] else {
            return None;
        };
        let is_call = NAME_FIELDS.contains(&field) && ARGUMENT_FIELDS.contains(&next);
        self.tool(name).filter(|_| is_call).map(str::to_owned)
    }

    /// A whole answer such as `[read_file(path="a")]`.
    fn function(&self, text: &str) -> Option<String> {
        let code = text.strip_prefix("```tool_code").unwrap_or(text);
        let code = code.trim_end_matches('`').trim().trim_matches(['[', ']']);
        let (name, _) = code.strip_suffix(')')?.split_once('(')?;
        self.tool(name).map(str::to_owned)
    }
}

fn ends_in_fence(text: &str) -> bool {
    text.matches("```").count() % 2 == 1
}

/// Whether it has no field for a call's arguments, and none that could hold a call.
fn is_flat(value: &Value) -> bool {
    let mut fields = ARGUMENT_FIELDS.iter().chain(WRAPPER_FIELDS);
    fields.all(|field| value.get(field).is_none())
}

/// Each outermost JSON object, and each start of one that is broken, which runs to the last brace.
fn objects(text: &str) -> Vec<(Range<usize>, Option<Value>)> {
    /// No call is written after this many other objects, and each costs a pass over the text.
    const MAX_OBJECTS: usize = 200;
    let last_brace = text.rfind('}').map_or(0, |at| at + 1);
    let (mut found, mut from) = (Vec::new(), 0);
    for (start, _) in text.match_indices('{') {
        if start < from || !text[start + 1..].trim_start().starts_with(['"', '\'']) {
            continue;
        }
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter();
        found.push(match values.next() {
            Some(Ok(value)) => {
                from = start + values.byte_offset();
                (start..from, Some(value))
            }
            _ if last_brace > start => (start..last_brace, None),
            _ => (start..text.len(), None),
        });
        if found.len() == MAX_OBJECTS {
            break;
        }
    }
    found
}

/// Whether it ends in a word such as `REPORT:`, with which an agent gives its turn's result.
fn follows_marker(before: &str) -> bool {
    let is_filler = |c: char| c.is_whitespace() || matches!(c, '`' | '*');
    let before = before.trim_end();
    let before = before.strip_suffix("json").unwrap_or(before);
    let Some(before) = before.trim_end_matches(is_filler).strip_suffix(':') else {
        return false;
    };
    let mut words = (before.trim_end_matches(is_filler)).rsplit(|c: char| !c.is_ascii_alphabetic());
    (words.next()).is_some_and(|word| word.len() > 3 && !word.contains(char::is_lowercase))
}

fn last_sentence(line: &str) -> &str {
    let line = line.trim_end().trim_end_matches('。');
    let line = line.rsplit('。').next().unwrap_or(line);
    let is_end = |&at: &usize| !line[..at].ends_with("e.g");
    let end = line.rmatch_indices(". ").map(|it| it.0).find(is_end);
    &line[end.unwrap_or(0)..]
}

fn head(text: &str) -> &str {
    &text[..text.floor_char_boundary(HEAD_BYTES)]
}
