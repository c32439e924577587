//! Briefs about one task: to do it, to fix it, to review it.

use convene_protocol::{
    CONTROLLER_LINES, CheckedReport, Fault, Handle, MAX_ROUNDS, Proof, Screenshot, Verdict,
    text::fenced,
};

use super::{
    AttemptStep, TaskRun, advice,
    attempt::serious,
    outcome::{claims, finding, outcome_of},
};
use crate::{
    Run,
    acceptance::brief::criteria,
    board,
    brief::{Brief, MAX_NOTE_CHARS, SHOW_FINDINGS, bullets, clip, describe, listed, progress},
    event::Course,
    paths_of,
    proof::brief::{baseline, changed_test, check, facts},
};

const WORK: &str = "Do the task in your own copy of the project. The app then looks at what really changed and runs \
the checks itself, so report done only if it is. Report partial if some is left, and blocked if you cannot go on or \
a check is itself wrong; that is an honourable answer.";

const PROVE: &str = "The task is verified if a test fails without your change, passes with it, and notices when your code \
is broken. If you must edit, skip or delete an existing test, say why in the report's \"test_notes\"; the user decides. \
Ask for a file beyond your scope in \"needs_files\".";

const UNSURE: &str = "If you doubt that you can get it right, report at once with \"unsure\": true, and it moves up.";

const LEARNT: &str = "Put a command or a trap that later work on this project should know in \"learnt\", one line each.";

const TAKE_OVER: &str = "You take over from an earlier attempt, whose work is in your copy. Keep of it only what is right. \
What follows was written to its author.";

const MOVED_UP: &str = "You reported that you are unsure. Find out what you did not know, finish the task, and report again.";

const READING_CHARS: usize = 1_000;

const TEST_WANTED: &str = "Add a test that fails without your change and passes with it, where the checks run it; if that \
is beyond your scope, ask for the file in \"needs_files\". If there can be no such test, as for a refactoring, change \
nothing, and report done with the reason in \"test_notes\". This costs no round.";

const REVIEW: &str = "Review this change against its task. Your copy of the project holds it. Critical and major \
findings send it back to its author, so use them only for what would hurt a user. With nothing to say, give an empty list.";

const DESIGN_REVIEW: &str = "Review how these pages look and work, against the task and its design. Its servers may \
still run, for your browser. Critical and major findings send it back to its author, so use them only for what would hurt \
a user. With nothing to say, give an empty list.";

const RE_REVIEW: &str = "The author has tried to fix your findings. List the ones that still stand, and any \
fault that the fix itself brings.";

const RECOVER: &str = "Decide how this task goes on. Look at the project first if that helps. Choose the action:
- retry: its agent can finish it; give it in brief what it was missing.
- reopen: the fault is in a task that has succeeded; name that in task, and say in brief what to mend. This one then goes on.
- amend: its terms are wrong. Add \"writes\" or \"changes_tests\" (globs to add), or \"checks\" (the whole new list), and say why in brief. The user decides, and the work is kept.
- ask_user: only the user can supply what is missing; put your question in brief.
- give_up: it cannot be done as planned; say why in brief.";

