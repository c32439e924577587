//! Reads a call's arguments into a tool's input type, by the schema that is derived from it.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::Arguments;

/// What a tool takes.
pub trait Input: Sized + Send + Sync {
    fn schema() -> Value;

    /// The error is for the model.
    fn parse(tool: &str, arguments: &Arguments) -> Result<Self, String>;
}

/// For a struct whose fields are strings and numbers, each perhaps optional.
impl<T: DeserializeOwned + JsonSchema + Send + Sync> Input for T {
    /// Only names and types, which every provider accepts.
    fn schema() -> Value {
        let fields = fields_of::<T>();
        let property = |it: &Field| (it.name.clone(), json!({"type": it.kind}));
        let properties = Map::from_iter(fields.iter().map(property));
        let required = Vec::from_iter(fields.iter().filter(|it| it.is_required).map(|it| &it.name));
        json!({"type": "object", "properties": properties, "required": required})
    }

    fn parse(tool: &str, arguments: &Arguments) -> Result<Self, String> {
        let fields = fields_of::<T>();
        let mut read = Map::new();
        for field in &fields {
            let value = field.read(tool, arguments.get(&field.name))?;
            read.extend(value.map(|it| (field.name.clone(), it)));
        }
        // An argument such as `append` changes what the call means, so it is never passed over.
        let is_unknown = |name: &str| fields.iter().all(|it| it.name != name);
        if let Some((name, _)) = (arguments.iter()).find(|it| is_unknown(it.0) && !it.1.is_null()) {
            let known = Vec::from_iter(fields.iter().map(|it| &*it.name)).join(", ");
            return Err(format!(
                "Nothing was done: {tool} has no argument `{name}`. It takes: {known}."
            ));
        }
        serde_json::from_value(read.into()).map_err(|error| format!("{tool}: {error}."))
    }
}

struct Field {
    name: String,
    /// As JSON Schema names it.
    kind: String,
    is_required: bool,
    may_be_empty: bool,
}

fn fields_of<T: JsonSchema>() -> Vec<Field> {
    let schema = schemars::schema_for!(T).to_value();
    let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
    let field = |(name, property): (&String, &Value)| {
        let kind = &property["type"];
        let is_required = required.iter().any(|it| it == name.as_str());
        Field {
            name: name.clone(),
            // That of an option is a list, with `null` last.
            kind: (kind.as_str().or(kind[0].as_str()).unwrap_or_default()).to_owned(),
            is_required,
            may_be_empty: is_required && property["minLength"].is_null(),
        }
    };
    let properties = schema["properties"].as_object().into_iter().flatten();
    properties.map(field).collect()
}

impl Field {
    /// Small models put numbers in quotes, give ids as numbers, and send "" for nothing.
    fn read(&self, tool: &str, given: Option<&Value>) -> Result<Option<Value>, String> {
        let Self { name, kind, .. } = self;
        let given = given.filter(|it| !it.is_null() && (self.may_be_empty || **it != ""));
        let needed = || format!("{tool} needs `{name}`, as a {kind}.");
        match (given, kind.as_str()) {
            (None, _) if self.is_required => Err(needed()),
            (None, _) => Ok(None),
            (Some(value), "integer") => match value.to_string().trim_matches('"').parse::<u64>() {
                Ok(number) => Ok(Some(number.into())),
                Err(_) => Err(format!("`{name}` must be a whole number.")),
            },
            (Some(number), "string") if number.is_i64() => Ok(Some(number.to_string().into())),
            (Some(value), "string") if !value.is_string() => Err(needed()),
            (Some(value), _) => Ok(Some(value.clone())),
        }
    }
}
