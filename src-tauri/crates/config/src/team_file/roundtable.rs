//! The `[roundtable]` section. It names agents by the ids that the file gives them.

use std::num::NonZero;

use convene_protocol::{
    AgentId, AgentSettings, CarryOver, Handle, MAX_TABLE_ROUNDS, RoundtableSettings, TeamSession,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    Result,
    node::Node,
    value::{list, unless, up_to},
};

const CARRY_OVERS: [(&str, CarryOver); 3] = [
    ("compact", CarryOver::Compact),
    ("balanced", CarryOver::Balanced),
    ("rich", CarryOver::Rich),
];

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct TableSection {
    participants: Option<Vec<String>>,
    rounds: Option<NonZero<u32>>,
    /// True, false, or a list of agents.
    team_session: Option<Value>,
    survivors_only: Option<bool>,
    round_seconds: Option<NonZero<u32>>,
    min_views: Option<NonZero<u32>>,
    anonymous: Option<bool>,
    /// A name, or a [`CarryOverSection`].
    carry_over: Option<Value>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct CarryOverSection {
    each: Option<NonZero<u32>>,
    all: Option<NonZero<u32>>,
}

pub fn read(node: Node, agents: &[(Handle, AgentSettings)]) -> Result<RoundtableSettings> {
    let section: TableSection = node.section("[roundtable]")?;
    let default = RoundtableSettings::default();
    let members = |key| {
        let ids = agents
            .iter()
            .map(|it| (it.0.as_str(), it.0.as_str().into()));
        let names = node.get(key).items()?;
        let chosen = names.filter_map(|(_, it)| it.choose(ids.clone()).transpose());
        chosen.collect::<Result<_>>()
    };
    Ok(RoundtableSettings {
        participants: members("participants")?,
        rounds: up_to(node.get("rounds"), MAX_TABLE_ROUNDS)?.unwrap_or(default.rounds),
        team_session: match section.team_session {
            None | Some(Value::Bool(false)) => TeamSession::Nobody,
            Some(Value::Bool(true)) => TeamSession::Everybody,
            Some(_) => TeamSession::Only {
                agents: members("team_session")?,
            },
        },
        survivors_only: section.survivors_only.unwrap_or(default.survivors_only),
        round_seconds: (section.round_seconds).map_or(default.round_seconds, NonZero::get),
        min_views: section.min_views.map_or(default.min_views, NonZero::get),
        anonymous: section.anonymous.unwrap_or(default.anonymous),
        carry_over: carry_over(node.get("carry_over"))?.unwrap_or(default.carry_over),
    })
}

fn carry_over(node: Node) -> Result<Option<CarryOver>> {
    if node.text().is_ok() {
        return node.choose(CARRY_OVERS);
    }
    let section: CarryOverSection = node.section("[roundtable.carry_over]")?;
    Ok(Some(CarryOver::Custom {
        each: node.get("each").require(section.each)?.get(),
        all: node.get("all").require(section.all)?.get(),
    }))
}

pub fn write(table: &RoundtableSettings) -> Option<Value> {
    let default = RoundtableSettings::default();
    let count = |own, usual| unless(own, usual).and_then(NonZero::new);
    let section = TableSection {
        participants: list(&table.participants),
        rounds: count(table.rounds, default.rounds),
        team_session: match &table.team_session {
            TeamSession::Nobody => None,
            TeamSession::Everybody => Some(json!(true)),
            TeamSession::Only { agents } => Some(json!(agents)),
        },
        survivors_only: unless(table.survivors_only, default.survivors_only),
        round_seconds: count(table.round_seconds, default.round_seconds),
        min_views: count(table.min_views, default.min_views),
        anonymous: unless(table.anonymous, default.anonymous),
        carry_over: unless(table.carry_over, default.carry_over).map(|own| match own {
            CarryOver::Custom { each, all } => json!({"each": each, "all": all}),
            _ => json!(CARRY_OVERS.iter().find(|it| it.1 == own).map(|it| it.0)),
        }),
    };
    (*table != default).then(|| json!(section))
}

/// Gives each agent that is named its other id, and drops one that has none.
pub fn rename(table: &mut RoundtableSettings, other: impl Fn(&AgentId) -> Option<AgentId>) {
    let renamed = |ids: &[AgentId]| ids.iter().filter_map(&other).collect();
    table.participants = renamed(&table.participants);
    if let TeamSession::Only { agents } = &mut table.team_session {
        *agents = renamed(agents);
    }
}
