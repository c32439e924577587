//! A project's `.mcp.json`.

use std::{collections::BTreeMap, path::Path};

use convene_documents::text_file::TextFile;
use convene_protocol::{Error, KeySource, Secret, ServerSettings, ToolError, Transport};
use serde_json::{Map, Value};

use crate::{
    Result, check,
    template::{self, KEY_NAME},
};

pub struct FoundServer {
    pub settings: ServerSettings,
    /// Was written out in the file where the settings have `${KEY}`. They name no place to keep it.
    pub key: Option<Secret>,
}

/// One for each entry, so that a bad one hides no other.
pub fn project_servers(folder: &Path) -> Vec<Result<FoundServer, Error>> {
    let path = folder.join(".mcp.json");
    let entries = match entries(&path) {
        Ok(entries) => entries,
        Err(error) => return vec![Err(error)],
    };
    let is_on = |fields: &Value| fields["disabled"] != true && fields["enabled"] != false;
    let entries = entries.iter().filter(|(_, fields)| is_on(fields));
    let read = |(name, fields): (&String, &Value)| {
        let (path, name) = (&path, name.trim());
        Ok(ServerEntry { path, name, fields }.read(folder)?)
    };
    entries.map(read).collect()
}

fn entries(path: &Path) -> Result<Map<String, Value>, Error> {
    if !path.exists() {
        return Ok(Map::new());
    }
    let text = TextFile::read(path)?.text;
    let file: Value =
        jsonc_parser::parse_to_serde_value(&text, &Default::default()).map_err(|error| {
            ToolError::UnreadableFile {
                path: path.display().to_string(),
                cause: error.to_string(),
            }
        })?;
    // The second is Visual Studio's spelling.
    match (file.get("mcpServers").or(file.get("servers")), &file) {
        (Some(Value::Object(entries)), _) => Ok(entries.clone()),
        (None, Value::Null) => Ok(Map::new()),
        (None, Value::Object(fields)) if fields.is_empty() => Ok(Map::new()),
        _ => Err(ToolError::NoServerList {
            path: path.display().to_string(),
        }
        .into()),
    }
}

struct ServerEntry<'a> {
    path: &'a Path,
    name: &'a str,
    fields: &'a Value,
}

impl ServerEntry<'_> {
    fn read(&self, folder: &Path) -> Result<FoundServer> {
        if self.name.is_empty() {
            return Err(self.bad("name"));
        }
        let transport = match self.text("type")?.map(|it| it.to_lowercase()).as_deref() {
            Some("stdio") => self.stdio(folder)?,
            None if self.fields["url"].is_null() => self.stdio(folder)?,
            None | Some("http" | "streamable-http" | "streamable_http" | "streamablehttp") => {
                self.http()?
            }
            Some(other) => return Err(self.unsupported(other)),
        };
        // In this file, it is a variable like any other.
        let key = match template::uses_key(&transport) {
            true => KeySource::Environment {
                variable: KEY_NAME.to_owned(),
            },
            false => KeySource::None,
        };
        let mut settings = ServerSettings {
            name: self.name.to_owned(),
            transport,
            key,
        };
        let key = check(&mut settings)?;
        Ok(FoundServer { settings, key })
    }

    fn stdio(&self, folder: &Path) -> Result<Transport> {
        let mut command = vec![self.text("command")?.ok_or_else(|| self.bad("command"))?];
        match &self.fields["args"] {
            Value::Null => {}
            Value::Array(arguments) => {
                for argument in arguments {
                    command.push(scalar(argument).ok_or_else(|| self.bad("args"))?);
                }
            }
            _ => return Err(self.bad("args")),
        }
        if !self.fields["envFile"].is_null() {
            return Err(self.unsupported("envFile"));
        }
        let start = match self.text("cwd")? {
            Some(start) if start.starts_with("${") => start,
            Some(start) => folder.join(start).display().to_string(),
            None => folder.display().to_string(),
        };
        let mut transport = Transport::Stdio {
            command,
            variables: self.table("env")?,
            folder: Some(start),
            unconfined: false,
        };
        for value in template::values(&mut transport) {
            for project in ["${CLAUDE_PROJECT_DIR}", "${workspaceFolder}"] {
                *value = value.replace(project, &folder.to_string_lossy());
            }
        }
        Ok(transport)
    }

    fn http(&self) -> Result<Transport> {
        let mut needs = ["oauth", "headersHelper"].into_iter();
        let is_set = |field: &&str| !matches!(self.fields[field], Value::Null | Value::Bool(false));
        if let Some(feature) = needs.find(is_set) {
            return Err(self.unsupported(feature));
        }
        Ok(Transport::Http {
            url: self.text("url")?.ok_or_else(|| self.bad("url"))?,
            headers: self.table("headers")?,
        })
    }

    fn text(&self, field: &str) -> Result<Option<String>> {
        match &self.fields[field] {
            Value::Null => Ok(None),
            Value::String(text) => Ok(Some(text.trim().to_owned())),
            _ => Err(self.bad(field)),
        }
    }

    fn table(&self, field: &str) -> Result<BTreeMap<String, String>> {
        let pair = |(name, value): (&String, &Value)| Some((name.clone(), scalar(value)?));
        let table = match &self.fields[field] {
            Value::Null => Some(BTreeMap::new()),
            Value::Object(table) => table.iter().map(pair).collect(),
            _ => None,
        };
        table.ok_or_else(|| self.bad(field))
    }

    fn bad(&self, field: &str) -> ToolError {
        ToolError::BadEntry {
            path: self.path.display().to_string(),
            server: self.name.to_owned(),
            field: field.to_owned(),
        }
    }

    fn unsupported(&self, feature: &str) -> ToolError {
        ToolError::Unsupported {
            path: self.path.display().to_string(),
            server: self.name.to_owned(),
            feature: feature.to_owned(),
        }
    }
}

/// People leave the quotes off a port or a switch.
fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
