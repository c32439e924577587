//! Finding and importing agents and teams, and what a run says of outside agents and tools.

use std::fs;

use convene_engine::Engine;
use convene_protocol::{command::*, *};
use convene_tests::Answer;
use serde_json::json;

use crate::{
    agent_files::{CASES, open, preview, put},
    support::{
        script::{GOAL, blocked, model, recover},
        stage::Stage,
    },
};

const READER: &str = "---\ndescription: Reads\ntools: Read\n---\nRead.\n";

/// Nothing in it is ever started or called.
pub const MIXED: &str = r#"name = "Mixed"
controller = "lead"
checks = ["npm test"]
setup = "npm ci"

[providers.local]
kind = "openai"
base_url = "http://127.0.0.1:1/v1"
api_key_env = "MY_KEY"

[servers.db]
command = ["db-server", "two words", ""]
env = { DB_TOKEN = "${KEY}" }
key_env = "DB_KEY"

[servers.docs]
url = "http://127.0.0.1:2/mcp"
headers = { X-Team = "${TEAM:-none}" }
key_env = "DOCS_KEY"

[[agents]]
id = "lead"
role = "lead"
models = ["local/large"]
servers = ["db", "docs"]
skills = ["pdf"]

[[agents]]
id = "coder"
role = "implementer"
acp = ["no-such-agent", "acp"]
acp_env = ["ITS_KEY"]

[[agents]]
id = "scout"
role = "researcher"
openclaw = { url = "ws://127.0.0.1:3", agent = "main", token_env = "OPENCLAW_TOKEN" }
"#;

async fn stored(engine: &Engine) -> Workspace {
    engine.workspace(GetWorkspace {}).await.expect("it reads")
}

#[tokio::test]
async fn import_prints_our_tool_names_and_makes_each_agent_once() {
    let stage = Stage::default();
    let engine = open(&stage).await;
    let file = format!("{CASES}/plain.md");
    let expected = json!([{
        "id": "plain", "description": "Reviews code", "tools": ["read_file", "list_files", "search"],
    }]);
    let shown = stage
        .convene(&["import", "--preview", &file, "--json"])
        .await;
    let shown = shown
        .exits(0)
        .tells("under the same permission: list_files");
    assert_eq!(shown.json(), expected);
    assert!(stored(&engine).await.agents.is_empty());

    let first = stage.convene(&["import", &file, "--json"]).await.exits(0);
    assert_eq!(first.tells("Choose a model").json(), expected);
    let all = stage.convene(&["import", CASES, &file]).await.exits(0);
    all.tells("Imported 8 agents").prints("No tools");
    assert_eq!(stored(&engine).await.agents.len(), 8);
}

#[tokio::test]
async fn one_bad_file_stops_the_whole_import() {
    let stage = Stage::default();
    put(
        &stage.project,
        "bad.md",
        "---\nname: bad\ntools: [Read\n---\n",
    );
    fs::create_dir(stage.path("empty")).unwrap();
    for (path, cause) in [
        ("bad.md", "bad.md:3: This is not valid YAML"),
        (".", "bad.md:3: This is not valid YAML"),
        ("lost.md", "Cannot read lost.md"),
        ("../empty", "No agents were found in ../empty"),
        ("team.TOML", "by itself"),
    ] {
        let refused = stage.convene(&["import", CASES, path, "--json"]).await;
        assert_eq!(refused.exits(2).tells(cause).stdout, "");
    }
    assert!(stored(&open(&stage).await).await.agents.is_empty());
}

