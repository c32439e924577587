//! What model calls use and cost.

use serde::{Deserialize, Serialize};
use specta::Type;

/// Tokens. `input` includes `cached`, and `output` includes reasoning.
#[derive(Copy, Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase", default)]
pub struct Usage {
    pub input: u64,
    pub cached: u64,
    pub output: u64,
    /// How much of `cached` a budget leaves out, because cached input is cheaper.
    pub discount: u64,
    /// Some of it was estimated, because a provider reported nothing.
    pub estimated: bool,
    /// Millionths of a US dollar, for the calls whose price is known.
    pub cost: Option<u64>,
    /// Some calls have no known price, so the true cost is higher than `cost`.
    pub unpriced: bool,
}

impl Usage {
    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }

    /// The tokens that count against a budget.
    pub fn counted(self) -> u64 {
        self.total().saturating_sub(self.discount)
    }

    /// Weighs cached input by its price beside that of other input. With no price it weighs a
    /// tenth, which is what most providers charge.
    pub fn discounted(self, price: Option<Price>) -> Self {
        let weight = match price.filter(|price| price.input > 0.0) {
            Some(price) => price.cached.map_or(1.0, |cached| cached / price.input),
            None => 0.1,
        };
        let cached = self.cached.min(self.input);
        let discount = cached.saturating_sub((cached as f64 * weight).round() as u64);
        Self { discount, ..self }
    }
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input = self.input.saturating_add(more.input);
        self.cached = self.cached.saturating_add(more.cached);
        self.output = self.output.saturating_add(more.output);
        self.discount = self.discount.saturating_add(more.discount);
        self.estimated = self.estimated || more.estimated;
        self.cost = self
            .cost
            .into_iter()
            .chain(more.cost)
            .reduce(u64::saturating_add);
        self.unpriced = self.unpriced || more.unpriced;
    }
}

/// US dollars for a million tokens.
#[derive(Copy, Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Price {
    pub input: f64,
    /// `None` is the same as `input`.
    pub cached: Option<f64>,
    pub output: f64,
}

impl Price {
    pub fn is_valid(self) -> bool {
        let rates = [self.input, self.output].into_iter().chain(self.cached);
        rates
            .into_iter()
            .all(|rate| rate.is_finite() && rate >= 0.0)
    }

    /// The cost in millionths of a dollar, which is just tokens times the rate.
    pub fn of(self, usage: Usage) -> u64 {
        let cached = usage.cached.min(usage.input);
        let parts = [
            (usage.input - cached, self.input),
            (cached, self.cached.unwrap_or(self.input)),
            (usage.output, self.output),
        ];
        parts
            .iter()
            .map(|(tokens, rate)| *tokens as f64 * rate)
            .sum::<f64>()
            .round() as u64
    }
}

/// How much of a model's context a session took at its latest call, in tokens.
#[derive(Copy, Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ContextFill {
    pub used: u64,
    /// `None` where neither the provider nor the user has said.
    pub size: Option<u64>,
}
