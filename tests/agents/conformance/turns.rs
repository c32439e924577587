//! Turns that go well.

use super::seat::{Runtime, Seat};
use crate::desk::*;

pub async fn it_answers_in_full_in_its_role_and_remembers(runtime: Runtime) {
    // Longer than anything that a gateway clips its replies to.
    let long = (0..2000).map(|line| format!("Line {line}, 你好."));
    let long = Vec::from_iter(long).join("\n");
    let first = Answer::text(&long).usage(1200, 340);
    let desk = Desk::new(move |call| call.brief.contains("the walrus").then(|| first.clone()));
    let seat = Seat::coder(runtime, desk.await).await;
    let verse = |coder: &mut AgentSettings| coder.prompt = Some("Speak in verse.".into());
    seat.edit_agent("coder", verse).await;

    let view = seat.ask("@coder Tell me of the walrus").await;
    ends(&view, Outcome::Answered);
    assert_eq!((view.usage.input, view.usage.output), (1200, 340));
    ends(&seat.ask("@coder And now?").await, Outcome::Answered);
    assert_eq!(seat.replies().await, [&long, "Hello from an agent."]);

    let calls = seat.model.calls();
    let callers: Vec<_> = calls.iter().map(|call| call.caller).collect();
    assert_eq!(callers, [runtime.caller(); 2]);
    let sent = calls[1].body.to_string();
    for part in ["Speak in verse.", "the walrus", "Line 1999,", "And now?"] {
        has(&sent, part);
    }
}

pub async fn its_reply_streams(runtime: Runtime) {
    const REPLY: &str = "These words come first, and the others only when the gate has opened.";
    let gate = Gate::default();
    let answer = Answer::text(REPLY).pausing(&gate);
    let seat = Seat::coder(runtime, Desk::new(move |_| Some(answer.clone())).await).await;
    let (mut updates, chat) = (seat.updates(None), seat.bound().await.chat);
    let live = async || {
        let view = seat.chat_view(GetChatView { chat: chat.clone() }).await;
        let turns = view.expect("the chat is there").live.into_iter();
        turns.map(|turn| turn.text).collect::<String>()
    };

    let run = seat.send("@coder Hello").await.expect("it is sent");
    while !live().await.starts_with("These words come") {
        soon("the reply's first words", updates.next()).await;
    }
    assert!(seat.replies().await.is_empty());
    gate.open();
    ends(&seat.wait(&run).await, Outcome::Answered);
    assert_eq!(seat.replies().await, [REPLY]);
    assert_eq!(live().await, "");
}

pub async fn it_writes_in_its_copy_and_mends_what_a_check_finds(runtime: Runtime) {
    let desk = Desk::new(|call| (call.kind == "execute").then(|| write(call, "wrong\n")));
    let seat = Seat::coder(runtime, desk.await).await;
    // OpenCode adds a line to such a file, which is not the agent's doing.
    seat.sh(r#"echo '{ "share": "disabled" }' > opencode.json"#);
    let view = seat.work().await;
    ends(&view, Outcome::Done);
    assert_eq!(states(&view), [TaskState::Verified]);
    assert_eq!(faults(&view.tasks[0]), [Fault::CheckFailed]);
    assert_eq!(paths(&view.changes), ["A.txt"]);
    let fix = seat.calls("fix").remove(0);
    assert_eq!(fix.caller, runtime.caller());
    has(&fix.body.to_string(), "[turn: execute A]");

    let tools = |body: MessageBody| match body {
        MessageBody::Reply { tools, .. } => tools,
        _ => Vec::new(),
    };
    let shown = seat.history(&view.chat).await.into_iter().flat_map(tools);
    let shown: Vec<_> = shown.map(|tool| (tool.subject, tool.state)).collect();
    assert_eq!(shown, vec![("A.txt".to_owned(), ToolState::Done); 2]);

    assert_eq!(seat.sh("ls -A"), "README.md\nopencode.json\n");
    assert_eq!(seat.applied(&view, "A.txt").await, "right\n");
}

pub async fn it_leads_a_team(runtime: Runtime) {
    let desk = Desk::new(|call| match call.kind.as_str() {
        "merge" => Some(Answer::text("I forgot the tasks.")),
        "repair" => Some(tasks(&[task("A", &[]), task("B", &["A"])])),
        "execute" if works_on(call, "A") => Some(blocked("What goes in the file?")),
        "recover" => Some(recover("retry", "The word right")),
        _ => None,
    });
    let seat = Seat::new(runtime, "lead", desk.await).await;
    let view = seat.work().await;
    assert_eq!(seat.applied(&view, "A.txt").await, "right\n");
    for kind in ["steer", "merge", "repair", "recover", "summary"] {
        let callers: Vec<_> = seat.calls(kind).iter().map(|call| call.caller).collect();
        assert_eq!(callers, [runtime.caller()], "{kind}");
    }
    has(&seat.briefs("steer")[0], "One file should do.");
    has(&seat.briefs("fix")[0], "The word right");
    assert_eq!(seat.replies().await.pop().as_deref(), Some(SUMMARY));
}
