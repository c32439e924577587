//! How each kind of provider describes a model.

use convene_protocol::{Price, ProviderKind, Secret};
use serde_json::{Value, json};

use super::{Facts, facts::Tier, refusal::Refusal, transport, tuning::OLLAMA_CONTEXT};

/// A number outside this is about something else.
const PLAUSIBLE: std::ops::Range<u64> = 256..1 << 32;

pub struct Lookup {
    pub client: reqwest::Client,
    pub kind: ProviderKind,
    pub base: String,
    pub key: Secret,
}

impl Lookup {
    pub async fn facts(&self, model: &str) -> Option<Facts> {
        let base = &self.base;
        match self.kind {
            ProviderKind::Anthropic => {
                let about = self.get(format!("{base}/v1/models/{model}")).await?;
                Some(Facts {
                    context: size(&about["max_input_tokens"]),
                    output: size(&about["max_tokens"]),
                    images: about["capabilities"]["image_input"]["supported"].as_bool(),
                    ..Facts::default()
                })
            }
            ProviderKind::Gemini => {
                let model = model.trim_start_matches("models/");
                let about = self.get(format!("{base}/v1beta/models/{model}")).await?;
                Some(Facts {
                    context: size(&about["inputTokenLimit"]),
                    ..Facts::default()
                })
            }
            ProviderKind::Ollama => {
                let request = self.client.post(format!("{base}/api/show"));
                let about = self.send(request.json(&json!({"model": model}))).await?;
                Some(Facts {
                    context: Some(ollama_context(&about, model)),
                    images: includes(&about["capabilities"], "vision"),
                    ..Facts::default()
                })
            }
            ProviderKind::Openai | ProviderKind::Sample => self.compatible(model).await,
        }
    }

    async fn compatible(&self, model: &str) -> Option<Facts> {
        let list = self.get(format!("{}/models", self.base)).await?;
        let about = listed(&list, model)?;
        // OpenRouter's, and then Mistral's.
        let images = includes(&about["architecture"]["input_modalities"], "image");
        Some(Facts {
            context: self.compatible_context(about, model).await,
            images: images.or(about["capabilities"]["vision"].as_bool()),
            prices: Vec::from_iter(price(&about["pricing"])),
            ..Facts::default()
        })
    }

    async fn compatible_context(&self, about: &Value, model: &str) -> Option<u64> {
        // OpenRouter, vLLM, llama.cpp, Groq and Mistral, in this order.
        let places = [
            "/context_length",
            "/max_model_len",
            "/meta/n_ctx",
            "/context_window",
            "/max_context_length",
        ];
        let root = self.base.trim_end_matches("/v1");
        let listed_size = places.iter().find_map(|at| size(about.pointer(at)?));
        match about["owned_by"].as_str() {
            // LM Studio, which loads a model with far less than its maximum.
            Some("organization_owner") => {
                let list = self.get(format!("{root}/api/v0/models")).await?;
                size(&listed(&list, model)?["loaded_context_length"])
            }
            Some("llamacpp") if listed_size.is_none() => {
                let settings = self.get(format!("{root}/props")).await?;
                size(&settings["default_generation_settings"]["n_ctx"])
            }
            _ => listed_size,
        }
    }

    async fn get(&self, url: String) -> Option<Value> {
        self.send(self.client.get(url)).await
    }

    /// A failure is not reported: the model's own call follows, and names what is wrong.
    async fn send(&self, request: reqwest::RequestBuilder) -> Option<Value> {
        let request = match (self.kind, self.key.expose()) {
            (ProviderKind::Anthropic, key) => request
                .header("x-api-key", key)
                .header("anthropic-version", "2023-06-01"),
            (_, "") => request,
            (ProviderKind::Gemini, key) => request.header("x-goog-api-key", key),
            (_, key) => request.bearer_auth(key),
        };
        let response = request.send().await.ok()?.error_for_status().ok()?;
        serde_json::from_slice(&transport::document(response).await.ok()?).ok()
    }
}

fn listed<'a>(list: &'a Value, model: &str) -> Option<&'a Value> {
    let all = list["data"].as_array()?;
    let named = |name: &str| all.iter().find(|about| about["id"] == name);
    match all.as_slice() {
        // It serves its one model under any name.
        [only] if only["owned_by"] == "llamacpp" => Some(only),
        // OpenRouter takes endings such as `:nitro`.
        _ => named(model).or_else(|| named(model.rsplit_once(':')?.0)),
    }
}

/// What to ask Ollama for: the Modelfile's `num_ctx` or our default, within the model's maximum.
fn ollama_context(about: &Value, model: &str) -> u64 {
    let info = &about["model_info"];
    let family = info["general.architecture"].as_str().unwrap_or_default();
    let most = size(&info[format!("{family}.context_length")]);
    let mut parameters = about["parameters"].as_str().unwrap_or_default().lines();
    let chosen = parameters.find_map(|line| number_after(line, "num_ctx"));
    // A cloud model takes no memory here, and always has its maximum.
    let default = most.filter(|_| model.ends_with("cloud"));
    let wanted = chosen.or(default).unwrap_or(OLLAMA_CONTEXT);
    most.map_or(wanted, |most| most.min(wanted))
}

/// `None` if there is no such list.
fn includes(list: &Value, word: &str) -> Option<bool> {
    Some(list.as_array()?.iter().any(|item| item == word))
}

/// OpenRouter's prices, which are strings of dollars for one token.
fn price(pricing: &Value) -> Option<Tier> {
    let rate = |name| Some(pricing[name].as_str()?.parse::<f64>().ok()? * 1e6);
    let price = Price {
        input: rate("prompt")?,
        cached: rate("input_cache_read"),
        output: rate("completion")?,
    };
    price.is_valid().then(|| price.into())
}

/// The size that an overflow error names.
pub fn size_named_in(refusal: &Refusal) -> Option<u64> {
    let before = [
        "maximum context length is",
        "maximum prompt length is",
        "context length of only",
        "context size",
        "tokens allowed",
        "configured limit of",
        "model token limit",
        "input length should be [1,",
        "maximum allowed input length of",
        // Groq's limit of tokens a minute, which no single request can exceed either.
        "(tpm): limit",
        " > ",
    ];
    let message = refusal.message.to_lowercase();
    let said = || before.iter().find_map(|it| number_after(&message, it));
    size(&refusal.body["error"]["n_ctx"]).or_else(said)
}

fn number_after(text: &str, words: &str) -> Option<u64> {
    let rest = text.split_once(words)?.1;
    let rest = rest.trim_start_matches([' ', '\t', '(', ':']).chars();
    let number = rest.take_while(|it| it.is_ascii_digit() || *it == ',');
    let digits: String = number.filter(char::is_ascii_digit).collect();
    digits.parse().ok().filter(|size| PLAUSIBLE.contains(size))
}

fn size(value: &Value) -> Option<u64> {
    value.as_u64().filter(|size| PLAUSIBLE.contains(size))
}
