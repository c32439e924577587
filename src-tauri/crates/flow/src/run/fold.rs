//! What each event does to a run. Stored logs rely on this, so none of it may change its meaning.

use convene_protocol::{Access, Draft, PermissionRequest, Timestamp};

use super::timeline::History;
use crate::{
    Conversation, Event, Logged, Purpose, Run, Setup, TaskEvent, Turn,
    acceptance::Blind,
    add_new,
    baseline::Baseline,
    conversation::Note,
    discussion::Discussion,
    event::Course,
    guide::{Citation, Guide},
    plan::Planning,
    proof::FinalChecks,
    request::Requests,
    result::RunResult,
    stage::Stage,
    talk::Talk,
    task::{Tasks, advice},
    turn::{Interjection, OpenTurn, Turns},
};

impl Run {
    /// `None` if the log does not begin as a run does.
    pub fn fold(log: impl IntoIterator<Item = Logged>) -> Option<Self> {
        let mut log = log.into_iter();
        let Logged { at, event } = log.next()?;
        let Event::Started {
            setup,
            conversation,
        } = event
        else {
            return None;
        };
        let mut run = Self::begin(*setup, *conversation, at);
        log.for_each(|logged| run.apply(logged));
        Some(run)
    }

    pub(crate) fn begin(setup: Setup, mut conversation: Conversation, at: Timestamp) -> Self {
        conversation.add_off_limits(&setup.settings.off_limits);
        conversation
            .setup
            .take_if(|_| setup.settings.setup.is_some());
        // A fork begins with copies, which may be all that is left of its original's.
        let has_deliverable = conversation.board.files().any(|file| file.run == setup.id);
        Self {
            history: History::begun(at),
            stage: Stage::Resting { suggested: false },
            course: Course::default(),
            halt: None,
            budget: setup.settings.budget_tokens,
            resets_awaited: 0,
            conversation,
            rejoined: None,
            guide: Guide::default(),
            citation: None,
            turns: Turns::default(),
            requests: Requests {
                grants: setup.settings.grants.clone(),
                ..Requests::default()
            },
            discussion: Discussion::default(),
            table: None,
            talk: Talk::default(),
            planning: Planning::default(),
            baseline: Baseline::default(),
            tasks: Tasks::default(),
            blind: Blind::default(),
            final_checks: FinalChecks::default(),
            result: RunResult {
                has_deliverable,
                ..RunResult::default()
            },
            setup,
        }
    }

