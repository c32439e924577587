//! Agents and teams, each in the order in which they were made.

use convene_protocol::{Agent, AgentId, Gateway, Handle, Provider, Result, Server, Team, TeamId};
use rusqlite::{Connection, params};

use crate::{
    Store, json,
    services::{save_gateway, save_provider, save_server},
    to_json,
};

/// A team that brings its own agents and what they rely on, as a team file does.
pub struct TeamBundle {
    pub team: Team,
    pub agents: Vec<Agent>,
    pub providers: Vec<Provider>,
    pub gateways: Vec<Gateway>,
    pub servers: Vec<Server>,
}

impl Store {
    pub fn agents(&self) -> Result<Vec<Agent>> {
        self.all("SELECT agent FROM agents ORDER BY rowid", [], |row| {
            json(row, 0)
        })
    }

    pub fn agent(&self, id: &AgentId) -> Result<Option<Agent>> {
        self.first(
            "SELECT agent FROM agents WHERE id = ?",
            [id.as_str()],
            |row| json(row, 0),
        )
    }

    pub fn save_agent(&self, agent: &Agent) -> Result<()> {
        self.write(|db| save_agent(db, agent, None))
    }

    /// Its personal chats go with it. What it said in teams stays.
    pub fn delete_agent(&self, id: &AgentId) -> Result<()> {
        let remember = "INSERT OR REPLACE INTO deleted_agents
                        SELECT id, agent ->> 'handle', agent ->> '$.settings.name' FROM agents WHERE id = ?";
        self.erase(|db| {
            db.execute(remember, [id.as_str()])?;
            db.execute("DELETE FROM agents WHERE id = ?", [id.as_str()])
                .map(drop)
        })
    }

    /// The handle and the name that it had.
    pub fn deleted_agent(&self, id: &AgentId) -> Result<Option<(Handle, String)>> {
        self.first(
            "SELECT handle, name FROM deleted_agents WHERE id = ?",
            [id.as_str()],
            |row| Ok((crate::id(row, 0)?, row.get(1)?)),
        )
    }

    pub fn teams(&self) -> Result<Vec<Team>> {
        self.all("SELECT team FROM teams ORDER BY rowid", [], |row| {
            json(row, 0)
        })
    }

    pub fn team(&self, id: &TeamId) -> Result<Option<Team>> {
        self.first(
            "SELECT team FROM teams WHERE id = ?",
            [id.as_str()],
            |row| json(row, 0),
        )
    }

    pub fn save_team(&self, team: &Team) -> Result<()> {
        self.write(|db| save_team(db, team))
    }

    /// Saves all of it, and deletes what the team brought earlier and nobody uses now.
    pub fn save_bundle(
        &self,
        TeamBundle {
            team,
            agents,
            providers,
            gateways,
            servers,
        }: &TeamBundle,
    ) -> Result<()> {
        self.write(|db| {
            let owner = Some(team.id.as_str());
            save_team(db, team)?;
            agents
                .iter()
                .try_for_each(|agent| save_agent(db, agent, owner))?;
            delete_unused(db, &team.id)?;
            gateways
                .iter()
                .try_for_each(|gateway| save_gateway(db, gateway, owner))?;
            servers
                .iter()
                .try_for_each(|server| save_server(db, server, owner))?;
            providers
                .iter()
                .try_for_each(|provider| save_provider(db, provider, owner))
        })
    }

    /// With its chats, and what it brought that no other team or agent uses.
    pub fn delete_team(&self, id: &TeamId) -> Result<()> {
        self.erase(|db| {
            db.execute("DELETE FROM teams WHERE id = ?", [id.as_str()])?;
            delete_unused(db, id)
        })
    }
}

pub(crate) fn save_agent(
    db: &Connection,
    agent: &Agent,
    owner: Option<&str>,
) -> rusqlite::Result<()> {
    let sql =
        "INSERT INTO agents VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET agent = excluded.agent";
    db.execute(sql, params![agent.id.as_str(), owner, to_json(agent)?])
        .map(drop)
}

fn save_team(db: &Connection, team: &Team) -> rusqlite::Result<()> {
    let sql = "INSERT INTO teams VALUES (?, ?) ON CONFLICT DO UPDATE SET team = excluded.team";
    db.execute(sql, params![team.id.as_str(), to_json(team)?])?;
    crate::projects::note(db, team.settings.folder.as_deref())
}

fn delete_unused(db: &Connection, owner: &TeamId) -> rusqlite::Result<()> {
    db.execute(
        "DELETE FROM agents WHERE owner = ?
         AND id NOT IN (SELECT value FROM teams, json_each(team, '$.memberIds'))",
        [owner.as_str()],
    )?;
    db.execute(
        "DELETE FROM providers WHERE owner = ?
         AND id NOT IN (SELECT value ->> 'provider' FROM agents, json_each(agent, '$.settings.models'))",
        [owner.as_str()],
    )?;
    db.execute(
        "DELETE FROM gateways WHERE owner = ?
         AND NOT EXISTS (SELECT 1 FROM agents WHERE agent ->> '$.settings.runner.gateway' = gateways.id)",
        [owner.as_str()],
    )?;
    db.execute(
        "DELETE FROM servers WHERE owner = ?
         AND id NOT IN (SELECT value FROM agents, json_each(agent, '$.settings.servers'))",
        [owner.as_str()],
    )?;
    Ok(())
}
