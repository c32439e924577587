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

use convene_protocol::ChatOwner;
use leptos::prelude::*;

use crate::app::Page;

pub use self::{
    model_picker::{ConnectFirst, ModelFields, ModelPicker},
    provider_form::{Mending, ProviderDialog},
    server_form::{ServerDialog, needs_key},
};

pub fn show(page: Page) -> AnyView {
    match page {
        Page::Workspace => view! { <workspace::WorkspacePage /> }.into_any(),
        Page::Needs => view! { <needs::NeedsPage /> }.into_any(),
        Page::Search => view! { <search::SearchPage /> }.into_any(),
        Page::Settings => view! { <settings::SettingsPage /> }.into_any(),
        Page::NewTeam => view! { <team_form::TeamForm id=None /> }.into_any(),
        Page::TeamSettings(id) => view! { <team_form::TeamForm id=Some(id) /> }.into_any(),
        Page::Team(id) => view! { <chat::Current owner=ChatOwner::Team { id } /> }.into_any(),
        Page::Chat(id) => view! { <chat::ChatPage id /> }.into_any(),
        Page::Conversations => view! { <conversations::ConversationsPage /> }.into_any(),
        Page::Project(folder) => view! { <project::ProjectPage folder /> }.into_any(),
        Page::Evals(folder) => view! { <eval::EvalPage folder /> }.into_any(),
        Page::Run { run, at } => view! { <run::RunPage run at /> }.into_any(),
        Page::NewAgent => view! { <agent::NewAgentPage /> }.into_any(),
        Page::ImportAgents => view! { <import_agents::ImportAgentsPage /> }.into_any(),
        Page::Agent(id) => view! { <chat::Current owner=ChatOwner::Agent { id } /> }.into_any(),
    }
}
