//! Reads a config file: JSON5, in which `$include` stands for the content of other files.

use std::{fs, path::Path};

use convene_agent::json::merge;
use convene_protocol::Result;
use serde_json::{Map, Value};

use super::unreadable;

const INCLUDE: &str = "$include";
/// OpenClaw's own limit. It also ends a circle.
const DEEPEST: usize = 10;
/// A fault in what another section includes need not keep us from the gateway.
const SECTIONS: [&str; 4] = [INCLUDE, "gateway", "env", "secrets"];

pub fn read(path: &Path) -> Result<Value> {
    match load(path, 0, true)? {
        root @ Value::Object(_) => Ok(root),
        _ => Err(unreadable(path, "it holds no object")),
    }
}

pub fn text(path: &Path) -> Result<String> {
    let text = fs::read_to_string(path).map_err(|error| unreadable(path, error))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

pub fn parse(path: &Path) -> Result<Value> {
    let parsed = jsonc_parser::parse_to_serde_value(&text(path)?, &Default::default());
    parsed.map_err(|error| unreadable(path, error))
}

fn load(path: &Path, depth: usize, is_root: bool) -> Result<Value> {
    if depth > DEEPEST {
        return Err(unreadable(
            path,
            "its $include leads in a circle, or too deep",
        ));
    }
    let mut value = parse(path)?;
    if let Some(sections) = value.as_object_mut().filter(|_| is_root) {
        sections.retain(|name, _| SECTIONS.contains(&name.as_str()));
    }
    expand(value, path, depth, is_root)
}

fn expand(value: Value, path: &Path, depth: usize, is_root: bool) -> Result<Value> {
    let Value::Object(mut fields) = value else {
        return Ok(value);
    };
    let names = match fields.remove(INCLUDE) {
        Some(Value::Array(names)) => names,
        name => Vec::from_iter(name),
    };
    let mut expanded = Value::Object(Map::new());
    for name in names {
        let name = name.as_str();
        let name = name.ok_or_else(|| unreadable(path, "$include names no file"))?;
        let included = path.parent().unwrap_or(path).join(name);
        merge(&mut expanded, load(&included, depth + 1, is_root)?);
    }
    for (name, field) in fields {
        let field = Map::from_iter([(name, expand(field, path, depth, false)?)]);
        merge(&mut expanded, Value::Object(field));
    }
    Ok(expanded)
}
