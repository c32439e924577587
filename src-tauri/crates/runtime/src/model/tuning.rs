//! Reasoning effort and the user's options, in each provider's words.

use convene_protocol::{Effort, ProviderKind};
use serde_json::{Value, json};

pub fn effort(kind: ProviderKind, effort: Effort) -> Value {
    let level = |highest| match effort {
        Effort::Max => highest,
        _ => <&str>::from(effort),
    };
    match kind {
        ProviderKind::Openai | ProviderKind::Sample => json!({"reasoning_effort": level("xhigh")}),
        ProviderKind::Anthropic => {
            json!({"thinking": {"type": "adaptive"}, "output_config": {"effort": level("max")}})
        }
        ProviderKind::Ollama => json!({"think": level("high")}),
        // Every generation that thinks takes a budget, and only the later ones a level.
        ProviderKind::Gemini => {
            let budget = match effort {
                Effort::Low => 1024,
                Effort::Medium => 8192,
                Effort::High => 16_384,
                Effort::Max => 24_576,
            };
            json!({"generationConfig": {"thinkingConfig": {"thinkingBudget": budget}}})
        }
    }
}
