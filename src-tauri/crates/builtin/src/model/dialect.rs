//! How one model at one server has to be spoken to.
//!
//! It begins as what the model's name suggests, and changes when the server refuses that. A gateway
//! can serve any model under any name, so neither its host nor the name settles it.

use convene_protocol::ProviderKind;

use super::{Catalog, catalog::version, refusal::Refusal};

/// From this version on, OpenAI's models cannot both reason and call tools in chat completions.
const FIRST_GPT_ON_RESPONSES: [u8; 2] = [5, 4];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dialect {
    pub api: Api,
    /// Chat completions are asked for their usage, with `stream_options`.
    pub asks_for_usage: bool,
    /// Chat completions have the marks without which Claude caches nothing.
    pub marks_cache: bool,
    /// Anthropic is asked to drop thinking that is bound to another prompt or other tools.
    pub drops_unbound_thinking: bool,
    /// The server allows a shorter answer than the model could write.
    pub limits_output: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Api {
    Chat,
    Responses,
    Anthropic,
    Gemini,
    Ollama,
}

impl Dialect {
    pub fn likely(kind: ProviderKind, catalog: Catalog, model: &str) -> Self {
        let api = match kind {
            ProviderKind::Anthropic => Api::Anthropic,
            ProviderKind::Gemini => Api::Gemini,
            ProviderKind::Ollama => Api::Ollama,
            _ if needs_responses(catalog, model) => Api::Responses,
            ProviderKind::Openai | ProviderKind::Sample => Api::Chat,
        };
        Self {
            api,
            asks_for_usage: catalog != Catalog::Vendor("mistral"),
            marks_cache: model.to_lowercase().contains("claude"),
            drops_unbound_thinking: false,
            limits_output: false,
        }
    }

    /// What the refusal asks for in this one's place.
    pub fn after(mut self, refusal: &Refusal) -> Option<Self> {
        match self.api {
            Api::Chat if refusal.asks_for_responses() => self.api = Api::Responses,
            Api::Chat if self.asks_for_usage && refusal.names("stream_options") => {
                self.asks_for_usage = false;
            }
            Api::Chat if self.marks_cache && refusal.names("cache_control") => {
                self.marks_cache = false;
            }
            Api::Anthropic if !self.limits_output && refusal.names("max_tokens") => {
                self.limits_output = true;
            }
            Api::Anthropic if self.drops_unbound_thinking => {
                let is_refused = refusal.names("thinking") || refusal.names("anthropic-beta");
                self.drops_unbound_thinking = is_refused.then_some(false)?;
            }
            Api::Anthropic if refusal.is_about_stored_reasoning() => {
                self.drops_unbound_thinking = true;
            }
            _ => return None,
        }
        Some(self)
    }
}

/// A name with its vendor before it is a router's, which translates chat completions itself.
fn needs_responses(catalog: Catalog, model: &str) -> bool {
    let model = model.to_lowercase();
    let gpt = model.strip_prefix("gpt-");
    let number = gpt.and_then(|rest| version(rest.split('-').next()?));
    // Azure spells GPT-3.5 as `gpt-35`.
    let is_recent =
        number.is_some_and(|it| *it >= *FIRST_GPT_ON_RESPONSES.as_slice() && it != [35]);
    is_recent || !model.contains('/') && catalog.entry(&model).is_some_and(|it| it.responses_only)
}
