//! A conversation that goes on from an earlier point of another.

use convene_protocol::{BoardFile, Notice, Plan, Timestamp};

use crate::{Commit, Event, Run, Setup, rules::Rules, stage::Stage};

impl Run {
    /// The first run of a conversation that is this one as it stands. It only takes a snapshot, on
    /// top of which it has the result so far. What is left of its plan awaits approval there.
    /// It has copies of the board's files, as far as `read` finds them.
    pub fn fork(
        &self,
        mut setup: Setup,
        notices: Vec<Notice>,
        read: impl Fn(&BoardFile) -> Option<String>,
        now: Timestamp,
    ) -> (Self, Commit) {
        let mut conversation = self.hand_on(&mut setup);
        // That run is the other conversation's.
        conversation.unfinished = None;
        let board_files = conversation.board.copy_to(&setup.id, read);
        let (mut run, started) = Self::started(setup, conversation, now);
        let mut rules = Rules::new(&mut run, now);
        rules.commit.events.push(started);
        notices.into_iter().for_each(|notice| rules.notice(notice));
        if let Some(plan) = self.plan_ahead().filter(|_| !self.approves_itself()) {
            rules.set_course(self.course);
            if rules.conversation.goal.is_empty() {
                let text = self.conversation.goal.clone();
                rules.emit(Event::GoalExtended { text });
            }
            rules.draft_plan(plan);
            rules.enter(Stage::Approve);
        }
        let mut commit = rules.commit;
        commit.board_files = board_files;
        (run, commit)
    }

    /// The plan that awaits approval, or the tasks that have yet to succeed of one under way.
    fn plan_ahead(&self) -> Option<Plan> {
        let mut plan = self.plan()?.clone();
        if self.stage == Stage::Execute {
            let (done, ahead): (Vec<_>, Vec<_>) =
                self.tasks.iter().partition(|it| it.state().succeeded());
            plan.tasks = Vec::from_iter(ahead.into_iter().map(|it| it.spec.clone()));
            for task in &mut plan.tasks {
                task.after
                    .retain(|id| done.iter().all(|it| it.spec.id != *id));
            }
        }
        (matches!(self.stage, Stage::Approve | Stage::Execute) && !plan.tasks.is_empty())
            .then_some(plan)
    }
}
