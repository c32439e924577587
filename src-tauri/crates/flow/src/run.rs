//! A run's state, which is all that its log adds up to.

mod attention;
mod baseline;
mod board;
mod fold;
mod jobs;
mod order;
mod proof;
mod result;
mod retry;
mod talk;
mod task;
mod timeline;
mod view;

pub use self::result::ToApply;

use std::collections::{BTreeMap, BTreeSet};

use convene_protocol::{
    AgentId, Attachment, CheckResult, CommitId, Draft, Error, FileChange, Grant, Handle, Inquiry,
    PermissionRequest, Phase, Proof, RequestId, TaskId, Timestamp, TurnId,
};

pub(crate) use proof::is_same_change;
pub(crate) use retry::Retry;
pub(crate) use task::{Status, TaskRun, serious};
pub use view::{Driver, Spending};

use crate::{
    Applied, Carry, Purpose, Setup, Span, Turn,
    event::{Course, Halt, Stage},
    guide::Guide,
    roundtable::Table,
    setup::Note,
    talk::{Letter, Talk},
    turn::FailedTurn,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub(crate) setup: Setup,
    pub(crate) started_at: Timestamp,
    pub(crate) updated_at: Timestamp,
    /// How many events have been folded.
    pub(crate) length: u64,
    /// Its length when it last changed stage, halted, or began a turn.
    pub(crate) moved: u64,
    pub(crate) stage: Stage,
    pub(crate) halt: Option<Halt>,
    pub(crate) budget: Option<u64>,
    /// How often it has waited until a provider's limit was reset.
    pub(crate) resets_awaited: u32,
    /// Its `off_limits` include the team's here.
    pub(crate) memory: Carry,
    /// What the user asked in later runs that only answered. The next plan's goal begins with it.
    pub(crate) asked_since: String,
    /// The patterns that have been held against the project's files.
    pub(crate) surveyed: Vec<String>,

    pub(crate) course: Course,
    pub(crate) guide: Guide,
    /// `None` until it is settled what stands for rule files that are too long.
    pub(crate) citation: Option<Vec<String>>,
    pub(crate) compacted: bool,
    pub(crate) warnings: Vec<(Handle, Error)>,
    pub(crate) table: Option<Table>,
    pub(crate) talk: Talk,
    pub(crate) line_up: Option<Vec<AgentId>>,

    /// Rounds of discussion since the user last spoke.
    pub(crate) rounds: u32,
    /// Someone gave an opinion in the latest round.
    pub(crate) heard: bool,
    pub(crate) withheld: Vec<(Handle, String)>,
    pub(crate) owed: BTreeSet<Handle>,
    pub(crate) failed_replies: BTreeMap<Handle, Error>,
    pub(crate) guidance: Vec<(Handle, String)>,

    pub(crate) turns: Vec<OpenTurn>,
    pub(crate) turns_started: u64,
    /// Until another takes the place of each.
    pub(crate) failed_turns: Vec<FailedTurn>,
    pub(crate) history: timeline::History,
    pub(crate) requests: Vec<PermissionRequest>,
    pub(crate) answers: BTreeMap<RequestId, bool>,
    pub(crate) inquiries: Vec<Inquiry>,
    pub(crate) replies: BTreeMap<RequestId, Vec<String>>,
    pub(crate) grants: Vec<Grant>,

    pub(crate) draft: Option<Draft>,
    pub(crate) baseline: baseline::Baseline,
    pub(crate) tasks: Vec<TaskRun>,
    pub(crate) task_places: BTreeMap<TaskId, usize>,
    pub(crate) final_checks: Option<Vec<CheckResult>>,
    pub(crate) proof: Option<Proof>,
    /// The controller has had its one go at repairing the combined result.
    pub(crate) repaired: bool,

    /// What the first tasks begin on.
    pub(crate) start: Option<CommitId>,
    pub(crate) result: Option<Span>,
    pub(crate) changes: Vec<FileChange>,
    /// Files in which the user's edits met an unapplied result's, until a task resolves them.
    pub(crate) conflicted: Vec<String>,
    /// Those that have not been undone, oldest first.
    pub(crate) applies: Vec<Applied>,
    pub(crate) applies_made: u32,
    pub(crate) discarded: bool,
    pub(crate) has_deliverable: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct OpenTurn {
    pub turn: Turn,
    /// What it has been sent while it ran.
    pub messages: Vec<Interjection>,
    /// What its brief took from the inbox.
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Interjection {
    User(String),
    Letter(Letter),
}

impl Run {
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// How many events its log holds.
    pub fn length(&self) -> u64 {
        self.length
    }

    /// The latest attempt at a task.
    pub fn work_of(&self, task: &TaskId) -> Option<&Span> {
        self.task(task)?.work.as_ref()
    }

    /// The place of a task in the approved plan.
    pub fn place_of(&self, task: &TaskId) -> Option<usize> {
        self.task_places.get(task).copied()
    }

    /// Whether the copy of the project that a task works in must be kept. With no task: any copy.
    pub fn needs_copy(&self, task: Option<&TaskId>) -> bool {
        match task {
            Some(task) => self.task(task).is_some_and(TaskRun::is_under_way),
            None => self.tasks.iter().any(TaskRun::is_under_way) || !self.jobs().is_empty(),
        }
    }

    /// Whether the copy that turns outside tasks share must be kept.
    pub fn needs_shared_copy(&self) -> bool {
        self.due_turns().any(|turn| turn.purpose.task().is_none())
    }

    /// The turns in flight: whose each is, and whether it waits for the user.
    pub fn members_at_work(&self) -> impl Iterator<Item = (&AgentId, &TurnId, bool)> {
        self.due_turns().filter_map(|turn| {
            Some((
                &self.setup.member(&turn.agent)?.id,
                &turn.id,
                self.is_asking(&turn.id),
            ))
        })
    }

    /// The members that have put a question on a task's behalf, with no turn in flight for it.
    pub fn members_inquiring(&self) -> impl Iterator<Item = &AgentId> {
        let own = self
            .inquiries
            .iter()
            .filter(|inquiry| inquiry.turn.is_none() && self.halt.is_none());
        own.filter_map(|inquiry| Some(&self.setup.member(&inquiry.agent)?.id))
    }

    pub fn request(&self, id: &RequestId) -> Option<&PermissionRequest> {
        self.requests.iter().find(|request| request.id == *id)
    }

    pub fn phase(&self) -> Phase {
        match self.stage {
            Stage::Opinions { .. }
            | Stage::Steer
            | Stage::Resting { .. }
            | Stage::Roundtable
            | Stage::Synthesis
            | Stage::Inspect { .. }
            | Stage::Compact { .. } => Phase::Discuss,
            Stage::Proposals { .. } | Stage::Merge => Phase::Plan,
            Stage::Approve => Phase::Approve,
            Stage::Execute => Phase::Execute,
            Stage::FinalChecks | Stage::Repair | Stage::Summary | Stage::Finished => Phase::Review,
        }
    }

    /// Whether a message is added to this run. If not, it begins the next with [`Self::carry`].
    pub fn takes_messages(&self) -> bool {
        let between_plans = matches!(self.phase(), Phase::Discuss | Phase::Review);
        let is_halted = self.halt.is_some() && self.resumes_at().is_none();
        !(between_plans && (is_halted || self.is_at_rest()))
    }

    /// A follow-up may be a mere question, so the earlier goal and plan stand until it is planned.
    fn keeps_earlier_goal(&self) -> bool {
        self.memory.earlier_goal.is_some() && self.phase() == Phase::Discuss
    }

    pub(crate) fn is_at_rest(&self) -> bool {
        matches!(self.stage, Stage::Resting { .. } | Stage::Finished)
            && self.turns.is_empty()
            && self.owed.is_empty()
    }

    /// Whatever writes needs the user's approval, unless they have set the team to give its own.
    pub(crate) fn approves_itself(&self) -> bool {
        let mut tasks = self.draft.iter().flat_map(|draft| &draft.plan.tasks);
        match self.course {
            Course::PlanOnly => false,
            Course::SingleTask if tasks.all(|task| task.writes.is_empty()) => true,
            _ => self.setup.settings.auto_approve,
        }
    }

    pub(crate) fn can_converge(&self) -> bool {
        let discussing = matches!(
            self.stage,
            Stage::Opinions { .. } | Stage::Steer | Stage::Resting { .. }
        );
        discussing && self.setup.team.is_some() && !self.memory.goal.is_empty()
    }

    pub(crate) fn task(&self, id: &TaskId) -> Option<&TaskRun> {
        self.tasks.get(self.place_of(id)?)
    }

    pub(crate) fn open_turn(&self, id: &TurnId) -> Option<&OpenTurn> {
        self.turns.iter().find(|open| open.turn.id == *id)
    }

    pub(crate) fn is_asking(&self, turn: &TurnId) -> bool {
        self.requests.iter().any(|request| request.turn == *turn)
            || self
                .inquiries
                .iter()
                .any(|inquiry| inquiry.turn.as_ref() == Some(turn))
    }

    /// The task waits for the user's answer or permission.
    pub(crate) fn task_is_asking(&self, task: &TaskId) -> bool {
        let requests = self.requests.iter().map(|request| &request.task);
        let mut askers = requests.chain(self.inquiries.iter().map(|inquiry| &inquiry.task));
        askers.any(|asker| asker.as_ref() == Some(task))
    }

    pub(crate) fn is_stopped(&self, task: Option<&TaskId>) -> bool {
        task.and_then(|task| self.task(task))
            .is_some_and(|task| task.status == Status::Stopped)
    }

    /// The open turns, but for those that a halt or the user's Stop holds up.
    pub(crate) fn due_turns(&self) -> impl Iterator<Item = &Turn> {
        self.turns
            .iter()
            .map(|open| &open.turn)
            .filter(|turn| self.is_due(turn))
    }

    /// An answer to a teammate stops and goes on with the turn that asked.
    pub(crate) fn is_due(&self, turn: &Turn) -> bool {
        match (&self.halt, &turn.purpose) {
            (_, Purpose::Ask(call)) => self.asker_of(call).is_some_and(|asker| self.is_due(asker)),
            (None, purpose) => !self.is_stopped(purpose.subject()),
            (Some(Halt::Talking), purpose) => purpose.properties().runs_while_halted,
            (Some(_), _) => false,
        }
    }

    /// It waits for the user or a teammate, and so holds up no other turn.
    pub fn is_waiting(&self, turn: &TurnId) -> bool {
        self.is_asking(turn) || self.talk.is_waiting(turn)
    }

    /// The message with which the next run plans what the roundtable concluded.
    pub fn adoption(&self) -> Option<String> {
        let table = self
            .table
            .as_ref()
            .filter(|_| self.is_at_rest() && self.tasks.is_empty())?;
        Some(format!(
            "/plan {}\n\n{}",
            table.topic,
            table.synthesis.as_ref()?
        ))
    }

    /// The members that the controller proposes, while the user can still take them.
    pub fn line_up(&self) -> Option<&[AgentId]> {
        self.line_up
            .as_deref()
            .filter(|_| self.is_at_rest() && self.tasks.is_empty())
    }

    /// Those that the user has attached in this conversation.
    pub fn images(&self) -> impl Iterator<Item = &Attachment> {
        self.memory.pictures.iter().map(|picture| &picture.image)
    }

    /// The links of a text that no built-in agent has opened in this conversation.
    pub fn unopened_links(&self, text: &str) -> Vec<String> {
        crate::links::unopened(text, &self.memory.opened)
    }

    pub(crate) fn inbox(&self, agent: &Handle) -> &[Note] {
        self.memory.inboxes.get(agent).map_or(&[], Vec::as_slice)
    }
}
