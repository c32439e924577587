//! The fields by which a file limits its agent.

use convene_documents::front_matter::Field;
use convene_protocol::{Access, FileError};
use serde_json::Value;
use strum::IntoEnumIterator;

use super::{
    Result, flag, names, plain,
    tools::{self, Tools},
    wrong_form,
};
use crate::team_file::quote;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Limit {
    Tools,
    Permission,
    Disallowed,
    Mode,
}

pub const KEYS: [(&str, Limit); 6] = [
    ("tools", Limit::Tools),
    ("allowedtools", Limit::Tools),
    ("permission", Limit::Permission),
    ("permissions", Limit::Permission),
    ("disallowedtools", Limit::Disallowed),
    ("permissionmode", Limit::Mode),
];
/// In `all except Bash`, a tool is named and yet not given.
const NEGATIONS: &[&str] = &[
    "false", "no", "not", "off", "deny", "except", "but", "without",
];
const MODES: &[&str] = &["acceptedits", "dontask", "auto", "bypasspermissions"];

pub fn limit(key: &str) -> Option<Limit> {
    let key = plain(key);
    let found = KEYS.into_iter().find(|(name, _)| *name == key);
    found.map(|(_, limit)| limit)
}

pub fn is_limit(field: &Field) -> bool {
    limit(&field.key).is_some()
}

pub fn apply(fields: &[Field], tools: &mut Tools) -> Result<()> {
    let mut limits = Vec::from_iter(fields.iter().filter_map(|it| Some((limit(&it.key)?, it))));
    limits.sort_by_key(|(limit, _)| *limit);
    // Claude Code's fields only take away, whatever OpenCode's beside them give.
    let mut caps = Vec::new();
    for (limit, field) in limits {
        match (limit, &field.value) {
            (Limit::Tools, Value::Object(switches)) => {
                for (name, value) in switches {
                    let access = flag(value).map(Access::allowed_if);
                    let access = access.ok_or_else(|| wrong_form(field, "{ bash: false }"))?;
                    rule(field, tools, name, None, access)?;
                }
            }
            (Limit::Tools, _) => caps.push(listed(field, Tools::default(), Access::Allow)?),
            (Limit::Permission, _) => permission(field, tools)?,
            (Limit::Disallowed, _) => caps.push(listed(field, Tools::all(), Access::Deny)?),
            (Limit::Mode, _) => caps.push(mode(field)?),
        }
    }
    caps.into_iter().for_each(|cap| tools.narrow(cap));
    Ok(())
}

fn listed(field: &Field, mut tools: Tools, access: Access) -> Result<Tools> {
    for entry in names(field)? {
        let (name, pattern) = match entry.split_once('(') {
            Some((name, rest)) => (name, Some(rest.strip_suffix(')').unwrap_or(rest))),
            None => (entry.as_str(), None),
        };
        if NEGATIONS.contains(&plain(name).as_str()) {
            return Err(wrong_form(field, "Read, Grep"));
        }
        if access == Access::Deny && !tools::is_known(name) {
            return Err(unknown_tool(field, name));
        }
        tools.set(name, pattern, access);
    }
    Ok(tools)
}

fn mode(field: &Field) -> Result<Tools> {
    let mut tools = Tools::all();
    match field.text().map(|mode| plain(&mode)).as_deref() {
        Some("default" | "manual") => {}
        Some("plan") => {
            tools.set("write", None, Access::Deny);
            tools.set("edit", None, Access::Deny);
            tools.set("bash", None, Access::Ask);
        }
        Some(mode) if MODES.contains(&mode) => tools.leave_out(&field.key),
        _ => return Err(wrong_form(field, "plan")),
    }
    Ok(tools)
}

/// One action for all, a map by tool and perhaps by pattern, or a list of rules.
fn permission(field: &Field, tools: &mut Tools) -> Result<()> {
    let wrong = || wrong_form(field, "{ edit: deny, bash: ask, webfetch: allow }");
    let mut rules = Vec::new();
    match &field.value {
        Value::Object(by_tool) => {
            for (name, value) in by_tool {
                let Some(by_pattern) = value.as_object() else {
                    rules.push((name.as_str(), None, value));
                    continue;
                };
                for (pattern, action) in by_pattern {
                    rules.push((name, Some(pattern.as_str()), action));
                }
            }
        }
        Value::Array(items) => {
            for item in items {
                let part = |key| item[key].as_str().ok_or_else(wrong);
                rules.push((part("action")?, Some(part("resource")?), &item["effect"]));
            }
        }
        action => rules.push(("*", None, action)),
    }
    for (name, pattern, action) in rules {
        let action = action.as_str().ok_or_else(wrong)?;
        let access = Access::iter().find(|access| action.eq_ignore_ascii_case(access.into()));
        let access = access.ok_or_else(wrong)?;
        rule(field, tools, name, pattern, access)?;
        if plain(name) == "edit" {
            tools.write_as_edit();
        }
    }
    Ok(())
}

/// OpenCode calls an MCP server's tools `server_tool`.
fn rule(
    field: &Field,
    tools: &mut Tools,
    name: &str,
    pattern: Option<&str>,
    access: Access,
) -> Result<()> {
    if access != Access::Allow && !tools::is_known(name) && !name.contains('_') {
        return Err(unknown_tool(field, name));
    }
    tools.set(name, pattern, access);
    Ok(())
}

fn unknown_tool(field: &Field, name: &str) -> FileError {
    FileError::UnknownTool {
        place: field.place.clone(),
        tool: quote(name),
    }
}
