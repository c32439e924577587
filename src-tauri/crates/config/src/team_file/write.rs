//! Writes a team file. What is as it would be by default is left out.

use convene_protocol::{FileError, Secret};
use serde_json::{Value, json};

use super::{
    Location, Result, Services, TeamFile, agent, holds_key, provider, quote, roundtable, server,
    settings, value::table,
};

/// Refuses a team in which one of `secrets`, or anything like a key, was pasted.
pub fn write(team: &TeamFile, location: &Location, secrets: &[Secret]) -> Result<String> {
    let Services {
        providers, servers, ..
    } = &team.services;
    let folder = team.settings.folder.as_ref().map(|it| location.shorten(it));
    let mut file = json!({"name": team.name, "controller": team.controller, "folder": folder});
    for (key, value) in settings::write(team.settings.clone()) {
        file[key] = value;
    }
    file["roundtable"] = roundtable::write(&team.settings.roundtable).into();
    file["providers"] = table(
        providers
            .iter()
            .map(|(id, it)| (id, provider::write(id, it))),
    )
    .into();
    file["servers"] = table(
        servers
            .iter()
            .map(|(id, it)| (id, server::write(id, it, location))),
    )
    .into();
    let agents = team.agents.iter();
    file["agents"] = agents
        .map(|(id, it)| agent::write(id, it, &team.services))
        .collect();
    finish(&mut file, "", secrets)?;
    toml::to_string(&file).map_err(|error| FileError::Unwritable {
        path: location.file.display().to_string(),
        cause: error.to_string(),
    })
}

/// Drops what is not set, which TOML cannot say, and looks for keys. `path` names the value.
fn finish(value: &mut Value, path: &str, secrets: &[Secret]) -> Result<()> {
    let texts = match value {
        Value::Object(entries) => {
            entries.retain(|_, it| !it.is_null());
            let mut entries = entries.iter_mut();
            return entries.try_for_each(|(key, it)| finish(it, &format!("{path}.{key}"), secrets));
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
