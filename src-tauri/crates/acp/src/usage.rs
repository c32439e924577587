//! What a prompt cost, from what programs report, each in its own way.

use agent_client_protocol::v1::schema::Usage as Reported;
use convene_agent::tokens_in;
use convene_protocol::{ContextFill, Usage};

use crate::{preset::Kind, session::Mark, transcript::Transcript};

pub struct Meter {
    /// Tokens in the context at the first model call, as far as we know.
    pub context: u64,
    pub program: Option<Kind>,
}

impl Meter {
    /// Tokens alone: see [`settle`].
    pub fn usage(&self, transcript: &Transcript, reported: Option<&Reported>) -> Usage {
        let calls = transcript.model_calls.as_slice();
        let Some(mut usage) = reported
            .map(|it| convert(it, self.program))
            .filter(|usage| usage.total() > 0)
        else {
            return self.estimate(transcript);
        };
        // OpenCode reports only the last model call of a prompt.
        let is_partial = self.program == Some(Kind::OpenCode) && calls.len() > 1;
        if let (true, [earlier @ .., last]) = (is_partial, calls) {
            let Usage { input, cached, .. } = usage;
            for call in earlier {
                let input = input.saturating_sub(tokens_in(last.at.saturating_sub(call.at)));
                usage += Usage {
                    input,
                    cached: cached.min(input),
                    estimated: true,
                    ..Usage::default()
                };
            }
            let written = transcript.written.saturating_sub(transcript.text.len())
                + transcript.tool_input_bytes();
            usage.output = usage.output.saturating_add(tokens_in(written));
        }
        usage
    }

    /// Estimates the usage of a prompt that ended without a total. A call is as large as the program said that the
    /// context was, or else as the one before it and what has been added since. What the call before it held is taken
    /// to come from the provider's cache.
    fn estimate(&self, transcript: &Transcript) -> Usage {
        let mut usage = Usage {
            output: tokens_in(transcript.written + transcript.tool_input_bytes()),
            estimated: transcript.has_begun(),
            ..Usage::default()
        };
        let (mut context, mut at, mut cached) = (self.context, 0, 0);
        for call in &transcript.model_calls {
            let grown = context.saturating_add(tokens_in(call.at.saturating_sub(at)));
            (context, at) = (call.tokens.unwrap_or(grown), call.at);
            usage.input = usage.input.saturating_add(context);
            usage.cached = usage.cached.saturating_add(cached.min(context));
            cached = context;
        }
        usage
    }
}

/// The prompt's share of the session's cost, and how full the context is. The mark takes both on.
pub fn settle(transcript: &Transcript, mark: &mut Mark) -> (Option<u64>, Option<ContextFill>) {
    let Some(update) = &transcript.usage else {
        return (None, None);
    };
    let dollars = update.cost.as_ref().filter(|cost| cost.currency == "USD");
    // A model without a known price is reported as free.
    let total = dollars.map(|cost| (cost.amount * 1e6).round() as u64);
    let cost = total.filter(|total| *total > 0).map(|total| {
        // A total that has fallen was begun anew by a new process.
        let before = std::mem::replace(&mut mark.cost, total);
        total.checked_sub(before).unwrap_or(total)
    });
    // After an error it reads zero.
    let context = (update.used > 0).then(|| {
        mark.context = update.used;
        ContextFill {
            used: update.used,
            size: Some(update.size).filter(|size| *size > 0),
        }
    });
    (cost, context)
}

/// The total shows whether cached and reasoning tokens are counted beside the others or within them.
fn convert(reported: &Reported, program: Option<Kind>) -> Usage {
    let read = reported.cached_read_tokens.unwrap_or(0);
    let cache = read.saturating_add(reported.cached_write_tokens.unwrap_or(0));
    let thought = reported.thought_tokens.unwrap_or(0);
    let (input, output) = (reported.input_tokens, reported.output_tokens);
    let mut rest = (reported.total_tokens).saturating_sub(input.saturating_add(output));
    let mut with = |whole: u64, part: u64| match part <= rest || part > whole {
        true => {
            rest = rest.saturating_sub(part);
            whole.saturating_add(part)
        }
        false => whole,
    };
    Usage {
        input: with(input, cache),
        cached: read,
        output: match program {
            // It leaves reasoning out of the total too.
            Some(Kind::Gemini) => output.saturating_add(thought),
            _ => with(output, thought),
        },
        ..Usage::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn input_includes_cached_and_output_includes_reasoning_however_they_are_reported() {
        for (input, output) in [(600, 40), (600, 50), (1000, 40), (1000, 50)] {
            let reported = Reported::new(1050, input, output);
            let usage = convert(&reported.cached_read_tokens(400).thought_tokens(10), None);
            assert_eq!((usage.input, usage.cached, usage.output), (1000, 400, 50));
        }
        let reported = Reported::new(1040, 1000, 40).cached_read_tokens(400);
        let usage = convert(&reported.thought_tokens(10), Some(Kind::Gemini));
        assert_eq!((usage.input, usage.cached, usage.output), (1000, 400, 50));
    }
}
