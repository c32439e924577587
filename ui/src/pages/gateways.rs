//! The gateways in Settings, and their agents.

use convene_protocol::{
    Gateway, GatewayAgent, GatewayId, OfferedAgent, Role, RunnerSettings,
    command::{AgentCreate, GatewayDelete},
};
use leptos::prelude::*;
use strum::IntoEnumIterator;

use super::{
    agent_form,
    connection::ConnectionRow,
    gateway_form::{GatewayDialog, offer_of, read_only},
};
use crate::{
    app::App,
    components::{Button, Confirm, Icon, Problem, Section, Select, choice, each, variant},
    format,
    operation::Operation,
    status::Tone,
    words::id_of,
};

#[component]
pub fn Gateways() -> impl IntoView {
    let app = App::get();
    let adding = RwSignal::new(false);
    // Only this one is connected to, so that opening Settings calls nobody.
    let listed = RwSignal::new(None);
    let gateways = Memo::new(move |_| app.gateways.get());
    view! {
        <Section title=t!("settings.gateways") hint=t!("settings.gateways_hint")>
            {each(gateways, |gateway| gateway.id.clone(), move |gateway| view! {
                <GatewayRow gateway listed />
            })}
            <div>
                <Button
                    label=t!("settings.add_gateway")
                    test="add-gateway"
                    icon=Icon::Plus
                    on_press=move || adding.set(true)
                />
            </div>
            <GatewayDialog
                open=adding
                on_saved=Callback::new(move |saved: Gateway| listed.set(Some(saved.id)))
            />
        </Section>
    }
}

#[component]
fn GatewayRow(gateway: Memo<Gateway>, listed: RwSignal<Option<GatewayId>>) -> impl IntoView {
    let app = App::get();
    let (editing, deleting) = (RwSignal::new(false), RwSignal::new(false));
    let is_listed = Memo::new(move |_| listed.get() == Some(gateway.get().id));
    view! {
        <div class="card stack" data-test="gateway">
            <ConnectionRow
                name=Signal::derive(move || gateway.get().settings.name)
                about=Signal::derive(move || gateway.get().settings.url)
                editing
                deleting
                tests=["edit-gateway", "delete-gateway"]
            >
                <button
                    type="button"
                    data-test="list-agents"
                    aria-expanded=move || is_listed.get().to_string()
                    on:click=move |_| listed.set((!is_listed.get()).then(|| gateway.get().id))
                >
                    {t!("workspace.agents")}
                </button>
            </ConnectionRow>
            <Show when=move || is_listed.get()>
                <OfferedAgents gateway />
            </Show>
        </div>
        <GatewayDialog open=editing gateway />
        <Confirm
            open=deleting
            title=t!("settings.delete_gateway_title")
            text=t!("settings.delete_gateway_text")
            action=t!("common.delete")
            work=move || app.change(GatewayDelete { id: gateway.get().id })
        />
    }
}

#[component]
fn OfferedAgents(gateway: Memo<Gateway>) -> impl IntoView {
    let offer = LocalResource::new(move || offer_of(gateway.get()));
    move || match offer.get() {
        None => view! { <p class="muted">{Icon::Spinner.view()}</p> }.into_any(),
        Some(Err(error)) => view! {
            <Problem error=Some(error) />
            <div>
                <Button
                    label=t!("chat.try_again")
                    test="try-again"
                    class="small"
                    on_press=move || offer.refetch()
                />
            </div>
        }
        .into_any(),
        Some(Ok(offer)) => {
            let role = match offer.read_only {
                Some(_) => Role::Researcher,
                None => Role::Implementer,
            };
            let row = |agent| view! { <Offered gateway=gateway.get_untracked().id agent role /> };
            view! {
                {read_only(offer.read_only.as_ref())}
                {offer.agents.into_iter().map(row).collect_view()}
                <small>{t!("agents.unconfined_title")}</small>
            }
            .into_any()
        }
    }
}

#[component]
fn Offered(gateway: GatewayId, agent: OfferedAgent, role: Role) -> impl IntoView {
    let app = App::get();
    let role = RwSignal::new(role);
    let seat = StoredValue::new(GatewayAgent {
        gateway,
        agent: agent.id.clone(),
        unconfined_commands: false,
    });
    let added = move || {
        let seat = seat.read_value();
        app.agents().into_iter().any(|card| {
            matches!(card.agent.settings.runner, RunnerSettings::Openclaw(other)
                if other.gateway == seat.gateway && other.agent == seat.agent)
        })
    };
    let adding = Operation::default();
    let name = agent.name.clone();
    let add = move || {
        let mut settings = agent_form::of_role(app, role.get());
        settings.name.clone_from(&name);
        settings.runner = RunnerSettings::Openclaw(seat.get_value());
        adding.run(async move { app.change(AgentCreate { settings }).await.map(drop) });
    };
    view! {
        <div class="row" data-test="offered-agent" data-agent=agent.id.clone()>
            <div class="grow lines">
                <span class="clip">{agent.name}</span>
                <small class="clip">{format::caption([Some(agent.id.clone()), agent.model])}</small>
            </div>
            {move || added().then(|| Tone::Ok.says(t!("settings.added")).tag())}
            <Select
                name="role"
                label=t!("agents.role")
                choices=|| Role::iter().map(|role| choice("agents.role_", role)).collect()
                chosen=move || id_of(role.get()).to_owned()
                on_choose=move |id| role.set(variant(&id).unwrap_or(Role::Researcher))
            />
            <Button label=t!("agents.add") test="add-offered" disabled=adding.busy on_press=add />
        </div>
        <Problem error=adding.error />
    }
}
