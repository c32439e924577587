//! Reads and writes a team file. Whatever it refuses, it refuses with the line and the cause.

mod agent;
mod location;
mod preview;
mod provider;
mod quote;
mod roundtable;
mod section;
mod service;
mod source;
mod write;

use convene_documents::text_file::{self, TextFile};
use convene_flow::scope::Scope;
use convene_protocol::{
    AgentSettings, FileError, GatewayId, GatewaySettings, Handle, MAX_BOARD_DAYS, ModelRef,
    Network, ProviderId, ProviderSettings, Role, ServerId, ServerSettings, TeamSettings,
};

use section::Section;

pub use location::Location;
pub use location::{from_home, real};
pub use preview::preview;
pub use quote::{holds_key, quote};
pub use roundtable::rename as rename_at_table;
pub use write::write;

type Result<T> = std::result::Result<T, FileError>;

/// A team as its file describes it, with the ids that the file gives.
#[derive(Clone, Debug, PartialEq)]
pub struct TeamFile {
    pub name: String,
    pub controller: Handle,
    pub settings: TeamSettings,
    pub services: Services,
    pub agents: Vec<(Handle, AgentSettings)>,
}

/// What a team's agents rely on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Services {
    pub providers: Vec<(ProviderId, ProviderSettings)>,
    pub gateways: Vec<(GatewayId, GatewaySettings)>,
    pub servers: Vec<(ServerId, ServerSettings)>,
}

const UNLIMITED: &str = "unlimited";

const KEYS: &[&str] = &[
    "name",
    "controller",
    "folder",
    "checks",
    "off_limits",
    "budget_tokens",
    "max_parallel",
    "parallel_checks",
    "setup",
    "copy_files",
    "shared_secrets",
    "checks_network",
    "commands_network",
    "local_only",
    "allowed_hosts",
    "auto_approve",
    "controller_works",
    "rule_paths",
    "board_days",
    "roundtable",
    "providers",
    "servers",
    "agents",
];

pub fn read(location: &Location) -> Result<TeamFile> {
    parse(location, &text_file::bytes(location.file)?)
}

/// What `bytes` would mean in a file at `location`.
pub fn parse(location: &Location, bytes: &[u8]) -> Result<TeamFile> {
    let path = location.file;
    let file = TextFile::decode(path, bytes)?;
    let document = source::parse(&file)?;
    let top = Section::top(&file, &document).with_keys(KEYS)?;

    let mut services = Services {
        providers: provider::read_all(&top)?,
        gateways: Vec::new(),
        servers: service::servers(&top, location)?,
    };
    let agents = agent::read_all(&top, &mut services)?;
    let stem = || {
        path.file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    Ok(TeamFile {
        name: top.text("name")?.unwrap_or_else(stem),
        controller: controller(&top, &agents)?,
        settings: settings(&top, location, &agents)?,
        services,
        agents,
    })
}

/// Every place in which an agent names a model.
pub fn models_of(agent: &mut AgentSettings) -> impl Iterator<Item = &mut ModelRef> {
    let with_effort = agent
        .tuning
        .model_efforts
        .iter_mut()
        .map(|(model, _)| model);
    agent
        .models
        .iter_mut()
        .chain(&mut agent.tuning.stronger)
        .chain(with_effort)
}

/// The agent that the file names, else its first lead, else its first agent.
fn controller(top: &Section, agents: &[(Handle, AgentSettings)]) -> Result<Handle> {
    let lead = agents.iter().find(|(_, agent)| agent.role == Role::Lead);
    let Some((default, _)) = lead.or(agents.first()) else {
        return Err(FileError::NoAgents {
            place: top.place("agents"),
        });
    };
    let named = top.choice("controller", agents.iter().map(|(id, _)| (id.as_str(), id)))?;
    Ok(named.unwrap_or(default).clone())
}

fn network(top: &Section, key: &'static str) -> Result<Network> {
    Ok(match top.flag(key)? {
        None => Network::Proxy,
        Some(true) => Network::Open,
        Some(false) => Network::Off,
    })
}

fn patterns(top: &Section, key: &'static str) -> Result<Vec<String>> {
    top.list_of(key, |pattern, place| {
        match Scope::new(std::slice::from_ref(&pattern)) {
            Ok(_) => Ok(pattern),
            Err(_) => Err(FileError::BadPattern {
                place,
                pattern: quote(&pattern),
            }),
        }
    })
}

fn settings(
    top: &Section,
    location: &Location,
    agents: &[(Handle, AgentSettings)],
) -> Result<TeamSettings> {
    let default = TeamSettings::default();
    top.check_backslashes("off_limits")?;
    top.check_backslashes("copy_files")?;
    top.check_backslashes("rule_paths")?;
    top.check_backslashes("shared_secrets")?;
    Ok(TeamSettings {
        folder: top.path("folder")?.map(|folder| location.resolve(&folder)),
        checks: top.list("checks")?,
        off_limits: patterns(top, "off_limits")?,
        budget_tokens: top
            .limit_or_none("budget_tokens")?
            .unwrap_or(default.budget_tokens),
        max_parallel: top.limit("max_parallel")?.unwrap_or(default.max_parallel),
        parallel_checks: top
            .flag("parallel_checks")?
            .unwrap_or(default.parallel_checks),
        setup: top.text("setup")?,
        copy_files: top.list_of("copy_files", |path, _| Ok(path.replace('\\', "/")))?,
        shared_secrets: patterns(top, "shared_secrets")?,
        checks_network: network(top, "checks_network")?,
        commands_network: network(top, "commands_network")?,
        local_only: top.flag("local_only")?.unwrap_or(default.local_only),
        allowed_hosts: top.list("allowed_hosts")?,
        grants: default.grants,
        auto_approve: top.flag("auto_approve")?.unwrap_or(default.auto_approve),
        controller_works: top
            .flag("controller_works")?
            .unwrap_or(default.controller_works),
        rule_paths: match top.has("rule_paths") {
            true => top.list_of("rule_paths", |path, _| Ok(path.replace('\\', "/")))?,
            false => default.rule_paths,
        },
        board_days: top
            .up_to("board_days", MAX_BOARD_DAYS)?
            .unwrap_or(default.board_days),
        roundtable: roundtable::read(top, agents)?,
    })
}
