//! Reads and writes a team file. Whatever it refuses, it refuses with the line and the cause.

mod agent;
mod gateway;
mod location;
mod node;
mod preview;
mod provider;
mod quote;
mod roundtable;
mod server;
mod settings;
mod syntax;
mod value;
mod write;

use convene_documents::text_file::{self, TextFile};
use convene_protocol::{
    AgentSettings, FileError, GatewayId, GatewaySettings, Handle, ModelRef, ProviderId,
    ProviderSettings, Role, SETTINGS, ServerId, ServerSettings, TeamSettings,
};

use self::node::Node;

pub use location::{Location, from_home, real};
pub use preview::preview;
pub use quote::{holds_key, quote};
pub use roundtable::rename as rename_at_table;
pub use write::write;

type Result<T, E = FileError> = std::result::Result<T, E>;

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

/// The keys at the top of the file, besides those of [`SETTINGS`].
const KEYS: [&str; 7] = [
    "name",
    "controller",
    "folder",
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
    let file = TextFile::decode(location.file, bytes)?;
    let document = syntax::parse(&file)?;
    let top = Node::top(&file, &document);
    // A misspelt `off_limits` would silently protect nothing.
    let known = || KEYS.into_iter().chain(SETTINGS.iter().map(|it| it.0));
    let is_unknown = |it: &Node| !known().any(|key| key == it.key);
    if let Some(entry) = top.children().into_iter().find(is_unknown) {
        return Err(entry.unknown(known()));
    }

    let providers = top.get("providers").entries("[providers.NAME]")?;
    let servers = top.get("servers").entries("[servers.NAME]")?;
    let mut services = Services {
        providers: providers.map(provider::read).collect::<Result<_>>()?,
        gateways: Vec::new(),
        servers: (servers.map(|it| server::read(it, location))).collect::<Result<_>>()?,
    };
    let agents = agent::read_all(top.get("agents"), &mut services)?;
    let mut settings = TeamSettings {
        folder: top.get("folder").path()?.map(|it| location.resolve(&it)),
        roundtable: roundtable::read(top.get("roundtable"), &agents)?,
        ..TeamSettings::default()
    };
    settings::read(top, &mut settings)?;
    let stem = location.file.file_stem().unwrap_or_default();
    Ok(TeamFile {
        name: top
            .get("name")
            .text()?
            .unwrap_or_else(|| stem.display().to_string()),
        controller: controller(top, &agents)?,
        settings,
        services,
        agents,
    })
}

/// The agent that the file names, else its first lead, else its first agent.
fn controller(top: Node, agents: &[(Handle, AgentSettings)]) -> Result<Handle> {
    let lead = agents.iter().find(|(_, agent)| agent.role == Role::Lead);
    let Some((default, _)) = lead.or(agents.first()) else {
        let place = top.get("agents").place();
        return Err(FileError::NoAgents { place });
    };
    let ids = agents.iter().map(|it| (it.0.as_str(), &it.0));
    let named = top.get("controller").choose(ids)?;
    Ok(named.unwrap_or(default).clone())
}

/// Every place in which an agent names a model.
pub fn models_of(agent: &mut AgentSettings) -> impl Iterator<Item = &mut ModelRef> {
    let tuning = &mut agent.tuning;
    let with_effort = tuning.model_efforts.iter_mut().map(|it| &mut it.0);
    let called = agent.models.iter_mut().chain(&mut tuning.stronger);
    called.chain(with_effort)
}
