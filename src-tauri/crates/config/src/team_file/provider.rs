//! The `[providers.ID]` sections.

use std::num::NonZero;

use convene_protocol::{
    FileError, ModelFacts, PRESETS, Preset, Price, ProviderId, ProviderKind, ProviderSettings,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::{
    Result,
    node::{Node, filled},
    value::{name_of, read_key, read_limit, table, unless, write_key, write_limit},
};

const MODEL: &str = r#"[providers.NAME.models."MODEL"]"#;
const KINDS: [ProviderKind; 4] = [
    ProviderKind::Openai,
    ProviderKind::Anthropic,
    ProviderKind::Gemini,
    ProviderKind::Ollama,
];

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ProviderSection {
    name: Option<String>,
    kind: Option<String>,
    base_url: Option<String>,
    api_key_env: Option<String>,
    /// A number, or "unlimited".
    max_parallel: Option<Value>,
    /// A [`ModelSection`] for each name.
    models: Option<Value>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ModelSection {
    context_tokens: Option<NonZero<u32>>,
    /// A [`PriceSection`].
    price: Option<Value>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct PriceSection {
    input: Option<f64>,
    cached: Option<f64>,
    output: Option<f64>,
}

pub fn read(node: Node) -> Result<(ProviderId, ProviderSettings)> {
    let section: ProviderSection = node.section("[providers.NAME]")?;
    let kind = node.get("kind").choose(KINDS.map(|it| (it.into(), it)))?;
    let kind = node.get("kind").require(kind)?;
    let (preset, address) = (preset(kind), node.get("base_url"));
    let base_url =
        address.require(filled(section.base_url).or(preset.map(|it| it.base_url.to_owned())))?;
    if !Url::parse(&base_url).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
        let place = address.place();
        return Err(FileError::BadAddress { place });
    }
    let models = node.get("models").entries(MODEL)?;
    let settings = ProviderSettings {
        name: filled(section.name).unwrap_or_else(|| node.key.to_owned()),
        kind,
        base_url,
        key: read_key(node.get("api_key_env"))?,
        models: models.map(model).collect::<Result<_>>()?,
        max_parallel: match read_limit(node.get("max_parallel"))? {
            Some(most) => most.map(NonZero::get),
            None => preset.and_then(|preset| preset.max_parallel),
        },
    };
    Ok((node.key.into(), settings))
}

fn model(node: Node) -> Result<ModelFacts> {
    let section: ModelSection = node.section(MODEL)?;
    Ok(ModelFacts {
        model: node.key.trim().to_owned(),
        context_tokens: section.context_tokens.map(NonZero::get),
        price: (section.price.map(|_| price(node.get("price")))).transpose()?,
    })
}

fn price(node: Node) -> Result<Price> {
    let section: PriceSection = node.section(r#"[providers.NAME.models."MODEL".price]"#)?;
    for rate in node.children() {
        if (rate.read::<f64>()?).is_some_and(|it| !(it >= 0.0 && it.is_finite())) {
            let (place, key) = (rate.place(), rate.key.to_owned());
            return Err(FileError::NotPrice { place, key });
        }
    }
    Ok(Price {
        input: node.get("input").require(section.input)?,
        cached: section.cached,
        output: node.get("output").require(section.output)?,
    })
}

pub fn write(id: &ProviderId, settings: &ProviderSettings) -> Value {
    let usual = preset(settings.kind).and_then(|preset| preset.max_parallel);
    let model = |facts: &ModelFacts| {
        let section = ModelSection {
            context_tokens: facts.context_tokens.and_then(NonZero::new),
            price: facts.price.map(|it| {
                json!(PriceSection {
                    input: Some(it.input),
                    cached: it.cached,
                    output: Some(it.output),
                })
            }),
        };
        (facts.model.clone(), json!(section))
    };
    json!(ProviderSection {
        name: unless(settings.name.clone(), id.as_str()),
        kind: Some(name_of(settings.kind)),
        base_url: Some(settings.base_url.clone()),
        api_key_env: write_key(&settings.key),
        max_parallel: unless(settings.max_parallel, usual).map(|it| write_limit(it.map(u64::from))),
        models: table(settings.models.iter().map(model)),
    })
}

/// Many servers are of kind `openai`, and a guess could send a private project to the wrong one.
fn preset(kind: ProviderKind) -> Option<Preset> {
    let mut presets = PRESETS.into_iter();
    presets.find(|preset| preset.kind == kind && kind != ProviderKind::Openai)
}
