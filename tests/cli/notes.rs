//! `convene notes`.

use convene_tests::Answer;

use crate::support::{
    script::{GOAL, model},
    stage::Stage,
};

#[tokio::test]
async fn a_proposed_note_reaches_agents_only_while_the_user_keeps_it() {
    const NOTE: &str = "Run make first";
    let report = format!(r#"REPORT: {{"status": "done", "learnt": ["{NOTE}"]}}"#);
    let model =
        model(move |call| (call.kind == "execute" && call.step > 0).then(|| Answer::text(&report)))
            .await;
    let stage = Stage::with_team(&model.url(), "", "");
    let is_told = async || {
        stage.run(&["@coder Hello"]).await.exits(0);
        model.calls().pop().unwrap().system.contains(NOTE)
    };
    let ended = stage.run(&["--yes", "--json", GOAL]).await.exits(0);
    assert_eq!(ended.tells("convene notes --add").json()["notes"][0], NOTE);
    stage
        .convene(&["notes"])
        .await
        .exits(0)
        .tells("has no notes");
    assert!(!is_told().await);

    let added = stage
        .convene(&["notes", "--add", NOTE, "--add", "Mind the clock"])
        .await;
    assert_eq!(
        added.exits(0).stdout,
        "1. Run make first\n2. Mind the clock\n"
    );
    assert!(is_told().await);

    stage
        .convene(&["notes", "--delete", "1", "--delete", "3"])
        .await
        .exits(2)
        .tells("no note 3");
    let deleted = stage.convene(&["notes", "--delete", "1"]).await;
    assert_eq!(deleted.exits(0).stdout, "1. Mind the clock\n");
    assert!(!is_told().await);
}
