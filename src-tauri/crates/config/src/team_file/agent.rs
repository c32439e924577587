//! The `[[agents]]` sections.

use std::collections::HashSet;

use convene_flow::role;
use convene_protocol::{
    Access, AcpAgent, AgentSettings, Effort, FileError, GatewayAgent, Handle, ModelRef,
    Permissions, Role, RunnerSettings, Tuning,
};
use serde_json::{Map, Value};
use strum::IntoEnumIterator;

use super::{
    Result, Services,
    quote::quote,
    section::Section,
    service::{self, variable},
};

const KEYS: &[&str] = &[
    "id",
    "name",
    "role",
    "prompt",
    "prompt_append",
    "permissions",
    "models",
    "servers",
    "skills",
    "temperature",
    "effort",
    "model_efforts",
    "options",
    "stronger",
    "sees_images",
    "acp",
    "acp_model",
    "acp_mode",
    "acp_env",
    "openclaw",
    "unconfined",
    "unconfined_commands",
];
const OF_BUILT_IN: &[&str] = &[
    "models",
    "servers",
    "skills",
    "temperature",
    "effort",
    "model_efforts",
    "options",
    "stronger",
];
const OF_ACP: &[&str] = &["acp_model", "acp_mode", "acp_env", "unconfined"];
const OPENCLAW_KEYS: &[&str] = &["url", "agent", "token_env", "name", "fingerprint"];
const PERMISSIONS: &[&str] = &["read", "write", "commands", "web", "questions"];

/// The gateways that the agents name are added to `services`.
pub fn read_all(top: &Section, services: &mut Services) -> Result<Vec<(Handle, AgentSettings)>> {
    let mut agents: Vec<(Handle, AgentSettings)> = Vec::new();
    let mut ids = HashSet::new();
    for section in top.sections("agents")? {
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
        let settings = read(&id, &section, services)?;
        agents.push((id.into(), settings));
    }
    Ok(agents)
}

fn read(id: &str, section: &Section, services: &mut Services) -> Result<AgentSettings> {
    let role = section.choice("role", named::<Role>())?;
    let role = role
        .or_else(|| named::<Role>().find_map(|(name, role)| (name == id).then_some(role)))
        .ok_or_else(|| section.missing("role"))?;
    let runner = runner(section, services)?;
    let models = section.list_of("models", |text, place| model(text, place, services))?;
    if models.is_empty() && !runner.is_outside() {
        return Err(section.missing("models"));
    }
    let servers = section.list_of("servers", |server, place| {
        let mut known = services.servers.iter();
        match known.any(|(id, _)| id.as_str() == server) {
            true => Ok(server.into()),
            false => Err(FileError::UnknownServer {
                place,
                server: quote(&server),
            }),
        }
    })?;
    Ok(AgentSettings {
        name: section.text("name")?.unwrap_or_else(|| id.to_owned()),
        role,
        prompt: section.text("prompt")?,
        prompt_append: section.text("prompt_append")?,
        models,
        tuning: tuning(section, services)?,
        runner,
        servers,
        skills: section.list("skills")?,
        permissions: permissions(section, role::permissions(role))?,
    })
}

fn tuning(agent: &Section, services: &Services) -> Result<Tuning> {
    let temperature = agent
        .rate("temperature")
        .ok()
        .filter(|it| it.is_none_or(|it| it <= 2.0));
    let options = agent.text("options").ok().filter(|text| {
        text.as_deref()
            .is_none_or(|text| serde_json::from_str::<Map<String, Value>>(text).is_ok())
    });
    let mut model_efforts = Vec::new();
    if let Some(table) = agent.section("model_efforts", "[agents.model_efforts]")? {
        for name in table.keys() {
            let model = model(name.to_owned(), table.place(name), services)?;
            model_efforts.extend(table.choice(name, named::<Effort>())?.map(|it| (model, it)));
        }
    }
    let stronger = agent
        .text("stronger")?
        .map(|text| model(text, agent.place("stronger"), services));
    Ok(Tuning {
        temperature: temperature.ok_or_else(|| agent.wrong_form("temperature", "0 … 2"))?,
        effort: agent.choice("effort", named::<Effort>())?,
        model_efforts,
        options: options.ok_or_else(|| agent.wrong_form("options", r#"'{"top_p": 0.9}'"#))?,
        stronger: stronger.transpose()?,
        sees_images: agent.flag("sees_images")?,
    })
}

fn runner(agent: &Section, services: &mut Services) -> Result<RunnerSettings> {
    let unconfined_commands = agent.flag("unconfined_commands")?.unwrap_or_default();
    if agent.has("acp") {
        agent.exclude(&[OF_BUILT_IN, &["openclaw"]].concat(), "acp")?;
        let command = agent.command("acp")?;
        if super::holds_key(&command.join(" ")) {
            return Err(FileError::KeyInCommand {
                place: agent.place("acp"),
            });
        }
        return Ok(RunnerSettings::Acp(AcpAgent {
            command,
            model: agent.text("acp_model")?,
            mode: agent.text("acp_mode")?,
            variables: agent.list_of("acp_env", variable)?,
            unconfined: agent.flag("unconfined")?.unwrap_or_default(),
            unconfined_commands,
        }));
    }
    if let Some(section) = agent.section("openclaw", "[agents.openclaw]")? {
        agent.exclude(&[OF_BUILT_IN, OF_ACP].concat(), "openclaw")?;
        let section = section.with_keys(OPENCLAW_KEYS)?;
        return Ok(RunnerSettings::Openclaw(GatewayAgent {
            gateway: service::gateway(&section, services)?,
            agent: section.text("agent")?.unwrap_or_else(|| "main".to_owned()),
            unconfined_commands,
        }));
    }
    if agent.has("models") {
        agent.exclude(&[OF_ACP, &["unconfined_commands"]].concat(), "models")?;
    }
    Ok(RunnerSettings::BuiltIn)
}

/// Only the first slash divides, since many models have one in their name.
fn model(text: String, place: String, services: &Services) -> Result<ModelRef> {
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
    if !services
        .providers
        .iter()
        .any(|(id, _)| id.as_str() == provider)
    {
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
