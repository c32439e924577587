//! The sample's script, on the sample project, with its real checks.

use convene_agent::Turn;
use convene_builtin::sample;
use convene_protocol::{CheckResult, Language, ProviderKind, ToolState};
use convene_workspace::CommandKind;
use serde_json::{Value, json};

use crate::host::{Desk, TestHost, endpoint, passes_with};

struct Stage {
    desk: Desk,
    language: Language,
}

impl Stage {
    async fn new(language: Language) -> Self {
        let desk = Desk::with(sample::FILES).await;
        Self { desk, language }
    }

    fn words(&self, key: &str) -> String {
        convene_translations::words(self.language).text(key)
    }

    async fn say(&self, agent: &str, heading: &str, brief: &str) -> String {
        let mut endpoint = endpoint(ProviderKind::Sample, "");
        endpoint.model = sample::model(self.language);
        let turn = Turn {
            agent: agent.into(),
            brief: format!("[turn: {heading}]\n{brief}"),
            models: vec![endpoint],
            ..self.desk.turn("")
        };
        let host = TestHost::default();
        let reply = host.take(&turn).await.expect("the turn succeeds");
        let worked = reply.tools.iter().all(|tool| tool.state == ToolState::Done);
        assert!(worked && host.state().asked.is_empty(), "{reply:?}");
        assert!(!reply.text.contains("sample."), "a missing key: {reply:?}");
        assert!(!host.screen().is_empty() && reply.text.starts_with(&host.screen()));
        reply.text
    }

    async fn object(&self, agent: &str, heading: &str, brief: &str, marker: &str) -> Value {
        let text = self.say(agent, heading, brief).await;
        let (_, object) = text.split_once(&format!("\n{marker}: ")).expect(marker);
        serde_json::from_str(object).expect("one JSON object")
    }

    async fn check(&self, command: &str) -> CheckResult {
        let result = self.desk.worktree.run(command, CommandKind::Agent).await;
        result.expect("the command starts")
    }
}

#[tokio::test]
async fn the_team_reaches_the_goal_and_a_real_check_catches_its_one_mistake() {
    for language in [Language::En, Language::Zh, Language::Ja] {
        let stage = Stage::new(language).await;
        let goal = stage.words("sample.goal");
        assert!(stage.check(sample::CHECK).await.passed());
        for member in ["architect", "implementer", "reviewer", "tester"] {
            let opinion = stage.say(member, "discuss", &goal).await;
            assert_eq!(opinion, stage.words(&format!("sample.{member}_opinion")));
            let plan = stage.object(member, "plan", &goal, "PLAN").await;
            assert!(plan["steps"][1].is_string());
        }
        let next = stage.object("lead", "steer", &goal, "NEXT").await;
        assert_eq!(next["step"], "converge");

        let list = stage.object("lead", "merge", &goal, "TASKS").await;
        // T-3 goes before T-2, whose work it must not need.
        for task in [0, 2, 1].map(|at| &list["tasks"][at]) {
            let [id, agent, check] =
                [&task["id"], &task["agent"], &task["checks"][0]].map(|it| it.as_str().unwrap());
            let report = stage
                .object(agent, &format!("execute {id}"), check, "REPORT")
                .await;
            assert_eq!(report["status"], "done");
            let mut result = stage.check(check).await;
            if id == "T-2" {
                assert!(
                    !result.passed() && result.output.contains("'0.6'"),
                    "{result:?}"
                );
                stage.object(agent, "fix T-2", check, "REPORT").await;
                result = stage.check(check).await;
            }
            assert!(result.passed(), "{result:?}");
            stage
                .object("reviewer", &format!("review {id}"), "", "REVIEW")
                .await;
        }
        assert!(stage.check(sample::CHECK).await.passed());
        assert_eq!(
            stage.say("lead", "summary", "").await,
            stage.words("sample.summary")
        );
        assert_eq!(
            stage.say("lead", "steer", &goal).await,
            stage.words("sample.already_done")
        );
    }
}

#[tokio::test]
async fn it_makes_no_mistake_where_no_check_would_catch_it() {
    let stage = Stage::new(Language::En).await;
    for heading in ["execute T-1", "execute T-2"] {
        let report = stage.object("implementer", heading, "", "REPORT").await;
        assert_eq!(report["status"], json!("done"));
    }
    assert!(stage.check(sample::CHECK).await.passed());
}

#[tokio::test]
async fn to_anything_else_it_says_that_it_is_a_script() {
    let stage = Stage::new(Language::En).await;
    let follow_up = format!("This is a follow-up.\n{}", stage.words("sample.goal"));
    for (agent, heading, brief) in [
        ("lead", "steer", follow_up.as_str()),
        ("lead", "steer", "Write a poem."),
        ("tester", "discuss", "Write a poem."),
        ("lead", "chat", "Hello"),
        ("implementer", "execute T-9", ""),
    ] {
        let said = stage.say(agent, heading, brief).await;
        assert_eq!(said, stage.words("sample.only_a_script"));
    }
}

#[tokio::test]
async fn without_node_it_says_so_and_sets_no_checks() {
    if convene_process::has_program("node").await {
        let this = "sample::without_node_it_says_so_and_sets_no_checks";
        assert!(!std::env::var_os("PATH").unwrap_or_default().is_empty());
        return passes_with(this, |process| {
            process.env("PATH", "").env_remove("SHELL");
        })
        .await;
    }
    let stage = Stage::new(Language::En).await;
    assert!(
        stage
            .say("lead", "merge", "")
            .await
            .contains("Node.js is not installed")
    );
    let list = stage.object("lead", "merge", "", "TASKS").await;
    let checks = [0, 1, 2].map(|at| &list["tasks"][at]["checks"]);
    assert_eq!(checks, [&json!([]); 3]);
    for heading in ["execute T-1", "execute T-2"] {
        let brief = "node --test test/limit.test.js";
        stage.say("implementer", heading, brief).await;
    }
    assert!(stage.desk.file("src/app.js").unwrap().contains("Math.ceil"));
}
