//! A run with a little of everything, whose result is the same however often it is interrupted.
//!
//! A, B and C write at the same time, and D follows A and B. B fails its check once, and C its
//! review. Two agents race for D, and of two blind tests one is wrong. Edits and commands add lines, so one that is repeated shows in the files.

use std::{
    collections::BTreeMap,
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use convene_tests::{Answer, Call, ModelServer};
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::support::{
    script::{self, GOAL},
    stage::Stage,
};

pub const RUN: &[&str] = &[
    "run",
    "--team",
    "../team.toml",
    "--yes",
    "--apply",
    "--json",
    GOAL,
];
pub const RESUME: &[&str] = &["resume", "--yes", "--apply", "--json"];
pub const INTERRUPTED: &str = "The command was interrupted";

const SETTINGS: &str = r#"
checks = ["test -e README.md && touch left-by-a-check"]
setup = "touch left-by-set-up"
parallel_checks = true
"#;
const REVIEWER: &str = r#"
[[agents]]
id = "reviewer"
role = "reviewer"
models = ["local/reviewer"]

[[agents]]
id = "tester"
role = "tester"
models = ["local/tester"]
"#;

/// One model call that an undisturbed run makes exactly once.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Request {
    pub turn: String,
    pub step: usize,
}

pub struct Project {
    pub stage: Stage,
    /// In order of arrival. The answer to each is signed with its place here.
    pub requests: watch::Receiver<Vec<Request>>,
    _model: ModelServer,
}

impl Project {
    pub async fn new() -> Self {
        Self::with(|_| ()).await
    }

    /// `before_answer` is called for each request.
    pub async fn with(before_answer: impl FnMut(&Request) + Send + 'static) -> Self {
        let (sender, requests) = watch::channel(Vec::new());
        let before_answer = Arc::new(Mutex::new(before_answer));
        let model = ModelServer::start(move |call| {
            let request = Request {
                turn: turn(call),
                step: call.step,
            };
            before_answer.lock().expect("not poisoned")(&request);
            let mut place = 0;
            sender.send_modify(|requests| {
                place = requests.len();
                requests.push(request);
            });
            // The token count is the signature, since it is stored with every kind of answer.
            answer(call).usage(100, place as u64 + 1)
        })
        .await;
        let stage = Stage::with_team(&model.url(), SETTINGS, REVIEWER);
        fs::write(stage.project.join("old.txt"), "To be deleted.\n").expect("a file");
        Self {
            stage,
            requests,
            _model: model,
        }
    }
}

/// What a run leaves, without ids, times and token counts.
#[derive(Debug, PartialEq)]
pub struct Ending {
    /// Each file's content and permissions.
    pub files: BTreeMap<PathBuf, (String, u32)>,
    pub run: Value,
}

impl Ending {
    pub fn read(folder: &Path, mut run: Value) -> Self {
        let fields = run.as_object_mut().expect("an object");
        fields.retain(|name, _| !["run", "folder", "usage"].contains(&name.as_str()));
        let tasks = run["tasks"].as_array_mut().expect("a list");
        for task in tasks.iter_mut().filter_map(Value::as_object_mut) {
            task.remove("usage");
        }
        // It is the sum of the usage, which grows with each call that is cut off.
        run["spending"]["counted"].take();
        run["context"]["updatedAt"].take();
        forget_durations(&mut run);
        // Parallel tasks end in any order.
        let artifacts = run["context"]["artifacts"].as_array_mut();
        artifacts.expect("a list").sort_by_key(Value::to_string);

        let (mut files, mut folders) = (BTreeMap::new(), vec![folder.to_owned()]);
        while let Some(next) = folders.pop() {
            for entry in fs::read_dir(next).expect("a folder") {
                let path = entry.expect("an entry").path();
                let metadata = path.metadata().expect("metadata");
                if metadata.is_dir() {
                    folders.push(path);
                    continue;
                }
                let content = fs::read_to_string(&path).expect("text");
                let name = path.strip_prefix(folder).expect("within").to_owned();
                files.insert(name, (content, metadata.permissions().mode()));
            }
        }
        Self { files, run }
    }
}

fn forget_durations(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.remove("millis");
            fields.values_mut().for_each(forget_durations);
        }
        Value::Array(items) => items.iter_mut().for_each(forget_durations),
        _ => {}
    }
}

/// The ending of a run that nothing disturbs, and the requests that it makes.
pub async fn undisturbed() -> (Ending, Vec<Request>) {
    let project = Project::new().await;
    let run = project.stage.convene(RUN).await.exits(0).json();
    let ending = Ending::read(&project.stage.project, run);

    let content = |(path, (text, _)): (&PathBuf, &(String, u32))| {
        format!("{}: {}", path.display(), text.replace('\n', " "))
    };
    let expected = [
        "README.md: A project. Edited. ",
        "a/log: one two ",
        "a/notes: start edited ",
        "a/run.sh: true ",
        "b/log: one two ",
        "b/value: wrong right ",
        "c/first: draft approved ",
        "c/second: more ",
        "d/log: one two one two ",
        "test/acceptance_right.sh: test -s d/log ",
    ];
    assert_eq!(
        ending.files.iter().map(content).collect::<Vec<_>>(),
        expected
    );
    let requests = project.requests.borrow().clone();
    (ending, requests)
}

fn turn(call: &Call) -> String {
    let task = call.task.as_deref().unwrap_or_default();
    let again = match call.kind == "review" && call.brief.contains("by @tester") {
        true => " of the tester's",
        false if is_second_review(call) => " again",
        false => "",
    };
    format!("{} {} {task}{again}", call.model, call.kind)
}

