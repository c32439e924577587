//! What is known of a model: its limits, whether it sees images, and what it costs.

use convene_protocol::{ModelFacts, Price, Usage};
use serde::Deserialize;

/// What is known of a model, from one source, or from several by [`Self::or`]. Sizes are in tokens.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Facts {
    pub context: Option<u64>,
    /// The longest answer.
    pub output: Option<u64>,
    pub images: Option<bool>,
    /// From the shortest requests to the longest.
    pub prices: Vec<Tier>,
}

/// The price of a request with more than `above` input tokens.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Tier {
    pub above: u64,
    #[serde(flatten)]
    pub price: Price,
    /// The price of input that is written to the cache, where that differs from other input.
    pub written: Option<f64>,
}

impl Facts {
    /// Takes from `other` what these do not say.
    pub fn or(self, other: Self) -> Self {
        Self {
            context: self.context.or(other.context),
            output: self.output.or(other.output),
            images: self.images.or(other.images),
            prices: match self.prices.is_empty() {
                true => other.prices,
                false => self.prices,
            },
        }
    }

    pub fn tier(&self, input: u64) -> Option<Tier> {
        let applies = |tier: &&Tier| tier.above == 0 || input > tier.above;
        self.prices.iter().rfind(applies).copied()
    }
}

impl From<&ModelFacts> for Facts {
    fn from(user: &ModelFacts) -> Self {
        Self {
            context: user.context_tokens.filter(|size| *size > 0).map(u64::from),
            prices: Vec::from_iter(user.price.map(Tier::from)),
            ..Self::default()
        }
    }
}

impl From<Price> for Tier {
    fn from(price: Price) -> Self {
        Self {
            above: 0,
            price,
            written: None,
        }
    }
}

impl Tier {
    /// The cost, in millionths of a dollar. `written` of the input tokens were written to the cache.
    pub fn cost(self, usage: Usage, written: u64) -> u64 {
        let written = written.min(usage.input.saturating_sub(usage.cached));
        let rest = Usage {
            input: usage.input - written,
            ..usage
        };
        let rate = self.written.unwrap_or(self.price.input);
        let writing = (written as f64 * rate).round() as u64;
        self.price.of(rest).saturating_add(writing)
    }
}
