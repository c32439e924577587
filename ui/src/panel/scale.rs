//! A timeline's axis. It leaves out the time in which nobody worked, which can be days of waiting.

use convene_protocol::Timestamp;

pub type Span = (Timestamp, Timestamp);

pub struct Scale {
    /// Each stretch of work, with the length of those before it.
    stretches: Vec<(Span, u64)>,
}

impl Scale {
    pub fn new(mut spans: Vec<Span>) -> Self {
        spans.sort_unstable();
        let mut scale = Self {
            stretches: Vec::new(),
        };
        for (start, end) in spans {
            match scale.stretches.last_mut() {
                Some(((_, last), _)) if start <= *last => *last = end.max(*last),
                _ => scale
                    .stretches
                    .push(((start, end.max(start)), scale.length())),
            }
        }
        scale
    }

    pub fn length(&self) -> u64 {
        self.elapsed(Timestamp::MAX)
    }

    fn elapsed(&self, at: Timestamp) -> u64 {
        let begun = self
            .stretches
            .partition_point(|((start, _), _)| *start <= at);
        let latest = self.stretches[..begun].last();
        latest.map_or(0, |((start, end), before)| before + (at.min(*end) - start))
    }

    /// A span's start and width, as percentages.
    pub fn place(&self, (start, end): Span) -> (String, String) {
        let share =
            |part: u64| format!("{:.2}%", part as f64 * 100.0 / self.length().max(1) as f64);
        let (start, end) = (self.elapsed(start), self.elapsed(end));
        (share(start), share(end.saturating_sub(start)))
    }
}

/// Sorts items that are in the order of their starts into lanes, in none of which two overlap.
pub fn lanes<T>(items: impl Iterator<Item = (Span, T)>) -> Vec<Vec<(Span, T)>> {
    let mut lanes: Vec<Vec<(Span, T)>> = Vec::new();
    for item in items {
        let is_free =
            |lane: &&mut Vec<(Span, T)>| lane.last().is_none_or(|last| last.0.1 <= item.0.0);
        match lanes.iter_mut().find(is_free) {
            Some(lane) => lane.push(item),
            None => lanes.push(vec![item]),
        }
    }
    lanes
}
