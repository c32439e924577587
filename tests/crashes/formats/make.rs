//! Makes the fixture of today's format, by using Convene in as many ways as fit into a few runs.

use std::fs;

use rusqlite::Connection;

use super::{ROOT, URL, database, fixture, root, standings, version};
use crate::{desk::*, record::column};

pub const GREETING: &str = "你好, are you there?";

#[tokio::test]
#[ignore = "writes the fixture: cargo test --test crashes -- --ignored"]
async fn write_the_fixture_of_this_version() {
    let held = Gate::default();
    let gate = held.clone();
    let mut last = task("D", &["A", "B", "E"]);
    last["checks"] = json!([]);
    let plan = [
        task("A", &[]),
        task("B", &[]),
        task("C", &[]),
        last,
        task("E", &[]),
    ];
    let mut desk = Desk::planning(&plan, move |call| {
        (call.kind != "merge").then(|| answer(call, &gate).cached(20).cost(0.001))
    })
    .await;
    desk.hire("Reviewer", Role::Reviewer).await;
    desk.edit_agent("coder", |it| it.permissions.commands = Access::Ask)
        .await;
    desk.set(|team| team.controller_works = true).await;
    desk.set(|team| team.checks = strings(&["cat README.md"]))
        .await;
    let facts = ModelFacts {
        model: "coder".into(),
        context_tokens: Some(100_000),
        price: Some(Price {
            input: 3.0,
            cached: Some(0.3),
            output: 15.0,
        }),
    };
    let priced = desk.edit_provider(None, |it| it.models = vec![facts]);
    priced.await.unwrap();

    eventful_run(&desk, &held).await;
    desk.ask("@coder What did you write?").await;
    desk.ask("@reviewer Fail now").await;
    other_ways(&desk).await;
    excuse_a_known_failure(&mut desk).await;
    desk.new_chat(None).await;
    desk.set(|team| team.budget_tokens = Some(300)).await;
    let run = desk.plan("Add them again").await.id;
    let resumed = desk.run_resume(RunResume {
        run: run.clone(),
        budget_tokens: Some(100_000),
    });
    resumed.await.unwrap();
    desk.wait(&run).await;

    let team = desk.sample_start(SampleStart {
        language: Language::Ja,
    });
    team.await.unwrap();
    desk.wait(&desk.latest().await.unwrap()).await;
    let file = r#"
        providers.router = { kind = "anthropic", base_url = "{url}", api_key_env = "MY_KEY" }
        servers.docs = { url = "{url}" }
        agents = [
            { id = "tester", models = ["router/large"], prompt_append = "Be brief.", servers = ["docs"] },
            { id = "fixer", acp = ["opencode", "acp"] },
            { id = "explorer", openclaw = { url = "ws://127.0.0.1:1", agent = "main", token_env = "MY_TOKEN" } },
        ]"#;
    (desk.stage).write("team.toml", file.replace(URL, &desk.model.url()));
    let file = desk.stage.project.with_file_name("team.toml");
    desk.team_load(&file, &desk.stage.project).await.unwrap();
    let chat = desk.agent_run(AgentRun {
        agent: desk.member("lead").await.id,
        message: GREETING.into(),
        key: "first".into(),
    });
    desk.wait(&chat.await.unwrap()).await;
    put_things_aside(&desk).await;
    desk.reopen().await;

    let mut lines = standings(&desk, &desk.stage).await;
    lines.extend(dump(&database(&desk.stage)));
    let version = version(&desk.stage);
    lines.push(format!("PRAGMA user_version = {version};\n"));
    let text = lines.join("\n").replace(&root(&desk.stage), ROOT);
    fs::write(fixture(version), text.replace(&desk.model.url(), URL)).unwrap();
}

async fn excuse_a_known_failure(desk: &mut Desk) {
    desk.new_chat(None).await;
    let check = r"printf 'TAP version 13\n1..2\nok 1 - new\nnot ok 2 - old\n'; false";
    desk.set(|team| team.checks = strings(&[check])).await;
    let run = desk.plan("Add them once more").await.id;
    let view = desk.until(&run, |view| !view.baseline_pending).await;
    let access = desk.access_set(AccessSet {
        folder: desk.stage.project.display().to_string(),
        reaches: strings(&["db.example:5432"]),
        allowed: Some(true),
    });
    access.await.expect("it is a host");
    let excuse = desk.run_excuse(RunExcuse {
        run,
        tests: vec![view.known_failures[0].test.clone()],
        excused: true,
    });
    excuse.await.expect("it is known");
}

