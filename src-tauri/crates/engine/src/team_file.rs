//! Reads a team file. Whatever it refuses, it refuses with the line and the cause.

mod agent;
mod provider;
mod quote;
mod section;
mod source;

use std::path::Path;

use convene_flow::scope::Scope;
use convene_protocol::{
    AgentSettings, FileError, Handle, ProviderId, ProviderSettings, Role, TeamSettings,
};

use quote::quote;
use section::Section;
use source::Source;

type Result<T> = std::result::Result<T, FileError>;

/// A team as its file describes it, with the ids that the file gives.
#[derive(Clone, Debug, PartialEq)]
pub struct TeamFile {
    pub name: String,
    pub controller: Handle,
    pub settings: TeamSettings,
    pub providers: Vec<(ProviderId, ProviderSettings)>,
    pub agents: Vec<(Handle, AgentSettings)>,
}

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
    "checks_network",
    "commands_network",
    "local_only",
    "allowed_hosts",
    "providers",
    "agents",
];

pub fn read(path: &Path) -> Result<TeamFile> {
    parse(path, &source::bytes(path)?)
}

/// What `bytes` would mean in a file at `path`.
pub fn parse(path: &Path, bytes: &[u8]) -> Result<TeamFile> {
    let source = Source::decode(path, bytes)?;
    let absolute = std::path::absolute(path).map_err(|error| source::unreadable(path, &error))?;
    let document = source.parse()?;
    let top = Section::top(&source, &document).with_keys(KEYS)?;

    let providers = provider::read_all(&top)?;
    let agents = agent::read_all(&top, &providers)?;
    let stem = || {
        path.file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    Ok(TeamFile {
        name: top.text("name")?.unwrap_or_else(stem),
        controller: controller(&top, &agents)?,
        settings: settings(&top, &absolute)?,
        providers,
        agents,
    })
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

fn settings(top: &Section, file: &Path) -> Result<TeamSettings> {
    let default = TeamSettings::default();
    let budget_tokens = match top.text("budget_tokens") {
        Ok(Some(word)) if word == "unlimited" => None,
        _ => top.limit("budget_tokens")?.or(default.budget_tokens),
    };
    top.check_backslashes("off_limits")?;
    top.check_backslashes("copy_files")?;
    Ok(TeamSettings {
        folder: top.path("folder")?.map(|folder| resolve(&folder, file)),
        checks: top.list("checks")?,
        off_limits: top.list_of("off_limits", |pattern, place| {
            match Scope::new(std::slice::from_ref(&pattern)) {
                Ok(_) => Ok(pattern),
                Err(_) => Err(FileError::BadPattern {
                    place,
                    pattern: quote(&pattern),
                }),
            }
        })?,
        budget_tokens,
        max_parallel: top.limit("max_parallel")?.unwrap_or(default.max_parallel),
        parallel_checks: top
            .flag("parallel_checks")?
            .unwrap_or(default.parallel_checks),
        setup: top.text("setup")?,
        copy_files: top.list_of("copy_files", |path, _| Ok(path.replace('\\', "/")))?,
        checks_network: top
            .flag("checks_network")?
            .unwrap_or(default.checks_network),
        commands_network: top
            .flag("commands_network")?
            .unwrap_or(default.commands_network),
        local_only: top.flag("local_only")?.unwrap_or(default.local_only),
        allowed_hosts: top.list("allowed_hosts")?,
        grants: default.grants,
    })
}

/// `folder` starts at the home folder if it begins with `~`, and otherwise beside the file.
fn resolve(folder: &str, file: &Path) -> String {
    // A file that was written on Windows works elsewhere too.
    let folder = &folder.replace('\\', std::path::MAIN_SEPARATOR_STR);
    let path = match (Path::new(folder).strip_prefix("~"), dirs::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => file.parent().unwrap_or(file).join(folder),
    };
    // A folder that is missing is reported when a run needs it.
    dunce::canonicalize(&path)
        .unwrap_or(path)
        .display()
        .to_string()
}
