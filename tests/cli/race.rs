//! `/race`, and `resume --pick`.

use crate::support::{
    calc::{self, CHECK, ONE, RIGHT, WRONG},
    script::model,
    stage::Stage,
};

#[tokio::test]
async fn a_race_tells_its_cost_and_its_grid_and_another_attempt_can_be_picked() {
    let model = model(|call| (call.kind == "execute").then(|| calc::attempt(call))).await;
    let fixer = "[[agents]]\nid = 'fixer'\nrole = 'fixer'\nmodels = ['local/scripted']";
    let stage = Stage::with_team(&model.url(), &format!("checks = ['{CHECK}']"), fixer);
    stage.commit_calc(WRONG, &calc::tests(&[ONE])).await;

    let waiting = stage.run(&["/race Mend add"]).await.exits(3);
    waiting.tells("2 attempts cost about 2 times the tokens of one");
    let raced = stage.convene(&["resume", "--yes", "--json"]).await.exits(0);
    let raced = raced
        .tells("fixer wins: it does best on the others’ tests")
        .tells("keeps the sign");
    let task = &raced.json()["tasks"][0];
    assert_eq!(
        (
            task["agent"].as_str(),
            task["race"]["winner"]["by"].as_str()
        ),
        (Some("fixer"), Some("tests"))
    );
    stage
        .convene(&["diff"])
        .await
        .prints(RIGHT.lines().next().unwrap());

    let id = task["id"].as_str().unwrap();
    stage.convene(&["resume", "--pick", "coder"]).await.exits(2);
    stage
        .convene(&["resume", "--pick", &format!("{id}@lead")])
        .await
        .exits(2)
        .tells("lead has no attempt");
    let pick = ["resume", "--pick", &format!("{id}@coder"), "--apply"];
    stage
        .convene(&pick)
        .await
        .exits(0)
        .tells("You picked coder");
    assert!(stage.read("calc.js").unwrap().contains("Math.abs"));
}
