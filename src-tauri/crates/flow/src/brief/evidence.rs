//! What the app saw, in words for a model.

use convene_i18n::Words;
use convene_protocol::text::fenced;
use convene_protocol::{
    CheckResult, Exit, Fault, Finding, Language, Reach, Review, TeamReport, Verdict,
};

use super::{bullets, clip, proof};
use crate::{
    event::End,
    run::{Status, TaskRun},
};

/// Of a failed check's output: from around its complaints, and again from its end.
const TELLING_CHARS: usize = 2_000;
const LINES_AFTER_COMPLAINT: usize = 6;
const MAX_LINE_CHARS: usize = 300;
const MAX_CLAIM_CHARS: usize = 6_000;
const MAX_PATHS_CHARS: usize = 1_000;

/// How a task ended: the app's verdict first, and the agent's claim marked as one.
pub(crate) fn outcome_of(task: &TaskRun) -> String {
    let spec = &task.spec;
    let mut lines = vec![format!(
        "Task {} ({}, @{}) is {}.",
        spec.id,
        spec.title,
        spec.agent,
        <&str>::from(task.state())
    )];
    let left_out = match task.in_result {
        true => "Its first work is in the result, with the fault that it was reopened for.",
        false => "None of its work is in the result.",
    };
    match (&task.status, task.latest_report()) {
        (Status::Ended(End::Broke { error }), _) => {
            lines.push(Words::of(Language::En).error(error))
        }
        (Status::Ended(End::Judged { .. }), Some(checked)) => {
            if let Verdict::Failed { fault } = &checked.verdict {
                lines.push(format!(
                    "Its agent said done, but {}. {left_out}",
                    reason(fault)
                ));
            } else if task.state().succeeded() && task.writes() {
                let paths: Vec<_> = checked
                    .evidence
                    .files
                    .iter()
                    .map(|file| file.path.as_str())
                    .collect();
                lines.push(format!(
                    "Changed: {}",
                    clip(&paths.join(", "), MAX_PATHS_CHARS)
                ));
            } else if task.writes() {
                lines.push(left_out.to_owned());
            }
            lines.extend(checked.evidence.checks.iter().map(check));
            lines.extend(checked.evidence.proof.iter().flat_map(proof::facts));
            match &checked.evidence.review {
                Some(Review::Done { findings, .. }) => lines.extend(findings.iter().map(finding)),
                Some(Review::NotReviewed { .. }) => {
                    lines.push("Not reviewed: the reviewer gave no answer.".to_owned())
                }
                None => {}
            }
            let lists = [
                ("Read on the board", &checked.evidence.board_files),
                (
                    "No built-in agent has opened",
                    &checked.evidence.unopened_links,
                ),
            ];
            for (title, items) in lists.into_iter().filter(|(_, items)| !items.is_empty()) {
                lines.push(format!(
                    "{title}: {}",
                    clip(&items.join(", "), MAX_PATHS_CHARS)
                ));
            }
            lines.push(claims(&checked.report));
        }
        _ => {}
    }
    lines.join("\n")
}

pub(super) fn claims(report: &TeamReport) -> String {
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
    format!(
        "Its REPORT {} claims:\n{}",
        report.report_id,
        clip(&bullets(claims), MAX_CLAIM_CHARS)
    )
}

fn reason(fault: &Fault) -> String {
    let listed = |what: &str, paths: &[String]| {
        format!("{what} ({})", clip(&paths.join(", "), MAX_PATHS_CHARS))
    };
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

pub(super) fn check(result: &CheckResult) -> String {
    let command = &result.command;
    let end = match result.exit {
        Exit::Code { code: 0 } => return format!("`{command}` passed{}", proof::counts(result)),
        Exit::Code { code } => format!("exit code {code}"),
        Exit::Killed => "killed".to_owned(),
        Exit::TimedOut => "timed out".to_owned(),
        Exit::OverLimit { resource, most } => resource.overrun(most),
    };
    let unreached = Vec::from_iter(result.unreached.iter().map(Reach::as_str));
    let end = match unreached.is_empty() {
        true => end,
        false => format!(
            "{end}; the sandbox kept it from {}, which only the user can allow",
            unreached.join(", ")
        ),
    };
    format!(
        "`{command}` failed ({end}){}\n{}",
        proof::counts(result),
        fenced(&telling(&result.output))
    )
}

pub(super) fn finding(finding: &Finding) -> String {
    let place = match (&finding.file, finding.line) {
        (Some(file), Some(line)) => format!(" in {file}:{line}"),
        (Some(file), None) => format!(" in {file}"),
        (None, _) => String::new(),
    };
    format!(
        "{} finding{place}: {}",
        <&str>::from(finding.severity),
        finding.text
    )
}

/// Test runners put the first fault among many passes, and their totals at the end.
fn telling(output: &str) -> String {
    let length = output.chars().count();
    if length <= 2 * TELLING_CHARS {
        return output.to_owned();
    }
    let cut = output
        .char_indices()
        .nth(length - TELLING_CHARS)
        .map_or(0, |(at, _)| at);
    let (head, tail) = output.split_at(cut);
    let mut left = 0_usize;
    let near_complaint = head.lines().filter(|line| {
        left = if CheckResult::complains(line) {
            LINES_AFTER_COMPLAINT + 1
        } else {
            left.saturating_sub(1)
        };
        left > 0
    });
    let lines: Vec<_> = near_complaint
        .map(|line| clip(line, MAX_LINE_CHARS))
        .collect();
    let start = if lines.is_empty() {
        head.to_owned()
    } else {
        lines.join("\n")
    };
    format!("{}\n[…]\n{tail}", clip(&start, TELLING_CHARS))
}
