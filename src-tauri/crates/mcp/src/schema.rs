//! A tool's input schema, in the part of JSON Schema that every provider accepts.
//!
//! A provider refuses the whole request for one schema that it dislikes, and each dislikes other
//! things. So a schema is built anew from the keywords that are safe, and what a model should know
//! of the rest goes into the description. The server still checks each call against its own.

use serde_json::{Map, Value, json};

type Object = Map<String, Value>;

/// Past this, a part is given by its type and description alone.
const MAX_DEPTH: usize = 24;
/// References can multiply a small schema, so past this many parts they are given so too.
const MAX_PARTS: usize = 1000;

/// An object with `properties`, and with no choice at its top.
pub fn portable(original: &Object) -> Value {
    let root = Value::from(original.clone());
    let mut builder = Builder {
        root: &root,
        open: vec!["#"],
        parts: 0,
    };
    let mut schema = builder.build(&[&root], 0);
    let mut properties = take_properties(&mut schema);
    let mut branches = Vec::from_iter(schema.shift_remove("anyOf"));
    while let Some(branch) = branches.pop() {
        match branch {
            Value::Array(more) => branches.extend(more.into_iter().rev()),
            Value::Object(mut branch) => {
                branches.extend(branch.shift_remove("anyOf"));
                for (name, property) in take_properties(&mut branch) {
                    let known = properties.get(&name).cloned();
                    properties.insert(name, any_of(known.into_iter().chain([property])));
                }
            }
            _ => {}
        }
    }
    schema.shift_remove("enum");
    schema.insert("properties".into(), properties.into());
    schema.into()
}

struct Builder<'a> {
    root: &'a Value,
    /// The references that are being followed.
    open: Vec<&'a str>,
    parts: usize,
}

/// The schemas that all hold for one value: its own, those that it refers to, and its `allOf`.
#[derive(Default)]
struct Layers<'a> {
    whole: Vec<&'a Value>,
    /// Those whose contents are left out.
    outlined: Vec<&'a Value>,
}

impl<'a> Layers<'a> {
    fn all(&self, keyword: &'static str) -> impl Iterator<Item = &'a Value> {
        self.whole.iter().filter_map(move |it| it.get(keyword))
    }

    fn first(&self, keyword: &'static str) -> Option<&'a Value> {
        self.all(keyword).next()
    }

    /// A keyword's value, also from an outline.
    fn outline(&self, keyword: &'static str) -> Option<&'a Value> {
        (self.first(keyword)).or_else(|| self.outlined.iter().find_map(|it| it.get(keyword)))
    }
}

impl<'a> Builder<'a> {
    fn build(&mut self, sources: &[&'a Value], depth: usize) -> Object {
        let open = self.open.len();
        let mut layers = Layers::default();
        for source in sources {
            self.gather(source, depth, &mut layers);
        }
        let types = match depth {
            0 => vec!["object"],
            _ => types(&layers),
        };
        let (mut schema, mut notes) = (Object::new(), Vec::new());
        match types[..] {
            [] => None,
            [one] => schema.insert("type".into(), one.into()),
            _ => schema.insert("type".into(), json!(types)),
        };
        let description = layers.outline("description").and_then(Value::as_str);
        notes.extend(description.map(str::to_owned));
        constrain(&layers, &mut schema, &mut notes);
        if types.contains(&"object") {
            self.add_properties(&layers, depth, &mut schema);
        }
        if types.contains(&"array") {
            schema.insert("items".into(), self.items(&layers, depth, &mut notes));
        }
        self.add_choice(&layers, depth, &mut schema);
        if !notes.is_empty() {
            schema.insert("description".into(), notes.join(" ").into());
        }
        self.open.truncate(open);
        schema
    }

    /// Collects a schema's layers with its references written out, since not every provider follows them.
    fn gather(&mut self, source: &'a Value, depth: usize, layers: &mut Layers<'a>) {
        self.parts += 1;
        if depth > MAX_DEPTH {
            return layers.outlined.push(source);
        }
        layers.whole.push(source);
        if let Some(reference) = source["$ref"].as_str()
            && let Some(target) = (reference.strip_prefix('#')).and_then(|it| self.root.pointer(it))
        {
            if self.open.contains(&reference) || self.parts > MAX_PARTS {
                layers.outlined.push(target);
            } else {
                self.open.push(reference);
                self.gather(target, depth + 1, layers);
            }
        }
        for part in list(&source["allOf"]) {
            self.gather(part, depth + 1, layers);
        }
    }

    fn add_properties(&mut self, layers: &Layers<'a>, depth: usize, schema: &mut Object) {
        let declared = || layers.all("properties").filter_map(Value::as_object);
        let listed = layers.all("required").flat_map(list);
        let mut required = distinct(listed.filter_map(Value::as_str));
        let mut properties = Object::new();
        for (name, source) in declared().flatten() {
            if *source == false || properties.contains_key(name) {
                continue;
            }
            let sources: Vec<_> = declared().filter_map(|it| it.get(name)).collect();
            properties.insert(name.clone(), self.build(&sources, depth + 1).into());
            // As draft 3 had it.
            if source["required"] == true && !required.contains(&name.as_str()) {
                required.push(name);
            }
        }
        for name in &required {
            properties.entry(*name).or_insert(json!({}));
        }
        let further = match layers.first("additionalProperties") {
            _ if layers.first("patternProperties").is_some() => Some(true.into()),
            Some(Value::Bool(allowed)) => Some((*allowed).into()),
            Some(source @ Value::Object(_)) => Some(self.build(&[source], depth + 1).into()),
            // Or a server that holds its model to the schema would let it write only `{}`.
            _ => (properties.is_empty() && depth > 0).then_some(Value::Bool(true)),
        };
        schema.insert("properties".into(), properties.into());
        if !required.is_empty() {
            schema.insert("required".into(), required.into());
        }
        schema.extend(further.map(|it| ("additionalProperties".into(), it)));
    }

    /// One schema, also for a tuple and for a list of anything.
    fn items(&mut self, layers: &Layers<'a>, depth: usize, notes: &mut Vec<String>) -> Value {
        let items = layers.first("items");
        let places = layers.first("prefixItems").or(items).map_or(&[][..], list);
        let mut build = |source| Value::from(self.build(&[source], depth + 1));
        let places: Vec<_> = places.iter().map(&mut build).collect();
        if places.windows(2).any(|pair| pair[0] != pair[1]) {
            notes.push(format!("Its items, in order: {}", json!(places)));
        }
        let rest = items.filter(|it| !it.is_array() && !it.is_boolean());
        any_of(places.into_iter().chain(rest.map(build)))
    }

    fn add_choice(&mut self, layers: &Layers<'a>, depth: usize, schema: &mut Object) {
        let branches = layers.first("anyOf").or(layers.first("oneOf"));
        let branches = branches.map_or(&[][..], list).iter();
        let mut branches = distinct(branches.map(|it| self.build(&[it], depth + 1)));
        // A branch that only names what is required is empty by now, and allows anything.
        if depth > 0 && branches.iter().any(Map::is_empty) {
            branches.clear();
        }
        if !branches.is_empty() {
            schema.insert("anyOf".into(), branches.into());
        }
    }
}

/// None where any type will do, or where one that it names is unknown.
fn types(layers: &Layers) -> Vec<&'static str> {
    // Some servers write a property's type in place of its schema.
    let bare = layers.whole.iter().copied().find(|it| it.is_string());
    let has = |keyword| layers.outline(keyword).is_some();
    let named: Option<Vec<_>> = match layers.outline("type").or(bare) {
        Some(Value::Array(names)) => names.iter().map(type_named).collect(),
        Some(name @ Value::String(_)) => type_named(name).map(|it| vec![it]),
        _ if has("properties") => Some(vec!["object"]),
        _ if has("items") || has("prefixItems") => Some(vec!["array"]),
        _ => Some(allowed_values(layers).iter().map(type_of).collect()),
    };
    distinct(named.unwrap_or_default())
}

fn type_named(name: &Value) -> Option<&'static str> {
    Some(match &*name.as_str().unwrap_or("null").to_lowercase() {
        "string" | "str" => "string",
        "integer" | "int" => "integer",
        "number" | "float" | "double" => "number",
        "boolean" | "bool" => "boolean",
        "object" | "dict" => "object",
        "array" | "list" => "array",
        "null" => "null",
        name if name.ends_with("[]") => "array",
        _ => return None,
    })
}

pub fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

fn allowed_values<'a>(layers: &Layers<'a>) -> &'a [Value] {
    match layers.first("const") {
        Some(only) => std::slice::from_ref(only),
        None => layers.first("enum").map_or(&[], list),
    }
}

