//! Briefs of a discussion, and of a reply to the user.

use convene_protocol::{Phase, Role};

use crate::{
    Reserve, Run,
    brief::{Brief, describe, progress},
};

pub const DISCUSS: &str = "Give your own view of what the user asks, from your role, in under 200 words. \
Answer a question. Change nothing, and repeat nobody.";

const STEER: &str = "Answer the user, and say what comes next. You cannot change the project now. Choose the step:
- wait: you have answered a question, or need the user's answer.
- direct: the job is small and clear.
- converge: it is understood well enough for every member to propose a plan.
- discuss: the team must settle something first; say what.
Put settled points in decisions. Put each path that the user has said to leave alone in offLimits, as a glob from the project's root.";

const DIRECT: &str = r#"With direct, add "tasks": [{"id": "T-1", "title", "agent", "brief": all that it needs, "writes": globs that it may change, its test included, "checks": shell commands that fail without the change}]."#;

const NOT_YOURSELF: &str = "Give yourself none.";

const ROUNDTABLE: &str = r#"For a hard choice, take the step "roundtable", with a "topic"."#;

const FOLLOW_UP: &str = "This is a follow-up. The project already holds the earlier work. Take direct unless it truly needs the team.";

const LINE_UP: &str = r#"The user's other agents. Only if the goal needs a different team, add "lineUp": [the handles of all who should be on it] and wait"#;

const CHAT: &str =
    "Answer the user's latest message to you. You cannot change the project in this turn.";

const BOUNDARIES: &str = r#"Only if the user has just said to leave some paths alone, end with their globs: NEXT: {"offLimits": []}"#;

pub fn steer(brief: &mut Brief, run: &Run) {
    brief.list("Team", run.setup.members.iter().map(describe));
    brief.section("Now", STEER);
    let setup = &run.setup;
    let oracle = setup.in_role(Role::Oracle);
    let oracle = oracle.filter(|it| it.handle != setup.controller);
    let ways = [
        Some(DIRECT.to_owned()),
        (!setup.may_own_tasks(&setup.controller)).then(|| NOT_YOURSELF.to_owned()),
        (setup.advisers().len() > 1 && run.table.is_none()).then(|| ROUNDTABLE.to_owned()),
        oracle.map(|it| format!("Before a risky change, ask @{} with ask_agent.", it.handle)),
    ];
    brief.say(Vec::from_iter(ways.into_iter().flatten()).join(" "));
    if run.conversation.earlier_goal.is_some() {
        brief.say(FOLLOW_UP);
    }
    let reserve = |it: &Reserve| format!("{}: {}", it.speaker.handle, <&str>::from(it.role));
    brief.list(LINE_UP, run.setup.reserves.iter().map(reserve));
}

pub fn chat(brief: &mut Brief, run: &Run) {
    progress(brief, run);
    brief.section("Now", CHAT);
    if run.phase() == Phase::Execute {
        brief.say(BOUNDARIES);
    }
}
