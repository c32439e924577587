//! Moves a run on as far as it can go without the result of a job.

use convene_protocol::{Handle, MessageBody, Notice, Phase, Speaker};

use super::Rules;
use crate::{
    Event, Purpose,
    event::{Course, Halt, Stage},
    reply::NextStep,
    setup::Note,
};

/// Rounds of discussion for one message of the user's, so that agents cannot agree for ever.
const MAX_ROUNDS: u32 = 3;

impl Rules<'_> {
    pub(super) fn settle(&mut self) {
        // The user applied or discarded the earlier result while this follow-up was discussed.
        if self.phase() == Phase::Plan && self.is_settled() {
            self.emit(Event::SnapshotOutdated);
        }
        self.drop_unwanted_answers();
        if self.halt == Some(Halt::Talking) && self.describe_pictures() {
            self.start_answers();
            self.start_replies();
        }
        while self.halt.is_none() && !self.awaits_snapshot() {
            let before = self.length;
            self.start_answers();
            if self.prepare() {
                self.start_replies();
                self.advance();
                // Last, so that nobody is woken whose turn is about to begin anyway.
                if self.length == before {
                    self.deliver_letters();
                }
            }
            if self.length == before {
                break;
            }
        }
    }

    fn start_replies(&mut self) {
        for agent in self.owed.clone() {
            self.try_turn(&agent, Purpose::Chat);
        }
    }

    fn advance(&mut self) {
        match self.stage.clone() {
            Stage::Opinions { due } => {
                if self.ask_each(&due, Purpose::Discuss) {
                    self.release_opinions();
                    self.enter(Stage::Steer);
                }
            }
            Stage::Proposals { due } => {
                if self.ask_each(&due, Purpose::Plan) {
                    self.enter(Stage::Merge);
                }
            }
            Stage::Steer => self.ask_controller(Purpose::Steer),
            Stage::Merge | Stage::Execute if self.baseline_deadline().is_some() => {}
            Stage::Merge => self.ask_controller(Purpose::Merge),
            Stage::Repair => self.ask_controller(Purpose::Replan),
            Stage::Summary if self.course == Course::SingleTask => self.enter(Stage::Finished),
            Stage::Summary => self.ask_controller(Purpose::Summary),
            Stage::Execute => {
                if self.advance_tasks() {
                    self.end_execution();
                }
            }
            Stage::Roundtable => self.advance_table(),
            Stage::Synthesis => self.ask_controller(Purpose::Synthesis),
            Stage::Inspect {
                agent,
                subject: Some(_),
            } => self.try_turn(&agent, Purpose::Inspect),
            Stage::Compact { due } => {
                if self.ask_each(&due, Purpose::Compact) {
                    if !self.compacted {
                        self.notice(Notice::NothingToCompact);
                    }
                    self.rest();
                }
            }
            Stage::Resting { suggested: true } if self.converges_itself() => self.begin_planning(),
            Stage::Approve if self.approves_itself() => {
                if self.setup.settings.auto_approve {
                    self.notice(Notice::AutoApproved);
                }
                self.begin_execution();
            }
            Stage::Inspect { .. }
            | Stage::Resting { .. }
            | Stage::Approve
            | Stage::FinalChecks
            | Stage::Finished => {}
        }
    }

    /// Whether all have answered or failed.
    pub(super) fn ask_each(&mut self, due: &[Handle], purpose: Purpose) -> bool {
        for agent in due {
            self.try_turn(agent, purpose.clone());
        }
        due.is_empty() && !self.turns.iter().any(|open| open.turn.purpose == purpose)
    }

    fn ask_controller(&mut self, purpose: Purpose) {
        self.try_turn(&self.setup.controller.clone(), purpose);
    }

    fn converges_itself(&self) -> bool {
        (self.setup.settings.auto_approve || self.course == Course::Whole) && self.can_converge()
    }

    pub(super) fn begin_planning(&mut self) {
        self.notice(Notice::Converged);
        self.enter(Stage::Proposals {
            due: self.setup.advisers(),
        });
    }

    pub(super) fn begin_execution(&mut self) {
        self.emit(Event::Approved);
        self.enter(Stage::Execute);
    }

    /// Ends what a command began. What the user has said to the team meanwhile is still to be answered.
    pub(super) fn rest(&mut self) {
        self.enter(match self.user_has_more() {
            true => Stage::Steer,
            false => Stage::Resting { suggested: false },
        });
    }

    /// Names that are nobody's are passed over: the user sees who is proposed before confirming.
    pub(super) fn propose_line_up(&mut self, names: &[String]) {
        let setup = &self.setup;
        let current: Vec<_> = setup
            .advisers()
            .iter()
            .map(|it| setup.speaker(it))
            .collect();
        let known = current
            .iter()
            .chain(setup.reserves.iter().map(|it| &it.speaker));
        let is_named = |speaker: &&Speaker| {
            let mut names = names
                .iter()
                .map(|name| name.trim_start_matches('@').to_lowercase());
            names.any(|name| name == speaker.handle.as_str().to_lowercase())
        };
        let members: Vec<_> = known.filter(is_named).cloned().collect();
        if !members.is_empty() && members != current {
            let speaker = setup.speaker(&setup.controller);
            self.emit(Event::LinedUp {
                members: members.iter().map(|it| it.id.clone()).collect(),
            });
            self.show(MessageBody::LineUp { speaker, members });
        }
    }

    pub(super) fn release_opinions(&mut self) {
        if !self.withheld.is_empty() {
            self.emit(Event::Released);
        }
    }

    pub(super) fn steer(&mut self, step: NextStep) {
        let stage = match step {
            _ if self.user_has_more() => Stage::Steer,
            NextStep::Discuss if self.setup.advisers().is_empty() => {
                Stage::Resting { suggested: false }
            }
            NextStep::Discuss if self.rounds >= MAX_ROUNDS => {
                self.notice(Notice::DiscussionLimit { rounds: MAX_ROUNDS });
                Stage::Resting { suggested: true }
            }
            NextStep::Discuss => Stage::Opinions {
                due: self.setup.advisers(),
            },
            NextStep::Wait => Stage::Resting { suggested: false },
            NextStep::Converge => Stage::Resting { suggested: true },
            NextStep::Direct => Stage::Merge,
        };
        self.enter(stage);
    }

    /// The user spoke after the controller's turn began, so its answer is out of date.
    pub(super) fn user_has_more(&self) -> bool {
        self.inbox(&self.setup.controller)
            .iter()
            .any(|note| matches!(note, Note::User { .. }))
    }

    pub(super) fn warn_of_off_limits_changes(&mut self) {
        let paths = self.off_limits_changes();
        if !paths.is_empty() {
            self.notice(Notice::ResultOffLimits { paths });
        }
    }

    fn end_execution(&mut self) {
        if self.result.as_ref().map(|result| &result.head) == self.start.as_ref() {
            self.notice(Notice::NothingChanged);
        }
        self.warn_of_off_limits_changes();
        if !self.conflicted.is_empty() {
            self.notice(Notice::ResultConflicts {
                paths: self.conflicted.clone(),
            });
        }
        let nothing_to_judge = self.changes.is_empty() && self.all_checks().is_empty();
        self.enter(if nothing_to_judge {
            Stage::Summary
        } else {
            Stage::FinalChecks
        });
    }
}
