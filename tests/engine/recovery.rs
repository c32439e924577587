//! Tasks that are blocked, that ask, or that the user stops.

use tokio::io::AsyncReadExt;

use crate::desk::*;

fn blocked(why: &str) -> Answer {
    Answer::text(format!(
        "REPORT: {}",
        json!({"status": "blocked", "result": [why]})
    ))
}

fn recover(action: &str, task: &str, brief: &str) -> Answer {
    Answer::text(format!(
        "RECOVER: {}",
        json!({"action": action, "task": task, "brief": brief})
    ))
}

async fn remedy(desk: &Desk, run: &RunId, remedy: Remedy) {
    let given = desk.run_remedy(RunRemedy {
        run: run.clone(),
        task: "A".into(),
        remedy,
    });
    given.await.expect("it is taken");
}

#[tokio::test]
async fn a_blocked_task_goes_on_in_its_session_with_the_controllers_help() {
    let desk = Desk::new(|call| match call.kind.as_str() {
        "execute" => Some(blocked("What goes in the file?")),
        "recover" => Some(recover("retry", "", "The word right")),
        _ => None,
    })
    .await;
    let view = desk.work().await;
    ends(&view, Outcome::Done);
    has(&desk.briefs("recover")[0], "What goes in the file?");
    has(&desk.briefs("fix")[0], "The word right");
    has(&desk.calls("fix")[0].body.to_string(), "[turn: execute A]");
}

#[tokio::test]
async fn a_reopened_task_is_mended_and_the_tester_sees_it_beside_its_own_work() {
    let plan = [scoped("A", &["A.txt"], &["test -f A.txt"]), {
        let mut second = scoped(
            "B",
            &["B.txt"],
            &["grep -q right A.txt", "grep -q half B.txt"],
        );
        second["after"] = json!(["A"]);
        second
    }];
    let desk = Desk::planning(&plan, |call| {
        match (call.kind.as_str(), call.task.as_deref(), call.step) {
            ("execute", Some("A"), _) => Some(write(call, "wrong\n")),
            ("execute", Some("B"), 0) => Some(write(call, "half\n")),
            ("execute", Some("B"), _) => Some(blocked("A.txt is wrong")),
            ("recover", ..) => Some(recover("reopen", "A", "Make it right")),
            ("fix", Some("B"), _) => Some(done("It passes now")),
            _ => None,
        }
    })
    .await;
    let view = desk.work().await;
    ends(&view, Outcome::Done);
    desk.apply(&view.id).await.unwrap();
    assert_eq!(
        [desk.read("A.txt").unwrap(), desk.read("B.txt").unwrap()],
        ["right\n", "half\n"]
    );
}

#[tokio::test]
async fn questions_hold_up_one_task_and_survive_a_restart() {
    let questions = json!({"questions": [
        {"question": "Which port?", "options": [{"label": "80", "description": "Needs root"}, {"label": "8080", "description": "Usual"}]},
        {"question": "Any name?"},
    ]});
    let mut desk = Desk::planning(&[task("A", &[]), task("B", &[])], move |call| {
        works_on(call, "A").then(|| {
            using(
                call,
                &[("ask_user", questions.clone()), writing("A.txt", "right")],
            )
        })
    })
    .await;
    let run = desk.work().await.id;
    desk.reopen().await;
    let view = desk.view(&run).await;
    assert_eq!(
        (states(&view), &view.status.need),
        (
            vec![TaskState::Running, TaskState::Verified],
            &Some(Need::Answer)
        )
    );
    let inquiry = &view.inquiries[0];
    assert_eq!(
        (
            inquiry.questions.len(),
            inquiry.questions[0].options[0].description.as_str()
        ),
        (2, "Needs root")
    );

    let reply = RunReply {
        run: run.clone(),
        inquiry: inquiry.id.clone(),
        answers: strings(&["8080", ""]),
    };
    desk.run_reply(reply).await.unwrap();
    ends(&desk.wait(&run).await, Outcome::Done);
    has(&desk.tool_results("execute")[0], "8080");
    assert_eq!(turns(&desk.model, "execute", Some("A")), 1);
}

#[tokio::test]
async fn an_agent_that_may_not_ask_is_not_offered_the_tool() {
    let desk = Desk::new(|_| None).await;
    let offered = |kind: &str| {
        desk.calls(kind)
            .pop()
            .unwrap()
            .tools
            .contains(&"ask_user".to_owned())
    };
    desk.work().await;
    assert_eq!([offered("execute"), offered("discuss")], [true, false]);

    desk.edit_agent("coder", |agent| agent.permissions.questions = Access::Deny)
        .await;
    desk.work().await;
    assert!(!offered("execute"));
}

#[tokio::test]
async fn stopping_one_task_ends_its_command_and_leaves_the_others() {
    let line = Line::open().await;
    let hang = line.dial("sleep 600");
    let mut desk = Desk::planning(&[task("A", &[]), task("B", &[])], move |call| {
        works_on(call, "A").then(|| using(call, &[writing("A.txt", "right"), running(&hang)]))
    })
    .await;
    desk.set(|settings| settings.commands_network = Network::Open)
        .await;
    let run = desk.start().await;
    let mut command = line.pick_up().await;

    remedy(&desk, &run, Remedy::Stop).await;
    assert_eq!(
        soon("the command to end", command.read(&mut [0]))
            .await
            .unwrap(),
        0
    );
    let view = desk.wait(&run).await;
    assert_eq!(
        (states(&view), view.status.need),
        (
            vec![TaskState::Stopped, TaskState::Verified],
            Some(Need::Resume)
        )
    );

    remedy(&desk, &run, Remedy::Retry).await;
    ends(&desk.wait(&run).await, Outcome::Done);
    has(&desk.tool_results("execute")[1], "interrupted");
}
