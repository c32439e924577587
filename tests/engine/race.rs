//! A race, on the real `node:test`.

use crate::{
    desk::*,
    support::calc::{self, CHECK, ONE, WORDY, WRONG},
};

#[tokio::test]
async fn every_attempt_meets_every_attempts_tests_and_the_user_can_pick_another() {
    let mut desk = Desk::new(|call| (call.kind == "execute").then(|| calc::attempt(call))).await;
    desk.stage.commit_calc(WRONG, &calc::tests(&[ONE])).await;
    desk.hire("Fixer", Role::Fixer).await;
    desk.hire("Tester", Role::Tester).await;
    desk.set(|settings| settings.checks = strings(&[CHECK]))
        .await;
    let run = desk.approve(desk.ask("/race Mend add").await).await;
    let view = desk.wait(&run).await;
    ends(&view, Outcome::Done);

    let race = view.tasks[0].race.clone().unwrap();
    let cell = |it: &Option<CrossResult>| {
        it.as_ref()
            .map(|it| (it.passed, it.failed.len(), it.unfit))
            .unwrap()
    };
    let grid = Vec::from_iter(
        race.entries
            .iter()
            .map(|entry| Vec::from_iter(entry.tests.iter().map(cell))),
    );
    let expected = [
        [(1, 0, 0), (1, 1, 0), (1, 0, 1)],
        [(1, 0, 0), (2, 0, 0), (1, 0, 1)],
        [(1, 0, 0), (2, 0, 0), (2, 0, 0)],
    ];
    assert_eq!(grid, expected);
    assert_eq!(
        race.winner,
        Some(RaceWinner {
            agent: "fixer".into(),
            by: WonBy::Size
        })
    );
    assert_eq!(view.tasks[0].usage, view.usage);
    let draft = desk
        .run_ship_draft(RunShipDraft {
            run: run.clone(),
            language: Language::En,
        })
        .await;
    assert!(draft.unwrap().message.ends_with("\n\n- Mended by fixer"));

    desk.reopen().await;
    let remedy = Remedy::Pick {
        agent: "tester".into(),
    };
    desk.run_remedy(RunRemedy {
        run: run.clone(),
        task: race.task,
        remedy,
    })
    .await
    .unwrap();
    let view = desk.wait(&run).await;
    assert_eq!(
        (view.status.outcome, view.status.verdict),
        (Some(Outcome::Done), Some(ProofVerdict::Verified))
    );
    let draft = desk
        .run_ship_draft(RunShipDraft {
            run: run.clone(),
            language: Language::En,
        })
        .await;
    assert!(draft.unwrap().message.ends_with("\n\n- Mended by tester"));
    desk.apply(&run).await.unwrap();
    assert_eq!(desk.read("calc.js").as_deref(), Some(WORDY));
    assert!(!desk.read(calc::TESTS).unwrap().contains("keeps the sign"));
    assert_eq!(desk.briefs("execute").len(), 3);
}

#[tokio::test]
async fn a_file_that_loads_only_with_its_own_attempt_still_tests_the_other() {
    let mut desk = Desk::new(|call| {
        let own = calc::tests(&[ONE, calc::ADDS, ("keeps the sign", "add(-2, 1)", -1)])
            + "const sum = require('../sum.js');\ntest('sums', () => assert.strictEqual(sum.of(1, 2), 3));\n";
        let files = [
            ("sum.js", "exports.of = (a, b) => a + b;\n"),
            ("calc.js", &*calc::RIGHT.replace("a + b", "require('./sum.js').of(a, b)")),
            (calc::TESTS, &format!("require('../sum.js');\n{own}")),
        ];
        (call.kind == "execute").then(|| match call.model.as_str() {
            "fixer" => calc::work(call, &files, json!({})),
            _ => calc::attempt(call),
        })
    })
    .await;
    desk.stage.commit_calc(WRONG, &calc::tests(&[ONE])).await;
    desk.hire("Fixer", Role::Fixer).await;
    desk.set(|settings| settings.checks = strings(&[CHECK]))
        .await;
    let run = desk.approve(desk.ask("/race Mend add").await).await;

    let race = desk.wait(&run).await.tasks[0].race.clone().unwrap();
    let cell = race.entries[0].tests[1].as_ref().unwrap();
    assert_eq!((cell.passed, cell.failed.len(), cell.unfit), (1, 1, 1));
    assert_eq!(race.winner.unwrap().agent, "fixer".into());
}
