//! The models that a server has. The real ones' limits are those of LiteLLM's table.

#[derive(Clone, Copy)]
pub(super) struct Model<'a> {
    pub name: &'a str,
    /// Its generation, by which the services' rules differ.
    pub version: (u8, u8),
    /// The most tokens that it reads.
    pub context: u64,
    /// The most tokens that it writes.
    pub output: u64,
    /// The levels of effort that it takes, with spaces between them.
    pub efforts: &'a str,
    /// Whether it reasons when the request says nothing about that.
    pub reasons: bool,
}

impl<'a> Model<'a> {
    /// A lenient server lists this one, and answers to any name.
    pub const SCRIPTED: Model<'static> = Model::any("scripted");

    pub const fn any(name: &'a str) -> Self {
        Self::new(name, (0, 0), 200_000, 64_000)
    }

    const fn new(name: &'a str, version: (u8, u8), context: u64, output: u64) -> Self {
        Self {
            name,
            version,
            context,
            output,
            efforts: "",
            reasons: false,
        }
    }

    const fn taking(self, efforts: &'a str) -> Self {
        Self { efforts, ..self }
    }

    const fn reasoning(self) -> Self {
        Self {
            reasons: true,
            ..self
        }
    }

    pub fn takes(&self, effort: &str) -> bool {
        self.efforts.split_whitespace().any(|it| it == effort)
    }
}

const TO_XHIGH: &str = "none low medium high xhigh";
const TO_MAX: &str = "low medium high xhigh max";
const LEVELS: &str = "low medium high";

#[rustfmt::skip]
pub(super) const OPENAI: &[Model] = &[
    Model::new("gpt-4.1", (4, 1), 1_047_576, 32_768),
    Model::new("gpt-5.4", (5, 4), 1_050_000, 128_000).taking(TO_XHIGH),
    Model::new("gpt-5.5", (5, 5), 1_050_000, 128_000).taking(TO_XHIGH).reasoning(),
    Model::new("gpt-5.6-sol", (5, 6), 922_000, 128_000).taking(TO_XHIGH).reasoning(),
    Model::new("gpt-6.3-astra", (6, 3), 922_000, 128_000).taking(TO_MAX).reasoning(),
];

#[rustfmt::skip]
pub(super) const ANTHROPIC: &[Model] = &[
    Model::new("claude-opus-5-6", (5, 6), 1_000_000, 128_000).taking(TO_MAX).reasoning(),
    Model::new("claude-fable-5-2", (5, 2), 1_000_000, 128_000).taking(TO_MAX).reasoning(),
    Model::new("claude-sonnet-5-5", (5, 5), 1_000_000, 128_000).taking(TO_MAX).reasoning(),
    Model::new("claude-sonnet-4-6", (4, 6), 1_000_000, 128_000).taking("low medium high max"),
    Model::new("claude-haiku-4-5", (4, 5), 200_000, 64_000),
];

#[rustfmt::skip]
pub(super) const GEMINI: &[Model] = &[
    Model::new("gemini-2.5-flash", (2, 5), 1_048_576, 65_536).reasoning(),
    Model::new("gemini-3.8-flash", (3, 8), 1_048_576, 65_536).taking(LEVELS).reasoning(),
    Model::new("gemini-4-carbon", (4, 0), 1_048_576, 1_048_576).taking(LEVELS).reasoning(),
];

#[rustfmt::skip]
pub(super) const OLLAMA: &[Model] = &[
    Model::new("qwen3-vl:8b", (3, 0), 262_144, 262_144).taking(LEVELS).reasoning(),
    Model::new("mistral-small3.2:24b", (3, 2), 131_072, 131_072),
];
