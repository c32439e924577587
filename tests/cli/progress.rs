//! What is told while a run is at work.

use convene_tests::Gate;

use crate::support::{
    script::{GOAL, model, usual},
    stage::Stage,
};

#[tokio::test]
async fn a_tool_call_is_told_once_while_its_turn_goes_on() {
    let gate = Gate::default();
    let held = gate.clone();
    let model = model(move |call| (call.step == 1).then(|| usual(call).after(&held))).await;
    let stage = Stage::with_team(&model.url(), "", "");

    let mut run = stage.start_run(&["--yes", GOAL]);
    run.stderr.until("✓ write_file A.txt").await;
    gate.open();
    let ended = run.end().await.exits(0);
    assert_eq!(ended.stderr.matches("write_file").count(), 1);
}