#[tokio::test]
async fn agents_are_found_in_projects_and_the_home_folder() {
    let stage = Stage::with_team("http://127.0.0.1:1/v1", "", "");
    let (engine, home) = (open(&stage).await, stage.home());
    assert_eq!(preview(&engine, &[]).await, AgentFiles::default());
    for name in [
        ".claude/agents/team/a.md",
        ".opencode/agent/b.md",
        "docs/c.md",
    ] {
        put(&stage.project, name, READER);
    }
    put(&stage.project, ".claude/agents/README.md", "Our agents.");
    put(&stage.project, ".claude/commands/d.md", READER);
    put(&stage.project, "opencode.json", r#"{"agent": {"e": {}}}"#);
    put(&home, ".claude/agents/f.md", READER);
    put(&home, ".config/opencode/agents/g.md", READER);
    #[cfg(unix)]
    std::os::unix::fs::symlink(".", home.join(".claude/agents/again")).unwrap();
    engine
        .team_load(&stage.path("team.toml"), &stage.project)
        .await
        .unwrap();

    let ids = async |paths: &[&str]| {
        let found = preview(&engine, paths).await;
        assert_eq!(found.refused, []);
        String::from_iter(found.agents.into_iter().map(|agent| agent.id))
    };
    assert_eq!(ids(&[]).await, "abefg");
    assert_eq!(ids(&[stage.project.to_str().unwrap()]).await, "abe");
    assert_eq!(ids(&["~"]).await, "fg");
    assert_eq!(ids(&["~/.claude"]).await, "f");
}

#[tokio::test]
async fn importing_again_follows_the_file_and_keeps_the_users_model() {
    let stage = Stage::with_team("http://127.0.0.1:1/v1", "", "");
    let engine = open(&stage).await;
    engine
        .team_load(&stage.path("team.toml"), &stage.project)
        .await
        .unwrap();
    let import = async |fields: &str| {
        let path = put(&stage.project, "coder.md", format!("---\n{fields}\n---\n"));
        let agents = preview(&engine, &[&path]).await.agents;
        let made = engine.agents_import(AgentsImport { agents }).await;
        made.unwrap().remove(0)
    };
    let first = import("model: local/org/large").await;
    assert_eq!(first.handle.as_str(), "coder-2");
    assert_eq!(first.settings.models[0].model, "org/large");

    let second = import("model: elsewhere/small\ntools: Read").await;
    assert_eq!(
        (&second.id, &second.settings.models),
        (&first.id, &first.settings.models)
    );
    assert_eq!(second.settings.permissions.write, Access::Deny);
}

#[tokio::test]
async fn a_team_file_shows_all_that_it_would_run_and_call_before_it_is_accepted() {
    let stage = Stage::default();
    let engine = open(&stage).await;
    stage.write("team.toml", MIXED);
    let shown = stage.convene(&["import", "../team.toml", "--json"]).await;
    let shown = shown.exits(3).tells("npm ci").tells("does not confine");
    let shown = shown.tells("Sends the value of MY_KEY to http://127.0.0.1:1/v1");
    let expected = json!({
        "name": "Mixed",
        "auto_approve": false,
        "commands": [
            "npm ci",
            "npm test",
            "ITS_KEY=${ITS_KEY} no-such-agent acp",
            r#"DB_TOKEN=${DB_KEY} db-server "two words" """#,
        ],
        "addresses": [
            { "url": "http://127.0.0.1:1/v1", "variable": "MY_KEY" },
            { "url": "ws://127.0.0.1:3", "variable": "OPENCLAW_TOKEN" },
            { "url": "http://127.0.0.1:2/mcp", "variable": "TEAM" },
            { "url": "http://127.0.0.1:2/mcp", "variable": "DOCS_KEY" },
        ],
    });
    assert_eq!(shown.json(), expected);
    assert!(stored(&engine).await.teams.is_empty());

    for _ in 0..2 {
        stage
            .convene(&["import", "../team.toml", "--yes"])
            .await
            .exits(0);
    }
    let Workspace { teams, agents, .. } = stored(&engine).await;
    assert_eq!((teams.len(), agents.len()), (1, 3));
    assert_eq!(
        stage.convene(&["export", "mixed"]).await.exits(0).stdout,
        MIXED
    );
}

#[tokio::test]
async fn a_team_file_that_changed_after_its_preview_is_not_accepted() {
    let stage = Stage::default();
    let engine = open(&stage).await;
    let path = put(&stage.project, "team.toml", MIXED);
    let preview = engine.team_preview(GetTeamPreview { path: path.clone() });
    let digest = preview.await.unwrap().digest;
    put(
        &stage.project,
        "team.toml",
        MIXED.replace("npm ci", "npm i"),
    );
    let refused = engine.team_import(TeamImport {
        path: path.clone(),
        digest,
    });
    assert_eq!(refused.await, Err(FileError::Changed { path }.into()));
    assert!(stored(&engine).await.teams.is_empty());
}

#[tokio::test]
async fn an_outside_agent_needs_sound_settings() {
    let stage = Stage::default();
    let engine = open(&stage).await;
    let permissions = engine.roles(GetRoles {}).await.unwrap()[0].permissions;
    let create = async |command: &str, variable: &str| {
        let settings = AgentSettings {
            runner: RunnerSettings::Acp(AcpAgent {
                command: vec![command.into()],
                variables: vec![variable.into()],
                ..AcpAgent::default()
            }),
            ..AgentSettings::new("A".into(), Role::Lead, permissions)
        };
        engine.agent_create(AgentCreate { settings }).await
    };
    assert_eq!(create(" ", "A").await, Err(AcpError::NoCommand.into()));
    assert_eq!(
        create("a", "sk-1").await,
        Err(AppError::BadVariableName.into())
    );
    let made = create("a", " $MY_KEY").await.unwrap().settings.runner;
    assert!(matches!(made, RunnerSettings::Acp(acp) if acp.variables == ["MY_KEY"]));
}

#[tokio::test]
async fn a_run_says_once_that_an_outside_member_is_not_confined() {
    let model = model(|_| None).await;
    let outside = "[[agents]]\nid = 'tester'\nacp = ['no-such-agent']";
    let unconfined = format!("{outside}\nunconfined = true");
    let by_default = usize::from(!cfg!(target_os = "linux"));
    for (member, times) in [("", 0), (outside, by_default), (&unconfined, 1)] {
        let stage = Stage::with_team(&model.url(), "", member);
        let ran = stage.run(&["--yes", GOAL]).await.exits(0);
        assert_eq!(ran.stderr.matches("does not confine these").count(), times);
    }
}

#[tokio::test]
async fn a_blocked_task_lists_the_tools_that_might_help() {
    let model = model(|call| -> Option<Answer> {
        match call.kind.as_str() {
            "execute" => Some(blocked("I have no tool to query the postgres database")),
            "recover" => Some(recover("give_up", "Nothing can be done")),
            _ => None,
        }
    })
    .await;
    let stage = Stage::with_team(&model.url(), "", "");
    let skill = "---\nname: postgres\ndescription: Query a postgres database\n---\nUse psql.";
    put(&stage.home(), ".claude/skills/postgres/SKILL.md", skill);
    let expected = "Give them to coder in the window or the team file:\n  The skill “postgres”";
    stage.run(&["--yes", GOAL]).await.exits(1).tells(expected);
    stage.convene(&["show"]).await.exits(1).prints(expected);
}
