//! What a model call costs, even one that is stopped half way.

use convene_agent::{Endpoint, Host, Turn, session::record_now, step::Step, tokens_in};
use convene_protocol::{ProviderKind, Usage};

use crate::model::{Facts, Tokens};

/// Dropped while its call runs, it records an estimate: the provider charges for that call too.
pub struct Meter<'a> {
    host: &'a dyn Host,
    turn: &'a Turn,
    endpoint: &'a Endpoint,
    facts: &'a Facts,
    input_bytes: usize,
    pub output_bytes: usize,
    running: bool,
}

impl<'a> Meter<'a> {
    pub fn start(
        host: &'a dyn Host,
        turn: &'a Turn,
        endpoint: &'a Endpoint,
        facts: &'a Facts,
        input_bytes: usize,
    ) -> Self {
        Self {
            host,
            turn,
            endpoint,
            facts,
            input_bytes,
            output_bytes: 0,
            running: true,
        }
    }

    /// The call has returned, and recording its cost is now up to the caller.
    pub fn finish(mut self, reported: Tokens) -> Usage {
        self.running = false;
        self.usage(reported)
    }

    /// Tokens that were not reported are estimated, and a cost is worked out from the model's prices.
    fn usage(&self, tokens: Tokens) -> Usage {
        let input = tokens.input.unwrap_or(tokens_in(self.input_bytes));
        let usage = Usage {
            input,
            cached: tokens.cached.min(input),
            output: tokens.output.unwrap_or(tokens_in(self.output_bytes)),
            estimated: tokens.input.is_none() || tokens.output.is_none(),
            ..Usage::default()
        };
        let tier = self.facts.tier(input);
        let priced = tier.map(|tier| tier.cost(usage, tokens.written));
        Usage {
            cost: tokens.cost.or(priced),
            ..usage.discounted(tier.map(|tier| tier.price))
        }
    }
}

impl Drop for Meter<'_> {
    fn drop(&mut self) {
        if !self.running || self.endpoint.provider.settings.kind == ProviderKind::Sample {
            return;
        }
        let usage = self.usage(Tokens::default());
        record_now(self.host, self.turn, &Step::Lost, usage);
    }
}
