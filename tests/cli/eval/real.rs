//! Evaluations on real input.

use std::env;

use serde_json::Value;

use super::{history, model};
use crate::{
    fixture::list,
    support::{
        real::{LONG_PATIENCE, llama_server},
        script::{running, using},
        stage::Stage,
    },
};

/// Commits each archive in the folder `$RELEASES`, in the order of their versions.
const IMPORT: &str = r#"
    git init -q
    for archive in $(ls "$RELEASES" | sort -V); do
        git rm -rqf --ignore-unmatch .
        tar --strip-components=1 -xzf "$RELEASES/$archive"
        git add -A
        git commit -qm "Release ${archive%.tar.gz}."
    done"#;

/// Evaluates an agent that makes each commit's own change, and one that runs `wrong` instead.
async fn right_against_wrong(stage: &Stage, wrong: &'static str, arguments: &[&str]) -> Value {
    let mut patches = Vec::new();
    for line in stage
        .sh("git log --format='%H %s' --min-parents=1")
        .await
        .lines()
    {
        let (commit, subject) = line.split_once(' ').expect("a subject");
        patches.push((subject.to_owned(), commit.to_owned()));
    }
    let project = stage.project.clone();
    let model = model(move |call| {
        let (_, commit) = patches.iter().find(|it| call.brief.contains(&it.0))?;
        let show = [
            "show",
            "--format=",
            commit,
            "--",
            "*.py",
            "*.rs",
            "*.toml",
            "*.json",
            "*.lock",
        ];
        let patch = std::process::Command::new("git")
            .args(show)
            .current_dir(&project)
            .output();
        let patch = String::from_utf8(patch.expect("git runs").stdout).expect("it is text");
        let right = format!("git apply <<'END_OF_PATCH'\n{patch}END_OF_PATCH");
        Some(using(
            call,
            &[running(if call.model == "right" { &right } else { wrong })],
        ))
    })
    .await;
    for name in ["right", "wrong"] {
        stage.team(name, &model.url(), "", &[("coder", "implementer", name)]);
    }
    let teams = ["eval", "--team", "../right.toml", "../wrong.toml", "--yes"];
    let ended = stage.start(&[&teams, arguments].concat());
    let ended = ended.end_within(LONG_PATIENCE * 4).await;
    println!("{}{}", ended.stderr, ended.stdout);
    ended.exits(0);
    stage
        .convene(&[&teams, arguments, &["--json"]].concat())
        .await
        .json()
}

#[tokio::test]
#[ignore = "needs a published package's releases, which scripts/test-real fetches"]
async fn on_a_published_packages_releases_a_right_agent_beats_a_wrong_one_beyond_chance() {
    let mut stage = Stage::default();
    let releases = env::var("CONVENE_TEST_RELEASES").expect("scripts/test-real sets it");
    stage.variables.push(("RELEASES", releases));
    stage.sh(IMPORT).await;
    // It proves something, though not what was asked.
    let wrong = r"printf '\n\ndef twice(n):\n    return n * 2\n' >> more_itertools/more.py
        printf '\n\nclass Twice(TestCase):\n    def test(self):\n        assert mi.more.twice(3) == 6\n' >> tests/test_more.py";

    let check = "python3 -m unittest tests.test_more";
    let eval = right_against_wrong(&stage, wrong, &["--cases", "6", "--check", check]).await;

    let [right, wrong] = [0, 1].map(|place| &eval["entrants"][place]);
    assert_eq!(right["solved"]["count"], 6);
    assert_eq!(wrong["solved"]["count"], 0);
    assert!(wrong["falsely_verified"]["count"].as_u64().unwrap() > 0);
    assert_eq!(eval["comparisons"][0]["better"], 0);
}

#[tokio::test]
#[ignore = "builds past versions of Convene, and needs its whole history"]
async fn on_convenes_own_history_the_right_agent_solves_what_the_wrong_one_does_not() {
    let mut stage = Stage::default().holding(&[]).await;
    let (here, commit) = (env!("CARGO_MANIFEST_DIR"), "08e6bbe");
    let cargo = env::var("CARGO_HOME").or(env::var("HOME").map(|it| format!("{it}/.cargo")));
    stage
        .variables
        .push(("CARGO_HOME", cargo.expect("a home folder")));
    stage
        .sh(&format!(
            "git fetch -q '{here}/..' HEAD; git reset -q --hard {commit}"
        ))
        .await;
    let wrong = "echo '// Done.' >> src-tauri/crates/flow/src/lib.rs";

    let check = "cargo test -p convene-flow --test flow -- --skip properties";
    let eval = right_against_wrong(&stage, wrong, &["--cases", "1", "--check", check]).await;

    let solved = [0, 1].map(|place| &eval["entrants"][place]["solved"]["count"]);
    assert_eq!(solved, [1, 0]);
}

#[tokio::test]
#[ignore = "needs llama-server and a model, which scripts/test-real fetches"]
async fn a_tiny_real_model_is_scored_whatever_it_says() {
    let ((_server, url), stage) = (llama_server().await, history().await);
    let members = [("lead", "lead", "tiny"), ("coder", "implementer", "tiny")];
    stage.team("team", &url, "budget_tokens = 20000", &members);

    let ended = stage.start_eval(&["--cases", "1", "--budget", "100000", "--yes", "--json"]);
    let ended = ended.end_within(LONG_PATIENCE).await;

    println!("{}{}", ended.stderr, ended.stdout);
    let eval = ended.exits(0).json();
    assert_eq!(list(&eval["entrants"]).len(), 2);
    for entrant in list(&eval["entrants"]) {
        assert_eq!(entrant["solved"]["of"], 1);
        assert!(entrant["usage"]["output"].as_u64().unwrap() > 0);
    }
}
