//! The `[providers.ID]` sections.

use std::env;

use convene_protocol::{
    FileError, KeySource, ModelFacts, PRESETS, Price, ProviderId, ProviderKind, ProviderSettings,
};
use url::Url;

use super::{Result, quote::could_be_key, section::Section};

const KEYS: &[&str] = &["kind", "base_url", "api_key_env", "max_parallel", "models"];
const MODEL_KEYS: &[&str] = &["context_tokens", "price"];
const PRICE_KEYS: &[&str] = &["input", "cached", "output"];
const KINDS: [ProviderKind; 4] = [
    ProviderKind::Openai,
    ProviderKind::Anthropic,
    ProviderKind::Gemini,
    ProviderKind::Ollama,
];
const HEADER: &str = "[providers.NAME]";
const MODEL_HEADER: &str = r#"[providers.NAME.models."MODEL"]"#;
const PRICE_HEADER: &str = r#"[providers.NAME.models."MODEL".price]"#;

pub fn read_all(top: &Section) -> Result<Vec<(ProviderId, ProviderSettings)>> {
    let Some(all) = top.section("providers", HEADER)? else {
        return Ok(Vec::new());
    };
    let mut providers = Vec::new();
    for id in all.keys() {
        if let Some(section) = all.section(id, HEADER)? {
            providers.push((id.into(), read(id, &section.with_keys(KEYS)?)?));
        }
    }
    Ok(providers)
}

fn read(id: &str, section: &Section) -> Result<ProviderSettings> {
    let kind = section.choice("kind", KINDS.map(|kind| (kind.into(), kind)))?;
    let kind = kind.ok_or_else(|| section.missing("kind"))?;
    // Many servers are of kind `openai`, and a guess could send a private project to the wrong one.
    let preset = PRESETS
        .iter()
        .find(|preset| preset.kind == kind && kind != ProviderKind::Openai);

    let base_url = section
        .text("base_url")?
        .or(preset.map(|preset| preset.base_url.to_owned()));
    let base_url = base_url.ok_or_else(|| section.missing("base_url"))?;
    if !Url::parse(&base_url).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
        return Err(FileError::BadAddress {
            place: section.place("base_url"),
        });
    }

    let key = match section.text("api_key_env")? {
        None => KeySource::None,
        Some(variable) if is_variable(&variable) => KeySource::Environment { variable },
        Some(_) => {
            return Err(FileError::BadVariable {
                place: section.place("api_key_env"),
            });
        }
    };

    Ok(ProviderSettings {
        name: id.to_owned(),
        kind,
        base_url,
        key,
        models: models(section)?,
        max_parallel: section
            .limit("max_parallel")?
            .or(preset.and_then(|preset| preset.max_parallel)),
    })
}

/// Many keys would pass for a name, and would then be stored, and shown as a variable that is not set.
fn is_variable(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && (!could_be_key(name) || env::var_os(name).is_some())
}

fn models(provider: &Section) -> Result<Vec<ModelFacts>> {
    let Some(all) = provider.section("models", MODEL_HEADER)? else {
        return Ok(Vec::new());
    };
    let mut models = Vec::new();
    for model in all.keys() {
        if let Some(section) = all.section(model, MODEL_HEADER)? {
            let section = section.with_keys(MODEL_KEYS)?;
            let rates = section.section("price", PRICE_HEADER)?;
            models.push(ModelFacts {
                model: model.trim().to_owned(),
                context_tokens: section.limit("context_tokens")?,
                price: rates.map(price).transpose()?,
            });
        }
    }
    Ok(models)
}

fn price(rates: Section) -> Result<Price> {
    let rates = rates.with_keys(PRICE_KEYS)?;
    let required = |key| rates.rate(key)?.ok_or_else(|| rates.missing(key));
    Ok(Price {
        input: required("input")?,
        cached: rates.rate("cached")?,
        output: required("output")?,
    })
}
