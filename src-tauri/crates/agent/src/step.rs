//! The stored form of a session's history.
//!
//! This is a released format: a field that is added needs a default, and none may be renamed.

use convene_protocol::{Attachment, ToolState, ToolUse};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "snake_case")]
pub enum Step {
    Brief {
        text: String,
        /// It only asks for the last reply in a usable form, so the brief before it still holds.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        repair: bool,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Attachment>,
        /// Stored where it differs from the session's latest.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        setting: Option<Setting>,
    },
    /// From the user, while the turn ran.
    Message {
        text: String,
    },
    Answer(Answer),
    /// Tells the model that the answer before it held a tool call as text, which did not run.
    Correction {
        text: String,
    },
    /// A model is shown this in place of all before it, but for the brief and the user's words.
    Notes {
        text: String,
    },
    /// A model call that broke off. It is stored for what it cost.
    Lost,
    /// The next unanswered tool call began, and must not simply run again.
    Started(Start),
    /// The result of the next unanswered tool call.
    Outcome(Outcome),
    /// Where an outside agent's runtime had got to. Only the runtime so named reads `state`.
    Mark {
        runtime: String,
        state: Value,
    },
    /// The tools that an outside agent used for the answer that follows.
    Used {
        tools: Vec<ToolUse>,
    },
}

/// What an agent is sent beside its history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    pub system: String,
    pub tools: Vec<String>,
}

impl Step {
    pub fn setting(&self) -> Option<&Setting> {
        match self {
            Self::Brief { setting, .. } => setting.as_ref(),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Answer {
    pub parts: Vec<Part>,
    /// It ended at a length limit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cut_off: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
}

/// Who gave an answer. Only the same model is sent its `native` parts again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    pub api: String,
    pub provider: String,
    pub model: String,
    /// Names the tools and system prompt, to which some models bind their reasoning.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<Value>,
    /// It was given without the reasoning before it, which the provider had refused. That
    /// reasoning is never sent again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub restarts_reasoning: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    #[serde(flatten)]
    pub content: Content,
    /// The part in the provider's own wire format, with any signature.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub native: Option<Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Content {
    Text {
        text: String,
    },
    Reasoning {
        text: String,
        redacted: bool,
    },
    Call(Call),
    /// Means something to its provider only.
    Opaque,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    pub id: String,
    pub tool: String,
    pub arguments: Map<String, Value>,
    /// The arguments are only a part of what the model meant, so the call never runs.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub broken: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Start {
    /// For an edit, a stamp of its file beforehand.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub text: String,
    pub failed: bool,
    /// The user's answers, which no compaction drops.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub from_user: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Attachment>,
}

impl Outcome {
    pub fn state(&self) -> ToolState {
        match self.failed {
            true => ToolState::Failed,
            false => ToolState::Done,
        }
    }
}

impl Answer {
    pub fn text(&self) -> String {
        let texts = self.parts.iter().filter_map(|part| match &part.content {
            Content::Text { text } => Some(text.as_str()),
            _ => None,
        });
        texts.collect()
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.parts.iter().filter_map(|part| match &part.content {
            Content::Call(call) => Some(call),
            _ => None,
        })
    }
}

impl From<Content> for Part {
    fn from(content: Content) -> Self {
        Self {
            content,
            native: None,
        }
    }
}
