//! The `[[agents]]` sections.

use std::collections::HashSet;

use convene_flow::role;
use convene_protocol::{
    Access, AgentSettings, FileError, Handle, ModelRef, Permissions, ProviderId, ProviderSettings,
    Role,
};
use strum::IntoEnumIterator;

use super::{Result, quote::quote, section::Section};

const KEYS: &[&str] = &[
    "id",
    "name",
    "role",
    "prompt",
    "prompt_append",
    "models",
    "permissions",
];
const OUTSIDE_AGENTS: &[&str] = &["acp", "openclaw"];
const PERMISSIONS: &[&str] = &["read", "write", "commands", "web", "questions"];

type Providers = [(ProviderId, ProviderSettings)];

pub fn read_all(top: &Section, providers: &Providers) -> Result<Vec<(Handle, AgentSettings)>> {
    let mut agents: Vec<(Handle, AgentSettings)> = Vec::new();
    let mut ids = HashSet::new();
    for section in top.sections("agents")? {
        if let Some(key) = section
            .keys()
            .into_iter()
            .find(|key| OUTSIDE_AGENTS.contains(key))
        {
            return Err(FileError::Unsupported {
                place: section.place(key),
                key: key.to_owned(),
            });
        }
        let section = section.with_keys(KEYS)?;
        let id = section.text("id")?.ok_or_else(|| section.missing("id"))?;
        let place = section.place("id");
        // An id follows `@` in a message, where a space would end it and case is not told apart.
        if !id
            .chars()
            .all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'))
        {
            return Err(FileError::BadId {
                place,
                id: quote(&id),
            });
        }
        if !ids.insert(id.to_lowercase()) {
            return Err(FileError::DuplicateId {
                place,
                id: quote(&id),
            });
        }
        let settings = read(&id, &section, providers)?;
        agents.push((id.into(), settings));
    }
    Ok(agents)
}

fn read(id: &str, section: &Section, providers: &Providers) -> Result<AgentSettings> {
    let role = section.choice("role", named::<Role>())?;
    let role = role
        .or_else(|| named::<Role>().find_map(|(name, role)| (name == id).then_some(role)))
        .ok_or_else(|| section.missing("role"))?;
    let models = section.list_of("models", |text, place| model(text, place, providers))?;
    if models.is_empty() {
        return Err(section.missing("models"));
    }
    Ok(AgentSettings {
        name: section.text("name")?.unwrap_or_else(|| id.to_owned()),
        role,
        prompt: section.text("prompt")?,
        prompt_append: section.text("prompt_append")?,
        models,
        runner: Default::default(),
        servers: Vec::new(),
        skills: Vec::new(),
        permissions: permissions(section, role::permissions(role))?,
    })
}

/// Only the first slash divides, since many models have one in their name.
fn model(text: String, place: String, providers: &Providers) -> Result<ModelRef> {
    let parts = text
        .split_once('/')
        .map(|(provider, model)| (provider.trim(), model.trim()));
    let Some((provider, model)) = parts.filter(|parts| !parts.0.is_empty() && !parts.1.is_empty())
    else {
        return Err(FileError::BadModel {
            place,
            model: quote(&text),
        });
    };
    if !providers.iter().any(|(id, _)| id.as_str() == provider) {
        return Err(FileError::UnknownProvider {
            place,
            provider: quote(provider),
        });
    }
    Ok(ModelRef {
        provider: provider.into(),
        model: model.to_owned(),
    })
}

fn permissions(agent: &Section, default: Permissions) -> Result<Permissions> {
    let Some(section) = agent.section("permissions", "[agents.permissions]")? else {
        return Ok(default);
    };
    let section = section.with_keys(PERMISSIONS)?;
    let access = |key| section.choice(key, named::<Access>());
    Ok(Permissions {
        read: access("read")?.unwrap_or(default.read),
        write: access("write")?.unwrap_or(default.write),
        commands: access("commands")?.unwrap_or(default.commands),
        web: access("web")?.unwrap_or(default.web),
        questions: access("questions")?.unwrap_or(default.questions),
    })
}

fn named<T: IntoEnumIterator + Into<&'static str> + Copy>()
-> impl Iterator<Item = (&'static str, T)> {
    T::iter().map(|variant| (variant.into(), variant))
}
