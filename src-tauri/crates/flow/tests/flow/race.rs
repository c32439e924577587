//! Several agents attempt one task.

use convene_flow::{Input, Job, Output, Run};
use convene_protocol::{
    AppError, Conclusion, CrossResult, Doubt, Outcome, PlanError, Race, Remedy, Role, TaskState,
    TeamSettings, WonBy,
};
use serde_json::json;

use crate::bench::*;

const CODER: &str = "A@coder";
const TESTER: &str = "A@tester";
const BLOCKED: &str = r#"REPORT: {"status": "blocked", "result": ["No port"]}"#;

fn racing(members: &[(&str, Role)]) -> Bench {
    let raced = with(task("A", &[]), "race", json!(["Coder", "@tester"]));
    Bench::executing(
        members,
        TeamSettings::default(),
        &[raced, task("B", &["A"])],
    )
}

impl Bench {
    fn enter(&mut self, entry: &str, paths: &[&str]) {
        self.work(
            entry,
            r#"REPORT: {"task_id": "A", "status": "done"}"#,
            paths,
        );
        self.check(0, "");
    }

    /// `failing` is the place of the entry that fails the other's tests.
    fn cross(&mut self, failing: Option<usize>) {
        let job = self
            .run
            .jobs()
            .into_iter()
            .find(|job| matches!(job, Job::CrossTest { .. }));
        let cell = |code, tests| CrossResult {
            failed: Vec::from_iter(
                (failing == Some(code) && code != tests).then(|| "edge".to_owned()),
            ),
            unfit: if code == 0 { 3 } else { 0 },
            passed: 1,
        };
        let grid = (0..2)
            .map(|code| (0..2).map(|tests| cell(code, tests)).collect())
            .collect();
        self.finish(job.expect("the grid is due"), Output::Crossed(grid));
    }

    fn race(&self) -> Race {
        self.view().tasks[0].race.clone().expect("a race")
    }

    fn won(&self) -> (String, WonBy) {
        let winner = self.race().winner.expect("a winner");
        (winner.agent.to_string(), winner.by)
    }
}

#[test]
fn entries_work_at_once_in_their_own_sessions_and_only_the_winner_is_merged() {
    let mut bench = racing(&TEAM);
    assert_eq!(bench.turns(), ["coder execute A", "tester execute A"]);
    bench.enter(CODER, &["A/small"]);
    assert_eq!(
        (bench.states(), bench.view().changes),
        (vec![TaskState::Running, TaskState::Pending], vec![])
    );
    bench.enter(TESTER, &["A/large", "A/more"]);
    bench.cross(Some(0));
    assert_eq!(bench.won(), ("tester".into(), WonBy::Tests));
    bench.merge(&[]);
    assert_eq!(bench.view().context.artifacts, ["A/large", "A/more"]);
    assert_eq!(bench.view().tasks[0].task.agent.as_str(), "tester");
    assert_eq!(
        (bench.states()[0], bench.turns()),
        (TaskState::Verified, vec!["coder execute B".to_owned()])
    );
    assert_eq!(Run::fold(bench.log), Some(bench.run));
}