    /// Folds one more event.
    pub fn apply(&mut self, Logged { at, event }: Logged) {
        self.history.note(&event, at, &self.setup);
        match event {
            Event::Started { .. } => {}
            Event::ResultMoved { span, changes } => {
                self.result.start.get_or_insert_with(|| span.head.clone());
                (self.result.span, self.result.changes) = (Some(span), changes);
            }
            Event::Entered { stage } => self.enter(stage),
            Event::Halted { halt } => self.halt = Some(halt),
            Event::Resumed { budget_tokens } => {
                self.resets_awaited +=
                    u32::from(self.resumes_at().is_some_and(|reset| reset <= at));
                (self.halt, self.budget) = (None, budget_tokens);
                // Those that stayed open now go on.
                let Turns { open, failed, .. } = &mut self.turns;
                failed.retain(|failed| !open.iter().any(|it| it.turn.id == failed.id));
            }

            Event::GoalExtended { text } => {
                self.conversation.extend_goal(&text);
                self.discussion.rounds = 0;
                self.conversation.awaits_answer = false;
            }
            Event::ContextNoted { notes } => {
                add_new(&mut self.discussion.learnt, notes.learnt.clone());
                self.conversation.note(notes);
            }
            Event::NotesProposed { notes } => self.discussion.proposed.extend(notes),
            Event::FilesRead { paths } => add_new(&mut self.conversation.read, paths),
            Event::ControllerAsked => self.conversation.awaits_answer = true,
            Event::Blind { event } => self.blind.apply(event),
            Event::EntryAdopted { entry, winner } => {
                let result = self.result.span.as_ref().map(|it| it.head.clone());
                let dropped = self.tasks.adopt(&entry, winner, result);
                self.conversation
                    .artifacts
                    .retain(|path| !dropped.contains(path));
            }
            Event::ContextEdited { edit } => {
                match self.keeps_earlier_goal() {
                    true => self.conversation.earlier_goal = Some(edit.goal),
                    false => self.conversation.goal = edit.goal,
                }
                self.conversation.decisions = edit.decisions;
                self.conversation.open_questions = edit.open_questions;
                self.conversation.off_limits = edit.off_limits;
            }
            Event::SettingsMended { settings } => {
                self.conversation
                    .setup
                    .take_if(|_| settings.setup != self.setup.settings.setup);
                let mut further = settings.off_limits.clone();
                further.retain(|it| !self.setup.settings.off_limits.contains(it));
                if let Some(draft) = &mut self.planning.draft {
                    add_new(&mut draft.plan.off_limits, further.clone());
                }
                add_new(&mut self.conversation.off_limits, further);
                self.setup.settings = *settings;
                self.forget_baseline();
            }
            Event::Restricted { agent } => {
                let members = self.setup.members.iter_mut();
                for member in members.filter(|member| member.handle == agent) {
                    member.permissions.write = Access::Deny;
                }
            }
            Event::Posted { to, note } => {
                if let Note::Member { handle, text } = &note {
                    self.conversation.last_words = Some((handle.clone(), text.clone()));
                }
                self.conversation.post(to, &note);
            }
            Event::Withheld { from, text } => {
                self.discussion.heard = true;
                self.discussion.withheld.push((from, text));
            }
            Event::Released => self.discussion.release(&self.setup, &mut self.conversation),
            Event::UserInstructed { agent, text, turns } => {
                let open = self.turns.open.iter_mut();
                for open in open.filter(|open| turns.contains(&open.turn.id)) {
                    open.messages.push(Interjection::User(text.clone()));
                }
                self.tasks.instructions.push((agent, text));
            }
            Event::ReplyOwed { agent } => {
                self.discussion.failed_replies.remove(&agent);
                self.discussion.owed.insert(agent);
            }
            Event::ReplyFailed { agent, error } => {
                drop(self.discussion.failed_replies.insert(agent, error))
            }

            Event::Warned { agent, error } => self.turns.warnings.push((agent, error)),
            Event::UserSpoke => self.talk.letters_sent.clear(),
            Event::Compacted => self.discussion.compacted = true,
            Event::CourseSet { course } => self.course = course,
            Event::RulesLoaded { guide } => {
                self.citation.take_if(|_| guide.rules != self.guide.rules);
                self.guide = guide;
            }
            Event::Cited { lines, occasion } => {
                self.citation = Some(lines.clone());
                self.conversation.cited =
                    (!lines.is_empty()).then_some(Citation { occasion, lines });
            }
            Event::ImageAttached { picture } => self.conversation.pictures.push(picture),
            Event::Described { place, description } => {
                if let Some(picture) = self.conversation.pictures.get_mut(place) {
                    (picture.pending, picture.description) = (false, description);
                }
            }
            Event::PagesOpened { pages } => self.conversation.opened.extend(pages),
            Event::LinedUp { members } => self.discussion.line_up = Some(members),
            Event::TableSet { table } => self.table = Some(*table),
            Event::Table { event } => {
                if let Some(table) = &mut self.table {
                    table.apply(event);
                }
            }
            Event::Talk { event } => self.apply_talk(event, at),
            Event::BoardFileAdded { entry } => {
                self.result.has_deliverable |= entry.turn.is_some() || entry.subject.task.is_some();
                self.conversation.board.put(entry);
            }

            Event::TurnStarted { turn } => self.open(turn),
            Event::TurnEnded { turn } => {
                self.turns.open.retain(|open| open.turn.id != turn);
                self.requests.drop_of_turn(&turn);
                self.hand_on_board();
            }
            Event::TurnWithdrawn { turn } => {
                for open in self.turns.open.extract_if(.., |open| open.turn.id == turn) {
                    let (conversation, agent) = (&mut self.conversation, open.turn.agent);
                    if open.turn.recap.is_some() {
                        conversation.past.to_forget.insert(agent.clone());
                    }
                    let inbox = conversation.inboxes.entry(agent).or_default();
                    inbox.splice(..0, open.notes);
                }
            }
            Event::TurnFailed { failed } => {
                self.turns.forget_failures(&failed.agent, &failed.purpose);
                self.turns.failed.push(failed);
            }
            Event::Asked { request } => self.requests.permissions.push(request),
            Event::Answered { request, allowed } => {
                self.requests.permissions.retain(|open| open.id != request);
                self.requests.decisions.insert(request, allowed);
            }
            Event::Inquired { inquiry } => self.requests.inquiries.push(inquiry),
            Event::Replied { inquiry, answers } => {
                let open = &mut self.requests.inquiries;
                for asked in open.extract_if(.., |open| open.id == inquiry) {
                    if let Some(task) = asked.task.and_then(|task| self.tasks.get_mut(&task)) {
                        task.answers
                            .push(advice::from_user(&asked.questions, &answers));
                    }
                }
                self.requests.answers.insert(inquiry, answers);
            }
            Event::Granted { grant } => self.requests.grants.push(grant),

            Event::Drafted { plan } => {
                let revision = self.planning.draft.as_ref().map_or(1, |it| it.revision + 1);
                self.conversation.off_limits = plan.off_limits.clone();
                self.planning.draft = Some(Draft { revision, plan });
            }
            Event::BaselineChecked {
                results,
                commands,
                known_failures,
            } => self.baseline.add(commands, results, known_failures),
            Event::BaselineOverdue => self.baseline.awaited_since = None,
            Event::Excused { tests, excused } => self.excuse(tests, excused),
            Event::TestsAllowed { tests } => self.allow_tests(tests),
            Event::TasksAdded { tasks } => self.tasks.add(tasks),
            Event::Approved => {
                if self.plans_other_setup() {
                    self.conversation.setup = self.plan().and_then(|it| it.setup.clone());
                    self.forget_baseline();
                }
                let draft = self.planning.draft.iter();
                self.tasks.add(draft.flat_map(|it| it.plan.tasks.clone()));
            }
            Event::Task { task, event } => {
                if let TaskEvent::Ended { .. } | TaskEvent::Reopened { .. } = event {
                    self.requests.drop_of_task(&task);
                }
                if let Some(task) = self.tasks.get_mut(&task) {
                    task.apply(event, at, self.history.length);
                }
            }
            Event::ArtifactsAdded { paths } => {
                self.result.conflicted.retain(|path| !paths.contains(path));
                add_new(&mut self.conversation.artifacts, paths);
            }
            Event::ResultChecked { results, proof } => {
                (self.final_checks.results, self.final_checks.proof) =
                    (Some(results), proof.map(|proof| *proof));
            }

            Event::Applied { applied } => {
                self.result.applies_made += 1;
                self.result.applies.push(applied);
            }
            Event::Undone => drop(self.result.applies.pop()),
            Event::Discarded => {
                let gone = crate::paths_of(self.unapplied());
                self.conversation.artifacts.retain(|it| !gone.contains(it));
                self.result.discarded = true;
            }
            Event::Returned { conversation } => {
                self.rejoined = None;
                self.catch_up(*conversation);
            }
            Event::ConflictsCarried { paths } => self.result.conflicted = paths,
            Event::Surveyed { patterns } => add_new(&mut self.planning.surveyed, patterns),
            Event::SnapshotOutdated => {
                (self.conversation.unapplied, self.conversation.applied_parts) =
                    self.still_to_apply();
                (self.result.start, self.result.span, self.result.discarded) = (None, None, false);
                (self.result.changes, self.result.applies) = (Vec::new(), Vec::new());
                self.forget_baseline();
            }
        }
    }

