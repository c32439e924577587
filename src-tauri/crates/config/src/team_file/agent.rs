//! The `[[agents]]` sections.

use std::{collections::HashSet, iter::zip};

use convene_flow::role;
use convene_protocol::{
    Access, AcpAgent, AgentSettings, FileError, GatewayAgent, Handle, ModelRef, Permissions,
    RunnerSettings, Tuning,
};
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::{Map, Value, json};

use super::{
    Result, Services, gateway, holds_key,
    node::{Node, filled},
    quote,
    value::{list, name_of, table, unless, variable, variants},
};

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

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct AgentSection {
    id: Option<String>,
    name: Option<String>,
    role: Option<String>,
    models: Option<Vec<String>>,
    servers: Option<Vec<String>>,
    skills: Option<Vec<String>>,
    acp: Option<Vec<String>>,
    acp_model: Option<String>,
    acp_mode: Option<String>,
    acp_env: Option<Vec<String>>,
    unconfined: Option<bool>,
    /// See [`gateway`].
    openclaw: Option<Value>,
    unconfined_commands: Option<bool>,
    /// A number from 0 to 2.
    temperature: Option<Value>,
    effort: Option<String>,
    /// An effort for each model.
    model_efforts: Option<Value>,
    /// A JSON object, as text.
    options: Option<Value>,
    stronger: Option<String>,
    sees_images: Option<bool>,
    /// An access for each of [`permissions`].
    permissions: Option<Value>,
    prompt: Option<String>,
    prompt_append: Option<String>,
}

/// The gateways that the agents name are added to `services`.
pub fn read_all(list: Node, services: &mut Services) -> Result<Vec<(Handle, AgentSettings)>> {
    if list.read::<Vec<IgnoredAny>>().is_err() {
        return Err(list.not_section("[[agents]]"));
    }
    let (mut agents, mut ids) = (Vec::new(), HashSet::new());
    for node in list.children() {
        let section: AgentSection = node.section("[[agents]]")?;
        let at = node.get("id");
        let own = at.require(filled(section.id.clone()))?;
        // An id follows `@` in a message, where a space would end it and case is not told apart.
        let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
        if !own.chars().all(is_plain) {
            let (place, id) = (at.place(), quote(&own));
            return Err(FileError::BadId { place, id });
        } else if !ids.insert(own.to_lowercase()) {
            let (place, id) = (at.place(), quote(&own));
            return Err(FileError::DuplicateId { place, id });
        }
        agents.push((own.as_str().into(), read(&own, node, section, services)?));
    }
    Ok(agents)
}

fn read(
    id: &str,
    node: Node,
    section: AgentSection,
    services: &mut Services,
) -> Result<AgentSettings> {
    let by_id = variants().find(|it| it.0 == id).map(|it| it.1);
    let role = node.get("role").choose(variants())?;
    let role = node.get("role").require(role.or(by_id))?;
    let runner = runner(node, &section, services)?;
    let tuning = tuning(node, &section, services)?;
    let models = node.get("models").items()?.map(|it| model(it, services));
    let models = models.collect::<Result<Vec<_>>>()?;
    if !runner.is_outside() {
        node.get("models").require(models.first())?;
    }
    let server = |(name, at): (String, Node)| {
        let known = services.servers.iter().find(|it| it.0.as_str() == name);
        let unknown = || FileError::UnknownServer {
            place: at.place(),
            server: quote(&name),
        };
        known.map(|it| it.0.clone()).ok_or_else(unknown)
    };
    let mut own = role::permissions(role);
    for entry in node.get("permissions").entries("[agents.permissions]")? {
        let mut all = permissions(&mut own);
        let Some((_, access)) = all.iter_mut().find(|it| it.0 == entry.key) else {
            return Err(entry.unknown(all.iter().map(|it| it.0)));
        };
        **access = entry.choose(variants())?.unwrap_or(**access);
    }
    Ok(AgentSettings {
        custom_role: None,
        name: filled(section.name).unwrap_or_else(|| id.to_owned()),
        role,
        prompt: filled(section.prompt),
        prompt_append: filled(section.prompt_append),
        models,
        tuning,
        runner,
        servers: (node.get("servers").items()?.map(server)).collect::<Result<_>>()?,
        skills: Vec::from_iter(node.get("skills").items()?.map(|it| it.0)),
        permissions: own,
    })
}

