//! Tells an input method's own Enter and Escape from the user's.

use leptos::{ev::KeyboardEvent, prelude::*};

/// The code of a key that an input method has handled.
const PROCESSED: u32 = 229;
const GRACE_MILLIS: f64 = 500.0;

#[derive(Clone, Copy, Default)]
pub struct Ime {
    ended_at: StoredValue<Option<f64>>,
}

impl Ime {
    pub fn composition_ended(self) {
        self.ended_at.set_value(Some(js_sys::Date::now()));
    }

    /// WebKit ends a composition before the key that ended it goes down, and may mark later,
    /// ordinary keys as processed too. So only the first such key, soon after, is the method's.
    pub fn owns(self, key: &KeyboardEvent) -> bool {
        let ended_at = self.ended_at.write_value().take();
        let just_ended = ended_at.is_some_and(|at| js_sys::Date::now() - at < GRACE_MILLIS);
        key.is_composing() || (just_ended && key.key_code() == PROCESSED)
    }
}
