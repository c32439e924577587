//! The other places in which a user can deny OpenCode a tool. Our own rules would lift those too.

use std::path::PathBuf;

use convene_documents::front_matter;
use convene_protocol::Result;
use serde_json::{Map, Value, json};

/// Restates each `"tools": {"bash": false}` as a permission, which the same file can override.
pub fn with_old_form(mut config: Value) -> Value {
    restate(&mut config);
    let agents = config.get_mut("agent").and_then(Value::as_object_mut);
    agents
        .into_iter()
        .flat_map(Map::values_mut)
        .for_each(restate);
    config
}

fn restate(section: &mut Value) {
    let tools = section.get("tools").and_then(Value::as_object);
    let off = tools.into_iter().flatten().filter(|(_, on)| **on == false);
    let denied = off.map(|(tool, _)| match tool.as_str() {
        "write" | "patch" | "multiedit" => ("edit".to_owned(), json!("deny")),
        _ => (tool.clone(), json!("deny")),
    });
    let mut rules = Map::from_iter(denied);
    if rules.is_empty() {
        return;
    }
    match section["permission"].take() {
        Value::Object(own) => rules.extend(own),
        all @ Value::String(_) => drop(rules.shift_insert(0, "*".to_owned(), all)),
        _ => {}
    }
    section["permission"] = rules.into();
}

/// What `agent/MODE.md` beside any of these config files says of tools.
pub fn of_markdown_mode(configs: &[PathBuf], mode: &str) -> Result<Vec<Value>> {
    let folders = configs.iter().filter_map(|config| config.parent());
    let files = folders.flat_map(|folder| {
        ["agent", "agents"].map(|name| folder.join(name).join(format!("{mode}.md")))
    });
    let mut found = Vec::new();
    for file in files.filter(|file| file.is_file()) {
        let definition = match front_matter::read(&file) {
            Err(convene_protocol::FileError::NoFrontMatter { .. }) => continue,
            read => read?,
        };
        let field = |key: &str| Some((key.to_owned(), definition.get(key)?.value.clone()));
        found.push(Map::from_iter(["tools", "permission"].into_iter().filter_map(field)).into());
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tools_that_are_switched_off_are_denied_unless_a_permission_says_otherwise() {
        let config = with_old_form(json!({
            "tools": {"write": false, "bash": false, "read": true},
            "permission": {"bash": "ask"},
            "agent": {"safe": {"tools": {"bash": false}, "permission": "allow"}, "odd": 1},
        }));
        assert_eq!(config["permission"], json!({"edit": "deny", "bash": "ask"}));
        assert_eq!(
            config["agent"]["safe"]["permission"].to_string(),
            r#"{"*":"allow","bash":"deny"}"#
        );
    }

    #[test]
    fn a_mode_in_markdown_brings_its_denials() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("agent")).unwrap();
        let text = "---\nmode: primary\npermission:\n  bash: deny\n---\nBe careful.";
        std::fs::write(folder.path().join("agent/safe.md"), text).unwrap();
        let found = of_markdown_mode(&[folder.path().join("opencode.json")], "safe");
        assert_eq!(found, Ok(vec![json!({"permission": {"bash": "deny"}})]));
    }
}
