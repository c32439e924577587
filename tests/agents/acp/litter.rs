//! Empty files that have the names of a sandbox's litter, and are the agent's own work.

use std::sync::atomic::{AtomicBool, Ordering};

use convene_tests::Caller;

use crate::{
    desk::*,
    programs::{RealAgent, offline},
};

/// The files of the finished work. The task may write `A.txt` and `also`, and a failed turn is retried.
async fn kept(
    caller: Caller,
    also: &str,
    work: impl Fn(&Call) -> Answer + Send + Sync + 'static,
) -> Vec<String> {
    let mut planned = task("A", &[]);
    planned["writes"] = json!(["A.txt", also]);
    let desk = Desk::new(move |call| match call.kind.as_str() {
        "merge" => Some(tasks(std::slice::from_ref(&planned))),
        _ => works_on(call, "A").then(|| work(call)),
    });
    let desk = desk.await;
    let program = RealAgent::new(caller, &desk.model);
    (desk.edit_agent("coder", |it| {
        it.runner = RunnerSettings::Acp(program.agent())
    }))
    .await;
    let mut view = desk.work().await;
    if view.status.outcome != Some(Outcome::Done) {
        let (run, task, remedy) = (view.id.clone(), "A".into(), Remedy::Retry);
        let retried = desk.run_remedy(RunRemedy { run, task, remedy });
        retried.await.expect("it can be retried");
        view = desk.wait(&view.id).await;
    }
    ends(&view, Outcome::Done);
    strings(&paths(&view.changes))
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn a_file_that_the_task_names_stays() {
    offline(&[], async {
        let tools = [running("touch .gitmodules .bashrc; echo right | tee A.txt")];
        let work = move |call: &Call| using(call, &tools);
        assert_eq!(
            kept(Caller::ClaudeCode, "./.gitmodules", work).await,
            [".gitmodules", "A.txt"]
        );
    })
    .await;
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn a_file_from_an_earlier_round_stays() {
    offline(&[], async {
        let work = |call: &Call| match call.kind.as_str() {
            "execute" => using(
                call,
                &[writing(".gitmodules", ""), writing("A.txt", "wrong\n")],
            ),
            _ => using(call, &[running("echo right | tee A.txt")]),
        };
        assert_eq!(
            kept(Caller::ClaudeCode, ".git?*", work).await,
            [".gitmodules", "A.txt"]
        );
    })
    .await;
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn a_file_that_a_failed_turn_wrote_stays() {
    offline(&[], async {
        let has_failed = AtomicBool::new(false);
        let work = move |call: &Call| {
            if has_failed.load(Ordering::SeqCst) {
                return match call.body.to_string().contains("tee A.txt") {
                    false => Answer::tool("run_command", running("echo right | tee A.txt").1),
                    true => done("Ran it"),
                };
            }
            has_failed.store(call.step > 0, Ordering::SeqCst);
            match call.step {
                0 => Answer::tool("write_file", writing(".gitignore", "").1),
                _ => Answer::status(400, "The walrus has left"),
            }
        };
        assert_eq!(
            kept(Caller::Gemini, ".git?*", work).await,
            [".gitignore", "A.txt"]
        );
    })
    .await;
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn nothing_is_taken_from_a_program_that_leaves_no_litter() {
    offline(&[], async {
        let tools = [running(
            "touch .gitignore .gitmodules; echo right | tee A.txt",
        )];
        let work = move |call: &Call| using(call, &tools);
        assert_eq!(
            kept(Caller::Codex, ".git?*", work).await,
            [".gitignore", ".gitmodules", "A.txt"]
        );
    })
    .await;
}
