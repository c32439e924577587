//! Moves a run on as far as it can go without the result of a job.

use convene_protocol::{Handle, Notice, Phase, Proof, ProofVerdict, TaskState};

use super::Rules;
use crate::{
    Event, Purpose,
    event::{Course, Halt},
    stage::Stage,
};

impl Rules<'_> {
    pub fn settle(&mut self) {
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
            let before = self.history.length;
            self.start_answers();
            if self.prepare() {
                self.start_replies();
                self.advance();
                // Last, so that nobody is woken whose turn is about to begin anyway.
                if self.history.length == before {
                    self.deliver_letters();
                }
            }
            if self.history.length == before {
                break;
            }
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
            Stage::Accept => self.advance_acceptance(),
            Stage::Summary if self.course.is_scripted() || self.speaks_for_itself() => {
                self.enter(Stage::Finished)
            }
            Stage::Summary => self.ask_controller(Purpose::Summary),
            Stage::Execute => {
                if self.advance_tasks() {
                    self.end_execution();
                } else {
                    self.ask_tester();
                }
            }
            Stage::Roundtable => self.advance_table(),
            Stage::Synthesis => self.ask_controller(Purpose::Synthesis),
            Stage::Inspect {
                agent,
                subject: Some(_),
                ..
            } => self.try_turn(&agent, Purpose::Inspect),
            Stage::Compact { due } => {
                if self.ask_each(&due, Purpose::Compact) {
                    if !self.discussion.compacted {
                        self.notice(Notice::NothingToCompact);
                    }
                    self.rest();
                }
            }
            Stage::Resting { suggested: true } if self.converges_itself() => self.begin_planning(),
            Stage::Approve if matches!(self.course, Course::Update | Course::Answer) => {
                self.begin_update()
            }
            Stage::Approve if self.approves_itself() => {
                if self.setup.settings.auto_approve {
                    self.notice(Notice::AutoApproved);
                }
                self.begin_execution();
            }
            Stage::Resting { .. } | Stage::Finished => self.propose_notes(),
            Stage::Inspect { .. } | Stage::Approve | Stage::FinalChecks => {}
        }
    }

    /// One verified task's report says all that a summary would.
    fn speaks_for_itself(&self) -> bool {
        let states = self.tasks.iter().map(|task| task.state());
        let is_verified = self.proof().map(Proof::verdict) == Some(ProofVerdict::Verified);
        is_verified && self.is_done() && states.eq([TaskState::Verified])
    }

    /// Whether all have answered or failed.
    pub fn ask_each(&mut self, due: &[Handle], purpose: Purpose) -> bool {
        for agent in due {
            self.try_turn(agent, purpose.clone());
        }
        due.is_empty() && !self.turns.any_for(&purpose)
    }

    fn ask_controller(&mut self, purpose: Purpose) {
        self.try_turn(&self.setup.controller.clone(), purpose);
    }

    /// Ends what a command began. What the user has said to the team meanwhile is still to be answered.
    pub fn rest(&mut self) {
        self.enter(match self.user_has_more() {
            true => Stage::Steer,
            false => Stage::Resting { suggested: false },
        });
    }
}
