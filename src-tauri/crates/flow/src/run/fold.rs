//! What each event does to a run. Stored logs rely on this, so none of it may change its meaning.

use convene_protocol::{
    Access, Draft, Handle, PermissionRequest, RecoveryAction, TaskId, Timestamp, TurnId, Verdict,
};

use super::{Interjection, OpenTurn, Run, Status, TaskRun};
use crate::{
    Candidate, Carry, Event, Logged, Purpose, Setup, Span, Turn,
    event::{Stage, Step},
    guide::Citation,
    setup::Note,
};

impl Run {
    /// `None` if the log does not begin as a run does.
    pub fn fold(log: impl IntoIterator<Item = Logged>) -> Option<Self> {
        let mut log = log.into_iter();
        let Logged {
            at,
            event: Event::Started { setup, carry },
        } = log.next()?
        else {
            return None;
        };
        let mut run = Self::begin(*setup, *carry, at);
        log.for_each(|logged| run.apply(logged));
        Some(run)
    }

    pub(crate) fn begin(setup: Setup, mut memory: Carry, at: Timestamp) -> Self {
        let said = std::mem::replace(&mut memory.off_limits, setup.settings.off_limits.clone());
        add_new(&mut memory.off_limits, said);
        Self {
            started_at: at,
            updated_at: at,
            length: 1,
            moved: 1,
            stage: Stage::Resting { suggested: false },
            halt: None,
            budget: setup.settings.budget_tokens,
            resets_awaited: 0,
            memory,
            asked_since: String::new(),
            surveyed: Vec::new(),
            conflicted: Vec::new(),
            course: Default::default(),
            guide: Default::default(),
            citation: None,
            warnings: Vec::new(),
            compacted: false,
            table: None,
            talk: Default::default(),
            line_up: None,
            rounds: 0,
            heard: false,
            withheld: Vec::new(),
            owed: Default::default(),
            failed_replies: Default::default(),
            guidance: Vec::new(),
            turns: Vec::new(),
            turns_started: 0,
            failed_turns: Vec::new(),
            history: Default::default(),
            requests: Vec::new(),
            answers: Default::default(),
            inquiries: Vec::new(),
            replies: Default::default(),
            grants: setup.settings.grants.clone(),
            draft: None,
            baseline: Default::default(),
            tasks: Vec::new(),
            task_places: Default::default(),
            final_checks: None,
            proof: None,
            repaired: false,
            start: None,
            result: None,
            changes: Vec::new(),
            applies: Vec::new(),
            applies_made: 0,
            has_deliverable: false,
            discarded: false,
            setup,
        }
    }

