//! Briefs about a plan's criteria and the tests of them.

use convene_protocol::{Criterion, text::fenced};

use super::BlindTrial;
use crate::{
    Run,
    brief::{Brief, bullets},
    proof::brief::check,
};

const ACCEPT: &str = "Write tests of the criteria, in new files of tests with \"acceptance\" in their names; nothing else that you \
change is kept. Others build the change meanwhile, and you will not see it. So use only names that the project or the criteria have. \
The tests must fail now, and pass once the criteria hold. In checks, give the commands that run just them, and in covers each \
criterion's tests. Leave out a criterion that no test can show.";

const TRIAGE: &str = "The tester wrote these tests without sight of the work, and such tests are often wrong. Your copy of the \
project has the work. List in wrong each failing test that asks for what no criterion does, or is itself broken; the user \
reads your reason. The others go back to the work's author.";

const WHICH_TASK: &str = "Add \"task\": the id of the task that should mend them.";

fn numbered(run: &Run) -> String {
    let line = |(text, number)| format!("{number}. {text}");
    Vec::from_iter(run.criteria().iter().zip(1..).map(line)).join("\n")
}

pub(crate) fn criteria(brief: &mut Brief, run: &Run) {
    let title = "Criteria: what must be true once all tasks are done";
    brief.section(title, &numbered(run));
}

pub(crate) fn unmet(brief: &mut Brief, run: &Run) {
    let title = "The work so far fails these criteria, which stay in the next plan";
    brief.list(title, &run.conversation.unmet);
}

pub(crate) fn accept(brief: &mut Brief, run: &Run) {
    criteria(brief, run);
    let commands = run.commands_for_tester().unwrap_or_default();
    brief.list("Only these commands can be checks", commands);
    let objection = run.blind.objection.as_deref().unwrap_or_default();
    brief.section("Your first tests", objection);
    brief.section("Now", ACCEPT);
}

pub(crate) fn nothing_fails(trial: &BlindTrial) -> String {
    let results = bullets(trial.results.iter().map(check));
    format!(
        "None of them fails on the project as it is, so they cannot show the change. A new file is kept only if it is named and placed like a test, and a command counts only if it runs such a file.\n{results}"
    )
}

pub(crate) fn triage(brief: &mut Brief, run: &Run) {
    criteria(brief, run);
    if let Some((_, patch)) = run.blind.work.as_ref().filter(|it| !it.1.is_empty()) {
        brief.section("The tests", &fenced(patch));
    }
    brief.section("Failing", &failures(run));
    brief.section("Now", TRIAGE);
    if run.tasks.iter().filter(|task| task.can_be_mended()).count() > 1 {
        brief.say(WHICH_TASK);
    }
}

pub(crate) fn returned(run: &Run) -> String {
    format!(
        "Your work is in the project, but these tests of the criteria fail on it, and the controller finds them right. They are \
         not in your copy. Mend the cause, or report blocked and say why they are wrong.\n{}\n\nCriteria:\n{}",
        failures(run),
        numbered(run)
    )
}

/// The names of the failing tests, and what their commands printed.
fn failures(run: &Run) -> String {
    let failures = Vec::from_iter(run.blind.failures());
    let results = run.blind.results().enumerate();
    let results = results.filter(|(place, _)| failures.iter().any(|test| test.check == *place));
    let printed = Vec::from_iter(results.map(|(_, result)| check(result)));
    bullets(failures.iter().map(|test| &test.name)) + "\n" + &printed.join("\n")
}

pub(crate) fn outcome(brief: &mut Brief, run: &Run) {
    let criteria = run.acceptance().map(|it| it.criteria).unwrap_or_default();
    let line = |it: Criterion| format!("{}: {}", <&str>::from(it.state), it.text);
    brief.list("Criteria", criteria.into_iter().map(line));
}
