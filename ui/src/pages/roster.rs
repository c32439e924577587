//! Choosing a team's members and its controller, and making new agents on the spot.

use convene_protocol::{
    AgentCard, AgentId,
    command::{AgentCreate, AgentDelete},
};
use leptos::prelude::*;

use super::{
    agent_form::{self, RoleChoice},
    model_picker::{ConnectFirst, ModelFields, ModelPicker},
    team_fields::TeamFields,
};
use crate::{
    app::App,
    components::{Face, Field, Icon, Problem, Select, Unsaved, each, once},
    operation::Operation,
};

/// The agents that were made for a form's team. They go with the form, unless it is saved.
#[derive(Clone, Copy)]
pub struct Added(StoredValue<Vec<AgentId>>);

impl Added {
    pub fn new(app: App) -> Self {
        let added = StoredValue::new(Vec::new());
        on_cleanup(move || {
            for id in added.try_get_value().into_iter().flatten() {
                app.in_background(app.change(AgentDelete { id }));
            }
        });
        Self(added)
    }

    pub fn keep(self) {
        self.0.try_set_value(Vec::new());
    }
}

#[component]
pub fn Roster(fields: TeamFields, added: Added) -> impl IntoView {
    let app = App::get();
    let seated = fields.members.get_untracked();
    let agents = Memo::new(move |_| {
        let mut agents = app.agents();
        agents.retain(|card| seated.contains(&card.agent.id) || !app.is_scripted(&card.agent));
        agents
    });
    let controllers = move || {
        let members = fields.members(app).into_iter();
        members
            .map(|agent| (agent.id.to_string(), agent.settings.name))
            .collect()
    };
    view! {
        <Show when=move || !agents.read().is_empty()>
            <div class="pair roster">
                {each(agents, |card| card.agent.id.clone(), move |card| view! {
                    <Candidate card members=fields.members />
                })}
            </div>
        </Show>
        <QuickAdd members=fields.members added />
        <Show when=move || !fields.members(app).is_empty()>
            <Field label=t!("teams.controller") hint=Some(t!("teams.controller_hint"))>
                <Select
                    name="controller"
                    choices=controllers
                    chosen=move || fields.controller(app).to_string()
                    on_choose=move |id| fields.controller.set(id.into())
                />
            </Field>
        </Show>
    }
}

#[component]
fn Candidate(card: Memo<AgentCard>, members: RwSignal<Vec<AgentId>>) -> impl IntoView {
    let app = App::get();
    let id = StoredValue::new(card.get().agent.id);
    let toggle = move |event| {
        let mut members = members.write();
        members.retain(|member| *member != *id.read_value());
        if event_target_checked(&event) {
            members.push(id.get_value());
        }
    };
    let who = move || {
        let agent = card.get().agent;
        let (about, settings) = (app.describe(&agent), agent.settings);
        view! {
            <Face agent=id.get_value() name=settings.name.clone() />
            <span class="grow lines">
                <b class="clip">{settings.name}</b>
                <small class="clip">{about}</small>
            </span>
        }
    };
    view! {
        <label class="card row loose" data-test="candidate">
            <input
                type="checkbox"
                name="member"
                value=id.get_value().to_string()
                prop:checked=move || members.read().contains(&id.read_value())
                on:change=toggle
            />
            {who}
        </label>
    }
}

#[component]
fn QuickAdd(members: RwSignal<Vec<AgentId>>, added: Added) -> impl IntoView {
    let app = App::get();
    let model = ModelFields::likely(app);
    let adding = Operation::default();
    let unsaved = Unsaved::get();
    let add = move |role: &RoleChoice| {
        let mut settings = agent_form::of_choice(app, role);
        unsaved.set(true);
        settings.models.extend(model.read(app));
        adding.run(async move {
            let agent = app.change(AgentCreate { settings }).await?;
            added
                .0
                .try_update_value(|added| added.push(agent.id.clone()));
            members.try_update(|members| members.push(agent.id));
            Ok(())
        });
    };
    let button = move |role: RoleChoice| {
        let (id, name, duty) = (role.id(), role.name(), role.duty());
        view! {
            <button
                type="button"
                class="chip"
                data-test="quick-add"
                data-role=id
                title=duty
                disabled=move || adding.busy.get() || model.read(app).is_none()
                on:click=once(move || add(&role))
            >
                {Icon::Plus.view()}
                {name}
            </button>
        }
    };
    view! {
        <ConnectFirst />
        <Show when=move || !app.providers.read().is_empty()>
            <div class="inset stack">
                <span class="label">{t!("teams.quick_add")}</span>
                <ModelPicker fields=model />
                <div class="row wrap chips">{move || RoleChoice::all(app).into_iter().map(button).collect_view()}</div>
                <Problem error=adding.error />
            </div>
        </Show>
    }
}
