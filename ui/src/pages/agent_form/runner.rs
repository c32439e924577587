//! Who takes an agent's turns.

use convene_protocol::{AcpAgent, GatewayAgent, GatewayId, RunnerSettings};
use leptos::prelude::*;

use super::coding_agent::{CodingAgentInputs, CodingFields};
use crate::{
    app::App,
    components::{Button, Field, Note, Problem, Section, Select, Switch},
    pages::gateway_form::{GatewayDialog, offer_of, read_only},
    status::Tone,
    words::id_of,
};

#[derive(Clone, Copy, Default, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
enum Kind {
    #[default]
    BuiltIn,
    Acp,
    Openclaw,
}

/// The fields of each kind of runner, which keep what was typed while another is looked at.
#[derive(Clone, Copy, Default)]
pub struct RunnerFields {
    kind: RwSignal<Kind>,
    coding: CodingFields,
    gateway: RwSignal<Option<GatewayId>>,
    gateway_agent: RwSignal<String>,
    unconfined_commands: RwSignal<bool>,
}

impl RunnerFields {
    pub fn new(runner: RunnerSettings) -> Self {
        let fields = Self::default();
        match runner {
            RunnerSettings::BuiltIn => {}
            RunnerSettings::Acp(agent) => {
                fields.kind.set(Kind::Acp);
                fields.unconfined_commands.set(agent.unconfined_commands);
                fields.coding.load(agent);
            }
            RunnerSettings::Openclaw(agent) => {
                fields.kind.set(Kind::Openclaw);
                fields.unconfined_commands.set(agent.unconfined_commands);
                fields.gateway.set(Some(agent.gateway));
                fields.gateway_agent.set(agent.agent);
            }
        }
        fields
    }

    pub fn is_built_in(self) -> bool {
        self.kind.get() == Kind::BuiltIn
    }

    fn gateway(self, app: App) -> Option<GatewayId> {
        let first = || Some(app.gateways.read().first()?.id.clone());
        self.gateway.get().or_else(first)
    }

    pub fn read(self, app: App) -> RunnerSettings {
        let unconfined_commands = self.unconfined_commands.get();
        match self.kind.get() {
            Kind::BuiltIn => RunnerSettings::BuiltIn,
            Kind::Acp => RunnerSettings::Acp(AcpAgent {
                unconfined_commands,
                ..self.coding.read()
            }),
            Kind::Openclaw => RunnerSettings::Openclaw(GatewayAgent {
                gateway: self.gateway(app).unwrap_or_default(),
                agent: self.gateway_agent.read().trim().to_owned(),
                unconfined_commands,
            }),
        }
    }
}

#[component]
pub fn RunnerInputs(fields: RunnerFields) -> impl IntoView {
    let kinds = [
        (Kind::BuiltIn, t!("agents.built_in")),
        (Kind::Acp, t!("agents.coding_agent")),
        (Kind::Openclaw, "OpenClaw".to_owned()),
    ];
    let kind = Memo::new(move |_| fields.kind.get());
    let chip = move |(each, label): (Kind, String)| {
        view! {
            <button
                type="button"
                class="chip"
                data-test="runner"
                data-runner=id_of(each)
                aria-pressed=move || (kind.get() == each).to_string()
                on:click=move |_| fields.kind.set(each)
            >
                {label}
            </button>
        }
    };
    let inputs = move || match kind.get() {
        Kind::BuiltIn => view! { <small>{t!("agents.built_in_hint")}</small> }.into_any(),
        Kind::Acp => view! { <CodingAgentInputs fields=fields.coding /> }.into_any(),
        Kind::Openclaw => view! { <GatewayInputs fields /> }.into_any(),
    };
    let app = App::get();
    let is_unconfined = Memo::new(move |_| fields.read(app).is_unconfined(app.sandbox()));
    let is_codex =
        move || fields.kind.get() == Kind::Acp && fields.coding.command.read().contains("codex");
    view! {
        <Section title=t!("agents.runner")>
            <div class="row wrap chips" role="group" aria-label=t!("agents.runner")>
                {kinds.map(chip)}
            </div>
            {move || (!fields.is_built_in()).then(|| confinement(is_unconfined.get()))}
            {inputs}
            <Show when=is_codex>
                <small data-test="codex-commands">{t!("agents.codex_commands")}</small>
            </Show>
            <Show when=move || kind.get() == Kind::Acp>
                <Switch
                    name="unconfined"
                    label=t!("agents.outside_sandbox")
                    hint=t!("agents.outside_sandbox_hint")
                    value=fields.coding.unconfined
                />
            </Show>
            <Show when=move || is_unconfined.get()>
                <Switch
                    name="unconfined_commands"
                    label=t!("agents.unconfined_commands")
                    hint=t!("agents.unconfined_commands_hint")
                    value=fields.unconfined_commands
                />
            </Show>
        </Section>
    }
}

