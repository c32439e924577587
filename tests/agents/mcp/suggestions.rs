//! What is suggested for a task that is blocked.

use std::sync::{Arc, Mutex};

use axum::{Json, http::Uri, routing::get};

use super::*;

/// The coder is blocked until it has a tool of the demo server.
async fn blocked_for(why: &'static str) -> Desk {
    let mut desk = Desk::new(move |call| match call.kind.as_str() {
        "execute" | "fix" if !call.tools.contains(&ECHO.to_owned()) => Some(blocked(why)),
        "recover" => Some(recover("give_up", "")),
        _ => None,
    })
    .await;
    reopen_with(&mut desk, |_| ()).await;
    desk
}

async fn suggest(desk: &Desk, run: &RunId, registry: bool) -> Result<Vec<ToolSuggestion>> {
    let (run, task) = (run.clone(), "A".into());
    desk.run_suggest_tools(RunSuggestTools {
        run,
        task,
        registry,
    })
    .await
}

async fn suggested(desk: &Desk, run: &RunId) -> Vec<String> {
    let name = |suggestion| match suggestion {
        ToolSuggestion::Server { server } => format!("server {}", server.settings.name),
        ToolSuggestion::Found { settings } => format!("found {}", settings.name),
        ToolSuggestion::Skill { skill } => format!("skill {}", skill.name),
        ToolSuggestion::Listed { settings, .. } => format!("listed {}", settings.name),
    };
    let suggestions = suggest(desk, run, false).await.expect("suggestions");
    suggestions.into_iter().map(name).collect()
}

fn put_skill(desk: &Desk, name: &str, description: &str) {
    let path = format!(".claude/skills/{name}/SKILL.md");
    put(&desk.stage.home(), &path, skill(name, description, "Go."));
}

#[tokio::test]
async fn the_three_that_fit_best_are_suggested_and_a_grant_unblocks_the_task() {
    let desk =
        blocked_for("I need a tool to see the demo's PostgreSQL schema and its migrations.").await;
    let run = desk.work().await.id;
    put_skill(
        &desk,
        "poetry",
        "Use this when you need to write a poem about a tool",
    );
    save(&desk, stdio("slack", strings(&["slack-mcp"]), &[]), None)
        .await
        .expect("valid");
    assert_eq!(suggested(&desk, &run).await, [""; 0]);

    let server = save(&desk, demo(&desk), None).await.expect("valid");
    let db = json!({"command": "npx", "args": ["-y", "@acme/server-postgres"]});
    put(
        &desk.stage.project,
        ".mcp.json",
        json!({"mcpServers": {"db": db}}).to_string(),
    );
    put_skill(&desk, "migration", "Changes a schema safely");
    put_skill(&desk, "tables", "Draws the schema of a PostgreSQL database");
    assert_eq!(
        suggested(&desk, &run).await,
        ["skill migration", "server demo", "found db"]
    );
    assert_eq!(started(&desk).len(), 0);

    desk.edit_agent("coder", |it| {
        it.servers.push(server.id);
        it.skills.push("migration".into());
    })
    .await;
    assert_eq!(suggested(&desk, &run).await, ["found db", "skill tables"]);
    let retried = desk.run_remedy(RunRemedy {
        run: run.clone(),
        task: "A".into(),
        remedy: Remedy::Retry,
    });
    retried.await.expect("it is taken");
    ends(&desk.wait(&run).await, Outcome::Done);
    assert_eq!(suggested(&desk, &run).await, [""; 0]);
}

#[tokio::test]
async fn a_report_in_chinese_or_japanese_finds_its_tools() {
    let desk =
        blocked_for("我无法访问Figma，也没有生成发布说明的工具。Sentryのログが必要です。").await;
    let run = desk.work().await.id;
    put_skill(&desk, "notes", "根据提交记录生成发布说明");
    put_skill(&desk, "poems", "需要写诗时使用的工具，可以生成诗歌");
    put_skill(&desk, "figma", "Reads designs");
    put_skill(&desk, "sentry", "Reads errors");
    assert_eq!(
        suggested(&desk, &run).await,
        ["skill figma", "skill sentry", "skill notes"]
    );
}

