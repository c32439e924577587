//! The catalogue of well-known models, which `scripts/update-catalog` makes.

use std::{collections::BTreeMap, sync::LazyLock};

use convene_protocol::{ProviderKind, ProviderSettings};
use serde::Deserialize;

use super::{Facts, address};

/// By `vendor/model`, in lower case.
static MODELS: LazyLock<BTreeMap<String, CatalogEntry>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../catalog/models.json")).expect("a test reads it")
});

/// The domains of each vendor's own service.
const DOMAINS: [(&str, &str); 10] = [
    ("openai.com", "openai"),
    ("azure.com", "azure"),
    ("deepseek.com", "deepseek"),
    ("aliyuncs.com", "dashscope"),
    ("moonshot.ai", "moonshot"),
    ("moonshot.cn", "moonshot"),
    ("z.ai", "zai"),
    ("bigmodel.cn", "zai"),
    ("mistral.ai", "mistral"),
    ("groq.com", "groq"),
];
/// These models are the same at any gateway. One with open weights is not: its host sets its
/// limits and its price.
const CLOSED: [(&str, &str); 3] = [
    ("openai", ""),
    ("anthropic", "claude"),
    ("gemini", "gemini"),
];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CatalogEntry {
    #[serde(flatten)]
    pub facts: Facts,
    /// It makes embeddings, speech, pictures or the like.
    pub not_chat: bool,
    pub responses_only: bool,
    /// It has the effort `max`, above `xhigh`.
    pub max_effort: bool,
}

/// The part of the catalogue that holds for one provider.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Catalog {
    Vendor(&'static str),
    Gateway,
    /// Ollama's names are the user's own.
    None,
}

impl Catalog {
    pub fn of(provider: &ProviderSettings) -> Self {
        if matches!(provider.kind, ProviderKind::Ollama | ProviderKind::Sample) {
            return Self::None;
        }
        let url = address::base_url(provider.kind, &provider.base_url);
        let serves = |(domain, _): &(&str, &str)| {
            url.as_ref().is_some_and(|url| address::is_in(url, domain))
        };
        let vendor = DOMAINS.into_iter().find(serves);
        vendor.map_or(Self::Gateway, |(_, vendor)| Self::Vendor(vendor))
    }

    pub fn entry(self, model: &str) -> Option<&'static CatalogEntry> {
        let model = model.trim().to_lowercase();
        let closed = || {
            let name = model.rsplit('/').next()?;
            // OpenRouter has endings such as `:nitro`, and spells `claude-opus-5-5` with a dot.
            let name = name.split(':').next()?;
            let names = [name.to_owned(), name.replace('.', "-")];
            let vendors = CLOSED.iter().filter(|(_, start)| name.starts_with(start));
            let mut keys = vendors
                .flat_map(|(vendor, _)| names.iter().map(move |name| format!("{vendor}/{name}")));
            keys.find_map(|key| MODELS.get(&key))
        };
        match self {
            Self::Vendor(vendor) => MODELS.get(&format!("{vendor}/{model}")).or_else(closed),
            Self::Gateway => closed(),
            Self::None => None,
        }
    }

    /// A Claude model that is newer than the catalogue has the limits of the latest in its line.
    pub fn facts(self, model: &str) -> Facts {
        let predecessor = || {
            let name = model.rsplit('/').next()?;
            let (line, own) = name.strip_prefix("claude-")?.split_once('-')?;
            let (start, own) = (format!("anthropic/claude-{line}-"), version(own)?);
            let earlier = MODELS.iter().filter_map(|(key, entry)| {
                let number = version(key.strip_prefix(&start)?).filter(|it| *it < own)?;
                Some((number, entry))
            });
            let (_, latest) = earlier.max_by(|a, b| a.0.cmp(&b.0))?;
            (self != Self::None).then(|| Facts {
                prices: Vec::new(),
                ..latest.facts.clone()
            })
        };
        let own = self.entry(model).map(|entry| entry.facts.clone());
        own.or_else(predecessor).unwrap_or_default()
    }

    /// All of a vendor's models.
    pub fn models(self) -> Vec<String> {
        let Self::Vendor(vendor) = self else {
            return Vec::new();
        };
        let own = |key: &String| Some(key.strip_prefix(vendor)?.strip_prefix('/')?.to_owned());
        MODELS.keys().filter_map(own).collect()
    }
}

/// The numbers in `5.4` or `4-6`. A date is too large to be one.
pub fn version(text: &str) -> Option<Vec<u8>> {
    text.split(['.', '-']).map(|it| it.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use convene_protocol::{KeySource, PRESETS};

    use super::*;

    fn at(kind: ProviderKind, base_url: &str) -> Catalog {
        Catalog::of(&ProviderSettings {
            name: String::new(),
            kind,
            base_url: base_url.into(),
            key: KeySource::None,
            max_parallel: None,
            models: Vec::new(),
        })
    }

    #[test]
    fn every_price_is_valid() {
        let tiers = Vec::from_iter(MODELS.values().flat_map(|entry| &entry.facts.prices));
        assert!(!tiers.is_empty() && tiers.iter().all(|tier| tier.price.is_valid()));
    }

    #[test]
    fn each_vendors_preset_has_a_priced_model_to_suggest() {
        let hosted = PRESETS.iter().filter(|it| it.key_variable.is_some());
        for preset in hosted.filter(|it| it.kind == ProviderKind::Openai) {
            let catalog = match preset.base_url {
                "https://openrouter.ai/api/v1" => continue,
                "" => at(preset.kind, "acme.openai.azure.com"),
                url => at(preset.kind, url),
            };
            let list = crate::model::listing::of_chat_models(catalog, catalog.models());
            let suggested = list.suggested.expect(preset.name);
            let facts = &catalog.entry(&suggested).expect("it is listed").facts;
            assert!(facts.context > Some(100_000), "{suggested}");
            assert!(!facts.prices.is_empty(), "{suggested}");
        }
    }

    #[test]
    fn a_gateway_shares_only_the_closed_models() {
        let gateway = at(ProviderKind::Openai, "https://notopenai.com/v1");
        assert_eq!(gateway, Catalog::Gateway);
        for known in [
            "GPT-6-Sol",
            "anthropic/claude-opus-5.5:nitro",
            "models/gemini-3.5-flash",
        ] {
            assert!(gateway.entry(known).is_some(), "{known}");
        }
        for open in ["deepseek-v4-pro", "gemma-3-27b-it", "openai/gpt-oss-120b"] {
            assert!(gateway.entry(open).is_none(), "{open}");
        }
        assert!(
            at(ProviderKind::Ollama, "localhost")
                .entry("gpt-6-sol")
                .is_none()
        );
    }
}
