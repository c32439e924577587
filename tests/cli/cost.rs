//! Tokens and money, for people and for scripts.

use convene_tests::Answer;
use serde_json::json;

use crate::support::{
    script::{GOAL, model, usual},
    stage::Stage,
};

#[tokio::test]
async fn the_prices_in_a_team_file_give_the_cost() {
    let model = model(|_| Some(Answer::text("Hello.").usage(3000, 200).cached(1000))).await;
    let prices =
        "[providers.local.models.scripted]\nprice = { input = 3, cached = 0.3, output = 15 }";
    let stage = Stage::with_team(&model.url(), "", prices);

    let ran = stage.run(&["--json", "@coder hello"]).await;
    let run = ran.exits(0).tells("Cost: $0.0093\n").json();
    assert_eq!(run["usage"], json!({ "input": 3000, "output": 200 }));
    assert_eq!(
        run["spending"],
        json!({ "cached": 1000, "counted": 2300, "estimated": false, "dollars": 0.0093, "unpriced": false })
    );
    stage.convene(&["show"]).await.prints("Cost: $0.0093");
}

#[tokio::test]
async fn a_cost_that_is_not_known_is_not_shown_as_nothing() {
    let model = model(|call| (call.kind == "merge").then(|| usual(call).cost(0.25))).await;
    let stage = Stage::with_team(&model.url(), "", "");

    let unknown = stage.run(&["--json", "@coder hello"]).await.exits(0);
    assert!(!unknown.stderr.contains("Cost"), "{}", unknown.stderr);
    assert_eq!(unknown.json()["spending"]["dollars"], json!(null));

    let partly = stage.run(&["--yes", "--json", GOAL]).await.exits(0);
    let run = partly.tells("Cost: $0.2500, not counting").json();
    assert_eq!(run["spending"]["dollars"], 0.25);
    assert_eq!(run["spending"]["unpriced"], true);
}
