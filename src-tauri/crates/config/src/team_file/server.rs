//! The `[servers.ID]` sections, which describe MCP servers.

use convene_protocol::{FileError, ServerId, ServerSettings, ToolError, Transport};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    Location, Result,
    node::{Node, filled},
    value::{list, read_key, table, unless, write_key},
};

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ServerSection {
    name: Option<String>,
    command: Option<Vec<String>>,
    folder: Option<String>,
    unconfined: Option<bool>,
    /// A table of texts.
    env: Option<Value>,
    url: Option<String>,
    /// A table of texts.
    headers: Option<Value>,
    key_env: Option<String>,
}

pub fn read(node: Node, location: &Location) -> Result<(ServerId, ServerSettings)> {
    let section: ServerSection = node.section("[servers.NAME]")?;
    // They stay exactly as they are written.
    let texts = |key| {
        let entries = node.get(key).entries(&format!("[servers.NAME.{key}]"))?;
        let entry = |it: Node| Ok((it.key.to_owned(), it.read()?.unwrap_or_default()));
        entries.map(entry).collect::<Result<_>>()
    };
    let transport = if let Some(url) = filled(section.url) {
        node.exclude(&["command", "env", "folder", "unconfined"], "url")?;
        let headers = texts("headers")?;
        Transport::Http { url, headers }
    } else {
        let command = node.get("command").command()?;
        node.exclude(&["headers"], "command")?;
        Transport::Stdio {
            command,
            variables: texts("env")?,
            folder: node.get("folder").path()?.map(|it| location.resolve(&it)),
            unconfined: section.unconfined.unwrap_or_default(),
        }
    };
    let mut settings = ServerSettings {
        name: filled(section.name).unwrap_or_else(|| node.key.to_owned()),
        transport,
        key: read_key(node.get("key_env"))?,
    };
    check(&mut settings, node)?;
    Ok((node.key.into(), settings))
}

/// Checks a server by the rules that hold for one made in the window.
fn check(settings: &mut ServerSettings, node: Node) -> Result<()> {
    let key = node.get("key_env");
    Err(match convene_mcp::check(settings) {
        Ok(None) => return Ok(()),
        Err(ToolError::BadAddress { .. }) => FileError::BadAddress {
            place: node.get("url").place(),
        },
        Err(ToolError::BadVariable { .. }) => node.get("env").wrong_form(r#"{ NAME = "…" }"#),
        Err(ToolError::BadHeader { .. }) => node.get("headers").wrong_form(r#"{ X-Name = "…" }"#),
        Err(ToolError::KeyNotChosen { .. }) => return key.require(None),
        Err(ToolError::KeyUnused { .. }) => {
            key.wrong_form(r#""MY_KEY", env = { API_KEY = "${KEY}" }"#)
        }
        Ok(Some(_)) | Err(_) => FileError::KeyInFile {
            place: node.place(),
        },
    })
}

pub fn write(id: &ServerId, settings: &ServerSettings, location: &Location) -> Value {
    let common = ServerSection {
        name: unless(settings.name.clone(), id.as_str()),
        key_env: write_key(&settings.key),
        ..ServerSection::default()
    };
    let section = match settings.transport.clone() {
        Transport::Stdio {
            command,
            variables,
            folder,
            unconfined,
        } => ServerSection {
            command: list(command),
            folder: folder.map(|it| location.shorten(&it)),
            unconfined: unless(unconfined, false),
            env: table(variables),
            ..common
        },
        Transport::Http { url, headers } => ServerSection {
            url: Some(url),
            headers: table(headers),
            ..common
        },
    };
    json!(section)
}
