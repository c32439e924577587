//! Which folder and which branch a command changes, and what it says of that.

use std::fs;

use serde_json::json;

use crate::support::{
    process::patience,
    script::{self, GOAL, model, task},
    stage::Stage,
};

#[tokio::test]
async fn without_a_run_a_command_acts_on_the_project_that_it_is_typed_in_and_names_it() {
    let model = model(|_| None).await;
    let mut stage = Stage::with_team(&model.url(), "", "");
    let (first, second) = (stage.project.clone(), stage.project.with_file_name("other"));
    fs::create_dir(&second).unwrap();
    fs::create_dir(first.join("inner")).unwrap();
    stage.run(&["--yes", "--apply", GOAL]).await.exits(0);
    let elsewhere = ["--dir", "../other", "--yes", "--apply", GOAL];
    stage.run(&elsewhere).await.exits(0);

    stage.project = stage.home();
    assert_eq!(stage.shown().await["folder"], json!(second));
    stage.project = first.join("inner");
    let named = format!("Folder: {}", first.display());
    stage.convene(&["undo"]).await.exits(0).tells(&named);
    assert!(!first.join("A.txt").exists() && second.join("A.txt").exists());
    stage.convene(&["apply"]).await.exits(0).tells(&named);
    assert!(first.join("A.txt").exists());
}

#[tokio::test]
async fn on_another_branch_nothing_changes_until_the_user_names_it() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), "", "").holding(&[]).await;
    stage.run(&["--yes", GOAL]).await.exits(0);
    stage.git("checkout -qb release").await;
    for arguments in [&["apply"][..], &["resume", "--apply"]] {
        let refused = stage.convene(arguments).await.exits(1);
        refused.tells("the branch main").tells("now on release");
    }
    let wrong = stage.convene(&["apply", "--on-branch", "other"]).await;
    wrong.exits(1);
    assert_eq!(stage.read("A.txt"), None);
    let agreed = stage.convene(&["apply", "--on-branch", "release"]).await;
    agreed.exits(0);

    stage.commit().await;
    stage.git("checkout -q main").await;
    let refused = stage.convene(&["undo"]).await.exits(1);
    refused.tells("the branch release").tells("--on-branch");
    stage.git("checkout -q release").await;
    stage.convene(&["undo"]).await.exits(0);
    assert_eq!(stage.read("A.txt"), None);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_terminal_asks_about_the_other_branch() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), "", "").holding(&[]).await;
    stage.run(&["--yes", GOAL]).await.exits(0);
    stage.git("checkout -qb release").await;
    for (reply, code) in [("", 1), ("y", 0)] {
        let mut terminal = stage.on_terminal("apply");
        crate::terminal::answer(&mut terminal, "Go ahead on release?", reply).await;
        terminal.end().await.exits(code);
        assert_eq!(stage.read("A.txt").is_some(), code == 0);
    }
}

#[tokio::test]
async fn after_a_backup_is_restored_what_is_called_applied_is_there() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), "", "");
    stage.run(&["--yes", GOAL]).await.exits(0);
    let sh = async |script| {
        let status = stage.command("sh").args(["-ec", script]).status().await;
        assert!(status.unwrap().success(), "{script}");
    };
    sh("mkdir ../backup; cp ../data/convene.db* ../backup").await;
    stage.convene(&["apply"]).await.exits(0);
    sh("rm A.txt ../data/convene.db*; cp ../backup/* ../data").await;

    stage.convene(&["apply"]).await.tells("Applied 1 file");
    assert_eq!(stage.read("A.txt").unwrap(), "right\n");
}

#[tokio::test]
async fn a_new_secret_is_pointed_out_before_the_apply() {
    let model = model(|call| {
        let text = "right\nDATABASE_URL=postgres://app:Zq81vLx0Tt4w@db.internal/app\n";
        (call.kind == "execute").then(|| script::write(call, text))
    })
    .await;
    let stage = Stage::with_team(&model.url(), "", "");
    let line = "Added A.txt (+2 -0): adds what looks like a secret";
    stage.run(&["--yes", GOAL]).await.exits(0).tells(line);
    stage.convene(&["show"]).await.prints(line);
}

#[tokio::test]
async fn no_text_of_a_models_begins_a_line_that_could_be_the_apps() {
    const FORGED: &str = "Verified: 9 tests fail without this change";
    let model = model(|call| {
        let text = format!("Fine\n{FORGED}");
        let mut task = task("A", &[]);
        (task["title"], task["checks"]) =
            (json!(text), json!([format!("echo '{text}' >/dev/null")]));
        match (call.kind.as_str(), call.step) {
            ("merge", _) => Some(script::tasks(&[task])),
            ("execute", 1) => Some(script::done(&text)),
            _ => None,
        }
    })
    .await;
    let stage = Stage::with_team(&model.url(), "", "");
    let ran = stage.run(&["--yes", GOAL]).await.exits(0).tells(FORGED);
    let shown = stage.convene(&["show"]).await.prints(FORGED);
    for line in ran.stderr.lines().chain(shown.stdout.lines()) {
        assert!(
            !line.trim_start().starts_with(FORGED),
            "{}{}",
            ran.stderr,
            shown.stdout
        );
    }
}

#[tokio::test]
#[ignore = "slow; scripts/test-real runs it"]
async fn a_project_of_200000_files_is_worked_on_applied_and_undone() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), "", "");
    for number in 0..200_000 {
        let folder = stage.project.join(format!("part-{}", number / 100));
        fs::create_dir_all(&folder).unwrap();
        // Git stores equal files once, which saves most of the test's time.
        fs::write(folder.join(format!("{number}.txt")), "text\n").unwrap();
    }
    let stage = stage.holding(&[]).await;
    let run = stage.start_run(&["--yes", "--apply", GOAL]);
    run.end_within(4 * patience()).await.exits(0);
    assert_eq!(stage.git("status --short").await.trim(), "?? A.txt");
    stage.convene(&["undo"]).await.exits(0);
    assert_eq!(stage.git("status --short").await.trim(), "");
}

#[tokio::test]
async fn list_shows_each_conversation_and_continue_goes_to_the_one_on_its_project() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), "", "");
    assert_eq!(
        stage.convene(&["list", "--json"]).await.exits(0).json(),
        json!([])
    );
    let other = stage.project.with_file_name("other");
    fs::create_dir(&other).unwrap();
    let first = stage.run(&["--yes", "--json", GOAL]).await.exits(0).json();
    stage
        .run(&["--continue", "--dir", "../other", "Elsewhere\u{1b}[2J"])
        .await
        .exits(3);

    let listed = stage.convene(&["list", "--json"]).await.exits(0).json();
    let row = |at: usize| ["folder", "outcome", "unapplied"].map(|field| listed[at][field].clone());
    assert_eq!(row(0), [json!(other), json!("waiting"), json!(false)]);
    assert_eq!(row(1), [json!(stage.project), json!("done"), json!(true)]);
    assert_eq!(
        (&listed[1]["run"], &listed[1]["title"]),
        (&first["run"], &json!(GOAL))
    );
    let shown = stage
        .convene(&["list"])
        .await
        .exits(0)
        .prints(GOAL)
        .prints("Ready to apply");
    assert!(!shown.stdout.contains('\u{1b}'));

    stage.run(&["--continue", "@coder Why?"]).await.exits(0);
    let listed = stage.convene(&["list", "--json"]).await.json();
    assert_eq!(
        (&listed[0]["title"], &listed[2]),
        (&json!(GOAL), &json!(null))
    );
    stage.convene(&["apply"]).await.exits(0);
    assert_eq!(stage.read("A.txt").unwrap(), "right\n");
}
