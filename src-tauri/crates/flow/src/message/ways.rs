//! Who gets a plain message, and what that costs beside asking one agent.

use convene_protocol::{Ways, count};

use crate::{Conversation, Setup};

impl Conversation {
    /// Neither a tweak nor an answer to the controller's question is to bill the whole team.
    pub(crate) fn goes_to_controller(&self) -> bool {
        self.earlier_goal.is_some() || self.awaits_answer
    }

    /// The ways to send a message that begins the next run. `None` where there is no cheaper way than the plain one.
    pub fn ways(&self, setup: &Setup) -> Option<Ways> {
        let agent = setup.writers().into_iter().next();
        let agent = agent.filter(|_| setup.members.len() > 1 && !self.awaits_answer)?;
        let agent_turns = 1 + u32::from(setup.reviewer_of(&agent.handle).is_some());
        let discussing = if self.goes_to_controller() {
            1
        } else {
            count(setup.members.len())
        };
        Some(Ways {
            team_turns: discussing + agent_turns,
            agent: agent.name.clone(),
            agent_turns,
        })
    }
}