#[test]
fn where_the_tests_tie_the_proof_decides_then_the_reviewer_then_the_size() {
    let mut bench = racing(&TEAM);
    bench.work(CODER, DONE, &["A/small"]);
    bench.prove(proof(Conclusion::Unproven {
        doubt: Doubt::PassesWithout,
    }));
    bench.enter(TESTER, &["A/large", "A/more"]);
    bench.cross(None);
    assert_eq!(bench.won(), ("tester".into(), WonBy::Proof));

    let mut bench = racing(&[TEAM[0], TEAM[1], TEAM[2], REVIEWED[2]]);
    bench.enter(CODER, &["A/small"]);
    bench.reply(
        CODER,
        r#"REVIEW: {"findings": [{"severity": "minor", "text": "Hm"}]}"#,
    );
    bench.enter(TESTER, &["A/large", "A/more"]);
    bench.reply(TESTER, r#"REVIEW: {"findings": []}"#);
    bench.cross(None);
    assert_eq!(bench.won(), ("tester".into(), WonBy::Review));

    let mut bench = racing(&TEAM);
    bench.enter(TESTER, &["A/large", "A/more"]);
    bench.enter(CODER, &["A/small"]);
    bench.cross(None);
    assert_eq!(
        bench.won(),
        ("coder".into(), WonBy::Size),
        "tests that do not fit it are not held against it"
    );
}

#[test]
fn the_user_picks_another_in_the_winners_place_until_the_result_is_taken() {
    let mut bench = racing(&TEAM);
    bench.enter(CODER, &["A/small"]);
    bench.enter(TESTER, &["A/large", "A/more"]);
    let pick = |agent: &str| Input::Remedy {
        task: "A".into(),
        remedy: Remedy::Pick {
            agent: agent.into(),
        },
    };
    bench.refuses(pick("tester"), AppError::NotNow);
    bench.cross(None);
    bench.merge(&[]);
    bench.complete("B");
    bench.reply("lead", "Done");

    bench.refuses(
        pick("lead"),
        AppError::NoAttempt {
            task: "A".into(),
            agent: "lead".into(),
        },
    );
    bench.give(pick("tester"));
    let heads = [CODER, TESTER].map(|entry| bench.run.work_of(&entry.into()).unwrap().head.clone());
    assert!(
        matches!(&bench.run.jobs()[..], [Job::Merge { work, .. }] if [&work.base, &work.head] == heads.each_ref())
    );
    bench.merge(&[]);
    bench.reply("lead", "Done again");
    assert_eq!(
        (bench.won(), bench.standing().0),
        (("tester".into(), WonBy::User), Some(Outcome::Done))
    );
    assert_eq!(
        bench.view().context.artifacts,
        ["B/file", "A/large", "A/more"]
    );

    bench.give(Input::Discard);
    bench.refuses(pick("coder"), AppError::ResultSettled);
}

#[test]
fn an_entry_that_fails_or_is_skipped_drops_out_and_a_conflict_goes_to_the_winners_session() {
    for skips in [false, true] {
        let mut bench = racing(&TEAM);
        let session = bench.order(TESTER).session;
        bench.enter(TESTER, &["A/file"]);
        match skips {
            true => bench.remedy(CODER, Remedy::Skip),
            false => bench.reply(CODER, BLOCKED),
        }
        assert_eq!(bench.won(), ("tester".into(), WonBy::Alone));
        bench.merge(&["A/file"]);
        assert_eq!(
            (bench.turns(), bench.order("A").session),
            (vec!["tester fix A".to_owned()], session)
        );
    }
}

#[test]
fn with_no_winner_the_controller_recovers_the_task_once() {
    let mut bench = racing(&TEAM);
    bench.fail(CODER);
    bench.reply(TESTER, BLOCKED);
    assert_eq!(
        (bench.turns(), bench.race().winner),
        (vec!["lead recover A".to_owned()], None)
    );
    bench.reply("A", r#"RECOVER: {"action": "retry", "brief": "Port 80"}"#);
    assert_eq!(bench.turns(), ["tester fix A"]);
}

#[test]
fn entries_stop_go_on_and_end_with_their_task() {
    let mut bench = racing(&TEAM);
    let turns = bench.turns();
    for halt in [Remedy::Stop, Remedy::Skip] {
        bench.remedy("A", halt);
        assert!(bench.turns().iter().all(|turn| !turn.contains("execute")));
        bench.remedy("A", Remedy::Retry);
        assert_eq!(bench.turns(), turns);
    }
    bench.remedy(
        "A",
        Remedy::Reassign {
            agent: "tester".into(),
        },
    );
    assert_eq!(bench.turns(), ["tester execute A"]);
    bench.complete("A");
    assert_eq!(bench.states()[0], TaskState::Verified);
}

#[test]
fn the_command_races_those_who_write_once_the_user_approves() {
    let mut bench = Bench::told("/race Add a limit");
    let task = &bench.view().draft.expect("it awaits approval").plan.tasks[0];
    assert_eq!(task.race, ["coder".into(), "tester".into()]);
    bench.give(Input::Approve { revision: 1 });
    assert_eq!(bench.turns(), ["coder execute T-1", "tester execute T-1"]);

    let start = |text: &str| {
        Run::start(
            setup(&REVIEWED, TeamSettings::default()),
            Default::default(),
            text.into(),
            0,
        )
        .err()
    };
    assert_eq!(start("/race it"), Some(AppError::NobodyToRace.into()));
    let cannot_write = PlanError::CannotWrite {
        task: "T-1".into(),
        agent: "critic".into(),
    };
    assert_eq!(start("/race @coder @critic it"), Some(cannot_write.into()));
}
