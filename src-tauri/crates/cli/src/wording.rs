//! Plans, reports and checks as plain text in the system's language.

use std::{fmt::Display, sync::LazyLock};

use convene_i18n::Words;
use convene_protocol::{
    Action, CheckResult, CheckedReport, Exit, Fault, FileChange, Finding, Handle, Language,
    MAX_ROUNDS, PermissionRequest, Phase, Plan, Question, Recovery, RecoveryAction, Review,
    RunView, TaskState, ToolSuggestion, Verdict,
};

/// The end of a failed check's output is where test runners sum up.
const OUTPUT_LINES: usize = 12;

pub fn words() -> &'static Words {
    static WORDS: LazyLock<&Words> = LazyLock::new(|| {
        Words::of(Language::of_locale(
            &sys_locale::get_locale().unwrap_or_default(),
        ))
    });
    &WORDS
}

/// The text of `cli.<key>`, with named arguments.
macro_rules! say {
    ($key:expr $(, $name:ident = $value:expr)* $(,)?) => {
        $crate::wording::words().format(&format!("cli.{}", $key), &[$((stringify!($name), &$value)),*])
    };
}
pub(crate) use say;

/// How a variant is spelt in keys and in JSON.
pub fn code(variant: impl Into<&'static str>) -> &'static str {
    variant.into()
}

pub fn phase(phase: Phase) -> String {
    words().text(&format!("teams.phase_{}", code(phase)))
}

pub fn state(state: TaskState) -> String {
    words().text(&format!("teams.state_{}", code(state)))
}

pub fn mark(good: bool) -> char {
    if good { '✓' } else { '✗' }
}

/// Also keeps a model's lines from passing for the app's own.
pub fn indented(text: &str) -> String {
    let indent = |line| format!("  {line}").trim_end().to_owned();
    let lines: Vec<_> = text.lines().map(indent).collect();
    lines.join("\n")
}

pub fn block(heading: String, items: impl IntoIterator<Item = String>) -> String {
    items
        .into_iter()
        .fold(heading, |text, item| format!("{text}\n{}", indented(&item)))
}

pub fn unconfined(view: &RunView) -> Option<String> {
    let outside = view.members.iter().filter(|member| member.outside);
    let names: Vec<_> = outside.map(|member| member.handle.as_str()).collect();
    (!names.is_empty()).then(|| say!("unconfined", items = names.join(", ")))
}

pub fn suggestion(suggestion: &ToolSuggestion) -> String {
    match suggestion {
        ToolSuggestion::Server { server } => say!("suggest_server", name = server.settings.name),
        ToolSuggestion::Found { settings } | ToolSuggestion::Listed { settings, .. } => {
            say!("suggest_new_server", name = settings.name)
        }
        ToolSuggestion::Skill { skill } => say!("suggest_skill", name = skill.name),
    }
}

/// All that approval agrees to.
pub fn plan(plan: &Plan, view: &RunView) -> String {
    let listed = |key: &str, items: &[String]| {
        (!items.is_empty()).then(|| say!(key, items = items.join(", ")))
    };
    let commands = |key: &str, commands: &[String]| -> Vec<_> {
        commands
            .iter()
            .map(|command| say!(key, command = command))
            .collect()
    };
    let tasks = plan.tasks.iter().map(|task| {
        let after: Vec<_> = task.after.iter().map(ToString::to_string).collect();
        let mut details = vec![task.brief.clone()];
        details.push(listed("writes", &task.writes).unwrap_or_else(|| say!("read_only")));
        details.extend(listed("after", &after));
        details.extend(commands("check", &task.checks));
        details.retain(|detail| !detail.is_empty());
        block(
            format!("{}  {} ({})", task.id, task.title, task.agent),
            details,
        )
    });
    let mut off_limits = [view.off_limits.as_slice(), &plan.off_limits].concat();
    off_limits.sort();
    off_limits.dedup();
    let dissent = plan.dissent.iter().map(|text| say!("dissent", text = text));
    let items = tasks
        .chain(commands("team_check", &view.team_checks))
        .chain(listed("off_limits", &off_limits));
    block(say!("plan"), items.chain(dissent))
}

/// The team's checks on the starting snapshot, while there is a plan to approve.
pub fn baseline(view: &RunView) -> Option<String> {
    let results = view.baseline.as_deref().unwrap_or_default();
    if view.draft.is_none() || results.is_empty() {
        return None;
    }
    let mut lines = vec![checks(say!("baseline"), results)];
    if !results.iter().all(CheckResult::passed) {
        lines.push(say!("baseline_failed"));
    }
    Some(lines.join("\n"))
}

/// The claim, then what the app saw.
pub fn report(checked: &CheckedReport) -> String {
    let CheckedReport {
        report, evidence, ..
    } = checked;
    let verdict = match &checked.verdict {
        Verdict::Accepted { state: accepted } => state(*accepted),
        Verdict::SentBack { fault: why } => say!(
            "sent_back",
            fault = fault(why),
            round = checked.round,
            rounds = MAX_ROUNDS
        ),
        Verdict::Failed { fault: why } => say!("failed", fault = fault(why)),
    };
    let mut items: Vec<_> = report
        .result
        .iter()
        .map(|text| say!("claim", text = text))
        .collect();
    items.extend(report.risks.iter().map(|text| say!("risk", text = text)));
    items.extend(unopened(&evidence.unopened_links));
    items.extend(evidence.files.iter().map(file));
    items.extend(
        evidence
            .changed_tests
            .iter()
            .map(|path| say!("changed_test", path = path)),
    );
    items.extend(evidence.checks.iter().map(check));
    match &evidence.review {
        Some(Review::Done {
            reviewer,
            findings: found,
        }) => items.push(findings(reviewer, found)),
        Some(Review::NotReviewed { error, .. }) => {
            items.push(say!("not_reviewed", error = words().error(error)))
        }
        None => {}
    }
    block(
        format!(
            "{}  {} ({}): {verdict}",
            report.task_id, checked.title, report.agent_id
        ),
        items,
    )
}

pub fn findings(reviewer: &impl Display, findings: &[Finding]) -> String {
    let heading = say!("reviewed", reviewer = reviewer, count = findings.len());
    let lines = findings.iter().map(|finding| {
        let severity = say!(format!("severity_{}", code(finding.severity)));
        match (&finding.file, finding.line) {
            (Some(file), Some(line)) => format!("[{severity}] {file}:{line}: {}", finding.text),
            (Some(file), None) => format!("[{severity}] {file}: {}", finding.text),
            (None, _) => format!("[{severity}] {}", finding.text),
        }
    });
    block(heading, lines)
}

pub fn unopened(links: &[String]) -> impl Iterator<Item = String> {
    links.iter().map(|url| say!("unopened_link", url = url))
}

fn fault(fault: &Fault) -> String {
    match fault {
        Fault::NothingChanged => say!("fault_nothing_changed"),
        Fault::TooLarge { lines } => say!("fault_too_large", lines = lines),
        Fault::CheckFailed => say!("fault_check_failed"),
        Fault::ReviewFindings => say!("fault_review_findings"),
        Fault::OffLimits { paths } => say!("fault_off_limits", paths = paths.join(", ")),
        Fault::OutsideScope { paths } => say!("fault_outside_scope", paths = paths.join(", ")),
        Fault::Conflict { paths } => say!("fault_conflict", paths = paths.join(", ")),
    }
}

pub fn file(change: &FileChange) -> String {
    let kind = say!(format!("file_{}", code(change.kind)), path = change.path);
    if change.binary {
        kind
    } else {
        format!("{kind} (+{} -{})", change.added, change.removed)
    }
}

pub fn checks(heading: String, results: &[CheckResult]) -> String {
    block(heading, results.iter().map(check))
}

fn check(result: &CheckResult) -> String {
    let heading = format!("{} {}", mark(result.passed()), result.command);
    if result.passed() {
        return heading;
    }
    let end = match result.exit {
        Exit::Code { code } => say!("exit_code", code = code),
        Exit::Killed => say!("exit_killed"),
        Exit::TimedOut => say!("exit_timed_out"),
    };
    let lines: Vec<_> = result.output.lines().map(str::to_owned).collect();
    let skipped = lines.len().saturating_sub(OUTPUT_LINES);
    block(
        format!("{heading} ({end})"),
        lines.into_iter().skip(skipped),
    )
}

pub fn request(request: &PermissionRequest) -> String {
    let (key, subject) = match &request.action {
        Action::Read { path } => ("wants_read", path.clone()),
        Action::Write { path } => ("wants_write", path.clone()),
        Action::Command {
            command,
            sandboxed: true,
        } => ("wants_command", command.clone()),
        Action::Command {
            command,
            sandboxed: false,
        } => ("wants_bare_command", command.clone()),
        Action::Tool { tool, arguments } => ("wants_tool", format!("{tool} {arguments}")),
        Action::Fetch { url } => ("wants_fetch", url.clone()),
        Action::KeepOutsideScope { paths } => ("wants_outside_scope", paths.join("\n")),
    };
    block(say!(key, agent = request.agent), [subject])
}

pub fn question(agent: &Handle, question: &Question) -> String {
    let options = question.options.iter().zip(1..).map(|(option, number)| {
        match option.description.as_str() {
            "" => format!("{number}. {}", option.label),
            description => format!("{number}. {}: {description}", option.label),
        }
    });
    block(
        say!("asks", agent = agent, question = question.text),
        options,
    )
}

pub fn recovery(Recovery { action, brief }: &Recovery) -> String {
    match action {
        RecoveryAction::Retry => say!("recovery_retry", text = brief),
        RecoveryAction::Reopen { task } => say!("recovery_reopen", task = task, text = brief),
        RecoveryAction::AskUser => say!("recovery_ask_user", text = brief),
        RecoveryAction::GiveUp => say!("recovery_give_up", text = brief),
    }
}
