//! A REPORT: the agent's claim beside what the app saw.

use convene_protocol::{
    CheckedReport, Evidence, Fault, FileChange, Finding, MAX_ROUNDS, Review, Screenshot, Severity,
    TaskState, TeamReport, Verdict,
};
use leptos::prelude::*;

use super::{Chat, attachments::Picture, checks::judged_checks};
use crate::{
    components::{Fold, Icon, bullets, line_counts, points},
    format, proof,
    status::{self, Status, Tone},
    words::{list, named, words},
};

#[component]
pub fn Report(chat: Chat, checked: CheckedReport) -> impl IntoView {
    let CheckedReport {
        title,
        report,
        round,
        evidence,
        verdict,
    } = checked;
    let round_text = t!("reports.round", round = round, rounds = MAX_ROUNDS);
    let (id, status, ending) = match &verdict {
        Verdict::Accepted { state } => (
            (*state).into(),
            status::of_state(*state),
            (round > 1).then_some(round_text),
        ),
        Verdict::TestWanted => (
            "test_wanted",
            Tone::Warn.says(t!("reports.test_wanted")),
            Some(t!("reports.test_wanted_text")),
        ),
        Verdict::MovedUp => ("moved_up", Tone::Warn.says(t!("reports.moved_up")), None),
        Verdict::SentBack { fault } => {
            let ending = format::caption([Some(t!("reports.sent_back")), Some(round_text)]);
            ("sent_back", disbelief(fault), Some(ending))
        }
        Verdict::Failed { fault } => {
            let ending = format::caption([Some(t!("reports.out_of_rounds")), Some(round_text)]);
            ("failed", disbelief(fault), Some(ending))
        }
    };
    let fault = match &verdict {
        Verdict::SentBack { fault } | Verdict::Failed { fault } => faulty_paths(fault),
        Verdict::Accepted { .. } | Verdict::TestWanted | Verdict::MovedUp => None,
    };
    let verified = matches!(
        verdict,
        Verdict::Accepted {
            state: TaskState::Verified
        }
    );
    let conclusion = (evidence.proof.as_ref())
        .map(|it| view! { <div>{proof::headline(it, verified)} {proof::grounds(it)}</div> });
    let task = report.task_id.to_string();
    view! {
        <div class="card report" data-test="report" data-task=task.clone() data-verdict=id>
            <div class="row wrap">
                <b class="grow"><span class="muted">{task.clone()}</span> " " {title}</b>
                {status.tag()}
            </div>
            {conclusion}
            <div class="sides">
                <Claim report />
                <Seen chat evidence fault />
            </div>
            {ending.map(|ending| view! { <small data-test="round">{ending}</small> })}
        </div>
    }
}

pub fn disbelief(fault: &Fault) -> Status {
    Tone::Bad.says(match fault {
        Fault::NothingChanged => t!("reports.nothing_changed"),
        Fault::OffLimits { .. } => t!("reports.off_limits"),
        Fault::OutsideScope { .. } => t!("reports.outside_scope"),
        Fault::CheckFailed => t!("reports.check_failed"),
        Fault::ChangedTests => t!("reports.tests_refused"),
        Fault::Placeholders { .. } => t!("reports.placeholders"),
        Fault::Ignored { .. } => t!("reports.ignored"),
        Fault::ReviewFindings => t!("reports.review_findings"),
        Fault::TooLarge { .. } => t!("reports.too_large"),
        Fault::Conflict { .. } => t!("reports.conflict"),
    })
}

fn faulty_paths(fault: &Fault) -> Option<String> {
    match fault {
        Fault::OffLimits { paths } => Some(t!("reports.off_limits_paths", paths = list(paths))),
        Fault::OutsideScope { paths } => {
            Some(t!("reports.outside_scope_paths", paths = list(paths)))
        }
        Fault::Conflict { paths } => Some(t!("reports.conflict_paths", paths = list(paths))),
        Fault::TooLarge { lines } => Some(t!("reports.too_large_lines", lines = lines)),
        Fault::Placeholders { paths } => Some(t!("reports.placeholder_paths", paths = list(paths))),
        Fault::Ignored { paths } => Some(t!("reports.ignored_paths", paths = list(paths))),
        Fault::NothingChanged
        | Fault::CheckFailed
        | Fault::ChangedTests
        | Fault::ReviewFindings => None,
    }
}

#[component]
fn Claim(report: TeamReport) -> impl IntoView {
    let TeamReport {
        status,
        result,
        evidence,
        next_steps,
        risks,
        test_notes,
        ..
    } = report;
    let has_more = !(evidence.is_empty() && next_steps.is_empty());
    view! {
        <section class="claim" data-test="claim">
            <h3>{named("reports.said_", status)}</h3>
            {bullets(&result)}
            {points(t!("reports.test_notes"), &test_notes)}
            {points(t!("reports.risks"), &risks)}
            {has_more.then(|| view! {
                <Fold test="more-claims" summary=|| t!("reports.more")>
                    {points(t!("reports.its_evidence"), &evidence)}
                    {points(t!("reports.next_steps"), &next_steps)}
                </Fold>
            })}
        </section>
    }
}

