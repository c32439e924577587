//! What the checks show, in words for a model.

use convene_protocol::{
    ChangedTest, CheckResult, Conclusion, Doubt, Exit, HunkProof, HunkState, Proof, Reach,
    TestSummary,
    text::{fenced, one_line},
};

use crate::{
    Run,
    brief::{Brief, clip},
};

/// The most items named in each list.
const MAX_NAMED: usize = 20;

/// How much is quoted of a failed check's output: from around its complaints, and again from its end.
const TELLING_CHARS: usize = 2_000;
const LINES_AFTER_COMPLAINT: usize = 6;
const MAX_LINE_CHARS: usize = 300;

/// How these checks stand before any work, as far as that is known.
pub(crate) fn baseline(brief: &mut Brief, run: &Run, commands: &[String]) {
    let results = run.baseline.results.iter();
    let results = Vec::from_iter(results.filter(|it| commands.contains(&it.command)));
    let line = |result: &&CheckResult| {
        let end = if result.passed() { "passes" } else { "fails" };
        format!("`{}` {end}{}", result.command, counts(result))
    };
    let mut lines: Vec<_> = results.iter().map(line).collect();
    let failed = results.iter().flat_map(|result| result.tests.failed());
    let known = failed.filter(|test| run.baseline.known_failures.contains(test));
    let title = "Known failures, which cost no round unless the task is to mend them";
    lines.extend(named(title, known));
    brief.list("Before any work", lines);
}

pub(crate) fn result(brief: &mut Brief, run: &Run) {
    let results = run.final_checks.results.iter().flatten();
    brief.list("The checks on the combined result", results.map(check));
    if let Some(proof) = &run.final_checks.proof {
        let title = format!("The whole change is {}", <&str>::from(proof.verdict()));
        brief.section(&title, &facts(proof).join("\n"));
    }
}

/// What follows a check's outcome in a sentence.
pub(crate) fn counts(result: &CheckResult) -> String {
    match &result.tests {
        TestSummary::Unknown => String::new(),
        TestSummary::Unreadable | TestSummary::TooLarge => {
            "; its test report could not be read".to_owned()
        }
        tests if tests.ran_nothing() => "; no test ran".to_owned(),
        TestSummary::Counted {
            passed,
            failed,
            load_failed,
            ..
        } => {
            let rest = if *load_failed {
                ", some did not load"
            } else {
                ""
            };
            format!("; tests: {passed} pass, {} fail{rest}", failed.len())
        }
    }
}

pub(crate) fn facts(proof: &Proof) -> Vec<String> {
    let mut lines = Vec::new();
    if let Conclusion::Unproven { doubt } = proof.conclusion {
        lines.push(format!(
            "Nothing broke, but nothing shows that the change works: {}.",
            reason(doubt)
        ));
    }
    let proving = proof.proving_tests.iter().chain(&proof.proving_checks);
    lines.extend(named("Fail without the change and pass with it", proving));
    lines.extend(named("Failing", &proof.failing_tests));
    let known = proof.known_failures.iter().map(|failure| &failure.test);
    let known = known.filter(|test| !proof.failing_tests.contains(test));
    lines.extend(named("Failed before the run too", known));
    lines.extend(named("Flaky", &proof.flaky));
    let changed = proof.changed_tests.iter().map(changed_test);
    lines.extend(named("Existing tests that it changes", changed));
    let unnoticed = unnoticed(proof);
    if !unnoticed.is_empty() {
        lines.push(format!(
            "The checks still pass with these faults put in:\n{unnoticed}"
        ));
    }
    lines
}

/// One line for each hunk that no test notices.
pub(crate) fn unnoticed(proof: &Proof) -> String {
    let line = |hunk: &HunkProof| match &hunk.state {
        HunkState::Unnoticed {
            line,
            original,
            mutated,
        } => {
            let (original, mutated) = (one_line(original), one_line(mutated));
            Some(format!("{}:{line}: `{original}` → `{mutated}`", hunk.path))
        }
        _ => None,
    };
    Vec::from_iter(proof.hunks.iter().filter_map(line).take(MAX_NAMED)).join("\n")
}

pub(crate) fn changed_test(test: &ChangedTest) -> String {
    let how = <&str>::from(test.how);
    match named(&test.path, &test.tests) {
        Some(tests) => format!("{tests} ({how})"),
        None => format!("{} ({how})", test.path),
    }
}

fn reason(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::NothingChanged => "no file has changed",
        Doubt::NoTestRan => "no test ran",
        Doubt::PassesWithout => "what passes with it passes without it too",
        Doubt::Flaky => "what failed without it did so only once in two runs",
        Doubt::OnlyComments => "only comments or layout have changed",
        Doubt::NoMutantNoticed => "no new test notices when its code is broken",
        Doubt::NoMutantTried => "without it the checks only miss a file or a name",
        Doubt::TakenAsIs => "the user took a failed task's work as it was",
    }
}

fn named<T: AsRef<str>>(title: &str, names: impl IntoIterator<Item = T>) -> Option<String> {
    let names: Vec<_> = names.into_iter().collect();
    let shown = names.iter().take(MAX_NAMED);
    let shown: Vec<_> = shown.map(|it| clip(it.as_ref(), 400)).collect();
    let more = match names.len() - shown.len() {
        0 => String::new(),
        more => format!(", and {more} more"),
    };
    (!names.is_empty()).then(|| format!("{title}: {}{more}", shown.join(", ")))
}

pub(crate) fn check(result: &CheckResult) -> String {
    let command = &result.command;
    let end = match result.exit {
        Exit::Code { code: 0 } => return format!("`{command}` passed{}", counts(result)),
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
        counts(result),
        fenced(&telling(&result.output))
    )
}

/// Test runners put the first fault among many passes, and their totals at the end.
fn telling(output: &str) -> String {
    let length = output.chars().count();
    if length <= 2 * TELLING_CHARS {
        return output.to_owned();
    }
    let cut = output.char_indices().nth(length - TELLING_CHARS);
    let (head, tail) = output.split_at(cut.map_or(0, |(at, _)| at));
    let mut left = 0_usize;
    let near_complaint = head.lines().filter(|line| {
        left = if CheckResult::complains(line) {
            LINES_AFTER_COMPLAINT + 1
        } else {
            left.saturating_sub(1)
        };
        left > 0
    });
    let lines = Vec::from_iter(near_complaint.map(|line| clip(line, MAX_LINE_CHARS))).join("\n");
    let start = if lines.is_empty() { head } else { &lines };
    format!("{}\n[…]\n{tail}", clip(start, TELLING_CHARS))
}

impl Run {
    /// A follow-up that has the controller plan a repair, if the combined result failed. `opening`
    /// is in the user's language.
    pub fn repair_request(&self, opening: &str) -> Option<String> {
        let failed: Vec<_> = self.failed_final_checks().into_iter().map(check).collect();
        (!failed.is_empty()).then(|| format!("{opening}\n\n{}", failed.join("\n\n")))
    }

    /// The same, for tests of the changes that no test notices.
    pub fn cover_request(&self, opening: &str) -> Option<String> {
        let unnoticed = unnoticed(self.proof()?);
        (!unnoticed.is_empty()).then(|| format!("{opening}\n\n{}", fenced(&unnoticed)))
    }
}
