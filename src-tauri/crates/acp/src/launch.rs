//! How a member's program is started.

use std::path::Path;

use convene_protocol::{AcpAgent, AcpError, Result};
use convene_runtime::Turn;
use convene_workspace::Program;

use crate::{
    Setting, fingerprint, make_folder, opencode,
    preset::{self, OPENCODE, Preset},
};

pub struct Launch {
    pub program: Program,
    pub preset: Option<&'static Preset>,
    /// What errors call it.
    pub name: String,
    pub sign_in: Option<String>,
}

impl Launch {
    /// Without a turn, it is only to be asked what it offers.
    pub async fn new(
        folder: &Path,
        agent: &AcpAgent,
        setting: &Setting,
        turn: Option<&Turn>,
    ) -> Result<Self> {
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
            preset,
            name: preset.map_or(first.as_str(), |it| it.name).to_owned(),
            sign_in: None,
        };
        if let Some(worktree) = turn.and_then(|turn| turn.worktree.as_ref()) {
            launch.program.variables = worktree.repointed_variables().await;
        }
        if let Some(preset) = preset {
            launch.sign_in = Some(preset.sign_in(folder).await);
            if let Some(ours) = preset.stand_in(first, folder).await {
                launch.program.command[0] = ours;
            }
        }
        // Any script may turn out to start OpenCode, and its variables mean nothing to the others.
        if preset.is_none_or(|preset| *preset == OPENCODE) {
            match opencode::configure(&mut launch.program, folder, agent, setting, turn).await {
                Err(error) if preset.is_none() => tracing::warn!(?error, "no rules for OpenCode"),
                other => other?,
            }
        }
        Ok(launch)
    }

    /// Equal for launches that one process can serve.
    pub fn fingerprint(&self) -> String {
        let Program {
            command,
            folder,
            hidden_variables,
            inherited,
            variables,
        } = &self.program;
        fingerprint((command, folder, hidden_variables, inherited, variables))
    }
}