    fn enter(&mut self, stage: Stage) {
        match stage {
            Stage::Opinions { .. } => {
                (self.discussion.rounds, self.discussion.heard) =
                    (self.discussion.rounds + 1, false)
            }
            Stage::Execute | Stage::Accept | Stage::FinalChecks => {
                (self.final_checks.results, self.final_checks.proof) = (None, None);
                let is_stale =
                    |it: &PermissionRequest| it.task.is_none() && it.action.is_about_work();
                self.requests.permissions.retain(|it| !is_stale(it));
            }
            Stage::Repair => self.final_checks.repaired = true,
            _ => {}
        }
        self.baseline.awaited_since = Some(self.history.updated_at);
        self.stage = stage;
        self.hand_on_board();
    }

    fn hand_on_board(&mut self) {
        if !self.stage.is_blind() {
            self.conversation.board.hand_on(|id| self.turns.is_open(id));
        }
    }

    fn open(&mut self, turn: Turn) {
        self.turns.forget_failures(&turn.agent, &turn.purpose);
        self.turns.started += 1;
        if turn.recap.is_some() {
            self.conversation.past.to_forget.remove(&turn.agent);
        }
        let mut notes = Vec::new();
        if turn.purpose.takes_inbox() && turn.repairs == 0 {
            notes.extend(
                self.conversation
                    .inboxes
                    .remove(&turn.agent)
                    .into_iter()
                    .flatten(),
            );
        }
        match (&turn.purpose, &mut self.stage) {
            (Purpose::Discuss, Stage::Opinions { due })
            | (Purpose::Plan, Stage::Proposals { due })
            | (Purpose::Compact, Stage::Compact { due }) => {
                due.retain(|agent| *agent != turn.agent);
            }
            (Purpose::Roundtable, _) => {
                if let Some(round) = self.table.as_mut().and_then(|it| it.rounds.last_mut()) {
                    round.due.retain(|agent| *agent != turn.agent);
                }
            }
            (Purpose::Chat, _) => drop(self.discussion.owed.remove(&turn.agent)),
            _ => {}
        }
        self.turns.open.push(OpenTurn {
            turn,
            messages: Vec::new(),
            notes,
        });
    }
}
