//! What the user sees of a model that writes its tool calls as text.

use convene_tests::Answer;

use crate::support::{
    script::{GOAL, model, turns},
    stage::Stage,
};

const CALL: &str = r#"{"name": "write_file", "arguments": {"path": "A.txt", "content": "right"}}"#;
const CAUSE: &str = "kept writing its call to write_file as text";

#[tokio::test]
async fn a_question_and_a_task_fail_with_that_cause() {
    let writes = |kind: &str| matches!(kind, "chat" | "execute" | "fix" | "repair");
    let model = model(move |call| writes(&call.kind).then(|| Answer::text(CALL))).await;
    let stage = Stage::with_team(&model.url(), "", "");

    let asked = stage
        .run(&["@coder Make A.txt"])
        .await
        .exits(1)
        .tells(CAUSE);
    assert!(!asked.stdout.contains("arguments"), "{}", asked.stdout);

    stage.run(&["--yes", GOAL]).await.exits(1).tells(CAUSE);
    assert_eq!(turns(&model, "repair", Some("A")), 0);
}
