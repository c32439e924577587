//! What agents are sent. A brief has what its agent has not yet seen, and always the goal and the
//! user's boundaries.

pub(crate) mod advice;
mod asks;
pub(crate) mod board;
mod evidence;
mod proof;
pub(crate) mod roundtable;
pub(crate) mod rules;
pub(crate) mod talk;
mod task;
pub(crate) mod user;

use convene_protocol::{CONTROLLER_LINES, Finding, Handle, Phase, TaskId, text::fenced};
use serde_json::json;

pub(crate) use evidence::outcome_of;

use self::asks::{
    BOUNDARIES, CHAT, DISCUSS, FOLLOW_UP, LINE_UP, MERGE, PLAN, REPLAN, REVIEWED_ANYWAY, STEER,
    SUMMARY,
};
use crate::{Member, Purpose, Reserve, Run, reply::Marker, setup::Note};

/// Of one member's words, as another is told them.
const MAX_NOTE_CHARS: usize = 8_000;

pub(crate) const DISCARDED: &str =
    "The user discarded the unapplied result. The project is as their folder has it.";

pub(crate) const DECLINED: &str = "The user dropped the plan. Nothing of it was done.";

/// Paragraphs under a first line that names the turn.
struct Brief(Vec<String>);

impl Brief {
    fn new(kind: &str, task: Option<&TaskId>) -> Self {
        Self(vec![match task {
            Some(task) => format!("[turn: {kind} {task}]"),
            None => format!("[turn: {kind}]"),
        }])
    }

    fn say(&mut self, text: impl Into<String>) {
        self.0.push(text.into());
    }

    fn section(&mut self, title: &str, text: &str) {
        if !text.is_empty() {
            self.say(format!("## {title}\n{text}"));
        }
    }

    fn list<T: AsRef<str>>(&mut self, title: &str, items: impl IntoIterator<Item = T>) {
        self.section(title, &bullets(items));
    }

    fn end(mut self, marker: Option<Marker>) -> String {
        if let Some(marker) = marker {
            self.say(format!(
                "End your reply with this marker and one JSON object:\n{marker}: {}",
                marker.shape()
            ));
        }
        self.0.join("\n\n")
    }
}

pub(crate) fn write(run: &Run, agent: &Handle, purpose: &Purpose) -> String {
    let mut brief = Brief::new(purpose.kind().into(), purpose.subject());
    if *purpose == Purpose::Compact {
        return brief.end(None);
    }
    if run.setup.team.is_none() {
        brief
            .0
            .extend(run.inbox(agent).iter().filter_map(|note| match note {
                Note::Question { text, .. } | Note::App { text } => Some(text.clone()),
                _ => None,
            }));
        user::pictures(&mut brief, run, agent, purpose);
        if run.inbox(agent).is_empty() {
            brief.say("Answer my last message.");
        }
        return brief.end(None);
    }
    brief.say(format!("You are @{agent}."));
    goal(&mut brief, run);
    // What the team has concluded would colour a view that is to be fresh.
    if !purpose.is_isolated() {
        brief.list("Decisions", &run.memory.decisions);
        brief.list("Open questions", &run.memory.open_questions);
        board::contents(&mut brief, run);
    }
    if purpose.takes_inbox() {
        news(&mut brief, run, agent);
    }
    user::pictures(&mut brief, run, agent, purpose);
    match purpose {
        Purpose::Discuss => brief.section("Now", DISCUSS),
        Purpose::Steer => {
            brief.list("Team", run.setup.members.iter().map(describe));
            brief.section("Now", STEER);
            if run.memory.earlier_goal.is_some() {
                brief.say(FOLLOW_UP);
            }
            let reserve =
                |it: &Reserve| format!("{}: {}", it.speaker.handle, <&str>::from(it.role));
            brief.list(LINE_UP, run.setup.reserves.iter().map(reserve));
        }
        Purpose::Plan => brief.section("Now", PLAN),
        Purpose::Merge => merge(&mut brief, run),
        Purpose::Replan => {
            progress(&mut brief, run);
            proof::result(&mut brief, run);
            owners(&mut brief, run);
            brief.list("The approved scopes", run.approved_writes());
            brief.section("Now", REPLAN);
        }
        Purpose::Execute(id) | Purpose::Fix(id) => run
            .task(id)
            .into_iter()
            .for_each(|it| task::work(&mut brief, run, it)),
        Purpose::Review(id) => run
            .task(id)
            .into_iter()
            .for_each(|it| task::review(&mut brief, run, it)),
        Purpose::Recover(id) => {
            progress(&mut brief, run);
            run.task(id)
                .into_iter()
                .for_each(|it| task::recover(&mut brief, run, it));
        }
        Purpose::Summary => {
            progress(&mut brief, run);
            proof::result(&mut brief, run);
            brief.section("Now", SUMMARY);
        }
        Purpose::Roundtable => run
            .table
            .iter()
            .for_each(|table| roundtable::round(&mut brief, table, agent)),
        Purpose::Synthesis => run
            .table
            .iter()
            .for_each(|table| roundtable::synthesis(&mut brief, table)),
        Purpose::Inspect => user::inspection(&mut brief, run),
        Purpose::Ask(call) => talk::question(&mut brief, run, call),
        Purpose::Wake => {
            progress(&mut brief, run);
            brief.section("Now", talk::WAKE);
        }
        Purpose::Cite => rules::cite(&mut brief, run),
        Purpose::Describe(_) => brief.section("Now", user::DESCRIBE),
        Purpose::Compact => {}
        Purpose::Chat => {
            progress(&mut brief, run);
            brief.section("Now", CHAT);
            if run.phase() == Phase::Execute {
                brief.say(BOUNDARIES);
            }
        }
    }
    brief.end(purpose.marker())
}

