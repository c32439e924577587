//! How a member's program is started.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    path::{Path, PathBuf},
};

use convene_agent::Turn;
use convene_process::Program;
use convene_protocol::{Access, AcpAgent, AcpError, Reach, Result};
use convene_workspace::{Confinement, State, View};

use crate::{
    CodingAgents, Setting, codex, gemini, make_folder, needs, opencode,
    preset::{self, Kind, Preset},
};

pub struct Launch {
    pub program: Program,
    pub confinement: Option<Confinement>,
    /// The one that the command seems to start. The program's own word counts for more.
    pub preset: Option<&'static Preset>,
    /// What errors call it, until it has said who it is.
    pub name: String,
    /// Where we keep what we install.
    pub folder: PathBuf,
    pub codex_key: Option<codex::Key>,
}

impl Launch {
    /// How to start the agent, for a turn and its session's folder, or with no `work` only to ask what it offers.
    pub async fn new(
        agents: &CodingAgents,
        agent: &AcpAgent,
        setting: &Setting,
        work: Option<(&Turn, &Path)>,
    ) -> Result<Self> {
        let (folder, turn) = (&agents.folder, work.map(|it| it.0));
        let first = agent.command.first().filter(|it| !it.trim().is_empty());
        let first = first.ok_or(AcpError::NoCommand)?;
        let preset = preset::started_by(&agent.command);
        let mut launch = Self {
            program: Program {
                command: agent.command.clone(),
                // Each session has a folder of its own.
                folder: make_folder(folder.join("empty")).await?,
                hidden_variables: setting.hidden_variables.clone(),
                inherited: agent.variables.clone(),
                ..Program::default()
            },
            confinement: None,
            preset,
            name: preset.map_or(first.as_str(), |it| it.name).to_owned(),
            folder: folder.to_owned(),
            codex_key: None,
        };
        if let Some(worktree) = turn.and_then(|turn| turn.worktree.as_ref()) {
            launch.program.variables = worktree.repointed_variables().await;
        }
        if let Some(preset) = preset
            && let Some(ours) = preset.stand_in(first, folder).await
        {
            launch.program.command[0] = ours;
        }
        // Any script may turn out to start any of them, and one's variables mean nothing to the others.
        let may_be = |kind| preset.is_none_or(|preset| preset.kind == kind);
        let may_search = turn.is_none_or(|turn| turn.permissions.web == Access::Allow);
        if may_be(Kind::Codex) {
            codex::configure(&mut launch.program, may_search);
            launch.codex_key = codex::Key::of(&launch.program, setting).await;
        }
        if may_be(Kind::Gemini) {
            gemini::configure(&mut launch.program, folder, may_search).await?;
        }
        if may_be(Kind::OpenCode) {
            match opencode::configure(&mut launch.program, folder, agent, setting, turn).await {
                Err(error) if preset.is_none() => tracing::warn!(?error, "no rules for OpenCode"),
                other => other?,
            }
        }
        if !agent.unconfined {
            launch.confinement = confine(agents, &launch.program, setting, work).await?;
        }
        Ok(launch)
    }

    /// Equal for launches that one process can serve.
    pub fn key(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::new().hash_one((&self.program, &self.confinement))
    }
}

async fn confine(
    agents: &CodingAgents,
    program: &Program,
    setting: &Setting,
    work: Option<(&Turn, &Path)>,
) -> Result<Option<Confinement>> {
    // Its sessions are kept with its folder, since one cannot be resumed in another.
    let name = work
        .map_or(&*agents.folder, |it| it.1)
        .display()
        .to_string();
    let mut needs = needs::of(program, setting, name).await;
    let ours = ["packages", "roles"].map(|it| agents.folder.join(it));
    let ours = ours.into_iter().chain([program.folder.clone()]);
    needs.state.extend(ours.map(|it| (it, State::ReadOnly)));
    let copy = work.and_then(|it| it.0.worktree.as_ref());
    let view = match (copy, work) {
        (Some(_), _) => {
            needs
                .hosts
                .push(Reach::of_local_port(agents.server.port().await?));
            View::Copy
        }
        (None, Some((_, folder))) => View::Folder(folder.to_owned()),
        (None, None) => View::Nothing,
    };
    Ok(Confinement::new(&agents.data, copy, view, needs).await?)
}
