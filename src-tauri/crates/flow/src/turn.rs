//! A turn, and what it is for. Those types that serialize are stored, as part of a run's log.

mod brief;
mod dispatch;
mod lifecycle;
mod order;
mod reply;
pub(crate) mod retry;

use convene_protocol::{Error, Handle, RequestId, TaskId, TurnId, TurnKind};
use serde::{Deserialize, Serialize};

use crate::{conversation::Note, reply::Marker, stage::Stage, talk::Letter};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub id: TurnId,
    pub agent: Handle,
    pub purpose: Purpose,
    /// How many repair turns this purpose has taken, this one included.
    pub repairs: u32,
    pub brief: String,
    /// Takes the place of all that its session has had before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recap: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailedTurn {
    pub id: TurnId,
    pub agent: Handle,
    pub purpose: Purpose,
    pub error: Error,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Turns {
    pub open: Vec<OpenTurn>,
    pub started: u64,
    /// Until another takes the place of each.
    pub failed: Vec<FailedTurn>,
    /// Those that the user has been shown.
    pub warnings: Vec<(Handle, Error)>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct OpenTurn {
    pub turn: Turn,
    /// What it has been sent while it ran.
    pub messages: Vec<Interjection>,
    /// What its brief took from the inbox.
    pub notes: Vec<Note>,
}

/// A message to a turn in flight.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Interjection {
    User(String),
    Letter(Letter),
}

impl Turns {
    pub fn iter(&self) -> impl Iterator<Item = &Turn> + Clone {
        self.open.iter().map(|open| &open.turn)
    }

    pub fn any_for(&self, purpose: &Purpose) -> bool {
        self.iter().any(|turn| turn.purpose == *purpose)
    }

    pub fn is_open(&self, id: &TurnId) -> bool {
        self.iter().any(|turn| turn.id == *id)
    }

    /// Forgets the failed turns whose place this one takes.
    pub fn forget_failures(&mut self, agent: &Handle, purpose: &Purpose) {
        self.failed
            .retain(|failed| match failed.purpose.own_task() {
                Some(task) => purpose.own_task() != Some(task),
                None => failed.agent != *agent || failed.purpose != *purpose,
            });
    }
}

impl Turn {
    pub fn kind(&self) -> TurnKind {
        if self.repairs > 0 {
            TurnKind::Repair
        } else {
            self.purpose.kind()
        }
    }
}

/// Why a turn is taken. [`Self::properties`] says what follows from that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "of", rename_all = "snake_case")]
pub enum Purpose {
    Discuss,
    Steer,
    Plan,
    Merge,
    Execute(TaskId),
    Fix(TaskId),
    Review(TaskId),
    Recover(TaskId),
    /// Writes tests from the criteria.
    Accept,
    /// Judges those of them that fail.
    Triage,
    /// Plans the repair of the combined result.
    Replan,
    Summary,
    Chat,
    Roundtable,
    Synthesis,
    Inspect,
    Compact,
    /// Answers the teammate's question that has this call.
    Ask(RequestId),
    /// Reads what teammates have written to an idle agent.
    Wake,
    Cite,
    /// The picture at this place.
    Describe(usize),
}

impl Purpose {
    /// The task that the turn is about.
    pub fn subject(&self) -> Option<&TaskId> {
        self.properties().task.map(|(task, _)| task)
    }

    /// The task in whose session and copy the turn is.
    pub fn task(&self) -> Option<&TaskId> {
        let (task, role) = self.properties().task?;
        (role != TaskRole::Lead).then_some(task)
    }

    /// The task that the turn works on, as opposed to reviewing it.
    pub(crate) fn own_task(&self) -> Option<&TaskId> {
        let (task, role) = self.properties().task?;
        (role == TaskRole::Owner).then_some(task)
    }

    /// Whether its brief tells the agent all that it has not yet seen.
    pub(crate) fn takes_inbox(&self) -> bool {
        self.properties().scope == BriefScope::News
    }

    /// Whether it is kept from what the team has concluded, and from the team's tools.
    pub(crate) fn is_isolated(&self) -> bool {
        self.properties().scope == BriefScope::Goal
    }

    pub(crate) fn kind(&self) -> TurnKind {
        self.properties().kind
    }

    pub(crate) fn marker(&self) -> Option<Marker> {
        self.properties().marker
    }