fn goal(brief: &mut Brief, run: &Run) {
    let memory = &run.memory;
    brief.section(
        "Earlier goal, already worked on",
        &clip(
            memory.earlier_goal.as_deref().unwrap_or_default(),
            MAX_NOTE_CHARS,
        ),
    );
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
    for note in run.inbox(agent) {
        match note {
            Note::User { text } if *text == run.memory.goal => {}
            Note::User { text } => brief.section("The user wrote", text),
            Note::Question { text, .. } => brief.section("The user wrote to you", text),
            Note::Picture { .. } => {}
            Note::Letter { letter } => brief.say(talk::letter(letter)),
            Note::Member { handle, text } => {
                brief.section(&format!("@{handle} said"), &clip(text, MAX_NOTE_CHARS))
            }
            Note::Proposal { proposal } => {
                let risks = proposal.risks.iter().map(|risk| format!("Risk: {risk}"));
                brief.section(
                    "A member proposes",
                    &clip(
                        &bullets(proposal.steps.iter().cloned().chain(risks)),
                        MAX_NOTE_CHARS,
                    ),
                );
            }
            Note::App { text } => brief.section("From the app", text),
        }
    }
}

fn owners(brief: &mut Brief, run: &Run) {
    let setup = &run.setup;
    let owners = setup
        .members
        .iter()
        .filter(|member| setup.may_own_tasks(&member.handle));
    brief.list("Who can own a task", owners.map(describe));
    if setup.is_held_to_small_tasks(&setup.controller) && setup.settings.controller_works {
        brief.say(format!(
            "A task of your own may change {CONTROLLER_LINES} lines at most."
        ));
    }
}

fn merge(brief: &mut Brief, run: &Run) {
    owners(brief, run);
    if let Some(Member { handle, .. }) = run.setup.designer() {
        brief.say(format!(
            "A task that can change UI files must come after a design task of @{handle}'s."
        ));
    }
    brief.list(
        "The app runs these on the combined result",
        &run.setup.settings.checks,
    );
    proof::baseline(brief, run, &run.setup.settings.checks);
    if let Some(draft) = &run.draft {
        brief.section(
            "The task list so far. Change what the user asks, and keep the rest",
            &json!(draft.plan.tasks).to_string(),
        );
    }
    brief.section("Now", MERGE);
    if run
        .setup
        .members
        .iter()
        .any(|member| run.setup.reviewer_of(&member.handle).is_some())
    {
        brief.say(REVIEWED_ANYWAY);
    }
}

fn progress(brief: &mut Brief, run: &Run) {
    let line = |task: &crate::run::TaskRun| {
        format!(
            "{} {} (@{}): {}",
            task.spec.id,
            task.spec.title,
            task.spec.agent,
            <&str>::from(task.state())
        )
    };
    brief.list("Tasks", run.tasks.iter().map(line));
}

fn describe(member: &Member) -> String {
    let access = if member.can_write() {
        "writes"
    } else {
        "reads only"
    };
    format!("{}: {}, {access}", member.handle, <&str>::from(member.role))
}

/// Asks for the object alone, so that the work is not done again.
pub(crate) fn repair(task: Option<&TaskId>, marker: Marker, fault: &str) -> String {
    let mut brief = Brief::new("repair", task);
    brief.say(format!(
        "Your {marker} could not be used: {fault}\nDo not redo any work, and call no tool. Answer with the whole JSON object alone:\n{}",
        marker.shape()
    ));
    brief.end(None)
}

pub(crate) fn overheard(agents: &[Handle], text: &str) -> String {
    let names: Vec<_> = agents.iter().map(|agent| format!("@{agent}")).collect();
    format!(
        "The user wrote to {}:\n{}",
        names.join(", "),
        clip(text, MAX_NOTE_CHARS)
    )
}

pub(crate) fn findings(findings: &[Finding]) -> String {
    match findings {
        [] => "My review found nothing.".to_owned(),
        _ => format!(
            "My review found:\n{}",
            bullets(findings.iter().map(evidence::finding))
        ),
    }
}

pub(crate) fn restricted(agent: &Handle) -> String {
    format!(
        "@{agent} cannot work in the project's files. Give it read-only tasks, and put in its brief what it must know of them."
    )
}

pub(crate) fn carried_conflicts(paths: &[String]) -> String {
    format!(
        "The user has edited lines that the unapplied result changes too. These files now hold conflict markers, \
         and the result cannot be applied until a task resolves them:\n{}",
        bullets(paths)
    )
}

impl Run {
    /// A follow-up that has the controller plan a repair, if the combined result failed. `opening`
    /// is in the user's language.
    pub fn repair_request(&self, opening: &str) -> Option<String> {
        let failed: Vec<_> = self
            .failed_final_checks()
            .into_iter()
            .map(evidence::check)
            .collect();
        (!failed.is_empty()).then(|| format!("{opening}\n\n{}", failed.join("\n\n")))
    }

    /// The same, for tests of the changes that no test notices.
    pub fn cover_request(&self, opening: &str) -> Option<String> {
        let unnoticed = proof::unnoticed(self.proof.as_ref()?);
        (!unnoticed.is_empty()).then(|| format!("{opening}\n\n{}", fenced(&unnoticed)))
    }
}

fn bullets<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let lines: Vec<_> = items
        .into_iter()
        .map(|item| format!("- {}", item.as_ref()))
        .collect();
    lines.join("\n")
}

/// A model is told plainly that there was more.
pub(crate) fn clip(text: &str, limit: usize) -> String {
    convene_protocol::text::clip_with(text, limit, " [cut]")
}
