//! How a member's program is started.

use std::path::{Path, PathBuf};

use convene_process::{Program, user_env};
use convene_protocol::{Access, AcpAgent, AcpError, Result};
use convene_runtime::Turn;

use crate::{
    Setting, codex, fingerprint, gemini, make_folder, opencode,
    preset::{self, Kind, Preset},
};

pub struct Launch {
    pub program: Program,
    /// The one that the command seems to start. The program's own word counts for more.
    pub preset: Option<&'static Preset>,
    /// What errors call it, until it has said who it is.
    pub name: String,
    /// Where we keep what we install.
    pub folder: PathBuf,
    pub codex_key: Option<codex::Key>,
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
            folder: folder.to_owned(),
            codex_key: None,
        };
        if let Some(worktree) = turn.and_then(|turn| turn.worktree.as_ref()) {
            launch.program.variables = worktree.repointed_variables().await;
            launch.program.wrapper = worktree.agent_fence(folder).await;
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
        Ok(launch)
    }

    /// Equal for launches that one process can serve.
    pub fn fingerprint(&self) -> String {
        let Program {
            command,
            folder,
            wrapper,
            hidden_variables,
            inherited,
            variables,
        } = &self.program;
        fingerprint((
            command,
            folder,
            wrapper,
            hidden_variables,
            inherited,
            variables,
        ))
    }
}

/// By the command, as in `env NAME=value opencode acp`, or else by the user's environment.
pub fn assigned(program: &Program, name: &str) -> Option<String> {
    let word = (program.command.iter().rev()).find_map(|word| value_in(word, name));
    let value = word.map(str::to_owned).or_else(|| user_env::var(name));
    value.filter(|value| !value.is_empty())
}

/// In place of any value that the command gives it.
pub fn assign(program: &mut Program, name: &str, value: String) {
    program.variables.insert(name.to_owned(), value);
    (program.command).retain(|word| value_in(word, name).is_none());
}

fn value_in<'a>(word: &'a str, name: &str) -> Option<&'a str> {
    word.strip_prefix(name)?.strip_prefix('=')
}