    pub(crate) fn properties(&self) -> Properties<'_> {
        let of = |kind, scope, marker| Properties {
            kind,
            scope,
            marker,
            task: None,
            essential_to: None,
            runs_while_halted: false,
            shows_reply: true,
            looks_at_project: true,
        };
        match self {
            Self::Discuss => of(TurnKind::Discuss, BriefScope::News, None),
            Self::Steer => of(TurnKind::Steer, BriefScope::News, Some(Marker::Next))
                .essential_to(|stage| matches!(stage, Stage::Steer)),
            Self::Plan => of(TurnKind::Plan, BriefScope::News, Some(Marker::Plan)),
            Self::Merge => of(TurnKind::Merge, BriefScope::News, Some(Marker::Tasks))
                .essential_to(|stage| matches!(stage, Stage::Merge)),
            Self::Execute(task) => of(TurnKind::Execute, BriefScope::Context, Some(Marker::Report))
                .about(task, TaskRole::Owner),
            Self::Fix(task) => of(TurnKind::Fix, BriefScope::Context, Some(Marker::Report))
                .about(task, TaskRole::Owner),
            Self::Review(task) => of(TurnKind::Review, BriefScope::Context, Some(Marker::Review))
                .about(task, TaskRole::Reviewer),
            Self::Recover(task) => of(TurnKind::Recover, BriefScope::News, Some(Marker::Recover))
                .about(task, TaskRole::Lead),
            Self::Accept => of(TurnKind::Accept, BriefScope::Goal, Some(Marker::Tests)),
            Self::Triage => of(TurnKind::Triage, BriefScope::News, Some(Marker::Triage))
                .essential_to(|stage| matches!(stage, Stage::Accept)),
            Self::Replan => of(TurnKind::Merge, BriefScope::News, Some(Marker::Tasks)),
            Self::Summary => of(TurnKind::Summary, BriefScope::News, None).without_project(),
            Self::Chat => of(TurnKind::Chat, BriefScope::News, None).while_halted(),
            Self::Roundtable => of(TurnKind::Roundtable, BriefScope::Goal, None).shown_elsewhere(),
            Self::Synthesis => of(TurnKind::Summary, BriefScope::News, None)
                .essential_to(|stage| matches!(stage, Stage::Synthesis))
                .without_project(),
            Self::Inspect => of(TurnKind::Review, BriefScope::News, Some(Marker::Review))
                .essential_to(|stage| matches!(stage, Stage::Inspect { .. })),
            Self::Compact => of(TurnKind::Compact, BriefScope::Context, None),
            Self::Ask(_) => of(TurnKind::Ask, BriefScope::Context, None).shown_elsewhere(),
            Self::Wake => of(TurnKind::Chat, BriefScope::News, None),
            Self::Cite => of(TurnKind::Cite, BriefScope::Goal, None).without_project(),
            Self::Describe(_) => of(TurnKind::Describe, BriefScope::Goal, None)
                .without_project()
                .while_halted(),
        }
    }
}

/// What holds for every turn of one [`Purpose`].
pub(crate) struct Properties<'a> {
    /// What the user sees it as.
    kind: TurnKind,
    scope: BriefScope,
    /// What its reply must end with.
    marker: Option<Marker>,
    task: Option<(&'a TaskId, TaskRole)>,
    /// The stage that cannot go on without it. Such a turn stays open when it fails, and resuming takes it again.
    pub essential_to: Option<fn(&Stage) -> bool>,
    /// It is taken while the user talks to a run that has halted.
    pub runs_while_halted: bool,
    /// Its answer is a reply in the chat.
    pub shows_reply: bool,
    /// Its brief says where it is.
    pub looks_at_project: bool,
}

/// How much of the team's work a brief has.
#[derive(PartialEq)]
enum BriefScope {
    /// Only the goal, so that its view is its own.
    Goal,
    /// Also the decisions, the open questions and the board.
    Context,
    /// Also all that the agent has not yet seen.
    News,
}

/// What an agent is to the task that its turn is about.
#[derive(PartialEq)]
enum TaskRole {
    Owner,
    Reviewer,
    /// It decides what becomes of the task, in its own session.
    Lead,
}

impl<'a> Properties<'a> {
    fn about(mut self, task: &'a TaskId, role: TaskRole) -> Self {
        self.task = Some((task, role));
        self
    }

    fn essential_to(mut self, is_stage: fn(&Stage) -> bool) -> Self {
        self.essential_to = Some(is_stage);
        self
    }

    fn while_halted(mut self) -> Self {
        self.runs_while_halted = true;
        self
    }

    fn without_project(mut self) -> Self {
        self.looks_at_project = false;
        self
    }

    fn shown_elsewhere(mut self) -> Self {
        self.shows_reply = false;
        self
    }
}
