//! Briefs of planning.

use convene_protocol::CONTROLLER_LINES;
use serde_json::json;

use crate::{
    Member, Run,
    brief::{Brief, describe},
    proof::brief::baseline,
};

pub const PLAN: &str = "Propose how to reach the goal, from your role: a few concrete steps, and the risks. \
You can read the project but not change it.";

const MERGE: &str = "Write the task list for the user to approve. Use as few tasks as do the job.
- agent: a member's handle. Only members marked \"writes\" can change files.
- brief: all that the agent needs; it has not seen this discussion.
- writes: globs from the project's root of what it may change; [] if it only reads. Tasks whose scopes do not overlap run at once.
- after: ids of the tasks whose results it needs.
- checks: shell commands, run in the project's root. A task is verified only if they fail without its change, pass with it, and notice when its code is broken; so let it write a test.
- changes_tests: globs of existing tests that it must edit, skip or delete, if any.
- boost: only for a risky task, \"model\" or \"effort\", to start it on a stronger model or with more reasoning.
- criteria: what must be true at the end, each a sentence with the names that a test would use.
- learnt: a decision that later work on the project should know, if any.
- offLimits: each path that the user has said to leave alone.
- dissent: what the proposals disagree on and you could not settle.";

const SETUP: &str = "Copies have the user's dependencies, and the npm, pip, uv or Cargo packages that a task adds to a manifest. \
Only if they need more, give one command as \"setup\" beside \"tasks\".";

const RACE: &str = "Only for a hard task, give it \"race\": the handles of several agents, who each attempt it at that many times the cost.";

const REVIEWED_ANYWAY: &str = "Each change is reviewed anyway, so add no task for that.";

pub fn owners(brief: &mut Brief, run: &Run) {
    let setup = &run.setup;
    let members = setup.members.iter();
    let owners = members.filter(|member| setup.may_own_tasks(&member.handle));
    brief.list("Who can own a task", owners.map(describe));
    if setup.is_held_to_small_tasks(&setup.controller) && setup.may_own_tasks(&setup.controller) {
        brief.say(format!(
            "A task of your own may change {CONTROLLER_LINES} lines at most."
        ));
    }
}

pub fn merge(brief: &mut Brief, run: &Run) {
    owners(brief, run);
    if let Some(Member { handle, .. }) = run.setup.designer() {
        brief.say(format!(
            "A task that can change UI files must come after a design task of @{handle}'s."
        ));
    }
    let checks = &run.setup.settings.checks;
    brief.list("The app runs these on the combined result", checks);
    baseline(brief, run, checks);
    if let Some(draft) = &run.planning.draft {
        brief.section(
            "The task list so far. Change what the user asks, and keep the rest",
            &json!(draft.plan.tasks).to_string(),
        );
        brief.list("Its criteria", &draft.plan.criteria);
    }
    brief.section("Now", MERGE);
    if run.setup.writers().len() > 1 {
        brief.say(RACE);
    }
    setup(brief, run);
    let is_reviewed = |member: &Member| run.setup.reviewer_of(&member.handle).is_some();
    if run.setup.members.iter().any(is_reviewed) {
        brief.say(REVIEWED_ANYWAY);
    }
}

fn setup(brief: &mut Brief, run: &Run) {
    let usual = run.guide.surroundings.as_ref().map(|it| &it.usual);
    brief.say(match (run.setup_command(), usual.filter(|it| it.needs_setup).and_then(|it| it.setup.as_ref())) {
        (Some(command), _) => format!("Each copy of the project first runs: {command}"),
        (None, Some(command)) => format!(
            "The dependencies are not installed. Each copy will first run `{command}`, unless you give another command as \"setup\" beside \"tasks\"."
        ),
        (None, None) => SETUP.to_owned(),
    });
}
