//! What each kind of turn is asked to do.

pub(super) const DISCUSS: &str = "Give your own view of what the user asks, from your role, in under 200 words. \
You can read the project but not change it. If it is a question, answer it. If you are answering \
teammates, add only what is new.";

pub(super) const STEER: &str = "Answer the user, and say what comes next. You cannot change the project now. Choose the step:
- wait: you have answered a question, or need the user's answer.
- direct: the job is small and clear; you will write the task list next.
- converge: it is understood well enough for every member to propose a plan.
- discuss: the team must settle something first; say what.
Put settled points in decisions. Put each path that the user has said to leave alone in offLimits, as a glob from the project's root.";

pub(super) const FOLLOW_UP: &str = "This is a follow-up. The project already holds the earlier work. Take direct unless it truly needs the team.";

pub(super) const LINE_UP: &str = r#"The user's other agents. Only if the goal needs a different team, add "lineUp": [the handles of all who should be on it] and wait"#;

pub(super) const PLAN: &str = "Propose how to reach the goal, from your role: a few concrete steps, and the risks. \
You can read the project but not change it.";

pub(super) const MERGE: &str = "Write the task list for the user to approve. Use as few tasks as do the job.
- agent: a member's handle. Only members marked \"writes\" can change files.
- brief: all that the agent needs; it has not seen this discussion.
- writes: globs from the project's root of what it may change; [] if it only reads. Tasks whose scopes do not overlap run at once.
- after: ids of the tasks whose results it needs.
- checks: shell commands, run in the project's root. A task is verified only if they fail without its change, pass with it, and notice when its code is broken; so let it write a test.
- changes_tests: globs of existing tests that it must edit, skip or delete, if any.
- boost: only for a risky task, \"model\" or \"effort\", to start it on a stronger model or with more reasoning.
- offLimits: each path that the user has said to leave alone.
- dissent: what the proposals disagree on and you could not settle.";

pub(super) const REPLAN: &str = "The tasks' work fails together. Write the tasks that repair it, as few as do the job, or none if \
that cannot be done. Nobody is asked to approve them, so their writes must lie within the approved scopes. They run in your order, and the last gets the checks above. \
In brief, give each agent all that it needs.";

pub(super) const REVIEWED_ANYWAY: &str = "Each change is reviewed anyway, so add no task for that.";

pub(super) const SUMMARY: &str = "Sum up for the user in a few lines: what was done and what was not, your assumptions, \
and the risks. The app's verdicts are the facts; never call done what it did not accept. Nothing is in the \
user's folder until they apply the result.";

pub(super) const CHAT: &str =
    "Answer the user's latest message to you. You cannot change the project in this turn.";

pub(super) const BOUNDARIES: &str = r#"Only if the user has just said to leave some paths alone, end with their globs: NEXT: {"offLimits": []}"#;