    /// Folds one more event.
    pub fn apply(&mut self, Logged { at, event }: Logged) {
        self.length += 1;
        self.updated_at = at;
        self.history.note(&event, at, &self.setup);
        let since = self.length;
        if let Event::Entered { .. } | Event::Halted { .. } | Event::TurnStarted { .. } = event {
            self.moved = since;
        }
        match event {
            Event::Started { .. } => {}
            Event::ResultMoved { span, changes } => {
                self.start.get_or_insert_with(|| span.head.clone());
                (self.result, self.changes) = (Some(span), changes);
            }
            Event::Entered { stage } => self.enter(stage),
            Event::Halted { halt } => self.halt = Some(halt),
            Event::Resumed { budget_tokens } => {
                self.resets_awaited +=
                    u32::from(self.resumes_at().is_some_and(|reset| reset <= at));
                (self.halt, self.budget) = (None, budget_tokens);
                // Those that stayed open now go on.
                let is_open = |id: &TurnId| self.turns.iter().any(|open| open.turn.id == *id);
                self.failed_turns.retain(|failed| !is_open(&failed.id));
            }

            Event::GoalExtended { text } => {
                let goal = &mut self.memory.goal;
                *goal = if goal.is_empty() {
                    text
                } else {
                    format!("{goal}\n\n{text}")
                };
                self.rounds = 0;
            }
            Event::ContextNoted { notes } => {
                add_new(&mut self.memory.decisions, notes.decisions);
                add_new(&mut self.memory.off_limits, notes.off_limits);
                if let Some(questions) = notes.open_questions {
                    self.memory.open_questions = questions;
                }
            }
            Event::ContextEdited { edit } => {
                match self.keeps_earlier_goal() {
                    true => self.memory.earlier_goal = Some(edit.goal),
                    false => self.memory.goal = edit.goal,
                }
                self.memory.decisions = edit.decisions;
                self.memory.open_questions = edit.open_questions;
                self.memory.off_limits = edit.off_limits;
            }
            Event::SettingsMended { settings } => {
                self.setup.settings = *settings;
                self.forget_baseline();
            }
            Event::Restricted { agent } => {
                for member in self
                    .setup
                    .members
                    .iter_mut()
                    .filter(|member| member.handle == agent)
                {
                    member.permissions.write = Access::Deny;
                }
            }
            Event::Posted { to, note } => {
                if let Note::Member { handle, text } = &note {
                    self.memory.last_words = Some((handle.clone(), text.clone()));
                }
                self.post(to, &note);
            }
            Event::Withheld { from, text } => {
                self.heard = true;
                self.withheld.push((from, text));
            }
            Event::Released => self.release_opinions(),
            Event::UserInstructed { agent, text, turns } => {
                for open in self
                    .turns
                    .iter_mut()
                    .filter(|open| turns.contains(&open.turn.id))
                {
                    open.messages.push(Interjection::User(text.clone()));
                }
                self.guidance.push((agent, text));
            }
            Event::ReplyOwed { agent } => {
                self.failed_replies.remove(&agent);
                self.owed.insert(agent);
            }
            Event::ReplyFailed { agent, error } => drop(self.failed_replies.insert(agent, error)),

            Event::Warned { agent, error } => self.warnings.push((agent, error)),
            Event::UserSpoke => self.talk.letters_sent.clear(),
            Event::Compacted => self.compacted = true,
            Event::CourseSet { course } => self.course = course,
            Event::RulesLoaded { guide } => {
                self.citation.take_if(|_| guide.rules != self.guide.rules);
                self.guide = guide;
            }
            Event::Cited { lines, occasion } => {
                self.citation = Some(lines.clone());
                self.memory.cited = (!lines.is_empty()).then_some(Citation { occasion, lines });
            }
            Event::ImageAttached { picture } => self.memory.pictures.push(picture),
            Event::Described { place, description } => {
                if let Some(picture) = self.memory.pictures.get_mut(place) {
                    (picture.pending, picture.description) = (false, description);
                }
            }
            Event::PagesOpened { pages } => self.memory.opened.extend(pages),
            Event::LinedUp { members } => self.line_up = Some(members),
            Event::TableSet { table } => self.table = Some(*table),
            Event::Table { event } => {
                if let Some(table) = &mut self.table {
                    table.apply(event);
                }
            }
            Event::Talk { event } => self.apply_talk(event, at),
            Event::BoardFileAdded { entry } => {
                self.has_deliverable |= entry.turn.is_some() || entry.subject.task.is_some();
                self.memory.board.put(entry);
            }

            Event::TurnStarted { turn } => self.open(turn),
            Event::TurnEnded { turn } => {
                self.inquiries
                    .retain(|inquiry| inquiry.turn.as_ref() != Some(&turn));
                self.turns.retain(|open| open.turn.id != turn);
                self.requests.retain(|request| request.turn != turn);
                self.hand_on_board();
            }
            Event::TurnWithdrawn { turn } => {
                for open in self.turns.extract_if(.., |open| open.turn.id == turn) {
                    self.memory
                        .inboxes
                        .entry(open.turn.agent)
                        .or_default()
                        .splice(..0, open.notes);
                }
            }
            Event::TurnFailed { failed } => {
                self.forget_failures(&failed.agent, &failed.purpose);
                self.failed_turns.push(failed);
            }
            Event::Asked { request } => self.requests.push(request),
            Event::Answered { request, allowed } => {
                self.requests.retain(|open| open.id != request);
                self.answers.insert(request, allowed);
            }
            Event::Inquired { inquiry } => self.inquiries.push(inquiry),
            Event::Replied { inquiry, answers } => {
                self.inquiries.retain(|open| open.id != inquiry);
                self.replies.insert(inquiry, answers);
            }
            Event::Granted { grant } => self.grants.push(grant),

            Event::Drafted { plan } => {
                let revision = self.draft.as_ref().map_or(1, |draft| draft.revision + 1);
                self.memory.off_limits = plan.off_limits.clone();
                self.draft = Some(Draft { revision, plan });
            }
            Event::BaselineChecked {
                results,
                commands,
                known_failures,
            } => self.baseline.add(commands, results, known_failures),
            Event::BaselineOverdue => self.baseline.awaited_since = None,
            Event::Excused { tests, excused } => self.excuse(tests, excused),
            Event::TestsAllowed { tests } => self.allow_tests(tests),
            Event::TasksAdded { tasks } => {
                for task in tasks {
                    self.task_places.insert(task.id.clone(), self.tasks.len());
                    self.tasks.push(TaskRun::new(task));
                }
            }
            Event::Approved => {
                let specs = self.draft.iter().flat_map(|draft| &draft.plan.tasks);
                self.task_places = specs.clone().map(|task| task.id.clone()).zip(0..).collect();
                self.tasks = specs.cloned().map(TaskRun::new).collect();
            }
            Event::TaskStarted { task, base } => self.change_task(&task, |task| {
                // Work that is there stays on its own base until it is rebased or merged.
                if task.work.as_ref().is_none_or(|work| work.base == work.head) {
                    task.work = Some(Span {
                        head: base.clone(),
                        base,
                    });
                }
                task.started_at.get_or_insert(at);
                (task.status, task.since, task.ended_at) = (Status::Running, since, None);
            }),
            Event::TaskCaptured { task, candidate } => self.change_task(&task, |task| {
                if let Some(work) = &mut task.work {
                    work.head = candidate.commit.clone();
                }
                add_new(&mut task.allowed, candidate.lock_files.clone());
                task.candidate = candidate;
            }),
            Event::TaskMoved { task, step } => {
                self.change_task(&task, |task| (task.step, task.since) = (step, since));
            }
            Event::TaskJudged { checked } => self.change_task(&checked.task().clone(), |task| {
                task.round += u32::from(matches!(checked.verdict, Verdict::SentBack { .. }));
                task.step = Step::Working;
                task.advice.clear();
                task.taken = false;
                if checked.evidence.review.is_some() {
                    task.reviewed = Some(task.candidate.commit.clone());
                }
                task.reports.push(*checked);
            }),
            Event::TaskRebased { task, span } => self.change_task(&task, |task| {
                (task.work, task.reviewed) = (Some(span), None)
            }),
            Event::TaskWidened { task, paths } => {
                self.change_task(&task, |task| task.allowed.extend(paths))
            }
            Event::TaskAmended { task, terms } => self.change_task(&task, |task| {
                task.spec = task.spec.clone().with_terms(terms)
            }),
            Event::FilesRefused { task, paths } => {
                self.change_task(&task, |task| task.refused.extend(paths))
            }
            Event::TaskTaken { task } => self.change_task(&task, |task| task.taken = true),
            Event::TaskEnded { task, end } => {
                self.drop_requests(&task);
                self.change_task(&task, |task| {
                    (task.status, task.ended_at) = (Status::Ended(end), Some(at))
                });
            }
            Event::TaskReopened { task, round } => {
                self.drop_requests(&task);
                self.change_task(&task, |task| {
                    (task.status, task.round) = (Status::Pending, round);
                    (task.started_at, task.ended_at, task.waits_for) = (None, None, None);
                });
            }
            Event::TaskReassigned { task, agent } => self.change_task(&task, |task| {
                task.spec.agent = agent;
                (task.inherited, task.reviewed, task.taken) = (task.reports.len(), None, false);
                (task.step, task.work, task.candidate) =
                    (Step::Working, None, Candidate::default());
            }),
            Event::TaskAdvised { task, text } => {
                self.change_task(&task, |task| task.advice.push(text))
            }
            Event::TaskRecovered { task, recovery } => self.change_task(&task, |task| {
                if let RecoveryAction::Reopen { task: other } = &recovery.action {
                    task.waits_for = Some(other.clone());
                }
                task.recoveries.push(recovery);
            }),
            Event::TaskRestarted { task } => self.change_task(&task, |task| {
                (task.in_result, task.work, task.candidate) = (true, None, Candidate::default());
                task.reviewed = None;
            }),
            Event::TaskStopped { task } => {
                self.change_task(&task, |task| task.status = Status::Stopped)
            }
            Event::TaskResumed { task } => self.change_task(&task, |task| {
                (task.status, task.since) = (Status::Running, since)
            }),
            Event::ArtifactsAdded { paths } => {
                self.conflicted.retain(|path| !paths.contains(path));
                add_new(&mut self.memory.artifacts, paths);
            }
            Event::ResultChecked { results, proof } => {
                (self.final_checks, self.proof) = (Some(results), proof.map(|proof| *proof));
            }

            Event::Applied { applied } => {
                self.applies_made += 1;
                self.applies.push(applied);
            }
            Event::Undone => drop(self.applies.pop()),
            Event::Discarded => {
                let gone: Vec<_> = self.unapplied().map(|change| change.path.clone()).collect();
                self.memory.artifacts.retain(|path| !gone.contains(path));
                self.discarded = true;
            }
            Event::Returned { carry } => {
                let memory = &mut self.memory;
                memory.off_limits = self.setup.settings.off_limits.clone();
                add_new(&mut memory.off_limits, carry.off_limits);
                (memory.decisions, memory.open_questions) = (carry.decisions, carry.open_questions);
                (memory.board, memory.mail) = (carry.board, carry.mail);
                (memory.opened, memory.pictures) = (carry.opened, carry.pictures);
                (memory.inboxes, self.asked_since) = (carry.inboxes, carry.goal);
            }
            Event::ConflictsCarried { paths } => self.conflicted = paths,
            Event::Surveyed { patterns } => add_new(&mut self.surveyed, patterns),
            Event::SnapshotOutdated => {
                (self.memory.unapplied, self.memory.applied_parts) = self.still_to_apply();
                (self.start, self.result, self.discarded) = (None, None, false);
                (self.changes, self.applies) = (Vec::new(), Vec::new());
                self.forget_baseline();
            }
        }
    }

