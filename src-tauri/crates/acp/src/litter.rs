//! Empty files that a program's own sandbox makes in a copy to mount over, and may leave there.

use convene_agent::{Host, Journal, Turn};
use convene_protocol::{AcpAgent, Result};

use crate::{
    preset::{self, Kind},
    session::Mark,
};

/// With `security.toolSandboxing`.
const GEMINI: &[&str] = &[".geminiignore", ".gitignore"];
/// With `sandbox.enabled`, when it is ended during a command.
const CLAUDE_CODE: &[&str] = &[
    ".bash_profile",
    ".bashrc",
    ".claude/agents",
    ".claude/commands",
    ".claude/hooks",
    ".claude/launch.json",
    ".claude/loop.md",
    ".claude/output-styles",
    ".claude/routines",
    ".claude/scheduled_tasks.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".claude/skills",
    ".claude/workflows",
    ".gitconfig",
    ".gitmodules",
    ".idea",
    ".mcp.json",
    ".profile",
    ".ripgreprc",
    ".vscode",
    ".zprofile",
    ".zshrc",
];

/// The paths, from the project's root, at which the program may have left one in a turn that has
/// ended, in whatever way. A path that one of the turn's tool calls was about is the agent's own.
pub async fn possible_litter(
    agent: &AcpAgent,
    turn: &Turn,
    host: &dyn Host,
) -> Result<Vec<&'static str>> {
    let journal = Journal::open(crate::RUNTIME, turn, host).await?;
    let mark: Mark = journal.latest_mark().unwrap_or_default();
    let preset = preset::calling_itself(&mark.program).or(preset::started_by(&agent.command));
    let paths = match preset.map(|it| it.kind) {
        Some(Kind::ClaudeCode) => CLAUDE_CODE,
        Some(Kind::Gemini) => GEMINI,
        Some(Kind::Codex | Kind::OpenCode) | None => &[],
    };
    let tools = journal.tools();
    let is_used = |path: &str| {
        tools
            .iter()
            .any(|it| it.subject.trim_start_matches("./") == path)
    };
    Ok(paths
        .iter()
        .copied()
        .filter(|path| !is_used(path))
        .collect())
}
