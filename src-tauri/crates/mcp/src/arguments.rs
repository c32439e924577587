//! Between the arguments that a model is told of and those that the server takes.

use std::collections::HashMap;

use serde_json::{Map, Value};

use crate::schema::{list, type_of};

/// Anthropic refuses an argument's name that is longer, or has other characters than [`is_plain`].
const LONGEST_NAME: usize = 64;

/// The server's names for the arguments that the model knows by another.
pub struct Renamed(HashMap<String, String>);

impl Renamed {
    /// Renames those in a portable schema that a provider would refuse, such as `$filter` or `ids[]`.
    pub fn within(schema: &mut Value) -> Self {
        let mut renamed = HashMap::new();
        let properties = schema["properties"].as_object().cloned();
        let properties = properties.unwrap_or_default();
        let mut offered = Map::new();
        for (name, mut property) in properties.clone() {
            if (1..=LONGEST_NAME).contains(&name.len()) && name.chars().all(is_plain) {
                offered.insert(name, property);
                continue;
            }
            let mut plain = name.replace(|c| !is_plain(c), "_");
            plain.truncate(LONGEST_NAME - 8);
            let (mut free, mut number) = (plain.clone(), 1);
            while free.is_empty() || properties.contains_key(&free) || offered.contains_key(&free) {
                number += 1;
                free = format!("{plain}{number}");
            }
            // The name may be all that says what it is for.
            let description = property["description"].as_str().unwrap_or_default();
            property["description"] = format!("({name}) {description}").trim_end().into();
            let required = schema.get_mut("required").and_then(Value::as_array_mut);
            for entry in required.into_iter().flatten().filter(|it| **it == name) {
                *entry = free.clone().into();
            }
            offered.insert(free.clone(), property);
            renamed.insert(free, name);
        }
        schema["properties"] = offered.into();
        Self(renamed)
    }

    /// A model's arguments as the server takes them. `schema` is the one that the model was given.
    pub fn for_server(&self, arguments: &Map<String, Value>, schema: &Value) -> Map<String, Value> {
        let restore = |(name, value): (&String, &Value)| {
            let mut value = value.clone();
            unquote(&mut value, Vec::from_iter(field(schema, name)));
            (self.0.get(name).unwrap_or(name).clone(), value)
        };
        arguments.iter().map(restore).collect()
    }
}

fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-')
}

/// Many models write a number, a list or an object as a string. Where no string is allowed, and the
/// text is JSON of a type that is, it can mean only that. The value has to fit one of `schemas`.
fn unquote(value: &mut Value, schemas: Vec<&Value>) {
    let schemas: Vec<_> = schemas.into_iter().flat_map(branches).collect();
    let fits = |value: &Value| schemas.iter().any(|schema| allows(schema, value));
    if let Some(text) = value.as_str().filter(|_| !fits(value))
        && let Some(meant) = parse(text).filter(fits)
    {
        *value = meant;
    }
    let kind = type_of(value);
    let schemas = schemas.iter().filter(|schema| has_type(schema, kind));
    match value {
        Value::Array(items) => {
            let schemas: Vec<_> = schemas.map(|schema| &schema["items"]).collect();
            items.iter_mut().for_each(|it| unquote(it, schemas.clone()));
        }
        Value::Object(fields) => {
            for (name, value) in fields {
                let schemas = schemas.clone().filter_map(|schema| field(schema, name));
                unquote(value, schemas.collect());
            }
        }
        _ => {}
    }
}

fn parse(text: &str) -> Option<Value> {
    match text.trim() {
        // As Python writes them.
        "True" => Some(true.into()),
        "False" => Some(false.into()),
        text => serde_json::from_str(text).ok(),
    }
}

fn field<'a>(schema: &'a Value, name: &str) -> Option<&'a Value> {
    let further = schema.get("additionalProperties");
    (schema["properties"].get(name)).or(further.filter(|it| it.is_object()))
}

/// The schema if it has a type or no choice, and then the branches of its choice.
fn branches(schema: &Value) -> Vec<&Value> {
    let choice = list(&schema["anyOf"]);
    let is_typed = !schema["type"].is_null();
    let own = (is_typed || choice.is_empty()).then_some(schema);
    let more = choice.iter().flat_map(branches);
    let more = more.filter(|branch| !is_typed || !branch["type"].is_null());
    own.into_iter().chain(more).collect()
}

fn allows(schema: &Value, value: &Value) -> bool {
    has_type(schema, type_of(value)) || value.is_number() && has_type(schema, "number")
}

/// A schema without a type has them all.
fn has_type(schema: &Value, kind: &str) -> bool {
    match &schema["type"] {
        Value::Null => true,
        Value::Array(kinds) => kinds.iter().any(|it| it == kind),
        one => one == kind,
    }
}
