//! Agents and teams, each in the order in which they were made.

use convene_protocol::{Agent, AgentId, Gateway, Handle, Provider, Result, Server, Team, TeamId};
use rusqlite::{Connection, Row, params};

use crate::{
    Json, Store,
    services::{save_gateway, save_provider, save_server},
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
        self.values("SELECT agent FROM agents ORDER BY rowid", [])
    }

    pub fn agent(&self, id: &AgentId) -> Result<Option<Agent>> {
        self.value("SELECT agent FROM agents WHERE id = ?", [id.as_str()])
    }

    pub fn save_agent(&self, agent: &Agent) -> Result<()> {
        self.write(|db| save_agent(db, agent, None))
    }

    /// Deletes an agent and its personal chats. What it said in teams stays.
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
        let sql = "SELECT handle, name FROM deleted_agents WHERE id = ?";
        let read = |row: &Row| Ok((crate::id(row, 0)?, row.get(1)?));
        self.first(sql, [id.as_str()], read)
    }

    pub fn teams(&self) -> Result<Vec<Team>> {
        self.values("SELECT team FROM teams ORDER BY rowid", [])
    }

    pub fn team(&self, id: &TeamId) -> Result<Option<Team>> {
        self.value("SELECT team FROM teams WHERE id = ?", [id.as_str()])
    }

    pub fn save_team(&self, team: &Team) -> Result<()> {
        self.write(|db| save_team(db, team))
    }

    /// Saves all of it, and deletes what the team brought earlier and nobody uses now.
    pub fn save_bundle(&self, bundle: &TeamBundle) -> Result<()> {
        self.write(|db| {
            let owner = Some(bundle.team.id.as_str());
            save_team(db, &bundle.team)?;
            for agent in &bundle.agents {
                save_agent(db, agent, owner)?;
            }
            delete_unused(db, &bundle.team.id)?;
            for gateway in &bundle.gateways {
                save_gateway(db, gateway, owner)?;
            }
            for server in &bundle.servers {
                save_server(db, server, owner)?;
            }
            let mut providers = bundle.providers.iter();
            providers.try_for_each(|provider| save_provider(db, provider, owner))
        })
    }

    /// Deletes a team with its chats, and what it brought that no other team or agent uses.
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
    db.execute(sql, params![agent.id.as_str(), owner, Json(agent)])
        .map(drop)
}

fn save_team(db: &Connection, team: &Team) -> rusqlite::Result<()> {
    let sql = "INSERT INTO teams VALUES (?, ?) ON CONFLICT DO UPDATE SET team = excluded.team";
    db.execute(sql, params![team.id.as_str(), Json(team)])?;
    crate::projects::note(db, team.settings.folder.as_deref())
}

fn delete_unused(db: &Connection, owner: &TeamId) -> rusqlite::Result<()> {
    let uses = [
        "agents.id IN (SELECT value FROM teams, json_each(team, '$.memberIds'))",
        "providers.id IN (SELECT value ->> 'provider' FROM agents, json_each(agent, '$.settings.models'))",
        "EXISTS (SELECT 1 FROM agents WHERE agent ->> '$.settings.runner.gateway' = gateways.id)",
        "servers.id IN (SELECT value FROM agents, json_each(agent, '$.settings.servers'))",
    ];
    let tables = ["agents", "providers", "gateways", "servers"];
    tables.iter().zip(uses).try_for_each(|(table, is_used)| {
        let sql = format!("DELETE FROM {table} WHERE owner = ? AND NOT ({is_used})");
        db.execute(&sql, [owner.as_str()]).map(drop)
    })
}
