//! `import` and `export`.

use std::path::Path;

use convene_engine::Engine;
use convene_protocol::{
    Access, FileError, FoundAgent, Network, Permissions, Result, RunnerSettings, TeamPreview,
    command::{AgentsImport, AgentsPreview, GetTeamPreview, TeamImport},
};
use serde_json::{Value, json};

use crate::{
    args::Import,
    exit::Exit,
    interrupt::Interrupt,
    questions::{self, Reply},
    terminal,
    wording::{block, say, words},
};

pub fn is_team_file(path: &Path) -> bool {
    let ending = path.extension();
    ending.is_some_and(|ending| ending.eq_ignore_ascii_case("toml"))
}

pub async fn export(engine: &Engine, team: &str) -> Result<Exit> {
    let team = engine.team_named(team).await?;
    // Where the output goes is not known, so no folder is written relative to it.
    let text = engine.team_text(&team.id, Path::new("")).await?;
    terminal::print(text.trim_end())?;
    Ok(Exit::Success)
}

pub async fn import(engine: &Engine, import: Import, interrupt: Interrupt) -> Result<Exit> {
    match import.paths.as_slice() {
        [path] if is_team_file(path) => team(engine, path, &import, interrupt).await,
        paths if paths.iter().any(|path| is_team_file(path)) => {
            terminal::note(&say!("team_file_alone"));
            Ok(Exit::BadInput)
        }
        _ => agents(engine, &import).await,
    }
}

async fn agents(engine: &Engine, import: &Import) -> Result<Exit> {
    let paths: Vec<_> = import
        .paths
        .iter()
        .map(|it| it.display().to_string())
        .collect();
    let preview = AgentsPreview {
        paths: paths.clone(),
    };
    let found = engine.agents_preview(preview).await?;
    if !found.refused.is_empty() {
        for error in &found.refused {
            terminal::note(&words().error(error));
        }
        terminal::note(&say!("nothing_imported"));
        return Ok(Exit::BadInput);
    }
    if found.agents.is_empty() {
        let path = paths.join(", ");
        return Err(FileError::NoAgentFiles { path }.into());
    }

    let mut closing = vec![say!("preview_only")];
    if !import.preview {
        let agents = found.agents.clone();
        let mut made = engine.agents_import(AgentsImport { agents }).await?;
        closing = vec![say!("imported", count = made.len())];
        made.retain(|it| it.settings.models.is_empty() && !it.settings.runner.is_outside());
        let names: Vec<_> = made.iter().map(|agent| agent.handle.as_str()).collect();
        closing.extend((!names.is_empty()).then(|| say!("need_model", items = names.join(", "))));
    }
    let shown: Vec<_> = found.agents.iter().map(described).collect();
    let object = |agent: &FoundAgent| json!({ "id": agent.id, "description": agent.description, "tools": agent.tools });
    if import.json {
        terminal::note(&shown.join("\n"));
        terminal::print(&Value::from_iter(found.agents.iter().map(object)).to_string())?;
    } else {
        terminal::print(&shown.join("\n"))?;
    }
    terminal::note(&closing.join("\n"));
    Ok(Exit::Success)
}

fn listed(key: &str, items: &[String]) -> Option<String> {
    (!items.is_empty()).then(|| say!(key, items = items.join(", ")))
}

fn described(agent: &FoundAgent) -> String {
    let mut lines = Vec::from_iter(agent.description.lines().next().map(str::to_owned));
    lines.push(listed("agent_tools", &agent.tools).unwrap_or_else(|| say!("agent_no_tools")));
    lines.extend(listed("agent_asks", &asked_for(agent.settings.permissions)));
    lines.extend(listed("agent_added", &agent.added));
    lines.extend(listed("agent_left_out", &agent.left_out));
    block(format!("{} ({})", agent.id, agent.path), lines)
}

/// The permissions as a team file spells them.
fn asked_for(permissions: Permissions) -> Vec<String> {
    let all = [
        ("read", permissions.read),
        ("write", permissions.write),
        ("commands", permissions.commands),
        ("web", permissions.web),
    ];
    let asked = all.into_iter().filter(|(_, access)| *access == Access::Ask);
    asked.map(|(name, _)| name.to_owned()).collect()
}

async fn team(
    engine: &Engine,
    path: &Path,
    import: &Import,
    mut interrupt: Interrupt,
) -> Result<Exit> {
    let path = path.display().to_string();
    let preview = GetTeamPreview { path: path.clone() };
    let preview = engine.team_preview(preview).await?;
    let addresses = preview.addresses.iter();
    let addresses = addresses.map(|(url, variable)| json!({ "url": url, "variable": variable }));
    let object = json!({
        "name": preview.name,
        "auto_approve": preview.settings.auto_approve,
        "commands": preview.commands,
        "addresses": addresses.collect::<Value>(),
    });
    // Whoever is asked must see it, wherever the output goes.
    terminal::note(&team_page(&preview));
    if import.json {
        terminal::print(&object.to_string())?;
    }
    if import.preview {
        terminal::note(&say!("preview_only"));
        return Ok(Exit::Success);
    }
    let agreed = async {
        import.accept
            || terminal::has_user()
                && matches!(questions::propose(say!("ask_import")).await, Reply::Yes)
    };
    if interrupt.unless(agreed).await != Some(true) {
        terminal::note(&say!("next_accept"));
        return Ok(Exit::Waiting);
    }
    let digest = preview.digest;
    let team = engine.team_import(TeamImport { path, digest }).await?;
    terminal::note(&say!("imported_team", name = team.name));
    Ok(Exit::Success)
}

fn team_page(team: &TeamPreview) -> String {
    let names = |pick: fn(&RunnerSettings) -> bool| -> Vec<_> {
        let agents = team.agents.iter().filter(|agent| pick(&agent.runner));
        agents.map(|agent| agent.name.clone()).collect()
    };
    let unasked = |runner: &RunnerSettings| match runner {
        RunnerSettings::BuiltIn => false,
        RunnerSettings::Acp(agent) => agent.unconfined_commands,
        RunnerSettings::Openclaw(agent) => agent.unconfined_commands,
    };
    let mut lines = Vec::from_iter(listed("team_agents", &names(|_| true)));
    lines.extend(listed("team_folder", team.settings.folder.as_slice()));
    lines.extend(listed("team_copies", &team.settings.copy_files));
    lines.extend(listed("team_secrets", &team.settings.shared_secrets));
    lines.extend(listed("team_hosts", &team.settings.allowed_hosts));
    let networks = [team.settings.checks_network, team.settings.commands_network];
    lines.extend(
        networks
            .contains(&Network::Open)
            .then(|| say!("team_network")),
    );
    lines.extend(
        team.settings
            .auto_approve
            .then(|| say!("team_auto_approve")),
    );
    lines.extend(listed("unconfined", &team.unconfined));
    lines.extend(listed("team_unasked", &names(unasked)));
    let commands = team.commands.iter();
    lines.extend(commands.map(|command| block(say!("team_runs"), [command.clone()])));
    lines.extend(team.addresses.iter().map(|(url, variable)| match variable {
        Some(variable) => say!("team_sends", url = url, variable = variable),
        None => say!("team_calls", url = url),
    }));
    block(team.name.clone(), lines)
}
