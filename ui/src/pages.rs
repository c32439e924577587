//! One module for each page, and the forms that they share.

mod add_project;
mod agent;
mod agent_form;
mod chat;
mod chat_actions;
mod connection;
mod conversations;
mod data_size;
mod eval;
mod first_start;
mod folder_field;
mod gateway_form;
mod gateways;
mod import_agents;
mod key_fields;
mod model_facts;
mod model_picker;
mod needs;
mod project;
mod project_fields;
mod provider_form;
mod roles;
mod roster;
mod run;
mod runs;
mod search;
mod server_form;
mod setting_field;
mod settings;
mod team;
mod team_actions;
mod team_fields;
mod team_file;
mod team_form;
mod tools;
mod verify;
mod web_search;
mod workspace;

use convene_protocol::{AgentId, ChatId, ChatOwner, RunId, TeamId};
use leptos::prelude::*;

use crate::app::Page;

pub use self::{
    model_picker::{ConnectFirst, ModelFields, ModelPicker},
    provider_form::{FieldToFix, ProviderDialog},
    server_form::{ServerDialog, needs_key},
};

pub fn show(page: Page) -> AnyView {
    match page {
        Page::Workspace => view! { <workspace::WorkspacePage /> }.into_any(),
        // Its field must be there for the keys that follow its shortcut.
        Page::Search => view! { <search::SearchPage /> }.into_any(),
        Page::Needs => lazy!(work, || view! { <needs::NeedsPage /> }),
        Page::Team(id) => lazy!(
            work,
            |id: TeamId| view! { <chat::Current owner=ChatOwner::Team { id } /> }
        ),
        Page::Agent(id) => lazy!(
            work,
            |id: AgentId| view! { <chat::Current owner=ChatOwner::Agent { id } /> }
        ),
        Page::Chat(id) => lazy!(work, |id: ChatId| view! { <chat::ChatPage id /> }),
        Page::Run { run, at } => lazy!(
            work,
            |run: RunId, at: Option<u64>| view! { <run::RunPage run at /> }
        ),
        Page::Conversations => lazy!(work, || view! { <conversations::ConversationsPage /> }),
        Page::Settings => lazy!(forms, || view! { <settings::SettingsPage /> }),
        Page::NewTeam => lazy!(forms, || view! { <team_form::TeamForm id=None /> }),
        Page::TeamSettings(id) => lazy!(
            forms,
            |id: TeamId| view! { <team_form::TeamForm id=Some(id) /> }
        ),
        Page::Project(folder) => lazy!(
            forms,
            |folder: String| view! { <project::ProjectPage folder /> }
        ),
        Page::Evals(folder) => lazy!(forms, |folder: String| view! { <eval::EvalPage folder /> }),
        Page::NewAgent => lazy!(forms, || view! { <agent::NewAgentPage /> }),
        Page::ImportAgents => lazy!(forms, || view! { <import_agents::ImportAgentsPage /> }),
    }
}
