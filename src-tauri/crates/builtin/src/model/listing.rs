//! Which of a provider's models are offered to the user, and which is suggested.

use convene_protocol::ModelList;

use super::{Catalog, catalog::version};

/// Words in the names of models that hold no conversation, for those that the catalogue lacks.
const NOT_CHAT: &[&str] = &[
    "aqa",
    "asr",
    "audio",
    "babbage",
    "bge",
    "dall",
    "davinci",
    "embed",
    "embedding",
    "embeddinggemma",
    "embeddings",
    "guard",
    "image",
    "imagen",
    "live",
    "lyria",
    "minilm",
    "moderation",
    "ocr",
    "orpheus",
    "realtime",
    "rerank",
    "reranker",
    "sora",
    "transcribe",
    "tts",
    "veo",
    "whisper",
];

/// Each vendor's line of models for everyday coding, as the text before and after its version.
const LINES: [(&str, &str); 9] = [
    ("claude-sonnet-", ""),
    ("gpt-", "-sol"),
    ("gemini-", "-flash"),
    ("mistral-large-", ""),
    ("gpt-oss-", "b"),
    ("qwen", "-max"),
    ("deepseek-v", "-pro"),
    ("kimi-k", ""),
    ("glm-", ""),
];

/// `names` are in the provider's order, in which the first is often the latest.
pub fn of_chat_models(catalog: Catalog, mut names: Vec<String>) -> ModelList {
    names.retain(|name| is_chat(catalog, name));
    let latest = |(start, end): &(&str, &str)| {
        let versioned = names.iter().filter_map(|name| {
            let own = name.rsplit('/').next()?;
            Some((version(own.strip_prefix(start)?.strip_suffix(end)?)?, name))
        });
        versioned.max().map(|(_, name)| name)
    };
    let suggested = LINES.iter().find_map(latest).or(names.first()).cloned();
    names.sort();
    names.dedup();
    ModelList {
        models: names,
        suggested,
    }
}

fn is_chat(catalog: Catalog, name: &str) -> bool {
    let lowercase = name.to_lowercase();
    let mut words = lowercase.split(|it: char| !it.is_alphabetic());
    !words.any(|word| NOT_CHAT.contains(&word))
        && !catalog.entry(name).is_some_and(|it| it.not_chat)
}
