//! Plans, reports and checks as plain text, for the command line and for exports.

mod plan;
mod proof;
mod race;

use std::fmt::Display;

use convene_protocol::{
    CheckResult, CheckedReport, Exit, Fault, FileChange, Finding, MAX_ROUNDS, Proof, Recovery,
    RecoveryAction, Review, ReviewSubject, TaskState, Verdict,
};

use crate::Words;

/// The end of a failed check's output is where test runners sum up.
const OUTPUT_LINES: usize = 12;

#[derive(Clone, Copy, Debug)]
pub struct Plain(pub &'static Words);

/// The text of `cli.<key>`, with named arguments.
macro_rules! say {
    ($plain:ident, $key:expr $(, $name:ident = $value:expr)* $(,)?) => {
        $plain.0.format(&format!("cli.{}", $key), &[$((stringify!($name), &$crate::plain::continued(&$value))),*])
    };
}
use say;

/// How a variant is spelt in keys and in JSON.
pub fn code(variant: impl Into<&'static str>) -> &'static str {
    variant.into()
}

pub fn mark(good: bool) -> char {
    if good { '✓' } else { '✗' }
}

/// Indents each line, which also keeps a model's lines from passing for the app's own.
pub fn indented(text: &str) -> String {
    let indent = |line| format!("  {line}").trim_end().to_owned();
    let lines: Vec<_> = text.lines().map(indent).collect();
    lines.join("\n")
}

/// Marks each line after the first, so that no text within one of the app's lines can begin another.
pub fn continued(text: &(impl Display + ?Sized)) -> String {
    const MARK: &str = "  │";
    let text = text.to_string();
    let mut lines = text.trim_end_matches('\n').split('\n');
    let first = lines.next().unwrap_or_default().to_owned();
    lines.fold(first, |text, line| match line.starts_with(MARK) {
        true => text + "\n" + line,
        false => text + "\n" + format!("{MARK} {line}").trim_end(),
    })
}

pub fn block(heading: String, items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().fold(continued(&heading), |text, item| {
        format!("{text}\n{}", indented(&item))
    })
}

impl Plain {
    pub fn state(self, state: TaskState) -> String {
        self.0.text(&format!("teams.state_{}", code(state)))
    }

    /// The verdict and what it rests on, the claim, and the rest of what the app saw.
    pub fn report(self, checked: &CheckedReport) -> String {
        let CheckedReport {
            report, evidence, ..
        } = checked;
        let verdict = match &checked.verdict {
            Verdict::Accepted { state: accepted } => self.state(*accepted),
            Verdict::TestWanted => say!(self, "test_wanted"),
            Verdict::MovedUp => say!(self, "moved_up"),
            Verdict::SentBack { fault: why } => say!(
                self,
                "sent_back",
                fault = self.fault(why),
                round = checked.round,
                rounds = MAX_ROUNDS
            ),
            Verdict::Failed { fault: why } => say!(self, "failed", fault = self.fault(why)),
        };
        let mut items = Vec::new();
        if let Some(proof) = &evidence.proof {
            items.push(self.0.headline(proof));
            items.extend(self.evidence(proof));
        }
        let said = [("claim", &report.result), ("test_note", &report.test_notes)];
        for (key, lines) in said {
            items.extend(lines.iter().map(|text| say!(self, key, text = text)));
        }
        items.extend(
            report
                .risks
                .iter()
                .map(|text| say!(self, "risk", text = text)),
        );
        items.extend(self.unopened(&evidence.unopened_links));
        items.extend(evidence.files.iter().map(|change| self.file(change)));
        items.extend(
            evidence
                .changed_tests
                .iter()
                .map(|path| say!(self, "changed_test", path = path)),
        );
        items.extend(evidence.checks.iter().map(|result| self.check(result)));
        items.extend(evidence.screenshots.iter().map(|it| {
            say!(
                self,
                "screenshot",
                address = it.image.name,
                errors = it.console_errors
            )
        }));
        items.extend(evidence.reviews().map(|review| match review {
            Review::Done { reviewer, findings } => self.findings(reviewer, findings),
            Review::NotReviewed { error, .. } => {
                say!(self, "not_reviewed", error = self.0.error(error))
            }
        }));
        block(
            format!(
                "{}  {} ({}): {verdict}",
                report.task_id, checked.title, report.agent_id
            ),
            items,
        )
    }

    /// The findings of `/review`, under what it has read.
    pub fn review(
        self,
        reviewer: &impl Display,
        findings: &[Finding],
        subject: Option<&ReviewSubject>,
    ) -> String {
        let read = subject.map(|it| self.0.review_subject(it));
        Vec::from_iter(read.into_iter().chain([self.findings(reviewer, findings)])).join("\n")
    }

    pub fn findings(self, reviewer: &impl Display, findings: &[Finding]) -> String {
        let heading = say!(
            self,
            "reviewed",
            reviewer = reviewer,
            count = findings.len()
        );
        let lines = findings.iter().map(|finding| {
            let severity = say!(self, format!("severity_{}", code(finding.severity)));
            let said = match (&finding.file, finding.line) {
                (Some(file), Some(line)) => format!("[{severity}] {file}:{line}: {}", finding.text),
                (Some(file), None) => format!("[{severity}] {file}: {}", finding.text),
                (None, _) => format!("[{severity}] {}", finding.text),
            };
            match self.0.reproduction(finding).zip(finding.command.as_ref()) {
                Some((state, command)) => format!("{said}\n{state}: {command}"),
                None => said,
            }
        });
        block(heading, lines.map(|line| continued(&line)))
    }

    pub fn unopened(self, links: &[String]) -> impl Iterator<Item = String> {
        links
            .iter()
            .map(move |url| say!(self, "unopened_link", url = url))
    }

    fn fault(self, fault: &Fault) -> String {
        match fault {
            Fault::NothingChanged => say!(self, "fault_nothing_changed"),
            Fault::TooLarge { lines } => say!(self, "fault_too_large", lines = lines),
            Fault::CheckFailed => say!(self, "fault_check_failed"),
            Fault::ChangedTests => say!(self, "fault_changed_tests"),
            Fault::Placeholders { paths } => {
                say!(self, "fault_placeholders", paths = paths.join(", "))
            }
            Fault::Ignored { paths } => say!(self, "fault_ignored", paths = paths.join(", ")),
            Fault::ReviewFindings => say!(self, "fault_review_findings"),
            Fault::OffLimits { paths } => say!(self, "fault_off_limits", paths = paths.join(", ")),
            Fault::OutsideScope { paths } => {
                say!(self, "fault_outside_scope", paths = paths.join(", "))
            }
            Fault::Conflict { paths } => say!(self, "fault_conflict", paths = paths.join(", ")),
        }
    }

    pub fn file(self, change: &FileChange) -> String {
        let kind = say!(
            self,
            format!("file_{}", code(change.kind)),
            path = change.path
        );
        let line = match change.binary {
            true => kind,
            false => format!("{kind} (+{} -{})", change.added, change.removed),
        };
        match change.adds_secret {
            true => say!(self, "file_adds_secret", file = line),
            false => line,
        }
    }

    /// The checks on a run's combined result. One that was stored earlier has no proof.
    pub fn final_checks(self, results: &[CheckResult], proof: Option<&Proof>) -> String {
        let mut items = Vec::new();
        if let Some(proof) = proof {
            items.push(self.verdict(proof.verdict(), proof));
            items.extend(self.evidence(proof));
        }
        items.extend(results.iter().map(|result| self.check(result)));
        block(say!(self, "final_checks"), items)
    }

    fn check(self, result: &CheckResult) -> String {
        self.noted_check(result, None)
    }

    /// A check's line, with the end of its output if it failed.
    fn noted_check(self, result: &CheckResult, note: Option<String>) -> String {
        let lines = result.output.lines().filter(|_| !result.passed());
        let lines: Vec<_> = lines.map(str::to_owned).collect();
        let skipped = lines.len().saturating_sub(OUTPUT_LINES);
        block(
            self.check_line(result, note),
            lines.into_iter().skip(skipped),
        )
    }

    fn check_line(self, result: &CheckResult, note: Option<String>) -> String {
        let heading = format!("{} {}", mark(result.passed()), continued(&result.command));
        let end = match result.exit {
            _ if result.passed() => None,
            Exit::Code { code } => Some(say!(self, "exit_code", code = code)),
            Exit::Killed => Some(say!(self, "exit_killed")),
            Exit::TimedOut => Some(say!(self, "exit_timed_out")),
            Exit::OverLimit { resource, most } => Some(self.0.overrun(resource, most)),
        };
        let notes = [
            note,
            end,
            self.0.test_counts(result),
            self.0.unreached(result),
        ];
        let notes = Vec::from_iter(notes.into_iter().flatten());
        match notes.is_empty() {
            true => heading,
            false => format!("{heading} ({})", notes.join("; ")),
        }
    }

    pub fn notes(self, notes: &[String]) -> String {
        block(say!(self, "notes_proposed"), notes.iter().map(continued))
    }

    pub fn recovery(self, Recovery { action, brief }: &Recovery) -> String {
        match action {
            RecoveryAction::Retry => say!(self, "recovery_retry", text = brief),
            RecoveryAction::Reopen { task } => {
                say!(self, "recovery_reopen", task = task, text = brief)
            }
            RecoveryAction::Amend { .. } => say!(self, "recovery_amend", text = brief),
            RecoveryAction::AskUser => say!(self, "recovery_ask_user", text = brief),
            RecoveryAction::GiveUp => say!(self, "recovery_give_up", text = brief),
        }
    }
}
