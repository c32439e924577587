//! Reading the workspace from the engine, and keeping it fresh.

use convene_protocol::{
    Change, Error, Result, RunnerSettings, TeamId, Workspace,
    command::{
        GetCodingAgents, GetCustomRoles, GetGateways, GetMachine, GetNeeds, GetProviders, GetRoles,
        GetServers, GetWorkspace,
    },
};
use futures::try_join;
use leptos::prelude::*;

use super::App;
use crate::{bridge::call, updates::watch};

/// Reads of the workspace, numbered as they begin, so that an older never lands on a newer.
#[derive(Default)]
pub struct Reads {
    begun: u64,
    shown: u64,
}

fn set_if_changed<T: PartialEq + Send + Sync + 'static>(signal: RwSignal<T>, value: T) {
    if signal.with_untracked(|known| *known != value) {
        signal.set(value);
    }
}

fn is_of_the_workspace(change: &Change) -> bool {
    *change == Change::Workspace
}

impl App {
    /// Reads what the first page needs, and only then what it can do without.
    pub fn follow_engine(self) -> ReadSignal<Option<Error>> {
        let is_loaded = Memo::new(move |_| self.workspace.read().is_some());
        Effect::new(move || {
            if is_loaded.get() {
                untrack(|| self.follow_the_rest());
            }
        });
        let error = watch(is_of_the_workspace, async move || {
            set_if_changed(self.needs, Some(call(GetNeeds {}).await?));
            Ok(())
        });
        Effect::new(move || set_if_changed(self.needs_error, error.get()));
        watch(is_of_the_workspace, async move || self.read().await)
    }

    fn follow_the_rest(self) {
        self.in_background(async move {
            self.machine.set(Some(call(GetMachine {}).await?));
            Ok(())
        });
        // Until a form offers them, they only lend their names to the agents that they run.
        let names_a_program = Memo::new(move |_| {
            let workspace = self.workspace.read();
            let mut agents = workspace.iter().flat_map(|all| &all.agents);
            agents.any(|card| matches!(card.agent.settings.runner, RunnerSettings::Acp(_)))
        });
        Effect::new(move || {
            if names_a_program.get() && self.coding_agents.read_untracked().is_empty() {
                self.in_background(async move {
                    self.coding_agents.set(call(GetCodingAgents {}).await?);
                    Ok(())
                });
            }
        });
    }

    pub(super) async fn read(self) -> Result<()> {
        self.reads.write_value().begun += 1;
        let number = self.reads.read_value().begun;
        let roles = async {
            if self.roles.with_value(Vec::is_empty) {
                self.roles.set_value(call(GetRoles {}).await?);
            }
            Ok(())
        };
        let (workspace, providers, gateways, servers, custom_roles, ()) = try_join!(
            call(GetWorkspace {}),
            call(GetProviders {}),
            call(GetGateways {}),
            call(GetServers {}),
            call(GetCustomRoles {}),
            roles
        )?;
        if number > self.reads.read_value().shown {
            self.reads.write_value().shown = number;
            self.forget_deleted_teams(&workspace);
            set_if_changed(self.providers, providers);
            set_if_changed(self.gateways, gateways);
            set_if_changed(self.servers, servers);
            set_if_changed(self.custom_roles, custom_roles);
            set_if_changed(self.workspace, Some(workspace));
        }
        Ok(())
    }

    /// Here rather than where a team is deleted, since another process can delete one too.
    fn forget_deleted_teams(self, workspace: &Workspace) {
        let is_gone = |id: &mut TeamId| workspace.teams.iter().all(|card| card.team.id != *id);
        self.prefer(|preferences| {
            preferences.active_team.take_if(is_gone);
            preferences.default_team.take_if(is_gone);
        });
    }
}
