//! Walks the JSON schema of a tool or of an answer.

use serde_json::Value;

use super::fields;
use crate::model::format::{items, text};

/// The schema and all those inside it, each with the names that lead to it.
pub fn nodes(schema: &Value) -> Vec<(Vec<String>, &Value)> {
    let mut children = Vec::new();
    for group in ["properties", "$defs", "definitions"] {
        let named = fields(&schema[group]);
        children.extend(named.map(|(name, it)| (vec![group.to_owned(), name.clone()], it)));
    }
    for group in ["anyOf", "oneOf", "allOf"] {
        let listed = items(&schema[group]).iter().enumerate();
        children.extend(listed.map(|(at, it)| (vec![group.to_owned(), at.to_string()], it)));
    }
    children.extend(schema.get("items").map(|it| (vec!["items".to_owned()], it)));
    let mut all = vec![(Vec::new(), schema)];
    for (way, child) in children {
        let inner = nodes(child).into_iter();
        all.extend(inner.map(|(rest, node)| ([way.clone(), rest].concat(), node)));
    }
    all
}

/// A schema has one type or a list of them, and Gemini writes them in capitals.
pub fn has_type(schema: &Value, kind: &str) -> bool {
    let mut types = items(&schema["type"]).iter().chain([&schema["type"]]);
    types.any(|it| text(it).eq_ignore_ascii_case(kind))
}

pub fn lacks_items(schema: &Value) -> bool {
    has_type(schema, "array") && schema["items"].is_null()
}
