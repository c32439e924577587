//! `convene verify`: the proof of a change that anyone made.

use std::{collections::BTreeSet, path::PathBuf, time::Duration};

use convene_engine::{Case, Difference, Engine, Judged};
use convene_protocol::{Error, FolderError, Result, TeamSettings, Verification};
use serde_json::json;
use tokio::time::{Instant, sleep};

use crate::{
    access,
    args::Verify,
    exit::Exit,
    interrupt::Interrupt,
    terminal::{note, print},
    wording::{block, plain, say, words},
};

/// The pause before each sign of life doubles, from the first to the longest.
const FIRST_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_mins(1);

pub async fn verify(engine: &Engine, args: Verify, mut interrupt: Interrupt) -> Result<Exit> {
    let work = async {
        tokio::select! {
            judged = judge(engine, &args) => judged,
            never = show_life() => match never {},
        }
    };
    let judged = match interrupt.unless(work).await {
        None => return Ok(end(say!("verify_stopped"), Exit::Waiting)),
        // The usual words for these two send the user to a team's settings.
        Some(Err(Error::Folder(FolderError::Missing { path }))) => {
            return Ok(end(say!("verify_no_folder", path = path), Exit::BadInput));
        }
        Some(Err(Error::Folder(FolderError::SetupFailed { command, output }))) => {
            let failed = say!("verify_setup_failed", command = command);
            return Ok(end(block(failed, [output]), Exit::Incomplete));
        }
        Some(Err(Error::Folder(FolderError::NeedsAccess { command, wanted }))) => {
            let next = say!("next_allow", items = access::arguments(&wanted));
            note(&words().error(&FolderError::NeedsAccess { command, wanted }.into()));
            return Ok(end(next, Exit::Incomplete));
        }
        Some(judged) => judged?,
    };
    print(&match args.json {
        true => object(&judged),
        false => page(&judged),
    })?;
    Ok(match (judged.differences.as_deref(), &args.receipt) {
        (Some([_, ..]), _) => Exit::Incomplete,
        (None, Some(path)) => end(
            say!("receipt_written", path = path.display()),
            Exit::of_verdict(judged.verification.verdict()),
        ),
        _ => Exit::of_verdict(judged.verification.verdict()),
    })
}

fn end(text: String, exit: Exit) -> Exit {
    note(&text);
    exit
}

async fn judge(engine: &Engine, args: &Verify) -> Result<Judged> {
    let request = convene_engine::Verify {
        folder: args.dir.clone().unwrap_or_else(|| PathBuf::from(".")),
        base: args.base.clone().unwrap_or_else(|| "HEAD".to_owned()),
        changes_tests: args.changes_tests.clone(),
        settings: TeamSettings {
            checks: args.check.clone(),
            setup: args.setup.clone(),
            // Like a test run of the user's own, it waits for no conversation.
            parallel_checks: true,
            ..TeamSettings::default()
        },
    };
    let case = engine.open_case(request, args.receipt.clone()).await?;
    note(&announcement(&case, args));
    if !case.inputs().checks.is_empty()
        && let Some(warning) = crate::report::no_sandbox(engine).await?
    {
        note(&warning);
    }
    engine.judge_case(case).await
}

/// Every command that is about to run, and where it comes from.
fn announcement(case: &Case, args: &Verify) -> String {
    let inputs = case.inputs();
    if inputs.checks.is_empty() {
        return say!("verify_no_checks");
    }
    let heading = match args.receipt.as_ref().filter(|_| case.is_replay()) {
        Some(path) => say!("verify_replaying", path = path.display()),
        None if args.check.is_empty() => say!("verify_usual"),
        None => say!("verify_running"),
    };
    let setup = inputs.setup.iter().map(|it| say!("setup", command = it));
    let checks = inputs.checks.iter().map(|it| say!("check", command = it));
    block(heading, setup.chain(checks))
}

async fn show_life() -> std::convert::Infallible {
    let (start, mut pause) = (Instant::now(), FIRST_PAUSE);
    loop {
        sleep(pause).await;
        note(&say!("verify_at_work", seconds = start.elapsed().as_secs()));
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

fn page(judged: &Judged) -> String {
    let found = &judged.verification;
    let mut parts = vec![plain().judgement(found.verdict(), &found.proof, &found.checks)];
    if !found.files.is_empty() {
        let files = found.files.iter().map(|file| plain().file(file));
        parts.push(block(say!("changes"), files));
    }
    parts.extend(advice(found));
    let unreached = BTreeSet::from_iter(found.checks.iter().flat_map(|it| &it.unreached));
    parts.extend(
        (!unreached.is_empty()).then(|| say!("next_allow", items = access::arguments(unreached))),
    );
    parts.extend(judged.differences.as_deref().map(agreement));
    parts.join("\n")
}

fn advice(found: &Verification) -> Option<String> {
    let is_disputed = found.proof.disputed_tests().next().is_some();
    is_disputed.then(|| say!("next_changes_tests"))
}

fn agreement(differences: &[Difference]) -> String {
    let told = |it: &Difference| {
        let sides = [
            say!("replay_recorded", value = it.recorded),
            say!("replay_found", value = it.found),
        ];
        block(it.field.clone(), sides)
    };
    match differences {
        [] => say!("replay_agrees"),
        _ => block(say!("replay_differs"), differences.iter().map(told)),
    }
}

fn object(judged: &Judged) -> String {
    let found = &judged.verification;
    let mut object = json!({
        "verdict": found.verdict(),
        "summary": plain().summary(found.verdict(), &found.proof),
        "evidence": { "files": found.files, "checks": found.checks, "proof": found.proof },
        "base_tree": found.base_tree,
        "head_tree": found.head_tree,
    });
    if let Some(differences) = &judged.differences {
        object["replay"] = json!({ "agrees": differences.is_empty(), "differences": differences });
    }
    object.to_string()
}
