//! One team of all three runtimes, from a team file to the user's folder.

use convene_tests::Caller;

use crate::{
    desk::*,
    programs::{OpenClaw, OpenCode, Started},
    support::{
        process::{Process, patience},
        stage::program,
    },
};

const JOINED: &str = "from the writer\nfrom the coder\nfrom the scout\n";

/// Each member adds a line to what the one before it wrote, which it has to read in its own copy.
fn relay_race(call: &Call) -> Option<Answer> {
    let leg = |id: &str, agent: &str, after: &[&str]| {
        let mut task = task(id, after);
        task["agent"] = json!(agent);
        task["checks"] = json!([format!("grep -q 'from the {agent}' {id}.txt")]);
        task
    };
    let (before, agent) = match (call.kind.as_str(), call.task.as_deref()) {
        ("merge", _) => {
            let (a, b) = (leg("A", "writer", &[]), leg("B", "coder", &["A"]));
            return Some(tasks(&[a, b, leg("C", "scout", &["B"])]));
        }
        ("discuss", _) => return Some(Answer::text(format!("{:?} agrees.", call.caller))),
        ("execute", Some("A")) => return Some(write(call, "from the writer\n")),
        ("execute", Some("B")) => ("A.txt", "coder"),
        ("execute", Some("C")) => ("B.txt", "scout"),
        _ => return None,
    };
    let Some(read) = call.tool_results.first() else {
        return Some(Answer::tool("read_file", json!({ "path": before })));
    };
    let lines = JOINED.lines().filter(|line| read.contains(line));
    let content: String = lines.flat_map(|line| [line, "\n"]).collect();
    let path = format!("{}.txt", call.task.as_ref()?);
    let (tool, arguments) = writing(&path, &format!("{content}from the {agent}\n"));
    Some(match call.step {
        1 => Answer::tool(tool, arguments),
        _ => done(&format!("Wrote {path}")),
    })
}

#[tokio::test]
async fn a_built_in_agent_opencode_and_openclaw_take_a_goal_to_applied_work() {
    let model = model(relay_race).await;
    let (opencode, openclaw) = (OpenCode::new(&model), OpenClaw::shared(&model).await);
    let stage = Stage::default();
    let team = format!(
        r#"
name = "Mixed team"
controller = "lead"
checks = ["cat A.txt B.txt C.txt"]

[providers.local]
kind = "openai"
base_url = "{}"

[[agents]]
id = "lead"
role = "lead"
models = ["local/scripted"]

[[agents]]
id = "writer"
role = "implementer"
models = ["local/scripted"]

[[agents]]
id = "coder"
role = "implementer"
acp = {}

[[agents]]
id = "scout"
role = "implementer"
openclaw = {{ url = "{}", agent = "{}", token_env = "OPENCLAW_TOKEN" }}
"#,
        model.url(),
        json!(opencode.command()),
        openclaw.url(),
        OpenClaw::AGENT,
    );
    stage.write("team.toml", team);
    let config = std::fs::read(openclaw.config()).unwrap();

    let mut command = stage.command(program("convene"));
    command
        .args(["run", "--team", "../team.toml"])
        .args(["--yes", "--apply", "--json", GOAL])
        .env("OPENCLAW_TOKEN", OpenClaw::TOKEN);
    let ended = Process::start(&mut command).end_within(3 * patience());
    let ended = ended.await.exits(0);

    let run = ended.json();
    assert_eq!(run["outcome"], "done");
    let states = run["tasks"].as_array().unwrap().iter();
    let states: Vec<_> = states.map(|task| &task["state"]).collect();
    assert_eq!(states, ["verified"; 3]);
    assert_eq!(stage.read("C.txt").as_deref(), Some(JOINED));

    let calls = model.calls();
    let (built_in, coder, scout) = (Caller::Convene, Caller::OpenCode, Caller::OpenClaw);
    let workers = calls.iter().filter(|call| call.kind == "execute");
    let workers: Vec<_> = workers.map(|call| call.caller).collect();
    assert_eq!(
        workers,
        [built_in, built_in, coder, coder, coder, scout, scout, scout]
    );
    let steer = calls.iter().find(|call| call.kind == "steer").unwrap();
    has(&steer.brief, "OpenCode agrees.");
    has(&steer.brief, "OpenClaw agrees.");

    assert_eq!(std::fs::read(openclaw.config()).unwrap(), config);
    assert!(!format!("{}{}", ended.stdout, ended.stderr).contains(OpenClaw::TOKEN));
    opencode.all_ended().await;
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn opencode_asks_a_teammate_and_uses_the_board_through_our_mcp_server() {
    let tools = [
        (
            "convene_ask_agent",
            json!({"agent": "lead", "question": "Which word?"}),
        ),
        (
            "convene_board_write",
            json!({"topic": "word", "content": "It is right."}),
        ),
        (
            "convene_board_read",
            json!({"name": "01-implementer-word.md"}),
        ),
    ];
    let desk = Desk::new(move |call| match call.kind.as_str() {
        "chat" => Some(using(call, &tools)),
        "ask" => Some(Answer::text("The word is right.")),
        _ => None,
    })
    .await;
    let opencode = OpenCode::new(&desk.model);
    desk.edit_agent("coder", |it| {
        it.runner = RunnerSettings::Acp(opencode.agent())
    })
    .await;

    ends(&desk.ask("@coder Find the word").await, Outcome::Answered);
    let results = desk.tool_results("chat");
    has(&results[0], "The word is right.");
    has(&results[2], "It is right.");
    desk.shutdown().await;
    opencode.all_ended().await;
}
