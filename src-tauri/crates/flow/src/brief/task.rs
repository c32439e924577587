//! Briefs about one task: to do it, to fix it, to review it.

use convene_protocol::text::fenced;
use convene_protocol::{CONTROLLER_LINES, CheckedReport, Fault, MAX_ROUNDS, Verdict};

use super::{Brief, MAX_NOTE_CHARS, advice, board, bullets, clip, describe, evidence};
use crate::{
    Run,
    event::{Course, Step},
    run::TaskRun,
};

const WORK: &str = "Do the task in your own copy of the project. The app then looks at what really changed and runs \
the checks itself, so report done only if it is. Report partial if some is left, and blocked if you cannot go on or \
the fault lies outside your scope.";

const REVIEW: &str = "Review this change against its task. Your copy of the project holds it. Critical and major \
findings send it back to its author, so use them only for what would hurt a user. With nothing to say, give an empty list.";

const RE_REVIEW: &str = "The author has tried to fix your findings. Check just those, and list the ones that still stand.";

const RECOVER: &str = "Decide how this task goes on. Look at the project first if that helps. Choose the action:
- retry: its agent can finish it; give it in brief what it was missing.
- reopen: the fault is in a task that has succeeded; name that in task, and say in brief what to mend. This one then goes on.
- ask_user: only the user can supply what is missing; put your question in brief.
- give_up: it cannot be done as planned; say why in brief.
You cannot widen what a task may change, nor alter its checks.";

pub(super) fn work(brief: &mut Brief, run: &Run, task: &TaskRun) {
    let spec = &task.spec;
    brief.section(
        &format!("Your task, {}", spec.id),
        format!("{}\n{}", spec.title, spec.brief).trim(),
    );
    if task.writes() {
        brief.list(
            "You may change only",
            spec.writes.iter().chain(&task.allowed),
        );
    } else {
        brief.say("This task changes no files. Give what you find in the report's result.");
    }
    brief.list("Checks that must pass", &spec.checks);
    let guidance = run
        .guidance
        .iter()
        .filter(|(agent, _)| *agent == spec.agent);
    brief.list("The user has told you", guidance.map(|(_, text)| text));
    task.advice
        .iter()
        .for_each(|advice| brief.section("New", advice));
    match task.latest_report() {
        Some(checked) => brief.section(
            &format!("Now: round {} of {MAX_ROUNDS}", task.round),
            &objection(task, checked),
        ),
        None => {
            for earlier in spec.after.iter().filter_map(|id| run.task(id)) {
                brief.section("Done before yours", &evidence::outcome_of(earlier));
            }
            // No controller has put the discussion into this brief.
            if let (Course::Errand, Some((speaker, text))) = (run.course, &run.memory.last_words) {
                brief.section(
                    &format!("Last said in the chat, by @{speaker}"),
                    &clip(text, MAX_NOTE_CHARS),
                );
            }
            if run.setup.is_held_to_small_tasks(&spec.agent) && task.writes() {
                brief.say(format!(
                    "As the controller you may change {CONTROLLER_LINES} lines at most."
                ));
            }
            let teammates = run
                .setup
                .members
                .iter()
                .filter(|member| member.handle != spec.agent);
            brief.list("Teammates", teammates.map(describe));
            brief.section("Now", WORK);
            brief.say(board::WRITE);
            if run
                .setup
                .member(&spec.agent)
                .is_some_and(|member| member.outside)
            {
                brief.say(board::WITHOUT_TOOL);
            }
        }
    }
}

/// Why the agent has the task again.
fn objection(task: &TaskRun, checked: &CheckedReport) -> String {
    let (Verdict::SentBack { fault } | Verdict::Failed { fault }) = &checked.verdict else {
        return match task.advice.is_empty() {
            true => "You reported that the task was not finished. The user asks you to try again.",
            false => "Go on with the task, and report again.",
        }
        .to_owned();
    };
    let base = task
        .work
        .as_ref()
        .map(|work| work.base.as_str())
        .unwrap_or_default();
    let put_back = format!(
        "Put them back as they were (`git checkout {base} -- PATH`), and delete those that you added"
    );
    match fault {
        Fault::NothingChanged => "You reported done, but no file has changed. Make the change with your tools, or report blocked and say why.".to_owned(),
        Fault::OffLimits { paths } => format!("You changed files that are off limits. {put_back}:\n{}", bullets(paths)),
        Fault::OutsideScope { paths } => format!("You changed files outside your scope. {put_back}. If the task needs them, leave them and say why; the user then decides:\n{}", bullets(paths)),
        Fault::TooLarge { lines } => format!("You changed {lines} lines, and as the controller may change {CONTROLLER_LINES} at most. Make the change smaller, or report blocked so that a teammate can take it."),
        Fault::CheckFailed => {
            let failed = checked.evidence.checks.iter().filter(|check| !check.passed());
            format!("You reported done, but a check fails. Fix the cause, not the check.\n{}", bullets(failed.map(evidence::check)))
        }
        Fault::ReviewFindings => format!("The reviewer wants these fixed:\n{}", bullets(task.open_findings().into_iter().map(evidence::finding))),
        Fault::Conflict { paths } => advice::conflicts(paths),
    }
}

pub(super) fn review(brief: &mut Brief, task: &TaskRun) {
    let spec = &task.spec;
    brief.section(
        &format!("Task {}, by @{}", spec.id, spec.agent),
        format!("{}\n{}", spec.title, spec.brief).trim(),
    );
    if let Step::Reviewing(claim) = &task.step {
        brief.list("Checks", claim.evidence.checks.iter().map(evidence::check));
        brief.list(
            "Files in which it changes existing tests, or how tests are run",
            &claim.evidence.changed_tests,
        );
    }
    brief.section("The real diff", &fenced(&task.candidate.patch));
    let open = task.open_findings();
    brief.list(
        "Your earlier findings",
        open.iter().copied().map(evidence::finding),
    );
    brief.section("Now", if open.is_empty() { REVIEW } else { RE_REVIEW });
}

pub(super) fn recover(brief: &mut Brief, task: &TaskRun) {
    let spec = &task.spec;
    let state = task.unfinished_state().map_or("unfinished", <&str>::from);
    brief.section(
        &format!("Task {}, which @{} reports {state}", spec.id, spec.agent),
        format!("{}\n{}", spec.title, spec.brief).trim(),
    );
    brief.list("It may change", &spec.writes);
    if let Some(checked) = task.latest_report() {
        brief.say(evidence::claims(&checked.report));
    }
    brief.section("Now", RECOVER);
}
