//! MCP servers and gateways, and the addresses and keys that they share with providers.

use convene_protocol::{
    FileError, GatewayId, GatewaySettings, KeySource, ServerId, ServerSettings, TokenSource,
    ToolError, Transport,
};

use super::{Result, Services, location::Location, quote::could_be_key, section::Section};

/// What a gateway is called unless the file says otherwise.
pub const GATEWAY: &str = "OpenClaw";
const SERVER_KEYS: &[&str] = &[
    "name",
    "command",
    "env",
    "folder",
    "url",
    "headers",
    "key_env",
    "unconfined",
];

pub fn servers(top: &Section, location: &Location) -> Result<Vec<(ServerId, ServerSettings)>> {
    let server = |(id, section): (&str, Section)| {
        let mut settings = ServerSettings {
            name: section.text("name")?.unwrap_or_else(|| id.to_owned()),
            transport: transport(&section, location)?,
            key: key(&section, "key_env")?,
        };
        check(&mut settings, &section)?;
        Ok((id.into(), settings))
    };
    let sections = top.by_id("servers", "[servers.NAME]", SERVER_KEYS)?;
    sections.into_iter().map(server).collect()
}

fn transport(server: &Section, location: &Location) -> Result<Transport> {
    let Some(url) = server.text("url")? else {
        let command = server.command("command")?;
        server.exclude(&["headers"], "command")?;
        return Ok(Transport::Stdio {
            command,
            variables: server.map("env", "[servers.NAME.env]")?,
            folder: server.path("folder")?.map(|path| location.resolve(&path)),
            unconfined: server.flag("unconfined")?.unwrap_or_default(),
        });
    };
    server.exclude(&["command", "env", "folder", "unconfined"], "url")?;
    Ok(Transport::Http {
        url,
        headers: server.map("headers", "[servers.NAME.headers]")?,
    })
}

/// By the rules that hold for a server made in the window.
fn check(settings: &mut ServerSettings, server: &Section) -> Result<()> {
    let wrong = |key: &str, example: &str| FileError::WrongForm {
        place: server.place(key),
        key: key.to_owned(),
        example: example.to_owned(),
    };
    Err(match convene_mcp::check(settings) {
        Ok(None) => return Ok(()),
        Err(ToolError::BadAddress { .. }) => FileError::BadAddress {
            place: server.place("url"),
        },
        Err(ToolError::BadVariable { .. }) => wrong("env", r#"env = { NAME = "…" }"#),
        Err(ToolError::BadHeader { .. }) => wrong("headers", r#"headers = { X-Name = "…" }"#),
        Err(ToolError::KeyNotChosen { .. }) => server.missing("key_env"),
        Err(ToolError::KeyUnused { .. }) => wrong(
            "key_env",
            r#"key_env = "MY_KEY", env = { API_KEY = "${KEY}" }"#,
        ),
        Ok(Some(_)) | Err(_) => FileError::KeyInFile {
            place: server.place(""),
        },
    })
}

/// Agents that name the same gateway share it.
pub fn gateway(section: &Section, services: &mut Services) -> Result<GatewayId> {
    let url = section.text("url")?.ok_or_else(|| section.missing("url"))?;
    if convene_openclaw::address(&url).is_err() {
        return Err(FileError::BadGateway {
            place: section.place("url"),
        });
    }
    let settings = GatewaySettings {
        name: section.text("name")?.unwrap_or_else(|| GATEWAY.to_owned()),
        url,
        token: TokenSource::Key {
            key: key(section, "token_env")?,
        },
        fingerprint: section.text("fingerprint")?,
    };
    if let Some((id, _)) = services.gateways.iter().find(|(_, it)| *it == settings) {
        return Ok(id.clone());
    }
    let id = GatewayId::from(format!("gateway-{}", services.gateways.len() + 1));
    services.gateways.push((id.clone(), settings));
    Ok(id)
}

pub fn key(section: &Section, key: &str) -> Result<KeySource> {
    Ok(match section.text(key)? {
        None => KeySource::None,
        Some(name) => KeySource::Environment {
            variable: variable(name, section.place(key))?,
        },
    })
}

/// Many keys would pass for a name, and would then be stored, and shown as a variable that is not set.
pub fn variable(name: String, place: String) -> Result<String> {
    let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && (!could_be_key(&name) || convene_process::user_env::var_os(&name).is_some());
    match is_name {
        true => Ok(name),
        false => Err(FileError::BadVariable { place }),
    }
}