/// A needs a second round, B is blocked and then asks, C fails, E strays, and D is stopped.
fn answer(call: &Call, held: &Gate) -> Answer {
    let object = |marker: &str, object| Answer::text(format!("So.\n{marker}: {object}"));
    let options = ["80", "8080"].map(|port| json!({"label": port, "description": "A port"}));
    let questions = json!({"questions": [{"text": "Which port?", "options": options}]});
    let edit = json!({"path": "A.txt", "old": "wrong", "new": "right"});
    let finding = json!({"severity": "minor", "file": "A.txt", "line": 1, "text": "Terse."});
    match (&*call.kind, call.task.as_deref().unwrap_or_default()) {
        ("steer", _) => object(
            "NEXT",
            json!({"step": "converge", "decisions": ["Plain text"], "openQuestions": ["Names?"], "offLimits": ["secret/**"]}),
        ),
        ("plan", _) if call.model == "reviewer" => Answer::text("I forget the object."),
        ("repair", _) => object("PLAN", json!({"steps": ["Read it"], "risks": ["None"]})),
        ("execute", "A") => using(call, &[running("echo wrong > A.txt")]),
        ("fix", "A") => using(call, &[("edit_file", edit)]),
        ("execute", "B") => object("REPORT", json!({"status": "blocked", "result": ["How?"]})),
        ("recover", _) => object("RECOVER", json!({"action": "retry", "brief": "Ask."})),
        ("fix", "B") => using(call, &[("ask_user", questions), writing("B.txt", "right")]),
        ("execute" | "fix", "C") => Answer::status(400, "bad request"),
        ("execute", "D") => usual(call).after(held),
        ("execute", "E") => using(call, &[running("echo right | tee E.txt > stray.txt")]),
        ("review", _) => object("REVIEW", json!({ "findings": [finding] })),
        ("roundtable", _) => object("POSITION", json!({"changed": false})),
        ("ask", _) => Answer::text("Tabs."),
        ("chat", _) if call.model == "coder" && call.brief.contains("Confer") => using(
            call,
            &[
                (
                    "ask_agent",
                    json!({"agent": "reviewer", "question": "Tabs?"}),
                ),
                (
                    "message_send",
                    json!({"to": "reviewer", "content": "Tabs it is", "thread_id": "style"}),
                ),
                ("board_write", json!({"topic": "style", "content": "Tabs"})),
            ],
        ),
        _ if call.brief.contains("Fail now") => Answer::status(404, "no such model"),
        _ => usual(call),
    }
}

async fn eventful_run(desk: &Desk, held: &Gate) {
    let view = desk.plan(GOAL).await;
    let (run, Draft { revision, mut plan }) = (&view.id, view.draft.expect("a plan"));
    plan.tasks[0].title = "Write it's \"file\"".into();
    let edited = desk.run_edit_plan(RunEditPlan {
        run: run.clone(),
        revision,
        plan,
    });
    edited.await.expect("the plan is edited");
    let edit = ContextEdit {
        goal: "Add the five files".into(),
        decisions: strings(&["Plain text", "Lower case"]),
        open_questions: Vec::new(),
        off_limits: strings(&["secret/**"]),
    };
    let edited = desk.run_edit_context(RunEditContext {
        run: run.clone(),
        edit,
    });
    edited.await.expect("the context is edited");
    desk.approve(desk.wait(run).await).await;

    let remedy = async |task: &str, remedy| {
        let given = desk.run_remedy(RunRemedy {
            run: run.clone(),
            task: task.into(),
            remedy,
        });
        given.await.expect("the remedy is taken");
    };
    tokio::select! {
        () = agree_to_everything(desk, run) => {}
        () = soon("task D", held.reached()) => {}
    }
    desk.send("@coder Keep it short").await.expect("it is sent");
    remedy("D", Remedy::Stop).await;
    remedy("D", Remedy::Retry).await;
    desk.stop(run).await;
    held.open();
    desk.resume(run).await;
    let agent = "lead".into();
    for cure in [Remedy::Retry, Remedy::Reassign { agent }, Remedy::Skip] {
        remedy("C", cure).await;
        desk.wait(run).await;
    }

    desk.apply(run).await.expect("it applies");
    let undone = desk.undo(run);
    undone.await.expect("it is undone");
    let discarded = desk.run_discard(RunDiscard { run: run.clone() });
    discarded.await.expect("it is discarded");
}

/// Rules, commands, a thread, attachments and talk between agents.
async fn other_ways(desk: &Desk) {
    desk.sh("echo 'Use tabs.' > AGENTS.md");
    let chat = desk.new_chat(None).await.chat;
    for message in [
        "/roundtable Tabs",
        "/review README.md",
        "@coder Confer",
        "/test",
    ] {
        desk.ask(message).await;
    }
    let first = desk.chat_history(ChatHistory {
        chat,
        after: Some(0),
        before: None,
        limit: 1,
    });
    let upload = |(name, base64): (&str, &str)| Upload {
        name: name.into(),
        base64: base64.into(),
    };
    let run = desk.chat_send(ChatSend {
        chat: desk.chat().await,
        message: "Like these".into(),
        thread: Some(first.await.expect("a history")[0].seq),
        files: [("a.png", "iVBORw0KGgo="), ("a.txt", "VGFicw==")]
            .map(upload)
            .into(),
        roundtable: None,
    });
    desk.wait(&run.await.expect("it is sent")).await;
}

