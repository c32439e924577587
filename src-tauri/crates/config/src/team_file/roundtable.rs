//! The `[roundtable]` section. It names agents by the ids that the file gives them.

use convene_protocol::{
    AgentId, AgentSettings, CarryOver, FileError, Handle, MAX_TABLE_ROUNDS, RoundtableSettings,
    TeamSession,
};

use super::{Result, quote::quote, section::Section};

const KEYS: &[&str] = &[
    "participants",
    "rounds",
    "team_session",
    "survivors_only",
    "round_seconds",
    "min_views",
    "anonymous",
    "carry_over",
];

pub const CARRY_OVERS: [(&str, CarryOver); 3] = [
    ("compact", CarryOver::Compact),
    ("balanced", CarryOver::Balanced),
    ("rich", CarryOver::Rich),
];

pub fn read(top: &Section, agents: &[(Handle, AgentSettings)]) -> Result<RoundtableSettings> {
    let default = RoundtableSettings::default();
    let Some(table) = top.section("roundtable", "[roundtable]")? else {
        return Ok(default);
    };
    let table = table.with_keys(KEYS)?;
    let members = |key: &str| {
        table.list_of(key, |name, place| {
            let ids = || agents.iter().map(|(id, _)| id.as_str());
            let found = ids().find(|id| id.eq_ignore_ascii_case(&name));
            found
                .map(AgentId::from)
                .ok_or_else(|| FileError::UnknownValue {
                    place,
                    key: key.to_owned(),
                    value: quote(&name),
                    known: ids().map(str::to_owned).collect(),
                })
        })
    };
    let team_session = match table.flag("team_session") {
        Ok(None) => default.team_session,
        Ok(Some(false)) => TeamSession::Nobody,
        Ok(Some(true)) => TeamSession::Everybody,
        Err(_) => TeamSession::Only {
            agents: members("team_session")?,
        },
    };
    Ok(RoundtableSettings {
        participants: members("participants")?,
        rounds: table
            .up_to("rounds", MAX_TABLE_ROUNDS)?
            .unwrap_or(default.rounds),
        team_session,
        survivors_only: table
            .flag("survivors_only")?
            .unwrap_or(default.survivors_only),
        round_seconds: table
            .limit("round_seconds")?
            .unwrap_or(default.round_seconds),
        min_views: table.limit("min_views")?.unwrap_or(default.min_views),
        anonymous: table.flag("anonymous")?.unwrap_or(default.anonymous),
        carry_over: carry_over(&table)?.unwrap_or(default.carry_over),
    })
}

fn carry_over(table: &Section) -> Result<Option<CarryOver>> {
    if table.text("carry_over").is_ok() {
        return table.choice("carry_over", CARRY_OVERS);
    }
    let Some(own) = table.section("carry_over", "[roundtable.carry_over]")? else {
        return Ok(None);
    };
    let own = own.with_keys(&["each", "all"])?;
    let limit = |key| own.limit(key)?.ok_or_else(|| own.missing(key));
    Ok(Some(CarryOver::Custom {
        each: limit("each")?,
        all: limit("all")?,
    }))
}

/// Gives each agent that is named its other id, and drops one that has none.
pub fn rename(table: &mut RoundtableSettings, other: impl Fn(&AgentId) -> Option<AgentId>) {
    let renamed = |ids: &[AgentId]| ids.iter().filter_map(&other).collect();
    table.participants = renamed(&table.participants);
    if let TeamSession::Only { agents } = &mut table.team_session {
        *agents = renamed(agents);
    }
}