fn tuning(node: Node, section: &AgentSection, services: &Services) -> Result<Tuning> {
    let (heat, options) = (node.get("temperature"), node.get("options"));
    let is_in_range = |it: &Option<f64>| it.is_none_or(|it| (0.0..=2.0).contains(&it));
    let temperature = heat.read().ok().filter(is_in_range);
    let is_object = |text: &str| serde_json::from_str::<Map<String, Value>>(text).is_ok();
    let json = options.text().ok();
    let json = json.filter(|it| it.as_deref().is_none_or(is_object));
    let mut model_efforts = Vec::new();
    let efforts = node.get("model_efforts");
    for entry in efforts.entries("[agents.model_efforts]")? {
        let model = model((entry.key.to_owned(), entry), services)?;
        model_efforts.extend(entry.choose(variants())?.map(|it| (model, it)));
    }
    let stronger = filled(section.stronger.clone()).map(|it| (it, node.get("stronger")));
    Ok(Tuning {
        temperature: temperature.ok_or_else(|| heat.wrong_form("0 … 2"))?,
        effort: node.get("effort").choose(variants())?,
        model_efforts,
        options: json.ok_or_else(|| options.wrong_form(r#"'{"top_p": 0.9}'"#))?,
        stronger: stronger.map(|it| model(it, services)).transpose()?,
        sees_images: section.sees_images,
    })
}

fn runner(node: Node, section: &AgentSection, services: &mut Services) -> Result<RunnerSettings> {
    let unconfined_commands = section.unconfined_commands.unwrap_or_default();
    if section.acp.is_some() {
        node.exclude(&[OF_BUILT_IN, &["openclaw"]].concat(), "acp")?;
        let command = node.get("acp").command()?;
        if holds_key(&command.join(" ")) {
            let place = node.get("acp").place();
            return Err(FileError::KeyInCommand { place });
        }
        let variables = node.get("acp_env").items()?;
        return Ok(RunnerSettings::Acp(AcpAgent {
            command,
            model: filled(section.acp_model.clone()),
            mode: filled(section.acp_mode.clone()),
            variables: variables.map(variable).collect::<Result<_>>()?,
            unconfined: section.unconfined.unwrap_or_default(),
            unconfined_commands,
        }));
    } else if section.openclaw.is_some() {
        node.exclude(&[OF_BUILT_IN, OF_ACP].concat(), "openclaw")?;
        let (gateway, agent) = gateway::read(node.get("openclaw"), services)?;
        return Ok(RunnerSettings::Openclaw(GatewayAgent {
            gateway,
            agent,
            unconfined_commands,
        }));
    } else if section.models.is_some() {
        node.exclude(&[OF_ACP, &["unconfined_commands"]].concat(), "models")?;
    }
    Ok(RunnerSettings::BuiltIn)
}

/// Reads `provider/model`. Only the first slash divides, since many models have one in their name.
fn model((text, node): (String, Node), services: &Services) -> Result<ModelRef> {
    let (provider, model) = text.split_once('/').unwrap_or_default();
    let (provider, model) = (provider.trim(), model.trim().to_owned());
    let mut known = services.providers.iter();
    if provider.is_empty() || model.is_empty() {
        let (place, model) = (node.place(), quote(&text));
        Err(FileError::BadModel { place, model })
    } else if known.any(|it| it.0.as_str() == provider) {
        let provider = provider.into();
        Ok(ModelRef { provider, model })
    } else {
        let (place, provider) = (node.place(), quote(provider));
        Err(FileError::UnknownProvider { place, provider })
    }
}

fn permissions(all: &mut Permissions) -> [(&'static str, &mut Access); 5] {
    [
        ("read", &mut all.read),
        ("write", &mut all.write),
        ("commands", &mut all.commands),
        ("web", &mut all.web),
        ("questions", &mut all.questions),
    ]
}

pub fn write(id: &Handle, agent: &AgentSettings, services: &Services) -> Value {
    let (mut own, mut usual) = (agent.permissions, role::permissions(agent.role));
    let pairs = zip(permissions(&mut own), permissions(&mut usual));
    let changed = pairs.filter(|(own, usual)| own != usual);
    let common = AgentSection {
        id: Some(id.to_string()),
        name: unless(agent.name.clone(), id.as_str()),
        role: Some(name_of(agent.role)),
        sees_images: agent.tuning.sees_images,
        permissions: table(changed.map(|((key, access), _)| (key, name_of(*access)))),
        prompt: agent.prompt.clone(),
        prompt_append: agent.prompt_append.clone(),
        ..AgentSection::default()
    };
    let tuning = &agent.tuning;
    let model = |it: &ModelRef| format!("{}/{}", it.provider, it.model);
    let efforts = tuning.model_efforts.iter();
    let section = match &agent.runner {
        RunnerSettings::BuiltIn => AgentSection {
            models: list(agent.models.iter().map(model)),
            servers: list(&agent.servers),
            skills: list(&agent.skills),
            temperature: tuning.temperature.map(Value::from),
            effort: tuning.effort.map(name_of),
            model_efforts: table(efforts.map(|it| (model(&it.0), name_of(it.1)))),
            options: tuning.options.clone().map(Value::from),
            stronger: tuning.stronger.as_ref().map(model),
            ..common
        },
        RunnerSettings::Acp(acp) => AgentSection {
            acp: list(&acp.command),
            acp_model: acp.model.clone(),
            acp_mode: acp.mode.clone(),
            acp_env: list(&acp.variables),
            unconfined: unless(acp.unconfined, false),
            unconfined_commands: unless(acp.unconfined_commands, false),
            ..common
        },
        RunnerSettings::Openclaw(on) => AgentSection {
            openclaw: gateway::write(on, services),
            unconfined_commands: unless(on.unconfined_commands, false),
            ..common
        },
    };
    json!(section)
}