/// A draft, a dismissed need, a fork, a project, a role and an archived team.
async fn put_things_aside(desk: &Desk) {
    let draft = json!({
        "chat": desk.bound().await.chat,
        "writing": {
            "message": "下書き", "thread": 1,
            "comments": [{"path": "A.txt", "line": {"old": null, "new": 1, "text": "right"}, "text": "Why?"}],
            "answers": [{"inquiry": "q", "question": 0, "chosen": [1], "words": "Or 443"}],
        },
        "files": [{"name": "a.txt", "base64": "VGFicw=="}],
    });
    let saved = desk.chat_draft_save(serde_json::from_value(draft).expect("a draft"));
    saved.await.expect("it is saved");
    let NeedCard { run, key, .. } = desk.needs(GetNeeds {}).await.expect("needs").remove(0);
    let dismissed = desk.need_dismiss(NeedDismiss { run, key });
    dismissed.await.expect("it is dismissed");
    let chat = desk
        .listed(false)
        .await
        .into_iter()
        .rfind(|it| it.folder.is_some())
        .expect("the first")
        .chat;
    let first = desk.chat_history(ChatHistory {
        chat: chat.clone(),
        after: Some(0),
        before: None,
        limit: 1,
    });
    let (seq, how) = (first.await.expect("a history")[0].seq, GoingBack::Fork);
    let chat = desk
        .chat_go_back(ChatGoBack { chat, seq, how })
        .await
        .expect("a fork");
    desk.chat_rename(ChatRename {
        chat: chat.clone(),
        title: "別案".into(),
    })
    .await
    .expect("a title");
    desk.chat_pin(ChatPin {
        chat: chat.clone(),
        pinned: true,
    })
    .await
    .expect("a pin");
    let card = desk.chat_card(ChatCard { chat }).await.expect("its card");
    desk.wait(&card.run.expect("its first run")).await;
    let (folder, name) = (card.folder.expect("its project"), Some("Billing".into()));
    let settings = ProjectSettings {
        checks: strings(&["true"]),
        ..ProjectSettings::default()
    };
    desk.project_save(ProjectSave {
        folder,
        name,
        settings,
    })
    .await
    .expect("a project");
    let permissions = desk.member("lead").await.settings.permissions;
    let role = CustomRole {
        name: "Editor".into(),
        works_as: Role::Writer,
        prompt: "Edit.".into(),
        permissions,
    };
    desk.role_save(RoleSave { name: None, role })
        .await
        .expect("a role");
    let copy = desk.team_duplicate(TeamDuplicate {
        id: desk.id(),
        language: Language::En,
    });
    let id = copy.await.expect("a copy").id;
    let archived = desk.team_archive(TeamArchive { id, archived: true });
    archived.await.expect("it is archived");
}

async fn agree_to_everything(desk: &Desk, run: &RunId) {
    for decision in [Decision::ForRun, Decision::Once].into_iter().cycle() {
        let asks = |view: &RunView| !(view.requests.is_empty() && view.inquiries.is_empty());
        let (view, run) = (desk.until(run, asks).await, run.clone());
        let answered = match view.inquiries.first() {
            Some(inquiry) => {
                let (inquiry, answers) = (inquiry.id.clone(), strings(&["8080"]));
                let reply = RunReply {
                    run,
                    inquiry,
                    answers,
                };
                desk.run_reply(reply).await
            }
            None => {
                let request = view.requests[0].id.clone();
                let answer = RunAnswer {
                    run,
                    request,
                    decision,
                };
                desk.run_answer(answer).await
            }
        };
        answered.expect("it is still asked");
    }
}

fn dump(db: &Connection) -> Vec<String> {
    let ours = "FROM sqlite_schema WHERE name NOT LIKE 'sqlite_%'";
    let mut lines = column(db, &format!("SELECT sql || ';' {ours}"));
    for table in column::<String>(db, &format!("SELECT name {ours} AND type = 'table'")) {
        let sql = format!("SELECT 'quote(' || name || ')' FROM pragma_table_info('{table}')");
        let values = column::<String>(db, &sql).join(" || ', ' || ");
        let insert = format!("'INSERT INTO {table} VALUES (' || {values} || ');'");
        let sql = format!("SELECT {insert} FROM {table} ORDER BY rowid");
        lines.extend(column::<String>(db, &sql));
    }
    lines
}