/// What holds an outside agent in.
pub fn confinement(is_unconfined: bool) -> impl IntoView {
    let (tone, test, title, text) = match is_unconfined {
        true => (
            Tone::Warn,
            "unconfined",
            t!("agents.unconfined_title"),
            t!("agents.unconfined_text"),
        ),
        false => (
            Tone::Ok,
            "confined",
            t!("agents.confined_title"),
            t!("agents.confined_text"),
        ),
    };
    view! {
        <Note tone test>
            <b>{title}</b>
            <p>{text}</p>
        </Note>
    }
}

#[component]
fn GatewayInputs(fields: RunnerFields) -> impl IntoView {
    let app = App::get();
    let connecting = RwSignal::new(false);
    let chosen = Memo::new(move |_| fields.gateway(app));
    let gateway = Memo::new(move |_| {
        let mut gateways = app.gateways.get().into_iter();
        gateways.find(|gateway| Some(&gateway.id) == chosen.read().as_ref())
    });
    let asked = LocalResource::new(move || {
        let gateway = gateway.get();
        async { Some(offer_of(gateway?).await) }
    });
    let offer = Memo::new(move |_| asked.get()??.ok());
    Effect::new(move || {
        let first = offer
            .get()
            .and_then(|offer| offer.agents.into_iter().next());
        if let Some(first) = first.filter(|_| fields.gateway_agent.read_untracked().is_empty()) {
            fields.gateway_agent.set(first.id);
        }
    });
    let gateways = move || {
        let known = app.gateways.get().into_iter();
        let known = known.map(|gateway| (gateway.id.to_string(), gateway.settings.name));
        let deleted = chosen.get().filter(|_| gateway.read().is_none());
        known
            .chain(deleted.map(|id| (id.to_string(), t!("agents.other_provider"))))
            .collect()
    };
    let agents = move || {
        let agents = offer.get().into_iter().flat_map(|offer| offer.agents);
        agents
            .map(|agent| view! { <option value=agent.id>{agent.name}</option> })
            .collect_view()
    };
    view! {
        <Show when=move || chosen.read().is_some()>
            <div class="pair">
                <Field label=t!("agents.gateway")>
                    <Select
                        name="gateway"
                        choices=gateways
                        chosen=move || chosen.get().unwrap_or_default().to_string()
                        on_choose=move |id| fields.gateway.set(Some(id.into()))
                    />
                </Field>
                <Field label=t!("agents.gateway_agent")>
                    <input
                        name="gateway_agent"
                        list="gateway-agents"
                        autocapitalize="off"
                        spellcheck="false"
                        bind:value=fields.gateway_agent
                    />
                    <datalist id="gateway-agents">{agents}</datalist>
                </Field>
            </div>
        </Show>
        <Problem error=Signal::derive(move || asked.get()??.err()) />
        {move || read_only(offer.get().and_then(|offer| offer.read_only).as_ref())}
        <Show when=move || app.gateways.read().is_empty()>
            <Note tone=Tone::Neutral test="no-gateway">
                <div class="row wrap">
                    <span class="grow">{t!("agents.gateway_first")}</span>
                    <Button
                        label=t!("settings.add_gateway")
                        test="add-gateway"
                        on_press=move || connecting.set(true)
                    />
                </div>
            </Note>
        </Show>
        <GatewayDialog open=connecting />
    }
}
