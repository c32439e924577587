//! Data in every format that has been released still opens, whole.
//!
//! `formats/N.sql` is a dump of a real database of version N. Once that version is released, its
//! file never changes.

mod make;

use std::{fs, path::PathBuf};

use convene_engine::Engine;
use rusqlite::Connection;
use serde_json::Value;

use crate::{desk::*, record::column};

/// Stand in a dump for the test's own folder and model server.
const ROOT: &str = "{root}";
const URL: &str = "{url}";
/// Begins a line of a dump that says how a run stood when the dump was made.
const RUN: &str = "-- run ";

fn fixture(version: usize) -> PathBuf {
    let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR"));
    folder.join(format!("crashes/formats/{version}.sql"))
}

fn database(stage: &Stage) -> Connection {
    Connection::open(stage.path("data/convene.db")).expect("a database")
}

fn version(stage: &Stage) -> usize {
    column(&database(stage), "PRAGMA user_version")[0]
}

fn root(stage: &Stage) -> String {
    let root = stage.project.parent().expect("the stage's folder");
    root.display().to_string()
}

async fn standings(engine: &Engine, stage: &Stage) -> Vec<String> {
    let mut lines = Vec::new();
    for run in column::<String>(&database(stage), "SELECT id FROM runs ORDER BY seq") {
        let view = engine.run_view(GetRunView { run: run.into() }).await;
        let view = view.expect("the run's log is read");
        let task = |task: &TaskView| json!([task.state, task.reports.len()]);
        let standing = json!([
            view.status.outcome,
            json!(view.status.need)["type"],
            view.status.goal,
            view.tasks.iter().map(task).collect::<Vec<_>>(),
            paths(&view.changes),
            view.result,
            view.context.decisions,
            view.usage.total(),
            view.usage.cost,
        ]);
        lines.push(format!("{RUN}{} {standing}", view.id));
    }
    lines
}

/// Later versions may add fields, but must keep what was stored.
fn holds(read: &Value, stored: &Value) -> bool {
    match (read, stored) {
        (_, Value::Object(fields)) => fields.iter().all(|(name, it)| holds(&read[name], it)),
        (Value::Array(read), Value::Array(stored)) => {
            read.len() == stored.len() && read.iter().zip(stored).all(|(a, b)| holds(a, b))
        }
        _ => read == stored,
    }
}

/// A switch keeps its meaning only where the user had changed it.
fn with_network_choices(mut team: Value) -> Value {
    for (name, changed, choice) in [
        ("checksNetwork", false, "off"),
        ("commandsNetwork", true, "open"),
    ] {
        let setting = &mut team["settings"][name];
        if let Some(switch) = setting.as_bool() {
            *setting = json!(if switch == changed { choice } else { "proxy" });
        }
    }
    team
}

