//! What `/review` reads, and what counts as a review.

use convene_tests::Answer;
use serde_json::{Value, json};

use crate::support::{
    script::{GOAL, model},
    stage::Stage,
};

const BRANCHES: &str = "git init -qb main; git add -A; git commit -qm First; git branch other
    git checkout -qb work; echo committed > a.txt; git add -A; git commit -qm Second
    git checkout -q main; echo later > m.txt; git add -A; git commit -qm Third
    git checkout -q other; echo elsewhere > o.txt; git add -A; git commit -qm Fourth
    git checkout -q work; echo loose > b.txt";

fn review(object: &Value) -> Answer {
    Answer::text(format!("REVIEW: {object}"))
}

#[tokio::test]
async fn it_reads_the_branch_or_the_result_that_it_is_asked_to() {
    let model = model(|call| {
        (call.kind == "review" && call.step == 0)
            .then(|| Answer::tool("run_command", json!({ "command": "echo *.txt" })))
    })
    .await;
    let stage = Stage::with_team(&model.url(), "", "");
    stage.sh(BRANCHES).await;
    let reads = async |arguments: &[&str], subject: &str, added: &[&str], copy: &str| {
        stage.run(arguments).await.exits(0).prints(subject);
        let call = model.calls().pop().expect("a review");
        let sent = call
            .brief
            .lines()
            .filter_map(|it| it.strip_prefix('+'))
            .filter(|it| !it.starts_with('+'));
        assert_eq!(Vec::from_iter(sent), added, "{arguments:?}");
        assert!(
            call.tool_results[0].lines().any(|it| it == copy),
            "{:?}",
            call.tool_results
        );
    };
    for request in [
        "/review main",
        "/review this branch against main",
        "/review this branch",
    ] {
        reads(
            &[request],
            "against main",
            &["committed", "loose"],
            "a.txt b.txt",
        )
        .await;
    }
    reads(
        &["/review main..other"],
        "other, against main",
        &["elsewhere"],
        "o.txt",
    )
    .await;
    reads(&["/review"], "uncommitted", &["loose"], "a.txt b.txt").await;
    reads(&["/review a.txt"], "files", &["committed"], "a.txt b.txt").await;
    stage.run(&["--yes", GOAL]).await.exits(0);
    reads(
        &["--continue", "/review"],
        "unapplied result",
        &["right"],
        "A.txt a.txt b.txt",
    )
    .await;
}

#[tokio::test]
async fn a_review_that_could_not_be_made_is_never_a_clean_one() {
    let model = model(|call| {
        call.brief
            .contains("the pictures")
            .then(|| review(&json!({ "findings": [], "unable": "I cannot see" })))
    })
    .await;
    let stage = Stage::with_team(&model.url(), "", "");
    stage.sh(&format!("{BRANCHES}; rm b.txt")).await;
    for (request, cause, calls) in [
        ("/review this branch against mian", "mian", 0),
        ("/review work", "no changes to review", 0),
        ("/review #3", "no remote", 0),
        ("/review the error handling", "opened none of the files", 1),
        ("/review the pictures", "I cannot see", 2),
    ] {
        let ended = stage.run(&["--json", request]).await.exits(1).json();
        assert!(
            ended["findings"].is_null() && ended["error"].as_str().unwrap().contains(cause),
            "{ended}"
        );
        assert_eq!(model.calls().len(), calls);
    }
}

#[tokio::test]
async fn the_app_runs_a_findings_command_in_a_clean_copy_and_says_what_came_of_it() {
    let finding = |command: &str| json!({ "severity": "minor", "file": "b.txt", "line": 1, "text": "Wrong", "command": command, "reproduced": true });
    let findings = [
        "cat b.txt; touch left; grep -q tight b.txt",
        "test ! -e left",
        "no-such-program",
    ]
    .map(finding);
    let model = model(move |call| {
        (call.kind == "review").then(|| review(&json!({ "findings": findings })))
    })
    .await;
    let marks = |ended: Value| {
        Value::from_iter(
            ended["findings"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|it| it["reproduced"].clone()),
        )
    };

    let stage = Stage::with_team(
        &model.url(),
        "",
        "[[agents]]\nid = 'critic'\nrole = 'reviewer'\nmodels = ['local/scripted']",
    );
    stage.sh(BRANCHES).await;
    let ended = stage
        .run(&["--json", "/review"])
        .await
        .exits(0)
        .tells("Not reproduced: test ! -e left")
        .json();
    assert_eq!(ended["findings"][0]["output"], "loose\n");
    assert_eq!(marks(ended), json!([true, false, null]));
    assert_eq!(
        marks(stage.run(&["--yes", "--json", GOAL]).await.exits(0).json()),
        json!([true, false, null])
    );
    assert_eq!(stage.read("left"), None);

    let stage = Stage::with_team(&model.url(), "", r#"permissions = { commands = "deny" }"#);
    stage.sh(BRANCHES).await;
    assert_eq!(
        marks(
            stage
                .run(&["--json", "/review @coder"])
                .await
                .exits(0)
                .json()
        ),
        json!([null, null, null])
    );
}