/// The keywords that hold no schema.
fn constrain(layers: &Layers, schema: &mut Object, notes: &mut Vec<String>) {
    let mut keep = |keywords: &[&'static str], is_valid: fn(&Value) -> bool| {
        for keyword in keywords {
            let value = layers.first(keyword).filter(|value| is_valid(value));
            schema.extend(value.map(|value| (keyword.to_string(), value.clone())));
        }
    };
    keep(&["title", "format"], Value::is_string);
    keep(&["default"], |value| !value.is_null());
    keep(&["examples"], Value::is_array);
    keep(&["uniqueItems"], Value::is_boolean);
    keep(&["minLength", "maxLength"], Value::is_u64);
    keep(&["minItems", "maxItems"], Value::is_u64);
    keep(&["minimum", "exclusiveMinimum"], Value::is_number);
    keep(&["maximum", "exclusiveMaximum"], Value::is_number);
    keep(&["multipleOf"], |value| value.as_f64() > Some(0.0));
    // As draft 4 and OpenAPI 3.0 have it.
    for (flag, bound) in [
        ("exclusiveMinimum", "minimum"),
        ("exclusiveMaximum", "maximum"),
    ] {
        if layers.first(flag).is_some_and(|it| *it == true)
            && let Some(bound) = schema.shift_remove(bound)
        {
            schema.insert(flag.into(), bound);
        }
    }
    // Each provider has its own dialect of regular expressions.
    if let Some(pattern) = layers.first("pattern").and_then(Value::as_str) {
        notes.push(format!("Must match /{pattern}/."));
    }
    // Gemini takes only strings here, and no empty one.
    let values = Vec::from_iter(allowed_values(layers).iter().filter(|it| !it.is_null()));
    let is_word = |value: &&Value| value.as_str().is_some_and(|text| !text.is_empty());
    if !values.iter().all(is_word) {
        notes.push(format!("One of {}.", json!(values)));
    } else if !values.is_empty() {
        schema.insert("enum".into(), json!(values));
    }
}

fn any_of(schemas: impl IntoIterator<Item = Value>) -> Value {
    let branches = |schema: Value| match schema.as_object() {
        Some(only) if only.len() == 1 && only.contains_key("anyOf") => {
            list(&schema["anyOf"]).to_vec()
        }
        _ => vec![schema],
    };
    match &distinct(schemas.into_iter().flat_map(branches))[..] {
        [] => json!({}),
        [one] => one.clone(),
        several => json!({ "anyOf": several }),
    }
}

fn take_properties(schema: &mut Object) -> Object {
    match schema.get_mut("properties") {
        Some(Value::Object(properties)) => std::mem::take(properties),
        _ => Object::new(),
    }
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}
