//! The `[providers.ID]` sections.

use convene_protocol::{
    FileError, ModelFacts, PRESETS, Preset, Price, ProviderId, ProviderKind, ProviderSettings,
};
use url::Url;

use super::{Result, section::Section, service};

const KEYS: &[&str] = &[
    "name",
    "kind",
    "base_url",
    "api_key_env",
    "max_parallel",
    "models",
];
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
    let sections = top.by_id("providers", HEADER, KEYS)?.into_iter();
    sections
        .map(|(id, section)| Ok((id.into(), read(id, &section)?)))
        .collect()
}

fn read(id: &str, section: &Section) -> Result<ProviderSettings> {
    let kind = section.choice("kind", KINDS.map(|kind| (kind.into(), kind)))?;
    let kind = kind.ok_or_else(|| section.missing("kind"))?;
    let preset = preset(kind);

    let base_url = section
        .text("base_url")?
        .or(preset.map(|preset| preset.base_url.to_owned()));
    let base_url = base_url.ok_or_else(|| section.missing("base_url"))?;
    if !Url::parse(&base_url).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
        return Err(FileError::BadAddress {
            place: section.place("base_url"),
        });
    }

    Ok(ProviderSettings {
        name: section.text("name")?.unwrap_or_else(|| id.to_owned()),
        kind,
        base_url,
        key: service::key(section, "api_key_env")?,
        models: models(section)?,
        max_parallel: section
            .limit_or_none("max_parallel")?
            .unwrap_or(preset.and_then(|preset| preset.max_parallel)),
    })
}

/// Many servers are of kind `openai`, and a guess could send a private project to the wrong one.
pub fn preset(kind: ProviderKind) -> Option<Preset> {
    let mut presets = PRESETS.into_iter();
    presets.find(|preset| preset.kind == kind && kind != ProviderKind::Openai)
}

fn models(provider: &Section) -> Result<Vec<ModelFacts>> {
    let facts = |(model, section): (&str, Section)| {
        let rates = section.section("price", PRICE_HEADER)?;
        Ok(ModelFacts {
            model: model.trim().to_owned(),
            context_tokens: section.limit("context_tokens")?,
            price: rates.map(price).transpose()?,
        })
    };
    let sections = provider.by_id("models", MODEL_HEADER, MODEL_KEYS)?;
    sections.into_iter().map(facts).collect()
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