pub(crate) fn work(brief: &mut Brief, run: &Run, task: &TaskRun) {
    let spec = &task.spec;
    brief.section(
        &format!("Your task, {}", spec.id.planned()),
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
    brief.list("Existing tests that you may change", &spec.changes_tests);
    let told = run.tasks.instructions.iter();
    let guidance = told.filter(|(agent, _)| *agent == spec.agent);
    brief.list("The user has told you", guidance.map(|(_, text)| text));
    task.advice
        .iter()
        .for_each(|advice| brief.section("New", advice));
    let Some(checked) = task.latest_report() else {
        return introduction(brief, run, task);
    };
    let mut objection = objection(task, checked);
    if task.attempt.is_fresh {
        introduction(brief, run, task);
        let said = task.recoveries.iter().map(|it| &it.brief);
        brief.list("The controller has said", said);
        task.answers.iter().for_each(|answers| brief.say(answers));
        let paths = listed(&paths_of(&task.attempt.candidate.files), MAX_NOTE_CHARS);
        objection = format!("{TAKE_OVER}\nIt has changed: [{paths}]\n{objection}");
    }
    let title = format!("Now: round {} of {MAX_ROUNDS}", task.attempt.round);
    brief.section(&title, &objection);
}

/// What a session is told once.
fn introduction(brief: &mut Brief, run: &Run, task: &TaskRun) {
    let spec = &task.spec;
    criteria(brief, run);
    for earlier in spec.after.iter().filter_map(|id| run.task(id)) {
        brief.section("Done before yours", &outcome_of(earlier));
    }
    // No controller has put the discussion into this brief.
    if let (Course::SingleTask, Some((speaker, text))) = (run.course, &run.conversation.last_words)
    {
        let title = format!("Last said in the chat, by @{speaker}");
        brief.section(&title, &clip(text, MAX_NOTE_CHARS));
    }
    let read = listed(&run.conversation.read, READING_CHARS);
    brief.section("Read in the discussion; begin with these", &read);
    if run.setup.is_held_to_small_tasks(&spec.agent) && task.writes() {
        brief.say(format!(
            "As the controller you may change {CONTROLLER_LINES} lines at most."
        ));
    }
    let teammates = run
        .setup
        .members
        .iter()
        .filter(|it| it.handle != spec.agent);
    brief.list("Teammates", teammates.map(describe));
    baseline(brief, run, &spec.checks);
    brief.section("Now", WORK);
    if run.can_move_up(task) {
        brief.say(UNSURE);
    }
    if task.writes() {
        brief.say(PROVE);
    }
    brief.say(LEARNT);
    brief.say(board::brief::WRITE);
    if run.setup.is(&spec.agent, |member| member.outside) {
        brief.say(board::brief::WITHOUT_TOOL);
    }
}

/// Why the agent has the task again.
fn objection(task: &TaskRun, checked: &CheckedReport) -> String {
    let found = checked.evidence.proof.as_ref();
    if checked.verdict == Verdict::TestWanted {
        let facts = found.map(facts).unwrap_or_default();
        return format!("{}\n{TEST_WANTED}", facts.join("\n"));
    }
    if checked.verdict == Verdict::MovedUp {
        return format!("{MOVED_UP}\n{}", claims(&checked.report));
    }
    let (Verdict::SentBack { fault } | Verdict::Failed { fault }) = &checked.verdict else {
        return match task.advice.is_empty() {
            true => "You reported that the task was not finished. The user asks you to try again.",
            false => "Go on with the task, and report again.",
        }
        .to_owned();
    };
    let base = task.attempt.work.as_ref().map_or("", |it| it.base.as_str());
    let put_back = format!(
        "Put them back as they were (`git checkout {base} -- PATH`), and delete those that you added"
    );
    match fault {
        Fault::NothingChanged => "You reported done, but no file has changed; ignored files and installed dependencies do not count. Make the change with your tools, or report blocked and say why.".to_owned(),
        Fault::OffLimits { paths } => format!("You changed files that are off limits. {put_back}:\n{}", bullets(paths)),
        Fault::OutsideScope { paths } => format!("You changed files outside your scope. {put_back}. If the task needs them, leave them, name them in \"needs_files\" and say why; the user then decides:\n{}", bullets(paths)),
        Fault::TooLarge { lines } => format!("You changed {lines} lines, and as the controller may change {CONTROLLER_LINES} at most. Make the change smaller, or report blocked so that a teammate can take it."),
        Fault::CheckFailed => {
            let failed = checked.evidence.checks.iter().filter(|check| !check.passed());
            let mut lines = vec![
                "You reported done, but a check fails. Fix the cause, not the check. If the check itself is wrong, report blocked and say how.".to_owned(),
                bullets(failed.map(check)),
            ];
            lines.extend(found.map(facts).unwrap_or_default());
            lines.push("Checks run in a clean copy, without ignored files or your edits to installed dependencies.".to_owned());
            if !task.attempt.candidate.ignored.is_empty() {
                lines.push(format!("These are ignored:\n{}", bullets(&task.attempt.candidate.ignored)));
            }
            lines.join("\n")
        }
        Fault::Placeholders { paths } => format!("These files have a [secret:…] placeholder that stands for no secret of the files that you changed, so they would not work. Have them read the value from where it is:\n{}", bullets(paths)),
        Fault::Ignored { paths } => format!("You moved files to paths that the project ignores, so the result would lose them. Put them where they are kept:\n{}", bullets(paths)),
        Fault::ChangedTests => format!(
            "The user does not allow your changes to these tests. Put them back as they were (`git show {base}:PATH`) and make them pass, or report blocked and say why they cannot:\n{}",
            bullets(found.into_iter().flat_map(Proof::disputed_tests).map(changed_test))
        ),
        Fault::ReviewFindings => format!("The reviewer wants these fixed:\n{}", bullets(task.attempt.open_findings().into_iter().map(finding))),
        Fault::Conflict { paths } => advice::conflicts(paths),
    }
}

pub(crate) fn review(brief: &mut Brief, run: &Run, task: &TaskRun, reviewer: &Handle) {
    let spec = &task.spec;
    brief.section(
        &format!("Task {}, by @{}", spec.id.planned(), spec.agent),
        format!("{}\n{}", spec.title, spec.brief).trim(),
    );
    criteria(brief, run);
    let own = task
        .attempt
        .latest_reviews()
        .filter(|it| run.setup.is_designer(it.reviewer()) == run.setup.is_designer(reviewer));
    let open = Vec::from_iter(own.flat_map(serious));
    let again = (!open.is_empty()).then_some(RE_REVIEW);
    if run.setup.is_designer(reviewer) {
        pages(brief, run, task, reviewer);
        brief.list("Your earlier findings", open.iter().copied().map(finding));
        return brief.section("Now", again.unwrap_or(DESIGN_REVIEW));
    }
    if let AttemptStep::Reviewing(claim) = &task.attempt.step {
        brief.list("Checks", claim.evidence.checks.iter().map(check));
        let facts = claim.evidence.proof.as_ref().map(facts);
        brief.section("What they show", &facts.unwrap_or_default().join("\n"));
        brief.list("Its author on the tests", &claim.report.test_notes);
    }
    baseline(brief, run, &spec.checks);
    brief.section("The real diff", &fenced(&task.attempt.candidate.patch));
    brief.list("Your earlier findings", open.iter().copied().map(finding));
    if !task.attempt.candidate.patch_since_review.is_empty() {
        let patch = fenced(&task.attempt.candidate.patch_since_review);
        brief.section("What has changed since your review", &patch);
    }
    brief.section("Now", again.unwrap_or(REVIEW));
    brief.say(SHOW_FINDINGS);
}

fn pages(brief: &mut Brief, run: &Run, task: &TaskRun, designer: &Handle) {
    let candidate = &task.attempt.candidate;
    let paths = paths_of(&candidate.files);
    brief.section("Changed files", &listed(&paths, MAX_NOTE_CHARS));
    let title = match run.setup.is(designer, |it| it.sees_images) {
        true => "Its pages, whose screenshots are attached in this order",
        false => "Its pages. You cannot see their screenshots, so read them with the browser",
    };
    let page = |it: &Screenshot| {
        let age = it.outdated.then_some(", from before the last changes");
        let (name, errors) = (&it.image.name, it.console_errors);
        format!("{name}: {errors} console errors{}", age.unwrap_or_default())
    };
    brief.list(title, candidate.screenshots.iter().map(page));
}

pub(crate) fn recover(brief: &mut Brief, run: &Run, task: &TaskRun) {
    progress(brief, run);
    let spec = &task.spec;
    let state = (task.unfinished_state()).map_or("done, though a check cannot run", <&str>::from);
    brief.section(
        &format!("Task {}, which @{} reports {state}", spec.id, spec.agent),
        format!("{}\n{}", spec.title, spec.brief).trim(),
    );
    brief.list("It may change", &spec.writes);
    brief.list("Its checks", &spec.checks);
    baseline(brief, run, &spec.checks);
    if let Some(checked) = task.latest_report() {
        let results = checked.evidence.checks.iter().map(check);
        brief.list("Its checks on its work", results);
        brief.say(claims(&checked.report));
    }
    brief.section("Now", RECOVER);
}
