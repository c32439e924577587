//! Keeps providers' keys out of what is stored, shown and sent to a model.

use convene_protocol::Secret;
use serde_json::Value;

use crate::Turn;

/// A gateway can answer with its error, key and all, and a tool can come across a key in a file.
#[derive(Default)]
pub struct Keys(Vec<Secret>);

impl Keys {
    pub fn of(turn: &Turn) -> Self {
        let own = turn.models.iter().filter_map(|it| it.key.as_ref());
        Self(own.chain(&turn.secrets).cloned().collect())
    }

    pub fn all(&self) -> &[Secret] {
        &self.0
    }

    pub fn redact(&self, text: &str) -> String {
        let redact = |text: String, key: &Secret| key.redact(&text);
        self.0.iter().fold(text.to_owned(), redact)
    }

    pub fn redact_within(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.redact(text),
            Value::Array(items) => items.iter_mut().for_each(|it| self.redact_within(it)),
            Value::Object(fields) => fields.values_mut().for_each(|it| self.redact_within(it)),
            _ => {}
        }
    }
}
