//! The agents in an `opencode.json` or `opencode.jsonc`.

use std::path::Path;

use convene_documents::{
    front_matter::{Field, FrontMatter},
    text_file::TextFile,
};
use convene_protocol::{Access, FileError};
use jsonc_parser::{
    ast::{Object, ObjectProp},
    common::Ranged,
};
use serde_json::Value;

use super::{Definition, Result, limits, slips, tools::Tools};
use crate::team_file::{quote, real};

/// OpenCode uses them for its own chores.
const INTERNAL: &[&str] = &["title", "summary", "compaction"];

pub fn read(path: &Path) -> Result<Vec<Definition>> {
    let file = TextFile::read(path)?;
    let parsed = jsonc_parser::parse_to_ast(&file.text, &Default::default(), &Default::default());
    let parsed = parsed.map_err(|error| FileError::Json {
        place: file.place(error.range().start),
        cause: error.kind().to_string(),
    })?;
    let Some(top) = parsed.value.as_ref().and_then(|top| top.as_object()) else {
        return Ok(Vec::new());
    };
    let mut for_all = Tools::all();
    let shared = fields(&file, top)?;
    slips::refuse_misspelt(&shared)?;
    limits::apply(&shared, &mut for_all)?;

    let mut definitions = Vec::new();
    for agents in top.get("agent").into_iter().chain(top.get("agents")) {
        let agents = object(&file, agents)?;
        refuse_repeats(&file, agents)?;
        for entry in &agents.properties {
            let name = entry.name.as_str();
            if INTERNAL.contains(&name) {
                continue;
            }
            let mut fields = fields(&file, object(&file, entry)?)?;
            for field in &mut fields {
                if let ("prompt" | "system", Value::String(text)) = (&*field.key, &mut field.value)
                {
                    *text = with_files(text, path, &field.place)?;
                }
            }
            definitions.push(Definition {
                name: name.to_owned(),
                matter: FrontMatter {
                    fields,
                    body: String::new(),
                },
                tools: own_tools(name, for_all.clone()),
            });
        }
    }
    Ok(definitions)
}

/// An entry with the name of one of OpenCode's own agents only adjusts it, and these two do not write.
pub fn own_tools(name: &str, mut tools: Tools) -> Tools {
    if matches!(name, "plan" | "explore") {
        tools.set("write", None, Access::Deny);
        tools.set("edit", None, Access::Deny);
    }
    tools
}

fn object<'a>(file: &TextFile, entry: &'a ObjectProp<'a>) -> Result<&'a Object<'a>> {
    let key = quote(entry.name.as_str());
    entry.value.as_object().ok_or_else(|| FileError::WrongForm {
        place: file.place(entry.range.start),
        example: format!("\"{key}\": {{ … }}"),
        key,
    })
}

fn refuse_repeats(file: &TextFile, object: &Object) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    let mut entries = object.properties.iter();
    match entries.find(|entry| !seen.insert(entry.name.as_str())) {
        Some(entry) => Err(FileError::RepeatedKey {
            place: file.place(entry.range.start),
            key: quote(entry.name.as_str()),
        }),
        None => Ok(()),
    }
}

fn fields(file: &TextFile, object: &Object) -> Result<Vec<Field>> {
    refuse_repeats(file, object)?;
    let field = |entry: &ObjectProp| {
        let place = file.place(entry.range.start);
        let text = entry.value.text(&file.text);
        match jsonc_parser::parse_to_serde_value(text, &Default::default()) {
            Ok(value) => Ok(Field {
                key: entry.name.as_str().to_owned(),
                value,
                place,
            }),
            Err(error) => Err(FileError::Json {
                place,
                cause: error.kind().to_string(),
            }),
        }
    };
    object.properties.iter().map(field).collect()
}

/// Fills in each `{file:path}`. A prompt goes to a provider, so it takes no file from elsewhere.
fn with_files(prompt: &str, config: &Path, place: &str) -> Result<String> {
    const MOST: usize = 16;
    let folder = real(&config.with_file_name("."));
    let (mut filled, mut rest) = (String::new(), prompt);
    for _ in 0..MOST {
        let (before, from) = rest.split_once("{file:").unwrap_or_default();
        let Some((name, after)) = from.split_once('}') else {
            break;
        };
        let path = real(&folder.join(name.trim()));
        if name.trim().starts_with('~') || !path.starts_with(&folder) {
            let place = place.to_owned();
            return Err(FileError::PromptOutside { place });
        }
        filled += before;
        filled += TextFile::read(&path)?.text.replace("\r\n", "\n").trim();
        rest = after;
    }
    Ok(filled + rest)
}
