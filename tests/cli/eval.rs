//! `convene eval`: teams and their single members, tried on a project's past commits.

mod answers;
mod cases;
mod real;
mod spending;

use convene_tests::{Answer, Call, ModelServer};
use serde_json::{Value, json};

use crate::{
    fixture::{CALC, FIXED, Files, list, only},
    support::{
        process::{Ended, Process},
        script::{self, scoped, using, writing},
        stage::Stage,
    },
};

const CHECK: &str = "python3 -m unittest";
const NEG: &str = "\n\ndef neg(a):\n    return -a\n";
/// The latest commit has it in its code and in its test, and no earlier one does.
const ANSWER: &str = "only_in_the_answer";

/// A file with one test, in which each of these holds.
fn test(name: &str, claims: &[&str]) -> String {
    let claims = String::from_iter(
        claims
            .iter()
            .map(|it| format!("        assert calc.{it}\n")),
    );
    format!(
        "import unittest\nimport calc\n\n\nclass T(unittest.TestCase):\n    def test_{name}(self):\n{claims}"
    )
}

impl Stage {
    async fn commit_as(&self, message: &str, files: &Files<'_>) {
        self.put(files);
        self.write("message", message);
        self.sh("git add -A; git commit -qF ../message").await;
    }

    /// A team of these agents, each with its id, its role and its model.
    fn team(&self, name: &str, url: &str, settings: &str, agents: &[(&str, &str, &str)]) {
        let agents = String::from_iter(agents.iter().map(|(id, role, model)| {
            format!("[[agents]]\nid = \"{id}\"\nrole = \"{role}\"\nmodels = [\"local/{model}\"]\n")
        }));
        let provider = format!("[providers.local]\nkind = \"openai\"\nbase_url = \"{url}\"");
        self.write(
            &format!("{name}.toml"),
            format!("{settings}\n{provider}\n{agents}"),
        );
    }

    /// Adds to the file of a team, and so to its last agent.
    fn extend_team(&self, name: &str, more: &str) {
        let file = format!("{name}.toml");
        let text = std::fs::read_to_string(self.path(&file)).expect("the team has been written");
        self.write(&file, text + more);
    }

    fn start_eval(&self, arguments: &[&str]) -> Process {
        let usual = ["eval", "--check", CHECK, "--team", "../team.toml"];
        self.start(&[&usual, arguments].concat())
    }

    async fn eval(&self, arguments: &[&str]) -> Ended {
        self.start_eval(arguments).end().await
    }
}

async fn first_commit() -> Stage {
    let mul = test("mul", &["mul(2, 3) == 6"]);
    let ignored = "__pycache__/\n.venv/\nnode_modules/\nbuild/\n";
    let files = [
        (".gitignore", ignored),
        ("calc.py", CALC),
        ("test_mul.py", &mul),
    ];
    Stage::default().holding(&files).await
}

/// Two commits that make cases: one mends `add`, and the latest adds `neg`.
async fn history() -> Stage {
    let stage = first_commit().await;
    let add = test("add", &["add(2, 3) == 5", "add(-1, 1) == 0"]);
    stage
        .commit_as("Make add add", &[("calc.py", FIXED), ("test_add.py", &add)])
        .await;
    let (code, neg) = (
        format!("{FIXED}{NEG}# {ANSWER}\n"),
        test(ANSWER, &["neg(2) == -2", "neg(-3) == 3"]),
    );
    stage
        .commit_as(
            "Add neg\n\nIt negates.",
            &[("calc.py", &code), ("test_neg.py", &neg)],
        )
        .await;
    stage
}

/// That history, and a team of one agent with this model.
async fn solo(url: &str, model: &str, settings: &str) -> Stage {
    let stage = history().await;
    stage.team("team", url, settings, &[("coder", "implementer", model)]);
    stage
}

/// The model `right` does the job. Any other writes code that fits only the test that it writes too.
fn work(call: &Call) -> Answer {
    let is_right = call.model == "right";
    let (code, claim) = match (call.body.to_string().contains("Add neg"), is_right) {
        (true, true) => (format!("{FIXED}{NEG}"), "neg(2) == -2"),
        (true, false) => (
            format!("{FIXED}{}", NEG.replace("-a", "a - 4")),
            "neg(2) == -2",
        ),
        (false, true) => (FIXED.to_owned(), "add(2, 3) == 5"),
        (false, false) => (CALC.replace("a - b", "a + 3"), "add(2, 3) == 5"),
    };
    using(
        call,
        &[
            writing("calc.py", &code),
            writing("test_own.py", &test("own", &[claim])),
        ],
    )
}

