//! The configuration that puts OpenCode under our rules. Left alone, it edits and runs without asking.

mod denials;
pub mod stamp;

use std::path::{Path, PathBuf};

use convene_agent::{Turn, json::merge};
use convene_process::Program;
use convene_protocol::{Access, AcpAgent, AcpError, Permissions, Result};
use serde_json::{Map, Value, json};

use crate::{
    Setting, fingerprint, team_tool,
    variables::{assign, assigned},
    write_once,
};

/// Without it, the HTTP server that OpenCode also opens serves anybody on this machine.
pub const PASSWORD: &str = "OPENCODE_SERVER_PASSWORD";
const CONFIG: &str = "OPENCODE_CONFIG_CONTENT";
const ROLE_FILE: &str = "CONVENE_ROLE_FILE";
/// The longest that a JavaScript timer waits. At the default, `ask_user` would fail after a minute.
const MCP_TIMEOUT_MS: i32 = i32::MAX;

/// Our agents, which OpenCode shows as modes, and whether each may edit and run commands. The rules
/// are on agents of our own because a project's rules for `build` would beat any others.
const AGENTS: [(&str, bool, bool); 4] = [
    ("convene", true, true),
    ("convene-edits", true, false),
    ("convene-commands", false, true),
    ("convene-reads", false, false),
];

/// The agent that is offered no tool which the session may not use.
pub fn mode_for(permissions: &Permissions) -> &'static str {
    let may = (
        permissions.write != Access::Deny,
        permissions.commands != Access::Deny,
    );
    let fitting = AGENTS.iter().find(|agent| (agent.1, agent.2) == may);
    fitting.unwrap_or(&AGENTS[0]).0
}

pub fn is_our_mode(mode: &str) -> bool {
    AGENTS.iter().any(|agent| agent.0 == mode)
}

pub async fn configure(
    program: &mut Program,
    folder: &Path,
    agent: &AcpAgent,
    setting: &Setting,
    turn: Option<&Turn>,
) -> Result<()> {
    let given = assigned(program, CONFIG).unwrap_or_default();
    let mut config = parse(&given, CONFIG)?;
    let mut theirs = json!({});
    let files = files(program, setting, turn);
    for file in &files {
        merge(&mut theirs, denials::with_old_form(read(file).await?));
    }
    if let Some(mode) = &agent.mode {
        for defined in denials::of_markdown_mode(&files, mode)? {
            merge(
                &mut theirs,
                denials::with_old_form(json!({ "agent": { mode: defined } })),
            );
        }
    }
    merge(&mut theirs, denials::with_old_form(config.clone()));

    let mut agents = json!({ "title": { "disable": true } });
    let permissions = turn.map(|turn| turn.permissions);
    for (name, edits, commands) in AGENTS {
        let rules = rules(&[&theirs["permission"]], permissions, edits, commands);
        agents[name] = json!({ "mode": "primary", "permission": rules });
        if turn.is_some() {
            // In a file, since OpenCode would expand a `{file:…}` in the role's own text.
            agents[name]["prompt"] = format!("{{file:{{env:{ROLE_FILE}}}}}").into();
        }
    }
    if let Some(mode) = agent.mode.as_deref().filter(|mode| !is_our_mode(mode)) {
        let layers = [&theirs["permission"], &theirs["agent"][mode]["permission"]];
        agents[mode] = json!({ "permission": rules(&layers, permissions, mode != "plan", true) });
    }
    let ours = json!({
        "autoupdate": false,
        // We keep the project's history ourselves.
        "snapshot": false,
        "default_agent": AGENTS[0].0,
        "agent": agents,
        // Otherwise a refusal ends the turn, with no answer.
        "experimental": { "continue_loop_on_deny": true, "mcp_timeout": MCP_TIMEOUT_MS },
    });
    merge(&mut config, ours);

    if let Some(turn) = turn {
        let file = (folder.join("roles")).join(format!("{}.md", fingerprint(&turn.system)));
        write_once(&file, &turn.system).await?;
        (program.variables).insert(ROLE_FILE.to_owned(), file.display().to_string());
    }
    assign(program, CONFIG, config.to_string());
    Ok(())
}

