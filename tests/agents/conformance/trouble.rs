//! Turns that are cut short.

use std::{
    collections::HashSet,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use convene_protocol::TaskState::*;
use tokio::io::AsyncReadExt;

use super::seat::{Runtime, Seat};
use crate::desk::*;

/// Adds a line to the task's file, unless the session shows that it has. An agent that has lost its
/// history therefore leaves two.
fn append(call: &Call) -> Option<Answer> {
    let command = format!("echo right | tee -a {}.txt", call.task.as_ref()?);
    let has_run = call.body.to_string().contains(&command);
    (!has_run).then(|| Answer::tool("run_command", json!({ "command": command })))
}

/// Task A is done. Task B has written its file, and half its report.
async fn in_the_middle(runtime: Runtime) -> (Seat, RunId, Gate) {
    let gate = Gate::default();
    let held = gate.clone();
    let plan = [task("A", &[]), task("B", &["A"])];
    let desk = Desk::planning(&plan, move |call| match call.task.as_deref()? {
        "A" => append(call).or(Some(done("Added a line"))),
        _ => append(call).or(Some(done("Added a line").pausing(&held))),
    });
    let seat = Seat::coder(runtime, desk.await).await;
    let run = seat.start().await;
    soon("task B", gate.reached()).await;
    (seat, run, gate)
}

async fn did_each_thing_once(seat: &Seat, view: &RunView) {
    assert_eq!(seat.applied(view, "A.txt").await, "right\n");
    assert_eq!(seat.read("B.txt").as_deref(), Some("right\n"));
    let calls = seat.model.calls();
    assert_eq!(calls.iter().filter(|call| works_on(call, "A")).count(), 2);
    for kind in ["discuss", "plan"] {
        assert_eq!(seat.calls(kind).len(), 1, "{kind}");
    }
    assert_eq!(view.tasks[1].reports.len(), 1);
}

async fn resumes(seat: &Seat, run: &RunId, gate: &Gate) {
    let view = seat.view(run).await;
    assert_eq!(
        (states(&view), view.status.need),
        (vec![Verified, Stopped], Some(Need::Resume))
    );
    soon("the model call to end", gate.abandoned()).await;
    gate.open();
    did_each_thing_once(seat, &seat.resume(run).await).await;
}

pub async fn stop_ends_its_model_call_and_resume_goes_on(runtime: Runtime) {
    let (seat, run, gate) = in_the_middle(runtime).await;
    seat.stop(&run).await;
    resumes(&seat, &run, &gate).await;
}

pub async fn after_a_restart_nothing_is_done_twice(runtime: Runtime) {
    let (mut seat, run, gate) = in_the_middle(runtime).await;
    seat.reopen().await;
    resumes(&seat, &run, &gate).await;
}

pub async fn stop_ends_its_command(runtime: Runtime) {
    let line = Line::open().await;
    let desk = Desk::new(|call| works_on(call, "A").then(|| run_command(call, "sh dial.sh")));
    let mut seat = Seat::coder(runtime, desk.await).await;
    let script = seat.stage.project.join("dial.sh");
    std::fs::write(script, line.dial("read -u 3")).expect("the project is writable");
    seat.set(|team| team.commands_network = Network::Open).await;
    let run = seat.start().await;
    let mut alive = line.pick_up().await;
    seat.stop(&run).await;
    let read = soon("the command to end", alive.read(&mut [0])).await;
    assert_eq!(read.ok(), Some(0));
    assert_eq!(states(&seat.view(&run).await), [Stopped]);
}

pub async fn a_providers_error_is_shown_and_a_retry_succeeds(runtime: Runtime) {
    let is_down = Arc::new(AtomicBool::new(true));
    let provider = is_down.clone();
    let desk = Desk::new(move |call| {
        let fails = works_on(call, "A") && provider.load(Ordering::SeqCst);
        fails.then(|| Answer::status(400, "The walrus has left"))
    });
    let seat = Seat::coder(runtime, desk.await).await;
    let view = seat.work().await;
    ends(&view, Outcome::Incomplete);
    assert_eq!(states(&view), [Failed]);
    // A gateway passes on its own words for the provider's.
    let cause = match runtime {
        Runtime::OpenClaw => "provider rejected the request",
        _ => "The walrus has left",
    };
    has(&format!("{:?}", view.tasks[0].error), cause);
    // Claude Code tries again, each time without a feature that a gateway may lack.
    let calls = seat.calls("execute");
    let features = HashSet::<_>::from_iter(calls.iter().map(|call| call.header("anthropic-beta")));
    assert_eq!(calls.len(), features.len(), "{features:#?}");
    is_down.store(false, Ordering::SeqCst);
    let view = seat.retry(&view.id, "A").await;
    assert_eq!(seat.applied(&view, "A.txt").await, "right\n");
}

pub async fn it_outlives_its_process_or_connection(runtime: Runtime) {
    let (seat, run, gate) = in_the_middle(runtime).await;
    seat.sever().await;
    // A gateway goes on with the model call, and so can finish while nobody is connected.
    if runtime != Runtime::OpenClaw {
        soon("the model call to end", gate.abandoned()).await;
    }
    gate.open();
    let mut view = seat.wait(&run).await;
    // A connection is made again unasked. A program that crashed is the user's to try again.
    if !matches!(runtime, Runtime::BuiltIn | Runtime::OpenClaw) {
        assert_eq!(states(&view), [Verified, Failed]);
        let error = &view.tasks[1].error;
        let has_ended = matches!(error, Some(Error::Acp(AcpError::Ended { .. })));
        assert!(has_ended, "{error:?}");
        view = seat.retry(&run, "B").await;
    }
    did_each_thing_once(&seat, &view).await;
}
