//! A turn's brief has what its agent has not yet seen, and always the goal and the user's boundaries.

use convene_protocol::{Access, Handle};

use super::dispatch::instruct;
use crate::{
    Member, Purpose, Run, board,
    brief::{Brief, MAX_NOTE_CHARS, bullets, clip},
    conversation::{Note, attachments::pictures},
    talk,
};

const TRY: &str =
    " They run in a copy that is thrown away, so you can reproduce a fault or try a check.";

pub fn write(run: &Run, agent: &Handle, purpose: &Purpose) -> String {
    let mut brief = Brief::new(purpose.kind().into(), purpose.subject());
    if *purpose == Purpose::Compact {
        return brief.end(None);
    }
    if run.setup.team.is_none() {
        for note in run.conversation.inbox(agent) {
            if let Note::Question { text, .. } | Note::App { text } = note {
                brief.say(text);
            }
        }
        pictures(&mut brief, run, agent, purpose);
        if run.conversation.inbox(agent).is_empty() {
            brief.say("Answer my last message.");
        }
        return brief.end(None);
    }
    brief.say(format!("You are @{agent}."));
    goal(&mut brief, run);
    // What the team has concluded would colour a view that is to be fresh.
    if !purpose.is_isolated() {
        brief.list("Decisions", &run.conversation.decisions);
        brief.list("Open questions", &run.conversation.open_questions);
        board::brief::contents(&mut brief, run);
    }
    if purpose.takes_inbox() {
        news(&mut brief, run, agent);
    }
    pictures(&mut brief, run, agent, purpose);
    if let Some(member) = run.setup.member(agent) {
        surroundings(&mut brief, run, member, purpose);
    }
    instruct(&mut brief, run, agent, purpose);
    brief.end(purpose.marker())
}

/// Adds the date and the project's files for a built-in agent; an outside one's own program tells it. In the system
/// prompt, each new file or day would cost a session its cache.
fn surroundings(brief: &mut Brief, run: &Run, member: &Member, purpose: &Purpose) {
    let found = run.guide.surroundings.as_ref();
    let Some(found) = found.filter(|_| !member.outside && purpose.properties().looks_at_project)
    else {
        return;
    };
    let tries = run.tries_commands(member, purpose);
    let has_commands = tries
        || (purpose.task().is_some() || *purpose == Purpose::Accept)
            && member.permissions.commands != Access::Deny;
    let mut text = found.describe(&run.setup.settings, has_commands);
    if tries {
        text += TRY;
        let work = purpose.subject().and_then(|task| run.work_of(task));
        if let Some(work) = work.filter(|it| it.base != it.head) {
            text += &format!(
                " `git restore --source {} .` brings the task's work into it.",
                work.head
            );
        }
    }
    brief.section("Where you are", &text);
}

fn goal(brief: &mut Brief, run: &Run) {
    let memory = &run.conversation;
    let earlier = memory.earlier_goal.as_deref().unwrap_or_default();
    let earlier = clip(earlier, MAX_NOTE_CHARS);
    brief.section("Earlier goal, already worked on", &earlier);
    brief.section("Goal, in the user's words", &memory.goal);
    brief.list("Off limits: never change these", &memory.off_limits);
    if let Some(result) = run.result() {
        let title = format!(
            "Off limits, but changed by earlier work. A task may only put these back as they were (`git checkout {} -- PATH`)",
            result.base
        );
        brief.list(&title, run.off_limits_changes());
    }
}

fn news(brief: &mut Brief, run: &Run, agent: &Handle) {
    for note in run.conversation.inbox(agent) {
        match note {
            Note::User { text } if *text == run.conversation.goal => {}
            Note::User { text } => brief.section("The user wrote", text),
            Note::Question { text, .. } => brief.section("The user wrote to you", text),
            Note::Picture { .. } => {}
            Note::Letter { letter } => brief.say(talk::brief::letter(letter)),
            Note::Member { handle, text } => {
                brief.section(&format!("@{handle} said"), &clip(text, MAX_NOTE_CHARS))
            }
            Note::Proposal { proposal } => {
                let risks = proposal.risks.iter().map(|risk| format!("Risk: {risk}"));
                let lines = bullets(proposal.steps.iter().cloned().chain(risks));
                brief.section("A member proposes", &clip(&lines, MAX_NOTE_CHARS));
            }
            Note::App { text } => brief.section("From the app", text),
        }
    }
}