/// OpenCode's permission rules: ask for all but what is harmless, and deny what the user denies. The last match wins.
fn rules(theirs: &[&Value], ours: Option<Permissions>, edits: bool, commands: bool) -> Value {
    let mut rules = json!({ "*": "ask" });
    for layer in theirs {
        match layer {
            Value::Object(_) => merge(&mut rules, (*layer).clone()),
            Value::String(_) => rules["*"] = (*layer).clone(),
            _ => {}
        }
    }
    let otherwise = rules["*"].clone();
    let mut rules = denied_or(&rules, "ask");
    let mut set = |tools: &[&str], action: &str| {
        for tool in tools {
            let rule = rules.get(tool).unwrap_or(&otherwise);
            let rule = match action {
                "deny" => json!("deny"),
                _ => denied_or(rule, action),
            };
            put_last(&mut rules, tool, rule);
        }
    };
    let asks_if = |may| if may { "ask" } else { "deny" };
    // It still asks before it reads outside its folder.
    let read = match ours.map(|it| it.read) {
        Some(Access::Allow) => "allow",
        read => asks_if(read != Some(Access::Deny)),
    };
    let web = ours.is_none_or(|it| it.web != Access::Deny);
    set(&["read", "glob", "grep", "list", "lsp"], read);
    set(&["edit"], asks_if(edits));
    set(&["bash"], asks_if(commands));
    set(&["webfetch", "websearch"], asks_if(web));
    set(&["external_directory"], "ask");
    set(&["todowrite", "skill"], "allow");
    // What a subagent asks never reaches us, so its turn would hang. Nor do OpenCode's own questions.
    set(&["task", "question", "plan_enter", "plan_exit"], "deny");
    put_last(
        &mut rules,
        &format!("{}_*", team_tool::NAME),
        json!("allow"),
    );
    rules
}

/// A rule is an action, or a map from patterns to rules.
fn denied_or(rule: &Value, action: &str) -> Value {
    let Value::Object(patterns) = rule else {
        return json!(if rule == "deny" { "deny" } else { action });
    };
    let mut rules = Map::from_iter([("*".to_owned(), json!(action))]);
    for (pattern, rule) in patterns {
        rules.insert(pattern.clone(), denied_or(rule, action));
    }
    rules.into()
}

fn put_last(rules: &mut Value, name: &str, rule: Value) {
    if let Value::Object(rules) = rules {
        rules.shift_remove(name);
        rules.insert(name.to_owned(), rule);
    }
}

/// Those that OpenCode reads itself, in its order. We only look for what they deny.
fn files(program: &Program, setting: &Setting, turn: Option<&Turn>) -> Vec<PathBuf> {
    let path = |name| assigned(program, name).map(PathBuf::from);
    let both = |folder: PathBuf| ["opencode.json", "opencode.jsonc"].map(|it| folder.join(it));
    let home = setting.user_home.as_ref();
    let global = path("XDG_CONFIG_HOME").or(home.map(|home| home.join(".config")));
    let project = turn.and_then(|turn| Some(turn.worktree.as_ref()?.path()));
    let folders = project.into_iter();
    let folders = folders.flat_map(|it| [it.to_owned(), it.join(".opencode")]);
    (global.into_iter().flat_map(|it| both(it.join("opencode"))))
        .chain(path("OPENCODE_CONFIG"))
        .chain(folders.chain(path("OPENCODE_CONFIG_DIR")).flat_map(both))
        .collect()
}

async fn read(file: &Path) -> Result<Value> {
    if !file.is_file() {
        return Ok(json!({}));
    }
    let source = file.display().to_string();
    match tokio::fs::read_to_string(file).await {
        Ok(text) => parse(&text, &source),
        Err(error) => Err(bad(&source, error).into()),
    }
}

fn parse(text: &str, source: &str) -> Result<Value> {
    let text = text.trim_start_matches('\u{feff}');
    match jsonc_parser::parse_to_serde_value(text, &Default::default()) {
        Ok(Value::Null) => Ok(json!({})),
        Ok(config @ Value::Object(_)) => Ok(config),
        Ok(_) => Err(bad(source, "expected an object").into()),
        Err(error) => Err(bad(source, error).into()),
    }
}

fn bad(source: &str, cause: impl ToString) -> AcpError {
    AcpError::BadOpencodeConfig {
        source: source.to_owned(),
        cause: cause.to_string(),
    }
}
