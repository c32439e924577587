//! Reads the agent definitions of Claude Code and OpenCode.
//!
//! Both give every tool to an agent whose file sets no limit, so anything that may be a limit is
//! either understood or refused. Nothing that a file names is run.

mod find;
mod limits;
mod opencode;
mod slips;
mod tools;

use std::path::{Path, PathBuf};

use convene_documents::front_matter::{self, Field, FrontMatter};
use convene_protocol::{
    Access, AgentFiles, AgentSettings, FileError, FoundAgent, ModelRef, Permissions, Provider,
    ProviderKind, Role,
};
use serde_json::Value;

use crate::team_file::{quote, real};
use tools::Tools;

pub use find::SearchPlace;

type Result<T> = std::result::Result<T, FileError>;

/// Words of an agent's name that tell its role.
const ROLE_WORDS: [(&str, Role); 5] = [
    ("review", Role::Reviewer),
    ("architect", Role::Architect),
    ("plan", Role::Architect),
    ("test", Role::Tester),
    ("research", Role::Researcher),
];

/// One agent as its file has it.
struct Definition {
    /// Its id, unless a field gives one.
    name: String,
    matter: FrontMatter,
    /// What it may do before its own fields are read.
    tools: Tools,
}

/// Every agent in `places`. `providers` are those whose models a file may mean.
pub fn read_all(places: &[SearchPlace], providers: &[Provider]) -> AgentFiles {
    let (mut all, mut seen) = (AgentFiles::default(), Vec::<PathBuf>::new());
    for file in places.iter().flat_map(find::files) {
        let agents = file.and_then(|file| {
            let path = real(&file);
            if seen.contains(&path) {
                return Ok(Vec::new());
            }
            seen.push(path.clone());
            let agent = |definition| agent(definition, &path, providers).transpose();
            definitions(&file)?.into_iter().filter_map(agent).collect()
        });
        match agents {
            Ok(agents) => all.agents.extend(agents),
            Err(error) => all.refused.push(error.into()),
        }
    }
    all
}

fn definitions(file: &Path) -> Result<Vec<Definition>> {
    if find::ends_in(file, &["json", "jsonc"]) {
        return opencode::read(file);
    }
    let name = file.file_stem().unwrap_or_default().display().to_string();
    let in_opencode = file.iter().any(|it| it == ".opencode" || it == "opencode");
    Ok(vec![Definition {
        tools: match in_opencode {
            true => opencode::own_tools(&name, Tools::all()),
            false => Tools::all(),
        },
        matter: front_matter::read(file)?,
        name,
    }])
}

/// `None` for one that its file turns off.
fn agent(
    definition: Definition,
    path: &Path,
    providers: &[Provider],
) -> Result<Option<FoundAgent>> {
    let (mut id, matter, mut tools) = (definition.name, definition.matter, definition.tools);
    let mut prompt = Some(matter.body).filter(|body| !body.is_empty());
    let (mut description, mut models, mut skills) = (None, Vec::new(), Vec::new());
    let mut left_out = Vec::new();
    for field in &matter.fields {
        match plain(&field.key).as_str() {
            "name" => id = text(field)?.unwrap_or(id),
            "description" => description = text(field)?,
            "prompt" | "system" => prompt = prompt.or(text(field)?),
            "skills" => skills = names(field)?,
            "model" => match text(field)?.filter(|name| name != "inherit") {
                Some(name) => match model(&name, providers) {
                    Some(model) => models.push(model),
                    None => left_out.push(format!("model: {}", quote(&name))),
                },
                None => models.clear(),
            },
            "disable" | "disabled" if flag(&field.value) == Some(true) => return Ok(None),
            // These only say how another program lists the agent.
            "disable" | "disabled" | "color" | "mode" | "hidden" => {}
            _ if limits::is_limit(field) => {}
            _ => left_out.push(quote(&field.key)),
        }
    }
    slips::refuse_unclear(&matter.fields)?;
    limits::apply(&matter.fields, &mut tools)?;
    let granted = tools.grant();
    left_out.extend(granted.left_out);
    let role = role(&id, granted.permissions);
    Ok(Some(FoundAgent {
        description: description.unwrap_or_default(),
        tools: granted.tools,
        added: granted.added,
        path: path.display().to_string(),
        left_out,
        settings: AgentSettings {
            prompt,
            models,
            skills,
            ..AgentSettings::new(id.clone(), role, granted.permissions)
        },
        id,
    }))
}

