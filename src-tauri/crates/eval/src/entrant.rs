//! Who takes part: each chosen team, and its members alone.

use convene_protocol::{
    Access, Agent, AgentId, EvalError, Network, Role, RoundtableSettings, Team, TeamSettings,
};
use serde::{Deserialize, Serialize};

/// A team as it was when the evaluation began, so that all its attempts are alike.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entrant {
    pub name: String,
    /// The name of its team, if it is a member working alone.
    pub member_of: Option<String>,
    pub controller: AgentId,
    pub agents: Vec<Agent>,
    pub settings: TeamSettings,
    /// The places of its members among the entrants.
    pub members_alone: Vec<usize>,
}

impl Entrant {
    pub fn is_alone(&self) -> bool {
        self.agents.len() == 1
    }

    /// The later history may be on the web or behind an MCP server, so nobody has those. Nothing gains a permission.
    fn of(team: Team, mut agents: Vec<Agent>) -> Self {
        for agent in &mut agents {
            agent.settings.permissions.web = Access::Deny;
            agent.settings.servers.clear();
            // Reading a team file again changes these, and nothing about the agent.
            (agent.created_at, agent.updated_at) = (0, 0);
        }
        let mut settings = team.settings;
        for network in [&mut settings.commands_network, &mut settings.checks_network] {
            if *network == Network::Open {
                *network = Network::Proxy;
            }
        }
        Self {
            name: team.name,
            member_of: None,
            controller: team.controller_id,
            agents,
            settings,
            members_alone: Vec::new(),
        }
    }

    /// Those who may write unasked. Of several with the same model, only the one whose job that most is.
    fn writers(&self) -> Vec<&Agent> {
        let may_write = |it: &&Agent| it.settings.permissions.write == Access::Allow;
        let mut writers = Vec::from_iter(self.agents.iter().filter(may_write));
        writers.sort_by_key(|it| match it.settings.role {
            Role::Implementer => 0,
            Role::Fixer => 1,
            _ => 2,
        });
        let mut distinct: Vec<&Agent> = Vec::new();
        for writer in writers {
            let own = &writer.settings;
            let is_alike = |other: &&Agent| {
                let other = &other.settings;
                (&other.runner, &other.models, &other.tuning)
                    == (&own.runner, &own.models, &own.tuning)
            };
            if !distinct.iter().any(is_alike) {
                distinct.push(writer);
            }
        }
        distinct
    }

    fn alone(&self, agent: &Agent) -> Self {
        Self {
            name: agent.settings.name.clone(),
            member_of: Some(self.name.clone()),
            controller: agent.id.clone(),
            agents: vec![agent.clone()],
            settings: TeamSettings {
                roundtable: RoundtableSettings::default(),
                ..self.settings.clone()
            },
            members_alone: Vec::new(),
        }
    }
}

/// The entrants: each team, and then its members but for those that an earlier team has brought.
pub fn entrants(teams: Vec<(Team, Vec<Agent>)>) -> Result<Vec<Entrant>, EvalError> {
    if teams.is_empty() {
        return Err(EvalError::NoTeams);
    }
    let mut all: Vec<Entrant> = Vec::new();
    for (team, agents) in teams {
        let team = Entrant::of(team, agents);
        let mut members = Vec::from_iter(team.writers().into_iter().map(|it| team.alone(it)));
        if members.is_empty() {
            return Err(EvalError::NobodyWrites { team: team.name });
        }
        members.retain(|_| !team.is_alone());
        let place = all.len();
        all.push(team);
        for member in members {
            let is_same =
                |it: &Entrant| it.agents == member.agents && it.settings == member.settings;
            let known = all.iter().position(is_same).unwrap_or_else(|| {
                all.push(member);
                all.len() - 1
            });
            all[place].members_alone.push(known);
        }
    }
    Ok(all)
}
