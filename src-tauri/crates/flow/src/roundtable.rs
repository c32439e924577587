//! A roundtable: who takes part, and what each has said in each round.

pub(crate) mod brief;
mod rules;

use convene_protocol::{
    AgentId, AppError, Handle, MAX_TABLE_ROUNDS, Result, RoundtableSettings, TeamSession,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub topic: String,
    /// The files that came with the topic, since a fresh session cannot read the board.
    #[serde(default)]
    pub material: Vec<String>,
    pub participants: Vec<Handle>,
    pub settings: RoundtableSettings,
    pub rounds: Vec<TableRound>,
    pub synthesis: Option<String>,
    /// The controller has called it, on the way to the conversation's goal.
    #[serde(default)]
    pub by_controller: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TableRound {
    /// They have yet to be asked.
    pub due: Vec<Handle>,
    pub views: Vec<View>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct View {
    pub agent: Handle,
    pub text: String,
    pub changed: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum TableEvent {
    RoundBegun {
        due: Vec<Handle>,
    },
    /// These failed in the current round, and are asked again.
    Recalled {
        due: Vec<Handle>,
    },
    ViewGiven {
        view: View,
    },
    SummedUp {
        synthesis: String,
    },
}

impl TableRound {
    pub fn view_of(&self, agent: &Handle) -> Option<&View> {
        self.views.iter().find(|view| view.agent == *agent)
    }
}

impl Table {
    pub(crate) fn apply(&mut self, event: TableEvent) {
        match (event, self.rounds.last_mut()) {
            (TableEvent::RoundBegun { due }, _) => self.rounds.push(TableRound {
                due,
                views: Vec::new(),
            }),
            (TableEvent::Recalled { due }, Some(round)) => round.due = due,
            (TableEvent::ViewGiven { view }, Some(round)) => round.views.push(view),
            (TableEvent::SummedUp { synthesis }, _) => self.synthesis = Some(synthesis),
            (_, None) => {}
        }
    }

    /// Counted from 1.
    pub(crate) fn round(&self) -> u32 {
        convene_protocol::count(self.rounds.len())
    }

    pub(crate) fn views_needed(&self) -> usize {
        self.participants
            .len()
            .min(self.settings.min_views as usize)
    }

    pub(crate) fn keeps_session(&self, member: &AgentId) -> bool {
        match &self.settings.team_session {
            TeamSession::Nobody => false,
            TeamSession::Everybody => true,
            TeamSession::Only { agents } => agents.contains(member),
        }
    }

    /// What other agents know a participant as.
    pub(crate) fn label(&self, agent: &Handle) -> String {
        // By who answered first, since the team's order would give the names away.
        let mut order = Vec::new();
        for view in self.rounds.iter().flat_map(|round| &round.views) {
            if !order.contains(&&view.agent) {
                order.push(&view.agent);
            }
        }
        let number = order.iter().take_while(|it| **it != agent).count() + 1;
        match self.settings.anonymous {
            true => format!("Participant {number}"),
            false => format!("@{agent}"),
        }
    }
}

pub(crate) fn check(settings: &RoundtableSettings) -> Result<()> {
    let rounds = MAX_TABLE_ROUNDS;
    match settings.is_valid() {
        true => Ok(()),
        false => Err(AppError::BadRoundtable { rounds }.into()),
    }
}