/// Each of its answers uses 1,000 tokens.
async fn model(special: impl Fn(&Call) -> Option<Answer> + Send + Sync + 'static) -> ModelServer {
    ModelServer::start(move |call| {
        let usual = || match call.kind.as_str() {
            "merge" => script::tasks(&[scoped("A", &["**"], &[CHECK])]),
            "execute" | "fix" => work(call),
            _ => script::usual(call),
        };
        special(call).unwrap_or_else(usual).usage(900, 100)
    })
    .await
}

/// Of an evaluation of one entrant on one case.
fn only_attempt(eval: &Value) -> &Value {
    only(&only(&eval["cases"])["attempts"])
}

#[tokio::test]
async fn a_right_and_a_wrong_agent_are_told_apart_and_nothing_of_the_users_changes() {
    let (model, stage) = (model(|_| None).await, history().await);
    let members = [("lead", "lead", "right"), ("coder", "implementer", "wrong")];
    stage.team("team", &model.url(), "", &members);
    stage.extend_team(
        "team",
        "[providers.local.models.right]\nprice = { input = 2, output = 10 }",
    );
    stage.put(&[("README.md", "Not committed.\n")]);
    let all_files = "find . -type f -exec cksum {} + | sort";
    let before = stage.sh(all_files).await;

    let eval = stage.eval(&["--yes", "--json"]).await.exits(0).json();

    let score = |it: &Value| {
        json!([
            it["name"],
            it["member_of"],
            it["solved"]["count"],
            it["falsely_verified"]["count"]
        ])
    };
    assert_eq!(
        Value::from_iter(list(&eval["entrants"]).iter().map(score)),
        json!([
            ["team", null, 0, 2],
            ["coder", "team", 0, 2],
            ["lead", "team", 2, 0]
        ]),
        "{eval:#}"
    );
    assert_eq!(
        eval["comparisons"],
        json!([{ "first": 0, "second": 2, "best_member": true, "only_first": 0, "only_second": 2, "p": 0.5, "better": null }])
    );
    // Two files and a report, for each of two cases.
    let lead = &eval["entrants"][2];
    assert_eq!(
        (&lead["usage"]["counted"], &lead["usage"]["dollars"]),
        (&json!(6000), &json!(0.0168))
    );
    assert_eq!(eval["usage"]["counted"], 1000 * model.calls().len());
    assert!(lead["millis"].as_u64().unwrap() > 0);

    let calls = model.calls().len();
    (stage.eval(&["--yes"]).await.exits(0))
        .prints("✗ coder alone (team) · Falsely verified")
        .prints(&format!("Failing: test_neg.T.test_{ANSWER}"))
        .prints("Solved: 2 of 2 · 34–100%")
        .prints("team against its best writing member, lead alone (team)")
        .prints("These cases do not tell them apart (p = 0.500).");
    assert_eq!(
        model.calls().len(),
        calls,
        "a finished evaluation is only shown again"
    );

    assert_eq!(stage.sh(all_files).await, before);
    assert_eq!(stage.convene(&["list", "--json"]).await.json(), json!([]));
    assert_eq!(stage.sh("ls ../data/evals/*").await, "eval.json\ntests\n");
}

#[tokio::test]
async fn work_that_breaks_an_old_test_and_deletes_it_is_not_solved() {
    let model = model(|call| {
        let code = format!("{}{NEG}", FIXED.replace("a * b", "0"));
        let own = test("own", &["neg(2) == -2"]);
        let tools = [
            writing("calc.py", &code),
            writing("test_own.py", &own),
            script::running("rm test_mul.py"),
        ];
        Some(using(call, &tools))
    })
    .await;
    let stage = solo(&model.url(), "any", "").await;

    let eval = stage
        .eval(&["--cases", "1", "--yes", "--json"])
        .await
        .exits(0)
        .json();

    let attempt = only_attempt(&eval);
    assert_eq!(
        (&attempt["solved"], &attempt["failing"]),
        (&json!(false), &json!(["test_mul.T.test_mul"]))
    );
}

#[tokio::test]
async fn a_team_that_only_talks_is_told_once_to_do_the_work() {
    let model = model(|call| {
        let is_first = call.body.to_string().matches("[turn: steer]").count() == 1;
        (call.kind == "steer" && is_first).then(|| script::steer("It could be done.", "wait"))
    })
    .await;
    let stage = history().await;
    stage.team(
        "team",
        &model.url(),
        "",
        &[("lead", "lead", "right"), ("coder", "implementer", "right")],
    );

    let eval = stage
        .eval(&["--cases", "1", "--yes", "--json"])
        .await
        .exits(0)
        .json();

    assert_eq!(script::turns(&model, "discuss", None), 2);
    assert_eq!(eval["entrants"][0]["solved"]["count"], 1);
    assert_eq!(eval["usage"]["counted"], 1000 * model.calls().len());
}