#[component]
fn Seen(chat: Chat, evidence: Evidence, fault: Option<String>) -> impl IntoView {
    let Evidence {
        files,
        changed_tests,
        checks: results,
        proof,
        review,
        screenshots,
        design_review,
        unopened_links,
        board_files,
    } = evidence;
    // A proof's headline has said so.
    let unchecked = (results.is_empty() && proof.is_none()).then(|| t!("reports.no_checks"));
    let tests = (!changed_tests.is_empty())
        .then(|| t!("reports.changed_tests", paths = list(changed_tests)));
    let board =
        (!board_files.is_empty()).then(|| t!("reports.board_files", names = list(board_files)));
    let unopened = (!unopened_links.is_empty())
        .then(|| t!("reports.unopened_links", links = list(unopened_links)));
    view! {
        <section class="seen" data-test="evidence">
            <h3>{t!("reports.seen")}</h3>
            {changed_files(files)}
            {board.map(|text| fact(Icon::File, Tone::Neutral, "board-files", text))}
            {unopened.map(|text| fact(Icon::Alert, Tone::Warn, "unopened-links", text))}
            {fault.map(|text| fact(Icon::Close, Tone::Bad, "fault", text))}
            {tests.map(|text| fact(Icon::Alert, Tone::Warn, "changed-tests", text))}
            {unchecked.map(|text| fact(Icon::Info, Tone::Neutral, "no-checks", text))}
            {judged_checks(results, proof.as_ref())}
            {proof.as_ref().map(|proof| proof::remarks(proof, false))}
            {review.map(|review| reviewed(chat, review))}
            {screenshots.into_iter().map(screenshot).collect_view()}
            {design_review.map(|review| reviewed(chat, review))}
        </section>
    }
}

pub fn changed_files(files: Vec<FileChange>) -> AnyView {
    if files.is_empty() {
        let text = t!("reports.no_files");
        return fact(Icon::Info, Tone::Neutral, "no-files", text).into_any();
    }
    let all = files.clone();
    let summary = move || {
        view! {
            {Icon::File.view()}
            <span>{t!("changes.file_count", count = all.len())}</span>
            {line_counts(&all)}
        }
    };
    view! {
        <Fold test="files" summary>
            {files.iter().map(|file| view! {
                <div class="row">
                    <code class="grow">{file.path.clone()}</code>
                    {line_counts(std::slice::from_ref(file))}
                </div>
            }).collect_view()}
        </Fold>
    }
    .into_any()
}

fn screenshot(
    Screenshot {
        image,
        console_errors,
        outdated,
    }: Screenshot,
) -> impl IntoView {
    let (address, is_clean) = (image.name.clone(), console_errors == 0);
    let console = match is_clean {
        true => t!("reports.console_clean"),
        false => t!("reports.console_errors", errors = console_errors),
    };
    view! {
        <div class="screenshot" data-test="screenshot">
            <Picture image />
            <code class="clip" title=address.clone()>{address.clone()}</code>
            <small class:warn=!is_clean>{console}</small>
            {outdated.then(|| view! { <small class="warn">{t!("reports.screenshot_outdated")}</small> })}
        </div>
    }
}

fn fact(icon: Icon, tone: Tone, test: &'static str, text: String) -> impl IntoView {
    view! {
        <div class="fact" data-test=test>
            <span class=tone.class()>{icon.view()}</span>
            <span>{text}</span>
        </div>
    }
}

fn reviewed(chat: Chat, review: Review) -> AnyView {
    let (name, findings) = match review {
        Review::Done { reviewer, findings } => (chat.name(&reviewer), findings),
        Review::NotReviewed { reviewer, error } => {
            let text = t!(
                "reports.not_reviewed",
                name = chat.name(&reviewer),
                cause = words().error(&error)
            );
            return fact(Icon::Alert, Tone::Warn, "not-reviewed", text).into_any();
        }
    };
    found(&name, findings)
}

/// What the reviewer called `name` found.
pub fn found(name: &str, findings: Vec<Finding>) -> AnyView {
    let serious = findings
        .iter()
        .any(|finding| finding.severity != Severity::Minor);
    let (icon, tone) = if serious {
        (Icon::Close, Tone::Bad)
    } else {
        (Icon::Check, Tone::Neutral)
    };
    let text = match findings.len() {
        0 => t!("reports.review_clean", name = name),
        count => t!("reports.review_found", name = name, count = count),
    };
    view! {
        {fact(icon, tone, "review", text)}
        {findings.into_iter().map(finding).collect_view()}
    }
    .into_any()
}

pub fn finding(finding: Finding) -> impl IntoView {
    let state = words().reproduction(&finding);
    let Finding {
        severity,
        file,
        line,
        text,
        command,
        reproduced,
        output,
    } = finding;
    let tone = if severity == Severity::Minor {
        Tone::Neutral
    } else {
        Tone::Bad
    };
    let place = file.map(|file| line.map_or(file.clone(), |line| format!("{file}:{line}")));
    let shown = state.zip(command).map(|(state, command)| {
        let state = if reproduced == Some(true) {
            Tone::Bad
        } else {
            Tone::Neutral
        }
        .says(state);
        let summary =
            move || view! { {state.clone().tag()} <code class="clip">{command.clone()}</code> };
        view! {
            <Fold test="reproduction" summary>
                <pre tabindex="0">{output.clone().unwrap_or_else(|| t!("reports.not_run"))}</pre>
            </Fold>
        }
    });
    view! {
        <div class="finding" data-test="finding">
            <p>
                <b class=tone.class()>{named("reports.severity_", severity)}</b> " "
                {place.map(|place| view! { <code>{place}</code> " " })}
                {text}
            </p>
            {shown}
        </div>
    }
}
