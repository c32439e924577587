//! One request, read into what a script decides by.

use axum::http::{HeaderMap, Uri};
use serde_json::Value;

use super::{Caller, Format, format::text};

#[derive(Clone, Debug, Default)]
pub struct Call {
    pub caller: Caller,
    pub format: Format,
    pub model: String,
    /// From the first line of the latest brief, `[turn: KIND TASK]`.
    pub kind: String,
    pub task: Option<String>,
    pub brief: String,
    pub system: String,
    /// The model's answers since that brief.
    pub step: usize,
    /// Since that brief.
    pub tool_results: Vec<String>,
    /// Other texts of the user's since that brief.
    pub messages: Vec<String>,
    /// The user's images in the whole conversation, in base64.
    pub images: Vec<String>,
    /// The tools that the model may call: none under `tool_choice: "none"`.
    /// One in a namespace is `NAMESPACE__NAME`.
    pub tools: Vec<String>,
    /// From whichever header holds it.
    pub key: Option<String>,
    /// With the query.
    pub path: String,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Call {
    pub(super) fn read(format: Format, uri: &Uri, headers: HeaderMap, body: Value) -> Self {
        let mut call = Self {
            caller: Caller::of(&headers, &body),
            format,
            model: text(&body["model"]).to_owned(),
            path: uri.to_string(),
            headers,
            ..Self::default()
        };
        let bearer = (call.header("authorization")).and_then(|it| it.strip_prefix("Bearer "));
        let others = ["x-api-key", "x-goog-api-key", "api-key"];
        let key = bearer.or_else(|| others.iter().find_map(|name| call.header(name)));
        call.key = key.map(str::to_owned);
        format.wire().read(&body, &mut call);
        Self { body, ..call }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Whether this is the call that tests a provider, which belongs to no turn.
    pub(super) fn is_ping(&self) -> bool {
        self.kind.is_empty() && self.tools == ["ping"]
    }

    /// Takes in one text part of a user message.
    pub(super) fn hear(&mut self, text: &str) {
        let brief = self.caller.brief(text).unwrap_or_default();
        let heading = brief.strip_prefix("[turn: ");
        let Some((heading, _)) = heading.and_then(|rest| rest.split_once(']')) else {
            return self.messages.push(text.to_owned());
        };
        let mut words = heading.splitn(2, ' ').map(str::to_owned);
        self.kind = words.next().unwrap_or_default();
        self.task = words.next();
        self.brief = brief.to_owned();
        self.step = 0;
        self.tool_results.clear();
        self.messages.clear();
    }
}
