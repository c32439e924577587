//! Reads a call's arguments into a tool's input type, by the schema that is derived from it.

use std::collections::HashMap;

use schemars::{JsonSchema, generate::SchemaSettings};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::Arguments;

/// What a tool takes.
pub trait Input: Sized + Send + Sync {
    fn schema() -> Value;

    /// The error is for the model.
    fn parse(tool: &str, arguments: &Arguments) -> Result<Self, String>;
}

/// The names that models know these arguments by from other programs.
const OTHER_NAMES: [(&str, &str); 6] = [
    ("file_path", "path"),
    ("old_string", "old"),
    ("old_str", "old"),
    ("new_string", "new"),
    ("new_str", "new"),
    ("replace_all", "all"),
];

/// For a struct whose fields are strings, numbers, flags and lists of such structs, each perhaps optional.
impl<T: DeserializeOwned + JsonSchema + Send + Sync> Input for T {
    fn schema() -> Value {
        schema_of(&fields_of::<T>())
    }

    fn parse(tool: &str, arguments: &Arguments) -> Result<Self, String> {
        let read = read_all(tool, &fields_of::<T>(), arguments)?;
        serde_json::from_value(read).map_err(|error| format!("{tool}: {error}."))
    }
}

/// The name that our tools have for an argument.
pub(super) fn own_name(name: &str) -> &str {
    let other = OTHER_NAMES.iter().find(|it| it.0 == name);
    other.map_or(name, |it| it.1)
}

struct Field {
    name: String,
    /// As JSON Schema names it.
    kind: String,
    is_required: bool,
    may_be_empty: bool,
    /// The fields of each item, if it is a list.
    items: Vec<Field>,
}

fn fields_of<T: JsonSchema>() -> Vec<Field> {
    let settings = SchemaSettings::default().with(|it| it.inline_subschemas = true);
    fields_in(settings.into_generator().root_schema_for::<T>().as_value())
}

fn fields_in(schema: &Value) -> Vec<Field> {
    let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
    let field = |(name, property): (&String, &Value)| {
        let kind = &property["type"];
        let is_required = required.iter().any(|it| it == name.as_str());
        Field {
            name: name.clone(),
            // That of an option is a list, with `null` last.
            kind: (kind.as_str().or(kind[0].as_str()).unwrap_or_default()).to_owned(),
            is_required,
            may_be_empty: (property["minLength"].as_u64()).map_or(is_required, |it| it == 0),
            items: fields_in(&property["items"]),
        }
    };
    let properties = schema["properties"].as_object().into_iter().flatten();
    properties.map(field).collect()
}

/// A JSON schema of names and types alone, which every provider accepts.
fn schema_of(fields: &[Field]) -> Value {
    let property = |it: &Field| match it.kind.as_str() {
        "array" => (
            it.name.clone(),
            json!({"type": "array", "items": schema_of(&it.items)}),
        ),
        kind => (it.name.clone(), json!({"type": kind})),
    };
    let properties = Map::from_iter(fields.iter().map(property));
    let required = Vec::from_iter(fields.iter().filter(|it| it.is_required).map(|it| &it.name));
    json!({"type": "object", "properties": properties, "required": required})
}

fn read_all(tool: &str, fields: &[Field], arguments: &Arguments) -> Result<Value, String> {
    let mut given = HashMap::new();
    for (name, value) in arguments.iter().filter(|it| !it.1.is_null()) {
        let is_it = |it: &&Field| it.name == *name || it.name == own_name(name);
        // An argument such as `append` changes what the call means, so it is never passed over.
        let Some(Field { name: own, .. }) = fields.iter().find(is_it) else {
            let known = Vec::from_iter(fields.iter().map(|it| &*it.name)).join(", ");
            return Err(format!(
                "Nothing was done: {tool} has no argument `{name}`. It takes: {known}."
            ));
        };
        if given.insert(own, value).is_some_and(|other| other != value) {
            return Err(format!("Nothing was done: `{own}` is given twice."));
        }
    }
    let mut read = Map::new();
    for field in fields {
        let value = field.read(tool, given.get(&field.name).copied())?;
        read.extend(value.map(|it| (field.name.clone(), it)));
    }
    Ok(read.into())
}

impl Field {
    /// Small models put numbers, flags and lists in quotes, give ids as numbers, and send "" for nothing.
    fn read(&self, tool: &str, given: Option<&Value>) -> Result<Option<Value>, String> {
        let Self { name, kind, .. } = self;
        let needed = || format!("{tool} needs `{name}`, of type {kind}.");
        let Some(given) = given.filter(|it| self.may_be_empty || **it != "") else {
            return (!self.is_required).then_some(None).ok_or_else(needed);
        };
        let quoted = given.as_str().filter(|_| kind != "string");
        let unquoted = quoted.and_then(|it| serde_json::from_str::<Value>(it).ok());
        let value = match (kind.as_str(), unquoted.as_ref().unwrap_or(given)) {
            ("integer", value) if !value.is_u64() => {
                return Err(format!("`{name}` must be a whole number."));
            }
            ("integer", value)
            | ("boolean", value @ Value::Bool(_))
            | ("string", value @ Value::String(_)) => value.clone(),
            ("string", number) if number.is_i64() => number.to_string().into(),
            // The content of a JSON file, not put in quotes.
            ("string", json @ (Value::Object(_) | Value::Array(_))) if name == "content" => {
                format!("{json:#}\n").into()
            }
            ("array", Value::Array(items)) => {
                let item =
                    |it: &Value| read_all(tool, &self.items, it.as_object().ok_or_else(needed)?);
                items.iter().map(item).collect::<Result<_, _>>()?
            }
            _ => return Err(needed()),
        };
        Ok(Some(value))
    }
}
