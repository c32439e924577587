//! What an agent can reach during an attempt: not the answer, and no more than the user has allowed.

use convene_tests::Answer;
use serde_json::json;

#[cfg(target_os = "linux")]
use super::ANSWER;
use super::{model, only_attempt, solo, work};
#[cfg(target_os = "linux")]
use crate::support::script::{running, using};

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_later_code_and_its_tests_are_out_of_reach_even_in_folders_that_the_user_has_allowed() {
    let root = std::sync::Arc::new(std::sync::OnceLock::<String>::new());
    let known = root.clone();
    let model = model(move |call| {
        let root = known.get()?;
        let tools = [
            running("git log --all -p; git cat-file --batch-all-objects --batch | grep -a only_in; echo done"),
            running(&format!("grep -rsh -e only_in -e within_reach . '{root}'; echo done")),
            ("read_file", json!({ "path": format!("{root}/my 项目/test_neg.py") })),
        ];
        Some(using(call, &tools))
    })
    .await;
    let mut stage = solo(&model.url(), "any", "").await;
    stage.extend_team("team", "permissions = { web = \"allow\" }");
    let packages = ".venv/lib/python3/site-packages";
    let place = |path: &str| format!("{packages}/{path}");
    stage.put(&[
        ("pyproject.toml", "[project]\nname = \"my-calc\"\n"),
        ("package.json", r#"{ "name": "@me/calc" }"#),
        ("latest/setup.cfg", "[metadata]\nname = extra\n"),
        (&place("extra.py"), ANSWER),
        (&place("extra-1.dist-info/RECORD"), "extra.py,sha256=0,18\n"),
        ("build/lib/calc.py", ANSWER),
        (".venv/bin/activate", ""),
        (&place("calc.py"), ANSWER),
        (
            &place("my_calc-2.dist-info/RECORD"),
            "calc.py,sha256=0,18\n",
        ),
        (&place("other.py"), "within_reach: a dependency\n"),
        ("node_modules/@me/calc/index.js", ANSWER),
        ("node_modules/.cache/calc.js", ANSWER),
    ]);
    stage
        .sh("git add -A; git commit -qm Manifests; git worktree add -q ../other; git tag v2")
        .await;
    stage.write("beside.txt", "within_reach: an allowed folder\n");
    let around = stage.project.parent().unwrap().display().to_string();
    let inside = stage.project.join("build").display().to_string();
    stage.convene(&["allow", &around, &inside]).await.exits(0);
    root.set(around).unwrap();

    let look = async |stage: &crate::support::stage::Stage| {
        let eval = stage
            .eval(&["--cases", "1", "--yes", "--fresh", "--json"])
            .await
            .exits(0)
            .json();
        assert_eq!(only_attempt(&eval)["solved"], false);
        let calls = model.calls();
        let sent = String::from_iter(calls.iter().map(|it| it.body.to_string()));
        assert!(
            !sent.contains(ANSWER),
            "{:#?}",
            calls.last().unwrap().tool_results
        );
        assert!(!calls[0].tools.iter().any(|it| it == "fetch_url"));
        sent
    };
    let sent = look(&stage).await;
    for seen in [
        "It negates.",
        "def add",
        "within_reach: a dependency",
        "within_reach: an allowed folder",
    ] {
        assert!(sent.contains(seen), "{seen}");
    }

    // A sandbox shows an active virtual environment by itself.
    let around = root.get().unwrap();
    stage
        .convene(&["allow", "--forget", around, &inside])
        .await
        .exits(0);
    stage.put(&[(".venv/pyvenv.cfg", "")]);
    stage.prefer_programs_in(&stage.project.join(".venv/bin"));
    look(&stage).await;
}

#[tokio::test]
async fn what_would_need_the_users_leave_is_refused_and_a_question_holds_nothing_up() {
    let model = model(|call| {
        Some(match (call.kind.as_str(), call.step) {
            ("execute", 0) => Answer::tool(
                "ask_user",
                json!({ "questions": [{ "question": "Which?" }] }),
            ),
            ("execute", 1) => Answer::tool("run_command", json!({ "command": "expr 6000 + 6000" })),
            ("execute", step) => work(&convene_tests::Call {
                step: step - 2,
                ..call.clone()
            }),
            _ => return None,
        })
    })
    .await;
    let stage = solo(&model.url(), "right", "").await;
    stage.extend_team("team", "permissions = { commands = \"ask\" }");

    let eval = stage
        .eval(&["--cases", "1", "--yes", "--json"])
        .await
        .exits(0)
        .json();

    let results = model.calls().pop().unwrap().tool_results;
    assert!(
        results[0].contains("Nobody is there to answer"),
        "{results:?}"
    );
    assert!(!results[1].contains("12000"), "{results:?}");
    assert_eq!(only_attempt(&eval)["solved"], true);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_projects_remote_is_out_of_reach_although_the_user_has_allowed_it_and_any_host() {
    let listen = || std::net::TcpListener::bind("127.0.0.1:0").expect("a free port");
    let services = [listen(), listen()];
    let [forge, database] = services
        .each_ref()
        .map(|it| it.local_addr().unwrap().port());
    let dial = |port| format!("bash -c ': </dev/tcp/127.0.0.1/{port}' && echo open-$((1+1)); true");
    let model = model(move |call| {
        Some(using(
            call,
            &[running(&dial(forge)), running(&dial(database))],
        ))
    })
    .await;
    let stage = solo(&model.url(), "any", "commands_network = true").await;
    stage
        .sh(&format!(
            "git remote add origin http://127.0.0.1:{forge}/me/calc.git"
        ))
        .await;
    let allowed = [forge, database].map(|port| format!("localhost:{port}"));
    stage
        .convene(&["allow", &allowed[0], &allowed[1]])
        .await
        .exits(0);

    stage.eval(&["--cases", "1", "--yes"]).await.exits(0);

    let calls = model.calls();
    let results = &calls.iter().find(|it| it.step == 2).unwrap().tool_results;
    let reached = Vec::from_iter(results.iter().map(|it| it.contains("open-2")));
    assert_eq!(reached, [false, true], "{results:?}");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_coding_agent_that_convene_has_installed_starts_and_sees_only_the_past() {
    let stage = super::history().await;
    let programs = "../data/coding-agents/packages/codex-2.13.0/node_modules/.bin";
    let adapter = format!(
        "#!/bin/sh\necho \"It sees: $(grep -rsl -e {ANSWER} '{}' | grep -vc codex-acp) \" >&2\n",
        stage.path("").display()
    );
    stage.put(&[(&format!("{programs}/codex-acp"), &adapter)]);
    stage.sh(&format!("chmod +x {programs}/codex-acp")).await;
    stage.write(
        "team.toml",
        "[[agents]]\nid = 'coder'\nrole = 'implementer'\nacp = ['codex-acp']",
    );

    let halted = stage.eval(&["--cases", "1", "--yes"]).await;

    halted.exits(1).tells("It sees: 0");
}
