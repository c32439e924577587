//! What the checks say of the untouched project, for the user who approves a plan.

use convene_protocol::{CheckResult, Exit, RunView, Sandbox, Task};
use leptos::prelude::*;

use super::{Chat, checks::checks, known_failures::KnownFailures};
use crate::{
    app::App,
    components::{Icon, Note, codes},
    status::Tone,
    words::{id_of, list},
};

/// A shell's exit status for a command that it cannot find.
const NOT_FOUND: Exit = Exit::Code { code: 127 };

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
enum Before {
    Passes,
    RanNoTest,
    Fails,
    NotFound,
    Unfinished,
    Pending,
    NeedsApproval,
    NotRun,
}

impl Before {
    fn of(run: &RunView, command: &String, sandbox: Option<Sandbox>) -> Self {
        let is_unapproved = !run.team_checks.contains(command);
        match result_of(run, command) {
            Some(result) if result.tests.ran_nothing() => Self::RanNoTest,
            Some(result) if passes(run, result) => Self::Passes,
            Some(result) if result.exit == NOT_FOUND => Self::NotFound,
            Some(result) if matches!(result.exit, Exit::Code { .. }) => Self::Fails,
            Some(_) => Self::Unfinished,
            None if is_unapproved && sandbox.is_some_and(|it| !it.confines_commands()) => {
                Self::NeedsApproval
            }
            None if run.baseline_pending => Self::Pending,
            None => Self::NotRun,
        }
    }
}

fn result_of<'a>(run: &'a RunView, command: &str) -> Option<&'a CheckResult> {
    run.baseline.iter().find(|it| it.command == command)
}

/// Tests that the user has excused do not count.
fn passes(run: &RunView, result: &CheckResult) -> bool {
    let is_excused = |test: &String| {
        let mut known = run.known_failures.iter();
        known.any(|it| it.excused && it.test == *test)
    };
    let failed = result.tests.failed();
    result.passed() || !failed.is_empty() && failed.iter().all(is_excused)
}

pub fn results_of(run: &RunView, commands: &[String]) -> Vec<CheckResult> {
    let results = commands.iter().filter_map(|it| result_of(run, it));
    results.cloned().collect()
}

/// How one of a task's checks stands. Where the task `writes`, failing is what it should do.
#[component]
pub fn Standing(chat: Chat, command: String, writes: bool) -> impl IntoView {
    let app = App::get();
    let before = chat.part(move |run| {
        let sandbox = app.machine.read().as_ref().map(|machine| machine.sandbox);
        Some(Before::of(run, &command, sandbox))
    });
    move || {
        let before = before.get()?;
        let status = match before {
            Before::Passes if writes => Tone::Warn.says(t!("plan.before_passes")),
            Before::Passes => Tone::Neutral.says(t!("plan.before_passes")),
            Before::RanNoTest => Tone::Neutral.says(t!("plan.before_no_test")),
            Before::Fails if writes => Tone::Neutral.says(t!("plan.before_fails_rightly")),
            Before::Fails => Tone::Warn.says(t!("plan.before_fails")),
            Before::NotFound => Tone::Warn.says(t!("plan.before_not_found")),
            Before::Unfinished => Tone::Warn.says(t!("plan.before_unfinished")),
            Before::Pending => Tone::Neutral.says(t!("plan.before_pending")),
            Before::NeedsApproval => Tone::Neutral.says(t!("plan.before_unapproved")),
            Before::NotRun => Tone::Neutral.says(t!("plan.before_not_run")),
        };
        Some(view! {
            <small class=status.tone.class() data-test="before" data-before=id_of(before)>
                {status.text}
            </small>
        })
    }
}

fn warning(test: &'static str, text: String) -> impl IntoView {
    view! {
        <div class="fact" data-test=test>
            <span class="warn">{Icon::Alert.view()}</span>
            {text}
        </div>
    }
}

/// The ids of the draft's tasks that write, and of which `holds`.
fn writers(run: &RunView, holds: impl Fn(&Task) -> bool) -> Option<String> {
    let tasks = run.draft.as_ref()?.plan.tasks.iter();
    let tasks = tasks.filter(|task| !task.writes.is_empty() && holds(task));
    Some(list(tasks.map(|task| &task.id))).filter(|ids| !ids.is_empty())
}

/// The tasks that their checks could not show to work.
#[component]
pub fn Gaps(chat: Chat) -> impl IntoView {
    let unchecked = chat.part(|run| {
        let tasks = writers(run, |task| task.checks.is_empty())?;
        Some(match run.team_checks.is_empty() {
            true => t!("plan.unchecked", tasks = tasks),
            false => t!("plan.checked_late", tasks = tasks),
        })
    });
    let passing = chat.part(|run| {
        let passes = |command: &String| result_of(run, command).is_some_and(|it| passes(run, it));
        let tasks = writers(run, |it| {
            !it.checks.is_empty() && it.checks.iter().all(passes)
        })?;
        Some(t!("plan.passing", tasks = tasks))
    });
    view! {
        {move || unchecked.get().map(|text| warning("unchecked-tasks", text))}
        {move || passing.get().map(|text| warning("passing-already", text))}
    }
}

/// The team's checks, and the tests that fail before any work.
#[component]
pub fn Baseline(chat: Chat) -> impl IntoView {
    let commands = chat.part(|run| run.team_checks.clone());
    let results = chat.part(|run| results_of(run, &run.team_checks));
    let pending = chat.part(|run| run.baseline_pending);
    let failures = chat.part(|run| run.known_failures.clone());
    let label = move || match commands.read().is_empty() {
        true => t!("plan.team_checks"),
        false => t!("plan.baseline"),
    };
    let missing = move || {
        let mut commands = commands.get();
        if commands.is_empty() {
            return Some(warning("no-team-checks", t!("plan.no_team_checks")).into_any());
        }
        commands.retain(|command| results.read().iter().all(|it| it.command != *command));
        (!commands.is_empty()).then(|| match pending.get() {
            true => {
                view! { <div class="fact muted">{Icon::Spinner.view()} {codes(&commands)}</div> }
                    .into_any()
            }
            false => warning("baseline-not-run", t!("plan.baseline_not_run")).into_any(),
        })
    };
    // A failure that is known test by test has its own line, and costs no round.
    let is_broken = move || {
        let is_unexplained = |it: &CheckResult| !it.passed() && it.tests.failed().is_empty();
        results.read().iter().any(is_unexplained)
    };
    view! {
        <div class="term" data-test="baseline">
            <small>{label}</small>
            <div class="grow">{move || checks(results.get())} {missing}</div>
        </div>
        <Show when=is_broken>
            <Note tone=Tone::Warn test="baseline-failed">{t!("plan.baseline_failed")}</Note>
        </Show>
        <KnownFailures chat failures open=true />
    }
}