    fn enter(&mut self, stage: Stage) {
        match stage {
            Stage::Opinions { .. } => (self.rounds, self.heard) = (self.rounds + 1, false),
            Stage::Execute | Stage::FinalChecks => {
                (self.final_checks, self.proof) = (None, None);
                let is_stale =
                    |it: &PermissionRequest| it.task.is_none() && it.action.is_about_work();
                self.requests.retain(|request| !is_stale(request));
            }
            Stage::Repair => self.repaired = true,
            _ => {}
        }
        self.baseline.awaited_since = Some(self.updated_at);
        self.stage = stage;
        self.hand_on_board();
    }

    fn hand_on_board(&mut self) {
        if !self.stage.is_blind() {
            let is_open = |id: &TurnId| self.turns.iter().any(|open| open.turn.id == *id);
            self.memory.board.hand_on(is_open);
        }
    }

    fn forget_failures(&mut self, agent: &Handle, purpose: &Purpose) {
        self.failed_turns
            .retain(|failed| !failed.gives_way_to(agent, purpose));
    }

    fn open(&mut self, turn: Turn) {
        self.forget_failures(&turn.agent, &turn.purpose);
        self.turns_started += 1;
        let mut notes = Vec::new();
        if turn.purpose.takes_inbox() && turn.repairs == 0 {
            notes = self.memory.inboxes.remove(&turn.agent).unwrap_or_default();
        }
        match (&turn.purpose, &mut self.stage) {
            (Purpose::Discuss, Stage::Opinions { due })
            | (Purpose::Plan, Stage::Proposals { due })
            | (Purpose::Compact, Stage::Compact { due }) => {
                due.retain(|agent| *agent != turn.agent);
            }
            (Purpose::Roundtable, _) => {
                for round in self
                    .table
                    .iter_mut()
                    .filter_map(|table| table.rounds.last_mut())
                {
                    round.due.retain(|agent| *agent != turn.agent);
                }
            }
            (Purpose::Chat, _) => drop(self.owed.remove(&turn.agent)),
            _ => {}
        }
        self.turns.push(OpenTurn {
            turn,
            messages: Vec::new(),
            notes,
        });
    }

    fn post(&mut self, to: impl IntoIterator<Item = Handle>, note: &Note) {
        for agent in to {
            self.memory
                .inboxes
                .entry(agent)
                .or_default()
                .push(note.clone());
        }
    }

    pub(super) fn release_opinions(&mut self) {
        for (handle, text) in std::mem::take(&mut self.withheld) {
            let others = self.setup.others(&handle);
            self.post(others, &Note::Member { handle, text });
        }
    }

    fn change_task(&mut self, id: &TaskId, change: impl FnOnce(&mut TaskRun)) {
        if let Some(task) = self
            .place_of(id)
            .and_then(|place| self.tasks.get_mut(place))
        {
            change(task);
        }
    }

    fn drop_requests(&mut self, task: &TaskId) {
        self.requests
            .retain(|request| request.task.as_ref() != Some(task));
        self.inquiries
            .retain(|inquiry| inquiry.task.as_ref() != Some(task));
    }
}

pub(super) fn add_new(list: &mut Vec<String>, more: Vec<String>) {
    for item in more {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}
