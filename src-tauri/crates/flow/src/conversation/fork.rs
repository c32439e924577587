//! A conversation that goes on from an earlier point of another.

use convene_protocol::{Notice, Timestamp};

use crate::{Commit, Event, Logged, Run, Setup, event::Stage, rules::Rules};

impl Run {
    /// The first run of a conversation that is this one as it stands. It only takes a snapshot, on
    /// top of which it has the result so far. A plan that awaits approval here does so there too.
    pub fn fork(&self, mut setup: Setup, notices: Vec<Notice>, now: Timestamp) -> Commit {
        let mut conversation = self.hand_on(&mut setup);
        // That run is the other conversation's.
        conversation.unfinished = None;
        setup.anchor_off_limits();
        let mut run = Self::begin(setup.clone(), conversation.clone(), now);
        let mut rules = Rules::new(&mut run, now);
        let event = Event::Started {
            setup: Box::new(setup),
            conversation: Box::new(conversation),
        };
        rules.commit.events.push(Logged { at: now, event });
        notices.into_iter().for_each(|notice| rules.notice(notice));
        if let Some(draft) = self
            .current_draft()
            .filter(|_| self.stage == Stage::Approve && !self.approves_itself())
        {
            rules.emit(Event::CourseSet {
                course: self.course,
            });
            rules.draft_plan(draft.plan);
            rules.enter(Stage::Approve);
        }
        rules.commit
    }
}
