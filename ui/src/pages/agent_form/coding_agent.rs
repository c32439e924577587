//! A coding agent: one of the well-known ones, or any command that speaks ACP.

use convene_protocol::{
    AcpAgent, AcpChoice, AcpOffer, CodingAgent, Presence,
    command::{CodingAgentInstall, CodingAgentTest, GetCodingAgents},
};
use leptos::prelude::*;

use crate::{
    app::App,
    bridge::call,
    command_line,
    components::{Button, Field, Icon, Note, Problem, Select, TextField, TextKind, each},
    format,
    operation::Operation,
    status::Tone,
};

#[derive(Clone, Copy, Default)]
pub struct CodingFields {
    pub(super) command: RwSignal<String>,
    model: RwSignal<String>,
    mode: RwSignal<String>,
    variables: RwSignal<String>,
    pub(super) unconfined: RwSignal<bool>,
}

impl CodingFields {
    pub fn load(self, agent: AcpAgent) {
        self.command.set(command_line::join(&agent.command));
        self.model.set(agent.model.unwrap_or_default());
        self.mode.set(agent.mode.unwrap_or_default());
        self.variables.set(agent.variables.join(" "));
        self.unconfined.set(agent.unconfined);
    }

    /// The program alone, without the choices that are made from what it offers.
    fn program(self) -> AcpAgent {
        let variables = self.variables.read();
        let names = variables.split([' ', ',', '，', '、']);
        AcpAgent {
            command: command_line::split(&self.command.read()),
            variables: names.filter_map(format::filled).collect(),
            unconfined: self.unconfined.get(),
            ..AcpAgent::default()
        }
    }

    pub fn read(self) -> AcpAgent {
        AcpAgent {
            model: format::filled(&self.model.read()),
            mode: format::filled(&self.mode.read()),
            ..self.program()
        }
    }
}

#[component]
pub fn CodingAgentInputs(fields: CodingFields) -> impl IntoView {
    let app = App::get();
    // The user may have installed one since the app started.
    let looking = Operation::default();
    untrack(|| {
        looking.run(async move {
            app.coding_agents.set(call(GetCodingAgents {}).await?);
            Ok(())
        });
    });
    let presets = Memo::new(move |_| app.coding_agents.get());
    let chosen = Memo::new(move |_| app.preset(&fields.program()));
    // A preset's credentials are not for the program that is typed in its place.
    Effect::watch(
        move || chosen.get(),
        move |now, before, _| {
            if let (None, Some(Some(left))) = (now, before)
                && untrack(|| fields.program()).variables == left.agent.variables
            {
                fields.variables.set(String::new());
            }
        },
        false,
    );
    let on_installed = Callback::new(move |installed: CodingAgent| {
        let mut presets = app.coding_agents.write();
        if let Some(known) = presets.iter_mut().find(|known| known.id == installed.id) {
            *known = installed;
        }
    });
    let preset = move |preset: Memo<CodingAgent>| {
        let presence = move || match preset.read().presence {
            Presence::Ready => Tone::Ok.says(t!("agents.installed")),
            Presence::AdapterMissing => Tone::Warn.says(t!("agents.adapter_missing")),
            Presence::Missing => Tone::Neutral.says(t!("agents.not_installed")),
        };
        view! {
            <button
                type="button"
                class="card tile row wrap"
                data-test="coding-agent"
                data-preset=preset.get().id
                aria-pressed=move || (chosen.get() == Some(preset.get())).to_string()
                on:click=move |_| fields.load(preset.get().agent)
            >
                <span class="lines">
                    <b>{preset.get().name}</b>
                </span>
                {move || presence().tag()}
            </button>
        }
    };
    view! {
        <div class="presets" role="group" aria-label=t!("settings.presets")>
            {each(presets, |preset| preset.id.clone(), preset)}
        </div>
        <Problem error=looking.error />
        <For each=move || chosen.get() key=|it| (it.id.clone(), it.presence as u8) let:preset>
            <Setup preset on_installed />
        </For>
        <TextField
            name="command"
            label=t!("common.command")
            hint=t!("agents.command_hint")
            value=fields.command
            kind=TextKind::Code
        />
        <TextField
            name="variables"
            label=t!("agents.variables")
            hint=t!("agents.variables_hint")
            value=fields.variables
            kind=TextKind::Code
        />
        <Offer fields />
    }
}

/// What is left to do before a preset works: installing it, and signing in.
#[component]
pub fn Setup(preset: CodingAgent, on_installed: Callback<CodingAgent>) -> impl IntoView {
    let installing = Operation::default();
    let id = preset.id;
    let install = move || {
        let id = id.clone();
        installing.run(async move {
            on_installed.try_run(call(CodingAgentInstall { id }).await?);
            Ok(())
        });
    };
    let lack = match preset.presence {
        Presence::Ready => None,
        Presence::AdapterMissing => Some(t!("agents.install_adapter", name = preset.name)),
        Presence::Missing => Some(t!("agents.install_program", name = preset.name)),
    };
    view! {
        <div class="inset stack tight" data-test="setup">
            {lack.map(|lack| view! {
                <span>{lack}</span>
                <div class="row">
                    <code class="grow" data-test="install-command">{preset.install}</code>
                    {move || installing.busy.get().then(|| Icon::Spinner.view())}
                    <Button
                        label=t!("agents.install")
                        test="install"
                        disabled=installing.busy
                        on_press=install
                    />
                </div>
                <Problem error=installing.error />
            })}
            <span>{t!("agents.sign_in")}</span>
            <code data-test="sign-in">{preset.sign_in}</code>
        </div>
    }
}

/// Starts the program, to see that it works and to learn its models and modes.
#[component]
fn Offer(fields: CodingFields) -> impl IntoView {
    let testing = Operation::default();
    let tested = RwSignal::new(None::<(AcpAgent, AcpOffer)>);
    let test = move || {
        let agent = fields.program();
        tested.set(None);
        testing.run(async move {
            let request = CodingAgentTest {
                agent: agent.clone(),
            };
            tested.try_set(Some((agent, call(request).await?)));
            Ok(())
        });
    };
    let offer = Memo::new(move |_| {
        let (agent, offer) = tested.get()?;
        (agent == fields.program()).then_some(offer)
    });
    let result = move || {
        let AcpOffer { name, version, .. } = offer.get()?;
        let text = t!("agents.answers", name = name, version = version);
        Some(view! { <Note tone=Tone::Ok test="test-result">{text}</Note> })
    };
    let select = move |name, label, value: RwSignal<String>, pick: fn(AcpOffer) -> Vec<_>| {
        let choices = move || {
            let offered = offer.get().map(pick).into_iter().flatten();
            let mut choices = vec![(String::new(), t!("agents.its_default"))];
            choices.extend(offered.map(|AcpChoice { value, name }| (value, name)));
            if choices.iter().all(|choice| choice.0 != *value.read()) {
                choices.push((value.get(), value.get()));
            }
            choices
        };
        view! {
            <Field label>
                <Select name choices chosen=move || value.get() on_choose=move |id| value.set(id) />
            </Field>
        }
    };
    view! {
        <div class="row">
            <Button label=t!("settings.test") test="test-agent" disabled=testing.busy on_press=test />
            {move || testing.busy.get().then(|| Icon::Spinner.view())}
            <small class="grow">{t!("agents.test_hint")}</small>
        </div>
        <Problem error=testing.error />
        {result}
        <div class="pair">
            {select("acp_model", t!("agents.model"), fields.model, |offer| offer.models)}
            {select("acp_mode", t!("agents.mode"), fields.mode, |offer| offer.modes)}
        </div>
    }
}