fn role(id: &str, permissions: Permissions) -> Role {
    let id = id.to_lowercase();
    let words = Vec::from_iter(id.split(['-', '_', ' ']));
    let has = |start| words.iter().any(|word| word.starts_with(start));
    match ROLE_WORDS.into_iter().find(|(start, _)| has(*start)) {
        Some((_, role)) => role,
        None if permissions.write == Access::Deny => Role::Researcher,
        None => Role::Implementer,
    }
}

/// OpenCode writes `provider/model`. Claude Code writes one of Anthropic's, or an alias such as
/// `sonnet`, whose meaning changes.
fn model(name: &str, providers: &[Provider]) -> Option<ModelRef> {
    let (wanted, model) = match name.split_once('/') {
        Some((provider, model)) if !model.is_empty() => (plain(provider), model),
        None if name.starts_with("claude-") => ("anthropic".to_owned(), name),
        _ => return None,
    };
    let mut meant = providers.iter().filter(|Provider { settings, .. }| {
        plain(&settings.name) == wanted
            || matches!(
                (wanted.as_str(), settings.kind),
                ("anthropic", ProviderKind::Anthropic) | ("google", ProviderKind::Gemini)
            )
    });
    let only = meant.next().filter(|_| meant.next().is_none())?;
    Some(ModelRef {
        provider: only.id.clone(),
        model: model.to_owned(),
    })
}

/// What `disallowedTools` and `disallowed-tools` have in common.
fn plain(name: &str) -> String {
    name.to_lowercase().replace(['-', '_', ' '], "")
}

fn wrong_form(field: &Field, example: &str) -> FileError {
    FileError::WrongForm {
        place: field.place.clone(),
        key: quote(&field.key),
        example: format!("{}: {example}", quote(&field.key)),
    }
}

fn text(field: &Field) -> Result<Option<String>> {
    match field.value {
        Value::Array(_) | Value::Object(_) => Err(wrong_form(field, "\"…\"")),
        _ => Ok(field.text()),
    }
}

fn flag(value: &Value) -> Option<bool> {
    match value {
        Value::Bool(flag) => Some(*flag),
        _ => match value.as_str()?.to_lowercase().as_str() {
            "true" | "yes" | "on" => Some(true),
            "false" | "no" | "off" => Some(false),
            _ => None,
        },
    }
}

/// The tools' names in a list, or in text such as `Read, Bash(git log:*)`.
fn names(field: &Field) -> Result<Vec<String>> {
    let wrong = || wrong_form(field, "[one, another]");
    let items = match &field.value {
        Value::Null => &[],
        Value::Array(items) => items.as_slice(),
        other => std::slice::from_ref(other),
    };
    let mut names = Vec::new();
    for item in items {
        let mut depth = 0_i32;
        let parts = item.as_str().ok_or_else(wrong)?.split(|c: char| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth == 0 && (c.is_whitespace() || matches!(c, ',' | ';' | '，' | '、'))
        });
        for part in parts.filter(|part| !part.is_empty()) {
            match names.last_mut() {
                // As in `Bash (git log:*)`, which is not all of Bash.
                Some(last) if part.starts_with('(') => *last = format!("{last}{part}"),
                _ => names.push(part.to_owned()),
            }
        }
        if depth != 0 {
            return Err(wrong());
        }
    }
    Ok(names)
}