fn is_second_review(call: &Call) -> bool {
    call.kind == "review" && call.brief.contains("+approved")
}

fn answer(call: &Call) -> Answer {
    let task = call.task.as_deref().unwrap_or_default();
    let mut steps = work(&call.kind, task);
    if (call.model.as_str(), task) == ("tester", "D") {
        steps.push(Step::Tools(vec![script::writing("d/more", "More.\n")]));
    }
    if let Some(answer) = next_step(call, &steps) {
        return answer;
    }
    match (call.kind.as_str(), task) {
        ("merge", _) => {
            let mut tasks = [
                plan("A", &["a", "old.txt"], &[], "a/run.sh"),
                plan("B", &["b"], &[], "touch b/junk; grep -q right b/value"),
                plan("C", &["c", "README.md"], &[], "test -e c/second"),
                plan("D", &["d"], &["A", "B"], "test -s d/log"),
            ];
            tasks[3]["race"] = json!(["tester", "coder"]);
            Answer::text(format!(
                "TASKS: {}",
                json!({ "tasks": tasks, "criteria": ["D has a log", "It is tidy"] })
            ))
        }
        ("accept", _) => Answer::text(
            r#"TESTS: {"checks": ["sh test/acceptance_right.sh", "sh test/acceptance_wrong.sh"]}"#,
        ),
        ("triage", _) => Answer::text(
            r#"TRIAGE: {"wrong": [{"test": "acceptance_wrong.sh", "why": "A guess"}]}"#,
        ),
        ("review", "C") if !is_second_review(call) => {
            let finding = json!({"severity": "major", "file": "c/first", "text": "Only a draft."});
            Answer::text(format!("REVIEW: {}", json!({ "findings": [finding] })))
        }
        ("execute" | "fix", _) => script::done(&format!("{} {task}", call.kind)),
        _ => script::usual(call),
    }
}

fn plan(id: &str, writes: &[&str], after: &[&str], check: &str) -> Value {
    json!({
        "id": id, "title": format!("Part {id}"), "agent": "coder", "brief": "Do it.",
        "writes": writes, "after": after, "checks": [check],
    })
}

enum Step {
    Tools(Vec<(&'static str, Value)>),
    Command { run: String, is_done: String },
}

fn work(kind: &str, task: &str) -> Vec<Step> {
    let read = |path| ("read_file", json!({ "path": path }));
    let write = |path, content| ("write_file", json!({"path": path, "content": content}));
    let add = |path, after: &str, line: &str| {
        let new = format!("{after}\n{line}");
        ("edit_file", json!({"path": path, "old": after, "new": new}))
    };
    let command = |run: &str, is_done: &str| Step::Command {
        run: run.into(),
        is_done: is_done.into(),
    };
    // The pause gives a kill time to fall between the effect and the end.
    let log = |path: &str, line: &str| {
        let run = format!("echo {line} >> {path} && sleep 0.02");
        command(&run, &format!("grep -qs {line} {path}"))
    };
    let tool = |call| Step::Tools(vec![call]);
    match (kind, task) {
        ("execute", "A") => vec![
            Step::Tools(vec![
                write("a/notes", "start\n"),
                add("a/notes", "start", "edited"),
                write("a/run.sh", "true\n"),
            ]),
            log("a/log", "one"),
            command(
                "rm -f old.txt; chmod +x a/run.sh; echo two >> a/log",
                "grep -q two a/log",
            ),
        ],
        ("execute", "B") => vec![tool(write("b/value", "wrong\n")), log("b/log", "one")],
        ("fix", "B") => vec![tool(add("b/value", "wrong", "right")), log("b/log", "two")],
        ("execute", "C") => vec![
            Step::Tools(vec![
                write("c/first", "draft\n"),
                write("c/second", "more\n"),
            ]),
            tool(add("README.md", "A project.", "Edited.")),
        ],
        ("review", "C") => vec![tool(read("c/first"))],
        ("fix", "C") => vec![tool(add("c/first", "draft", "approved"))],
        ("execute", "D") => vec![command(
            "mkdir -p d; echo \"$(cat a/log b/log)\" >> d/log",
            "test -s d/log",
        )],
        ("steer", _) => vec![tool(read("README.md"))],
        ("accept", _) => vec![
            tool(write("test/acceptance_wrong.sh", "test -e d/tidy\n")),
            command(
                "echo 'test -s d/log' >> test/acceptance_right.sh && sleep 0.02",
                "test -s test/acceptance_right.sh",
            ),
        ],
        _ => Vec::new(),
    }
}

/// Goes by the tool results alone, as a model does. Told that a command was interrupted, it looks
/// at what the command left, and runs it again only if need be.
fn next_step(call: &Call, steps: &[Step]) -> Option<Answer> {
    let was_cut_off = |result: &String| result.contains(INTERRUPTED);
    let results = &call.tool_results;
    let mut finished = results.iter().filter(|it| !was_cut_off(it)).count();
    for step in steps {
        let command = |command: &str| Answer::tool("run_command", json!({ "command": command }));
        match (step, finished) {
            (Step::Tools(calls), 0) => return Some(Answer::tools(calls.clone())),
            (Step::Command { run, is_done }, 0) if results.last().is_some_and(was_cut_off) => {
                return Some(command(&format!("{is_done} || {{ {run}; }}")));
            }
            (Step::Command { run, .. }, 0) => return Some(command(run)),
            (Step::Tools(calls), _) => finished -= calls.len(),
            (Step::Command { .. }, _) => finished -= 1,
        }
    }
    None
}