#[tokio::test]
async fn a_network_switch_that_the_user_had_changed_keeps_its_meaning() {
    let dump = fs::read_to_string(fixture(2)).expect("a fixture");
    let usual = r#""checksNetwork":true,"commandsNetwork":false"#;
    assert!(dump.contains(usual));
    opens_whole(&dump.replace(usual, r#""checksNetwork":false,"commandsNetwork":true"#)).await;
}

#[tokio::test]
async fn the_renamed_events_that_no_fixture_has_are_read() {
    let mut dump = fs::read_to_string(fixture(2)).expect("a fixture");
    for event in [r#""heard""#, r#""course_set","course":"errand""#] {
        dump += &format!(
            r#"INSERT INTO events SELECT run, max(place) + 1, '{{"at":1,"event":{{"type":{event}}}}}' FROM events
               WHERE run = (SELECT run FROM events WHERE event LIKE '%"type":"applied"%');"#
        );
    }
    opens_whole(&dump).await;
}

#[tokio::test]
async fn a_project_takes_what_its_teams_agree_on_and_no_team_gets_anothers_settings() {
    let stage = Stage::default();
    fs::create_dir(stage.path("data")).expect("a data folder");
    let dump = fs::read_to_string(fixture(2)).expect("a fixture");
    let later = r#"UPDATE teams SET team = json_set(team, '$.settings.checks', json('["make"]')) WHERE team ->> '$.origin.type' = 'window';
        INSERT INTO teams SELECT 'later', json_set(team, '$.id', 'later', '$.settings.copyFiles', json('[".env"]'))
        FROM teams WHERE team ->> 'name' = 'API team' AND team ->> '$.origin.type' = 'window'"#;
    let loaded = database(&stage).execute_batch(&(dump.replace(ROOT, &root(&stage)) + later));
    loaded.expect("it loads");

    let Workspace {
        teams, projects, ..
    } = open(&stage).await.workspace(GetWorkspace {}).await.unwrap();
    let project = projects.iter().find(|it| it.name == "my 项目").unwrap();
    let checks = strings(&["make"]);
    assert_eq!(
        project.settings,
        ProjectSettings {
            checks,
            ..ProjectSettings::default()
        }
    );
    for TeamCard { team, .. } in teams
        .iter()
        .filter(|it| !matches!(it.team.origin, TeamOrigin::Sample { .. }))
    {
        let settings = team.settings_on(project);
        assert!(team.settings.checks.is_empty());
        assert_eq!(
            settings.checks.is_empty(),
            team.origin != TeamOrigin::Window
        );
        assert_eq!(settings.copy_files.is_empty(), team.id.as_str() != "later");
    }
}

#[tokio::test]
async fn every_format_opens_whole() {
    let fresh = Stage::default();
    open(&fresh).await.shutdown().await;
    for version in 1..=version(&fresh) {
        opens_whole(&fs::read_to_string(fixture(version)).expect("a fixture of each version"))
            .await;
    }
}

async fn opens_whole(dump: &str) {
    let (stage, model) = (Stage::default(), model(|_| None).await);
    fs::create_dir(stage.path("data")).expect("a data folder");
    let dump = dump.replace(ROOT, &root(&stage)).replace(URL, &model.url());
    database(&stage).execute_batch(&dump).expect("it loads");
    let stored = |sql| column::<Value>(&database(&stage), sql);
    let agents = stored("SELECT agent FROM agents");
    let teams = Vec::from_iter(
        stored("SELECT team FROM teams")
            .into_iter()
            .map(with_network_choices),
    );
    let providers = stored("SELECT provider FROM providers WHERE provider NOT LIKE '%\"sample\"%'");
    let services = stored("SELECT gateway FROM gateways UNION SELECT server FROM servers");
    let messages = stored("SELECT body FROM messages ORDER BY seq");

    let engine = open(&stage).await;
    assert_eq!(engine.notice(), None);
    let expected: Vec<_> = dump.lines().filter(|it| it.starts_with(RUN)).collect();
    assert_eq!(standings(&engine, &stage).await, expected);

    let discounts = column::<u64>(&database(&stage), "SELECT sum(discount) FROM steps");
    assert_eq!(discounts[0] > 0, dump.contains("discount"));

    let folder = stage.project.display().to_string();
    let access = engine.project_access(GetProjectAccess { folder }).await;
    assert_eq!(
        access.expect("its access").allowed.len(),
        dump.matches("INSERT INTO project_access").count()
    );

    let all = engine.workspace(GetWorkspace {}).await.expect("the roster");
    let listed = engine.providers(GetProviders {}).await.expect("providers");
    let mut read: Vec<_> = listed.iter().map(|it| json!(it)).collect();
    read.extend(all.agents.iter().map(|card| json!(card.agent)));
    for TeamCard { team, .. } in &all.teams {
        // What a team once said of its project has moved there.
        let project = all
            .projects
            .iter()
            .find(|it| Some(&it.folder) == team.settings.folder.as_ref());
        let on_project = project.map(|it| Team {
            settings: team.settings_on(it),
            ..team.clone()
        });
        read.extend([json!(team), json!(on_project)]);
    }
    let gateways = engine.gateways(GetGateways {}).await.expect("gateways");
    read.extend(gateways.iter().map(|it| json!(it)));
    let servers = engine.servers(GetServers {}).await.expect("servers");
    read.extend(servers.iter().map(|card| json!(card.server)));
    for stored in [providers, services, agents, teams].concat() {
        assert!(read.iter().any(|read| holds(read, &stored)), "{stored}");
    }
    for card in &all.teams {
        let id = card.team.id.clone();
        engine.team_bind(TeamBind { id }).await.expect("its seats");
    }

    let db = database(&stage);
    let archived = all.teams.iter().filter(|card| card.archived);
    let archived = Vec::from_iter(archived.map(|card| card.team.id.to_string()));
    assert_eq!(
        archived,
        column::<String>(&db, "SELECT team FROM archived_teams")
    );
    let dismissed = column::<String>(&db, "SELECT key FROM dismissed");
    let needs = engine.needs(GetNeeds {}).await.expect("what waits");
    assert!(needs.iter().all(|card| !dismissed.contains(&card.key)));
    let drafts = "SELECT json_object('chat', chat, 'writing', json(writing), 'files', json(files))
                  FROM drafts JOIN draft_files USING (chat)";
    for mut stored in column::<Value>(&db, drafts) {
        let chat = stored.as_object_mut().and_then(|it| it.remove("chat"));
        let request = serde_json::from_value(json!({ "chat": chat })).expect("a request");
        let draft = engine.chat_draft(request).await.expect("its draft");
        assert!(holds(&json!(draft), &stored), "{stored}");
    }

    let mut read = Vec::new();
    for chat in column::<String>(&database(&stage), "SELECT id FROM chats") {
        let page = engine.chat_history(ChatHistory {
            chat: chat.into(),
            after: None,
            before: None,
            limit: 1000,
        });
        read.extend(page.await.expect("its messages are read"));
    }
    read.sort_by_key(|message| message.seq);
    assert_eq!(read.len(), messages.len());
    for (read, stored) in read.iter().zip(&messages) {
        assert!(holds(&json!(read.body), stored), "{stored}");
    }

    // A history is read only when its session goes on, so all are handed to the one that does.
    let sql = "UPDATE steps SET session = (SELECT session FROM steps WHERE body LIKE ?)";
    db.execute(sql, [format!("%{}%", make::GREETING)])
        .expect("the personal chat has a history");
    let agent: String = column(&db, "SELECT agent FROM chats WHERE agent NOT NULL").remove(0);
    let run = engine.agent_run(AgentRun {
        agent: agent.into(),
        message: "Are you still there?".into(),
        key: "later".into(),
    });
    let run = run.await.expect("the chat goes on");
    ends(&wait(&engine, &run).await, Outcome::Answered);
    has(&model.calls()[0].body.to_string(), make::GREETING);
    engine.shutdown().await;
}
