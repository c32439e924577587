//! Values that several sections have, and leaving out of a file what is as it would be by default.

use std::num::NonZero;

use convene_protocol::{FileError, KeySource};
use serde::de::DeserializeOwned;
use serde_json::Value;
use strum::IntoEnumIterator;

use super::{Result, node::Node, quote::could_be_key};

const UNLIMITED: &str = "unlimited";

/// `Some(None)` for the word "unlimited".
pub fn read_limit<T: DeserializeOwned>(node: Node) -> Result<Option<Option<T>>> {
    match node.text() {
        Ok(Some(word)) if word == UNLIMITED => Ok(Some(None)),
        _ => Ok(node.read()?.map(Some)),
    }
}

/// TOML has no larger numbers than `i64`.
pub fn write_limit(most: Option<u64>) -> Value {
    let most = most.map(|most| most.min(i64::MAX.unsigned_abs()));
    most.map_or(UNLIMITED.into(), Value::from)
}

pub fn up_to(node: Node, most: u32) -> Result<Option<u32>> {
    match node.read()?.map(NonZero::get) {
        Some(number) if number > most => Err(node.wrong_form(&format!("1 … {most}"))),
        number => Ok(number),
    }
}

pub fn read_key(node: Node) -> Result<KeySource> {
    let Some(name) = node.text()? else {
        return Ok(KeySource::None);
    };
    variable((name, node)).map(|variable| KeySource::Environment { variable })
}

/// A key's source as a file spells it. A file can name only a variable.
pub fn write_key(key: &KeySource) -> Option<String> {
    match key {
        KeySource::Environment { variable } => Some(variable.clone()),
        _ => None,
    }
}

/// Many keys would pass for a name, and would then be stored, and shown as a variable that is not set.
pub fn variable((name, node): (String, Node)) -> Result<String> {
    let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && (!could_be_key(&name) || convene_process::user_env::var_os(&name).is_some());
    match is_name {
        true => Ok(name),
        false => Err(FileError::BadVariable {
            place: node.place(),
        }),
    }
}

/// Each variant with its name.
pub fn variants<T: IntoEnumIterator + Into<&'static str> + Copy>()
-> impl Iterator<Item = (&'static str, T)> {
    T::iter().map(|variant| (variant.into(), variant))
}

pub fn name_of(variant: impl Into<&'static str>) -> String {
    variant.into().to_owned()
}

pub fn unless<T: PartialEq<D>, D>(value: T, default: D) -> Option<T> {
    (value != default).then_some(value)
}

pub fn list(items: impl IntoIterator<Item = impl ToString>) -> Option<Vec<String>> {
    let items = Vec::from_iter(items.into_iter().map(|it| it.to_string()));
    (!items.is_empty()).then_some(items)
}

/// A table that keeps the order of the entries.
pub fn table<K: ToString, V: Into<Value>>(
    entries: impl IntoIterator<Item = (K, V)>,
) -> Option<Value> {
    let entries = entries.into_iter().map(|(key, it)| (key.to_string(), it));
    unless(Value::from_iter(entries), serde_json::json!({}))
}
