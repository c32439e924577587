//! The servers that models are called on.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{EnumIter, IntoStaticStr};

use crate::{Price, ProviderId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Provider {
    pub id: ProviderId,
    pub settings: ProviderSettings,
}

/// The part of a provider that the user edits. It never holds a key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ProviderSettings {
    pub name: String,
    pub kind: ProviderKind,
    pub base_url: String,
    pub key: KeySource,
    /// Calls in flight at once; `None` sets no limit.
    pub max_parallel: Option<u32>,
    #[serde(default)]
    pub models: Vec<ModelFacts>,
}

/// What the user has said about one of a provider's models.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ModelFacts {
    pub model: String,
    pub context_tokens: Option<u32>,
    pub price: Option<Price>,
}

impl ProviderSettings {
    pub fn facts(&self, model: &str) -> Option<&ModelFacts> {
        self.models.iter().find(|facts| facts.model == model)
    }
}

/// The models of a provider that an agent could use, sorted by name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ModelList {
    pub models: Vec<String>,
    /// One of them to begin with.
    pub suggested: Option<String>,
}

/// What a successful test of a provider has found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ProviderTested {
    pub list: ModelList,
    /// `None` if no model was named and the provider has none.
    pub call: Option<TestCall>,
}

/// A model that has answered a request to call a tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct TestCall {
    pub model: String,
    pub called_tool: bool,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ProviderKind {
    /// OpenAI, and any server that speaks its chat completions or its Responses API.
    Openai,
    Anthropic,
    Gemini,
    Ollama,
    /// The sample team's scripted replies. Not offered in Settings.
    Sample,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum KeySource {
    None,
    Keychain,
    Environment {
        variable: String,
    },
    /// Held in memory, and gone when the app quits.
    UntilQuit,
}

/// An API key on its way to the keychain or a provider. It never prints.
#[derive(Clone, PartialEq, Serialize, Deserialize, Type)]
#[serde(transparent)]
pub struct Secret(String);

impl Secret {
    pub fn new(key: &str) -> Self {
        Self(key.to_owned())
    }

    /// The key, without the spaces that pasting leaves around it.
    pub fn expose(&self) -> &str {
        self.0.trim()
    }

    /// The key, unless it is so short that ordinary text could hold it. Local servers take any word for one.
    pub fn recognizable(&self) -> Option<&str> {
        const SHORTEST: usize = 20;
        Some(self.expose()).filter(|key| key.len() >= SHORTEST)
    }

    /// The text without the key.
    pub fn redact(&self, text: &str) -> String {
        match self.recognizable() {
            Some(key) => text.replace(key, "[key]"),
            None => text.to_owned(),
        }
    }
}

impl std::fmt::Debug for Secret {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Secret(..)")
    }
}

/// A well-known service, which fills in the provider form.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Preset {
    pub name: &'static str,
    pub kind: ProviderKind,
    /// Empty where each customer has an address of their own.
    pub base_url: &'static str,
    /// Where its key is usually kept. Local servers have none.
    pub key_variable: Option<&'static str>,
    pub max_parallel: Option<u32>,
}

const fn hosted(
    name: &'static str,
    kind: ProviderKind,
    base_url: &'static str,
    key_variable: &'static str,
) -> Preset {
    Preset {
        name,
        kind,
        base_url,
        key_variable: Some(key_variable),
        max_parallel: None,
    }
}

/// A local server works through calls one by one, and those that queue there would time out.
const fn local(name: &'static str, kind: ProviderKind, base_url: &'static str) -> Preset {
    Preset {
        name,
        kind,
        base_url,
        key_variable: None,
        max_parallel: Some(1),
    }
}

pub const PRESETS: [Preset; 18] = [
    hosted(
        "OpenAI",
        ProviderKind::Openai,
        "https://api.openai.com/v1",
        "OPENAI_API_KEY",
    ),
    hosted(
        "Anthropic",
        ProviderKind::Anthropic,
        "https://api.anthropic.com",
        "ANTHROPIC_API_KEY",
    ),
    hosted(
        "Gemini",
        ProviderKind::Gemini,
        "https://generativelanguage.googleapis.com",
        "GEMINI_API_KEY",
    ),
    hosted(
        "OpenRouter",
        ProviderKind::Openai,
        "https://openrouter.ai/api/v1",
        "OPENROUTER_API_KEY",
    ),
    hosted(
        "DeepSeek",
        ProviderKind::Openai,
        "https://api.deepseek.com/v1",
        "DEEPSEEK_API_KEY",
    ),
    hosted(
        "Azure OpenAI",
        ProviderKind::Openai,
        "",
        "AZURE_OPENAI_API_KEY",
    ),
    hosted(
        "Qwen",
        ProviderKind::Openai,
        "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        "DASHSCOPE_API_KEY",
    ),
    hosted(
        "Qwen CN",
        ProviderKind::Openai,
        "https://dashscope.aliyuncs.com/compatible-mode/v1",
        "DASHSCOPE_API_KEY",
    ),
    hosted(
        "Kimi",
        ProviderKind::Openai,
        "https://api.moonshot.ai/v1",
        "MOONSHOT_API_KEY",
    ),
    hosted(
        "Kimi CN",
        ProviderKind::Openai,
        "https://api.moonshot.cn/v1",
        "MOONSHOT_API_KEY",
    ),
    hosted(
        "GLM",
        ProviderKind::Openai,
        "https://api.z.ai/api/paas/v4",
        "ZAI_API_KEY",
    ),
    hosted(
        "GLM CN",
        ProviderKind::Openai,
        "https://open.bigmodel.cn/api/paas/v4",
        "ZHIPUAI_API_KEY",
    ),
    hosted(
        "Mistral",
        ProviderKind::Openai,
        "https://api.mistral.ai/v1",
        "MISTRAL_API_KEY",
    ),
    hosted(
        "Groq",
        ProviderKind::Openai,
        "https://api.groq.com/openai/v1",
        "GROQ_API_KEY",
    ),
    local("Ollama", ProviderKind::Ollama, "http://127.0.0.1:11434"),
    local(
        "llama.cpp",
        ProviderKind::Openai,
        "http://127.0.0.1:8080/v1",
    ),
    local(
        "LM Studio",
        ProviderKind::Openai,
        "http://127.0.0.1:1234/v1",
    ),
    local("vLLM", ProviderKind::Openai, "http://127.0.0.1:8000/v1"),
];
