//! Writes a team file. What is as it would be by default is left out.

use convene_protocol::{FileError, Secret};
use serde::Serialize;
use serde_json::{Value, json};
use toml::ser::ValueSerializer;
use toml_writer::ToTomlKey;

use super::{
    Location, Result, TeamFile, agent, holds_key, provider, quote, roundtable, server, settings,
    value::table,
};

/// Refuses a team in which one of `secrets`, or anything like a key, was pasted.
pub fn write(team: &TeamFile, location: &Location, secrets: &[Secret]) -> Result<String> {
    let folder = team.settings.folder.as_ref().map(|it| location.shorten(it));
    let mut file = json!({"name": team.name, "controller": team.controller, "folder": folder});
    for (key, value) in settings::write(team.settings.clone()) {
        file[key] = value;
    }
    file["roundtable"] = roundtable::write(&team.settings.roundtable).into();
    let providers = team.services.providers.iter();
    file["providers"] = table(providers.map(|(id, it)| (id, provider::write(id, it)))).into();
    let servers = team.services.servers.iter();
    file["servers"] = table(servers.map(|(id, it)| (id, server::write(id, it, location)))).into();
    let agent = |(id, it): &(_, _)| agent::write(id, it, &team.services);
    file["agents"] = team.agents.iter().map(agent).collect();
    finish(&mut file, "", secrets)?;
    let mut text = String::new();
    section(&mut text, &[], &file).map_err(|error| FileError::Unwritable {
        path: location.file.display().to_string(),
        cause: error.to_string(),
    })?;
    Ok(text)
}

/// Small tables stay on one line, where `toml::to_string` would give each a section.
fn section(text: &mut String, path: &[&str], table: &Value) -> Result<(), toml::ser::Error> {
    for (key, value) in table.as_object().into_iter().flatten() {
        let path = [path, &[key]].concat();
        let (header, tables) = match (&path[..], value) {
            (["agents"], Value::Array(agents)) => {
                ("\n[[agents]]\n".to_owned(), agents.iter().collect())
            }
            (["providers" | "servers"] | ["providers", _, "models"], _) => {
                (String::new(), vec![value])
            }
            (["roundtable"] | ["providers" | "servers", _] | ["providers", _, "models", _], _) => {
                let keys = Vec::from_iter(path.iter().map(|it| it.to_toml_key()));
                (format!("\n[{}]\n", keys.join(".")), vec![value])
            }
            _ => {
                *text += &format!("{} = ", key.to_toml_key());
                value.serialize(ValueSerializer::new(text))?;
                *text += "\n";
                continue;
            }
        };
        for table in tables {
            *text += &header;
            section(text, &path, table)?;
        }
    }
    Ok(())
}

/// Drops what is not set, which TOML cannot say, and looks for keys. `path` names the value.
fn finish(value: &mut Value, path: &str, secrets: &[Secret]) -> Result<()> {
    let texts = match value {
        Value::Object(entries) if entries.values().any(|it| !it.is_null()) => {
            entries.retain(|_, it| !it.is_null());
            let mut entries = entries.iter_mut();
            return entries.try_for_each(|(key, it)| finish(it, &format!("{path}.{key}"), secrets));
        }
        // Only its name can be a key.
        Value::Object(entries) => {
            entries.clear();
            Vec::new()
        }
        Value::Array(agents) if path == ".agents" => {
            return agents.iter_mut().try_for_each(|agent| {
                let path = format!("{path}.{}", agent["id"].as_str().unwrap_or_default());
                finish(agent, &path, secrets)
            });
        }
        Value::Array(items) => Vec::from_iter(items.iter().filter_map(Value::as_str)),
        other => Vec::from_iter(other.as_str()),
    };
    // A key is also known by the name before it.
    let text = format!("{path} {}", texts.join(" "));
    if holds_key(&text) || secrets.iter().any(|it| it.redact(&text) != text) {
        let setting = quote(path.trim_start_matches('.'));
        return Err(FileError::HoldsKey { setting });
    }
    Ok(())
}
