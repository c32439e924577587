//! Sets up the client library for one request.

use convene_agent::Definition;
use convene_protocol::Secret;
use rig_core::{
    DynModel, ProviderError,
    completion::{CompletionRequest, ToolDefinition},
    message::{ToolChoice, ToolName},
    operation::Completion,
    providers::{
        anthropic::{Anthropic, wire::AnthropicConfig},
        gemini::{Gemini, GeminiConfig},
        ollama::{Ollama, OllamaConfig},
        openai::{
            OpenAI, OpenAIConfig,
            wire::{self, Auth, Quirks},
        },
    },
    schemars::Schema,
};
use serde_json::json;

use super::{
    Catalog, Request, convert,
    dialect::{Api, Dialect},
    transport::Transport,
    tuning::{self, Edits},
};

/// Anthropic needs an output limit. This one is for models whose own is not known, or is refused.
const ANTHROPIC_OUTPUT: u64 = 16_384;
const THINKING_BINDING_BETA: &str = "thinking-binding-controls-2026-08-01";

pub struct Client {
    pub transport: Transport,
    pub catalog: Catalog,
    pub base: String,
    pub key: Secret,
    pub model: String,
}

impl Client {
    pub async fn list_models(&self, dialect: Dialect) -> Result<Vec<String>, ProviderError> {
        let http = self.transport.clone();
        let list = match dialect.api {
            Api::Chat | Api::Responses => self.openai(dialect, http).list_models().await,
            Api::Anthropic => self.anthropic(dialect, http).list_models().await,
            Api::Gemini => self.gemini(http).list_models().await,
            Api::Ollama => self.ollama(http).list_models().await,
        };
        Ok(list?.data.into_iter().map(|model| model.id).collect())
    }

    pub fn prepare(
        &self,
        dialect: Dialect,
        request: &Request,
    ) -> (DynModel<Completion>, CompletionRequest) {
        let name = self.model.as_str();
        let schema = request.schema.cloned().map(Schema::try_from);
        let fields = tuning::fields(dialect, self.catalog, name, request);
        let mut wire = CompletionRequest::from(convert::messages(request))
            .preamble(request.system)
            .temperature(request.temperature)
            .tools(request.tools.iter().map(definition).collect())
            .output_schema(schema.and_then(Result::ok))
            .accept_unknown_finish_reasons(dialect.api == Api::Chat)
            .additional_params(Some(fields).filter(|it| *it != json!({})));
        if !request.may_call_tools && !wire.tools.is_empty() {
            match dialect.api {
                // It has no way to declare tools and forbid them.
                Api::Ollama => wire.tools.clear(),
                _ => wire.tool_choice = Some(ToolChoice::None),
            }
        }
        let http = self.transport.editing(Edits::of(dialect, request));
        let model = match dialect.api {
            Api::Chat => self.openai(dialect, http).chat(name).erase(),
            Api::Responses => self.openai(dialect, http).responses(name).erase(),
            Api::Anthropic => {
                let mut model = self.anthropic(dialect, http).completion(name);
                model.wire.prompt_caching = true;
                let limit = request.max_output.or(model.wire.default_max_tokens);
                let limit =
                    limit.filter(|limit| !dialect.limits_output || *limit < ANTHROPIC_OUTPUT);
                model.wire.default_max_tokens = limit.or(Some(ANTHROPIC_OUTPUT));
                model.erase()
            }
            Api::Gemini => {
                let name = name.trim_start_matches("models/");
                self.gemini(http).completion(name).erase()
            }
            Api::Ollama => self.ollama(http).native_completion(name).erase(),
        };
        (model, wire)
    }

    /// A client that is as forgiving as the servers that copy OpenAI need.
    fn openai(&self, dialect: Dialect, http: Transport) -> OpenAI {
        let mut quirks = Quirks::openai().done_without_finish_reason();
        quirks.auth = Auth::OptionalBearer;
        quirks.response_format_with_tools = true;
        quirks.stream_include_usage = dialect.asks_for_usage;
        let compatible = wire::Dialect::gateway("openai-compatible", "", "").with_quirks(quirks);
        let config = OpenAIConfig::with_key(&compatible, self.key.expose());
        config.with_base_url(&self.base).connect(http)
    }

    fn anthropic(&self, dialect: Dialect, http: Transport) -> Anthropic {
        let config = AnthropicConfig::new(self.key.expose()).with_base_url(&self.base);
        match dialect.drops_unbound_thinking {
            true => config.with_beta(THINKING_BINDING_BETA).connect(http),
            false => config.connect(http),
        }
    }

    fn gemini(&self, http: Transport) -> Gemini {
        let config = GeminiConfig::new("").with_base_url(&self.base);
        config.connect(http.with_google_key(self.key.expose()))
    }

    fn ollama(&self, http: Transport) -> Ollama {
        let config = OllamaConfig::new().with_base_url(&self.base);
        config.with_api_key(self.key.expose()).connect(http)
    }
}

fn definition(tool: &Definition) -> ToolDefinition {
    let name = ToolName::new(&tool.name).expect("every tool has a name");
    ToolDefinition::new(name, &tool.description, tool.schema.clone())
}