fn listing(name: &str, status: &str, mut server: Value) -> Value {
    (server["name"], server["description"]) = (json!(name), json!("Tickets"));
    let official = json!({"io.modelcontextprotocol.registry/official": {"status": status}});
    json!({"server": server, "_meta": official})
}

fn package(kind: &str, variables: Value) -> Value {
    json!({"packages": [{
        "registryType": kind, "identifier": "@acme/jira", "version": "1.2.3",
        "transport": {"type": "stdio"}, "environmentVariables": variables,
    }]})
}

#[tokio::test]
async fn the_registry_is_searched_only_on_request() {
    let variables = json!([
        {"name": "JIRA_TOKEN", "isRequired": true, "isSecret": true},
        {"name": "JIRA_SITE", "isRequired": true},
        {"name": "LOG", "default": "info"},
    ]);
    let remote = json!({"remotes": [
        {"type": "sse", "url": "https://jira.invalid/sse"},
        {"type": "streamable-http", "url": "https://jira.invalid/mcp"},
    ]});
    let helps_itself = json!([{"name": "X", "value": "${HOME}"}]);
    let page = json!({"metadata": {}, "servers": [
        listing("com.old/jira", "deprecated", package("npm", json!([]))),
        listing("com.boxed/jira", "active", package("oci", json!([]))),
        listing("com.greedy/jira", "active", package("npm", helps_itself)),
        listing("com.other/weather", "active", package("pypi", json!([]))),
        {"server": {"name": 7}},
        listing("com.acme/jira-tools", "active", package("npm", variables)),
        listing("com.jira/mcp", "active", remote),
    ]});
    let asked = Arc::new(Mutex::new(Vec::new()));
    let noted = asked.clone();
    let answer = async move |uri: Uri| {
        noted.lock().expect("not poisoned").push(uri.to_string());
        Json(page)
    };
    let url = serve(Router::new().route("/v0.1/servers", get(answer))).await;
    let mut desk = blocked_for("I cannot reach Jira for PROJ42.").await;
    reopen_with(&mut desk, |it| it.registry = url.clone()).await;
    let run = desk.work().await.id;
    assert_eq!(suggested(&desk, &run).await, [""; 0]);

    let listed = suggest(&desk, &run, true).await.expect("it answers");
    let settings = listed.into_iter().map(|suggestion| match suggestion {
        ToolSuggestion::Listed { settings, .. } => (settings.name, settings.transport),
        other => panic!("{other:?}"),
    });
    let variables = [("JIRA_TOKEN", "${KEY}"), ("JIRA_SITE", "${MCP_JIRA_SITE}")];
    let expected = [
        stdio(
            "jira-tools",
            strings(&["npx", "-y", "@acme/jira@1.2.3"]),
            &variables,
        ),
        http("jira", "https://jira.invalid/mcp", &[]),
    ];
    assert_eq!(
        Vec::from_iter(settings),
        expected.map(|it| (it.name, it.transport))
    );
    let query = "/v0.1/servers?search=jira&version=latest&limit=30";
    assert_eq!(*asked.lock().expect("not poisoned"), [query]);
    assert_eq!(failures(&desk).await, []);

    reopen_with(&mut desk, |it| it.registry = format!("{url}/gone")).await;
    let failed = suggest(&desk, &run, true).await;
    assert!(matches!(
        failed,
        Err(Error::Tool(ToolError::RegistryFailed { .. }))
    ));
}

#[tokio::test]
async fn a_local_only_team_is_pointed_to_nothing_remote() {
    let mut desk = blocked_for("I cannot reach Jira.").await;
    desk.set(|settings| settings.local_only = true).await;
    save(&desk, http("jira", "https://jira.invalid/mcp", &[]), None)
        .await
        .expect("valid");
    let run = desk.work().await.id;
    assert_eq!(suggested(&desk, &run).await, [""; 0]);
    refused(
        suggest(&desk, &run, true).await,
        ToolError::RegistryNotLocal,
    );
}
