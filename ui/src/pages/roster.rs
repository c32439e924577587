//! Choosing a team's members and its controller, and making new agents on the spot.

use convene_protocol::{AgentCard, AgentId, Role, command::AgentCreate};
use leptos::prelude::*;
use strum::IntoEnumIterator;

use super::{
    agent_form,
    model_picker::{ConnectFirst, ModelFields, ModelPicker},
    team_fields::TeamFields,
};
use crate::{
    app::App,
    components::{Face, Field, Icon, Problem, Select, each, once},
    operation::Operation,
    words::{id_of, named},
};

#[component]
pub fn Roster(fields: TeamFields) -> impl IntoView {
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
        <QuickAdd members=fields.members />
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
fn QuickAdd(members: RwSignal<Vec<AgentId>>) -> impl IntoView {
    let app = App::get();
    let model = ModelFields::likely(app);
    let adding = Operation::default();
    let add = move |role| {
        let mut settings = agent_form::of_role(app, role);
        settings.models.extend(model.read(app));
        adding.run(async move {
            let agent = app.change(AgentCreate { settings }).await?;
            members.try_update(|members| members.push(agent.id));
            Ok(())
        });
    };
    let button = move |role: Role| {
        view! {
            <button
                type="button"
                class="chip"
                data-test="quick-add"
                data-role=id_of(role)
                title=named("agents.duty_", role)
                disabled=move || adding.busy.get() || model.read(app).is_none()
                on:click=once(move || add(role))
            >
                {Icon::Plus.view()}
                {named("agents.role_", role)}
            </button>
        }
    };
    view! {
        <ConnectFirst />
        <Show when=move || !app.providers.read().is_empty()>
            <div class="inset stack">
                <span class="label">{t!("teams.quick_add")}</span>
                <ModelPicker fields=model />
                <div class="row wrap chips">{Role::iter().map(button).collect_view()}</div>
                <Problem error=adding.error />
            </div>
        </Show>
    }
}
