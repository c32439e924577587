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

    pub fn blank(&self, text: &str) -> String {
        let blank = |text: String, key: &Secret| key.blank(&text);
        self.0.iter().fold(text.to_owned(), blank)
    }

    pub fn blank_within(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.blank(text),
            Value::Array(items) => items.iter_mut().for_each(|it| self.blank_within(it)),
            Value::Object(fields) => fields.values_mut().for_each(|it| self.blank_within(it)),
            _ => {}
        }
    }
}
