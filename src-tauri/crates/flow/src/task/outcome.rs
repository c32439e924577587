//! How a task ended, in words for a model.

use convene_i18n::in_english;
use convene_protocol::{Fault, Finding, Review, TeamReport, Verdict};

use super::{End, Status, TaskRun};
use crate::{
    brief::{bullets, clip, listed},
    paths_of,
    proof::brief::{check, facts},
};

const MAX_CLAIM_CHARS: usize = 6_000;
const MAX_PATHS_CHARS: usize = 1_000;

/// How a task ended: the app's verdict first, and the agent's claim marked as one.
pub(crate) fn outcome_of(task: &TaskRun) -> String {
    let (id, title, agent) = (&task.spec.id, &task.spec.title, &task.spec.agent);
    let state = <&str>::from(task.state());
    let mut lines = vec![format!("Task {id} ({title}, @{agent}) is {state}.")];
    let left_out = match task.in_result {
        true => "Its first work is in the result, with the fault that it was reopened for.",
        false => "None of its work is in the result.",
    };
    match (&task.status, task.latest_report()) {
        (Status::Ended(End::Broke { error }), _) => lines.push(in_english(error.clone())),
        (Status::Ended(End::Judged { .. }), Some(checked)) => {
            let evidence = &checked.evidence;
            if let Verdict::Failed { fault } = &checked.verdict {
                let reason = reason(fault);
                lines.push(format!("Its agent said done, but {reason}. {left_out}"));
            } else if task.can_be_mended() {
                let paths = listed(&paths_of(&evidence.files), MAX_PATHS_CHARS);
                lines.push(format!("Changed: {paths}"));
            } else if task.writes() {
                lines.push(left_out.to_owned());
            }
            // The facts name a check that proves the change, which says that it passed.
            let proves = |it: &String| {
                evidence
                    .proof
                    .iter()
                    .any(|proof| proof.proving_checks.contains(it))
            };
            let others = evidence.checks.iter().filter(|it| !proves(&it.command));
            lines.extend(others.map(check));
            lines.extend(checked.evidence.proof.iter().flat_map(facts));
            for review in checked.evidence.reviews() {
                match review {
                    Review::Done { findings, .. } => lines.extend(findings.iter().map(finding)),
                    Review::NotReviewed { .. } => {
                        lines.push("Not reviewed: the reviewer gave no answer.".to_owned())
                    }
                }
            }
            let lists = [
                ("Read on the board", &evidence.board_files),
                ("No built-in agent has opened", &evidence.unopened_links),
            ];
            for (title, items) in lists.into_iter().filter(|(_, items)| !items.is_empty()) {
                lines.push(format!("{title}: {}", listed(items, MAX_PATHS_CHARS)));
            }
            lines.push(claims(&checked.report));
        }
        _ => {}
    }
    lines.join("\n")
}

pub(crate) fn claims(report: &TeamReport) -> String {
    let lists = [
        ("Result", &report.result),
        ("Evidence", &report.evidence),
        ("Next", &report.next_steps),
        ("Risk", &report.risks),
        ("On tests", &report.test_notes),
        ("Needs", &report.needs_files),
    ];
    let claims = lists
        .iter()
        .flat_map(|(name, items)| items.iter().map(move |item| format!("{name}: {item}")));
    let claims = clip(&bullets(claims), MAX_CLAIM_CHARS);
    format!("Its REPORT {} claims:\n{claims}", report.report_id)
}

fn reason(fault: &Fault) -> String {
    let listed = |what: &str, paths| format!("{what} ({})", listed(paths, MAX_PATHS_CHARS));
    match fault {
        Fault::NothingChanged => "it changed nothing".to_owned(),
        Fault::OffLimits { paths } => listed("it changed what is off limits", paths),
        Fault::OutsideScope { paths } => listed("it changed files outside its scope", paths),
        Fault::TooLarge { lines } => {
            format!("{lines} changed lines are too many for the controller")
        }
        Fault::Ignored { paths } => listed("it moved files to ignored paths", paths),
        Fault::Placeholders { paths } => listed("it left placeholders for secrets", paths),
        Fault::ChangedTests => "the user did not allow its changes to existing tests".to_owned(),
        Fault::CheckFailed => "a check fails".to_owned(),
        Fault::ReviewFindings => "the review's findings still stand".to_owned(),
        Fault::Conflict { paths } => listed("it conflicts with another task", paths),
    }
}

pub(crate) fn finding(finding: &Finding) -> String {
    let place = match (&finding.file, finding.line) {
        (Some(file), Some(line)) => format!(" in {file}:{line}"),
        (Some(file), None) => format!(" in {file}"),
        (None, _) => String::new(),
    };
    let shown = match (&finding.command, finding.reproduced) {
        (Some(command), Some(true)) => format!(" (the app reproduced it with `{command}`)"),
        (Some(command), Some(false)) => format!(" (not reproduced: `{command}` passes)"),
        _ => String::new(),
    };
    let severity = <&str>::from(finding.severity);
    format!("{severity} finding{place}: {}{shown}", finding.text)
}
