//! The `[providers.ID]` sections.

use convene_protocol::{FileError, KeySource, PRESETS, ProviderId, ProviderKind, ProviderSettings};
use url::Url;

use super::{Result, section::Section};

const KEYS: &[&str] = &["kind", "base_url", "api_key_env", "max_parallel"];
const KINDS: [ProviderKind; 4] = [
    ProviderKind::Openai,
    ProviderKind::Anthropic,
    ProviderKind::Gemini,
    ProviderKind::Ollama,
];
const HEADER: &str = "[providers.NAME]";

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
        Some(variable)
            if variable
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || c == '_') =>
        {
            KeySource::Environment { variable }
        }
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
        models: Vec::new(),
        max_parallel: section
            .limit("max_parallel")?
            .or(preset.and_then(|preset| preset.max_parallel)),
    })
}
