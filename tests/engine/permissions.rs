//! An agent asks, and the user answers.

use convene_protocol::TaskState::*;

use crate::desk::*;

const WRITE: &str = "echo right > A.txt";

/// The coder has to ask before each of these commands, which it runs for task A.
async fn asking(commands: &'static [&str]) -> Desk {
    let desk = Desk::new(|call| {
        let tools: Vec<_> = commands.iter().map(|command| running(command)).collect();
        (call.kind == "execute").then(|| using(call, &tools))
    })
    .await;
    desk.edit_agent("coder", |coder| coder.permissions.commands = Access::Ask)
        .await;
    desk
}

fn asked(view: &RunView) -> Vec<&str> {
    let commands = view.requests.iter().map(|request| match &request.action {
        Action::Command { command, .. } => command.as_str(),
        other => panic!("{other:?}"),
    });
    commands.collect()
}

#[tokio::test]
async fn a_request_names_the_action_and_holds_up_only_its_own_turn() {
    let plan = [task("A", &[]), task("B", &[])];
    let mut desk = Desk::planning(&plan, |call| {
        works_on(call, "A").then(|| run_command(call, WRITE))
    })
    .await;
    desk.edit_agent("coder", |coder| coder.permissions.commands = Access::Ask)
        .await;
    desk.set(|team| team.max_parallel = 1).await;
    let view = desk.work().await;
    assert_eq!(
        (states(&view), asked(&view)),
        (vec![Running, Verified], vec![WRITE])
    );
    assert_eq!(
        (view.requests[0].agent.as_str(), &view.status.need),
        ("coder", &Some(Need::Permission))
    );
    let agents = desk.workspace(GetWorkspace {}).await.unwrap().agents;
    assert_eq!(agents[1].status, AgentStatus::WaitingForUser);
    ends(&desk.answer(&view, Decision::Once).await, Outcome::Done);
}

#[tokio::test]
async fn an_answer_covers_the_exact_command_for_as_long_as_it_says() {
    let desk = asking(&[WRITE, WRITE, WRITE, "echo right > A.txt && rm README.md"]).await;
    let view = desk.answer(&desk.work().await, Decision::Once).await;
    assert_eq!(asked(&view), [WRITE]);
    let view = desk.answer(&view, Decision::ForRun).await;
    assert_eq!(asked(&view), ["echo right > A.txt && rm README.md"]);
    let view = desk.answer(&view, Decision::Deny).await;
    assert_eq!(paths(&view.changes), ["A.txt"]);
    has(&desk.tool_results("execute")[3], "did not allow");
    assert_eq!(asked(&desk.work().await), [WRITE]);
}

#[tokio::test]
async fn a_request_and_an_answer_for_the_team_outlast_a_restart() {
    let mut desk = asking(&[WRITE]).await;
    let run = desk.work().await.id;
    desk.reopen().await;
    ends(
        &desk.answer(&desk.view(&run).await, Decision::ForTeam).await,
        Outcome::Done,
    );
    assert_eq!(desk.briefs("execute").len(), 1);
    desk.reopen().await;
    desk.new_chat(None).await;
    ends(&desk.work().await, Outcome::Done);
}

#[tokio::test]
async fn reading_and_writing_can_be_asked_for_and_a_denied_tool_is_not_offered() {
    let desk = Desk::new(|call| {
        let tools = [
            ("read_file", json!({ "path": "README.md" })),
            running("touch B"),
            writing("A.txt", "right"),
        ];
        works_on(call, "A").then(|| using(call, &tools))
    })
    .await;

    desk.edit_agent("coder", |coder| {
        let may = &mut coder.permissions;
        (may.read, may.write, may.commands) = (Access::Ask, Access::Ask, Access::Deny);
    })
    .await;
    let view = desk.work().await;
    assert_eq!(
        view.requests[0].action,
        Action::Read {
            path: "README.md".into()
        }
    );
    let view = desk.answer(&view, Decision::Once).await;
    assert_eq!(
        view.requests[0].action,
        Action::Write {
            path: "A.txt".into()
        }
    );
    ends(&desk.answer(&view, Decision::Once).await, Outcome::Done);
    has(&desk.tool_results("execute")[1], "Refused");
    assert!(
        !desk.calls("execute")[0]
            .tools
            .contains(&"run_command".into())
    );
}

#[tokio::test]
async fn with_no_sandbox_an_allowed_command_is_asked_for() {
    if !is_child(
        "permissions::with_no_sandbox_an_allowed_command_is_asked_for",
        ("CONVENE_SANDBOX", "none"),
    )
    .await
    {
        return;
    }
    let desk = Desk::new(|call| works_on(call, "A").then(|| run_command(call, WRITE))).await;
    let view = desk.work().await;
    assert_eq!(
        view.requests[0].action,
        Action::Command {
            command: WRITE.into(),
            sandboxed: false
        }
    );
    ends(&desk.answer(&view, Decision::Once).await, Outcome::Done);
}
