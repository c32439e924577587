//! A page's accessibility tree, as lines of text.

use std::collections::HashMap;

use serde_json::Value;

use crate::text;

/// These only hold other things, or repeat them.
const SILENT: [&str; 7] = [
    "generic",
    "none",
    "paragraph",
    "InlineTextBox",
    "LineBreak",
    "ListMarker",
    "LabelText",
];
const STATES: [&str; 8] = [
    "focused", "readonly", "checked", "disabled", "expanded", "invalid", "pressed", "selected",
];
const MAX_INDENT: usize = 12;

pub fn of(nodes: &Value) -> String {
    let nodes = nodes.as_array().map_or(&[][..], Vec::as_slice);
    let mut by_id = HashMap::<_, _>::from_iter(nodes.iter().map(|it| (text(&it["nodeId"]), it)));
    let root = nodes.iter().find(|it| it["parentId"].is_null());
    let mut pending = Vec::from_iter(root.map(|it| (it, 0, "")));
    let mut outline = String::new();
    while let Some((node, depth, said)) = pending.pop() {
        let role = text(&node["role"]["value"]);
        let name = text(&node["name"]["value"]).trim();
        let line = match role {
            _ if node["ignored"] == true => None,
            "StaticText" => Some(name.to_owned()).filter(|_| !said.contains(name)),
            "RootWebArea" => Some(format!("Title: {name}")),
            _ if SILENT.contains(&role) && property(node, "focusable") != true => None,
            _ => Some(line(node, role, name)),
        };
        let (depth, said) = match line {
            Some(line) => {
                outline += &format!("{}{line}\n", " ".repeat(depth.min(MAX_INDENT)));
                match role {
                    "RootWebArea" => (depth, ""),
                    _ => (depth + 1, node["value"]["value"].as_str().unwrap_or(name)),
                }
            }
            None => (depth, said),
        };
        let children = node["childIds"].as_array().into_iter().flatten().rev();
        let children = children.filter_map(|id| by_id.remove(text(id)));
        pending.extend(children.map(|child| (child, depth, said)));
    }
    outline
}

fn line(node: &Value, role: &str, name: &str) -> String {
    let mut words = vec![role.to_owned()];
    words.extend((!name.is_empty()).then(|| format!("\"{name}\"")));
    match &node["value"]["value"] {
        Value::Null => {}
        Value::String(value) => words.push(format!("= \"{value}\"")),
        value => words.push(format!("= {value}")),
    }
    let holds = |state: &&str| property(node, state) == true || property(node, state) == "true";
    words.extend(STATES.into_iter().filter(holds).map(str::to_owned));
    if property(node, "focusable") == true {
        words.push(format!("[{}]", node["backendDOMNodeId"]));
    }
    words.join(" ")
}

fn property<'a>(node: &'a Value, name: &str) -> &'a Value {
    let mut all = node["properties"].as_array().into_iter().flatten();
    all.find(|it| it["name"] == name)
        .map_or(&Value::Null, |it| &it["value"]["value"])
}
