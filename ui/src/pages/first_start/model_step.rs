//! The first step: what was found, and which of its models to use.

use convene_protocol::{
    CodingAgent, Error, Find, Gateway, Presence, Provider, Result, command::Discover,
};
use leptos::{prelude::*, task::spawn_local};

use super::source::{Offer, Source, sources};
use crate::{
    app::{App, Page},
    bridge::call,
    components::{
        Button, Field, Icon, ModelInput, Note, Problem, Refused, Select, TextField, TextKind,
    },
    operation::Operation,
    pages::{
        agent_form::{Setup, confinement},
        gateway_form::{GatewayDialog, read_only},
        provider_form::ProviderDialog,
    },
    status::Tone,
};

#[derive(Clone, Copy, Default)]
pub struct ModelChoice {
    source: RwSignal<Option<Source>>,
    /// `None` until the source has answered.
    offer: RwSignal<Option<Result<Offer>>>,
    model: RwSignal<String>,
}

fn is_installed(source: &Source) -> bool {
    !matches!(source, Source::Program(program) if program.presence != Presence::Ready)
}

impl ModelChoice {
    /// `None` while it could not run a team.
    pub fn read(self) -> Option<(Source, String)> {
        let (source, model) = (self.source.get()?, self.model.read().trim().to_owned());
        let is_ready = if source.needs_a_choice() {
            !model.is_empty()
        } else {
            matches!(*self.offer.read(), Some(Ok(_)))
        };
        is_ready.then_some((source, model))
    }

    fn pick(self, app: App, source: Source) {
        self.model.try_set(String::new());
        self.offer.try_set(None);
        self.source.try_set(Some(source.clone()));
        if !is_installed(&source) {
            return;
        }
        spawn_local(async move {
            let offer = source.clone().ask(app).await;
            if self.source.try_get_untracked() != Some(Some(source)) {
                return;
            }
            if let Ok(Some(suggested)) = offer.as_ref().map(|offer| &offer.suggested) {
                self.model.set(suggested.clone());
            }
            self.offer.set(Some(offer));
        });
    }
}

#[component]
pub fn ModelStep(choice: ModelChoice) -> impl IntoView {
    let app = App::get();
    let finds = RwSignal::new(Vec::new());
    let looking = Operation::default();
    let look = move || {
        looking.run(async move {
            finds.try_set(call(Discover {}).await?);
            Ok(())
        });
    };
    untrack(look);
    let look_again = move || {
        look();
        // It may have been given a model, or have been started.
        if let Some(source) = choice.source.get().filter(|_| choice.read().is_none()) {
            choice.pick(app, source);
        }
    };
    let listed = Memo::new(move |_| sources(app, &finds.read()));
    let unreadable = Signal::derive(move || {
        let error = |find| match find {
            Find::Unreadable { error } => Some(error),
            _ => None,
        };
        finds
            .get()
            .into_iter()
            .filter_map(error)
            .collect::<Vec<Error>>()
    });
    let tile = move |(source, origin): (Source, String)| {
        let (name, picked) = (source.name(), source.clone());
        let is_picked = Memo::new(move |_| choice.source.read().as_ref() == Some(&source));
        view! {
            <button
                type="button"
                class="card tile row"
                data-test="source"
                data-name=name.clone()
                title=origin.clone()
                aria-pressed=move || is_picked.get().to_string()
                on:click=move |_| choice.pick(app, picked.clone())
            >
                <span class="grow lines">
                    <b class="clip">{name.clone()}</b>
                    <small class="clip">{origin.clone()}</small>
                </span>
                {move || is_picked.get().then(|| Icon::Check.view())}
            </button>
        }
    };
    let summary = move || match (looking.busy.get(), listed.read().is_empty()) {
        (true, _) => t!("start.looking"),
        (false, true) => t!("start.none_found"),
        (false, false) => t!("start.found"),
    };
    let connecting = RwSignal::new(false);
    let connected = move |saved: Provider| choice.pick(app, Source::Provider(saved.settings));
    let installed = Callback::new(move |program| {
        look();
        choice.pick(app, Source::Program(program));
    });
    view! {
        <p role="status" data-test="found">{summary}</p>
        <Problem error=looking.error />
        <Refused errors=unreadable />
        <Show when=move || !listed.read().is_empty()>
            <div class="presets" role="group" aria-label=t!("start.model")>
                {move || listed.get().into_iter().map(tile).collect_view()}
            </div>
        </Show>
        {move || choice.source.get().map(|source| view! { <Picked choice source installed /> })}
        <div class="row wrap">
            <Button
                label=t!("settings.connect")
                test="connect-model"
                icon=Icon::Plus
                on_press=move || connecting.set(true)
            />
            <Button
                label=t!("workspace.bring_agent")
                test="bring-agent"
                class="quiet"
                on_press=move || app.go(Page::NewAgent)
            />
            <Button
                label=t!("start.look_again")
                test="look-again"
                class="quiet"
                on_press=look_again
            />
        </div>
        <ProviderDialog open=connecting on_saved=Callback::new(connected) />
    }
}

#[component]
fn Picked(choice: ModelChoice, source: Source, installed: Callback<CodingAgent>) -> impl IntoView {
    let app = App::get();
    let is_gateway = matches!(source, Source::Gateway(_));
    let is_provider = matches!(source, Source::Provider(_));
    let (name, is_asked) = (StoredValue::new(source.name()), is_installed(&source));
    let connecting = RwSignal::new(false);
    let connected = move |saved: Gateway| choice.pick(app, Source::Gateway(saved.settings));
    // Not every server lists its models.
    let typed = move || {
        is_provider.then(|| {
            view! {
                <TextField
                    name="first_model"
                    label=t!("start.type_model")
                    value=choice.model
                    kind=TextKind::Code
                />
            }
        })
    };
    let answer = move || match choice.offer.get() {
        None => is_asked
            .then(|| t!("start.asking", name = name.get_value()))
            .map(|text| view! { <p class="muted" role="status">{text}</p> })
            .into_any(),
        Some(Err(error)) => view! {
            <Problem error=Some(error) />
            {typed()}
            {is_gateway.then(|| view! {
                <div>
                    <Button
                        label=t!("settings.add_gateway")
                        test="add-gateway"
                        on_press=move || connecting.set(true)
                    />
                </div>
            })}
        }
        .into_any(),
        Some(Ok(offer)) if offer.choices.is_empty() => (is_provider || is_gateway)
            .then(|| {
                view! {
                    <Note tone=Tone::Warn test="no-models">
                        {t!("start.no_models", name = name.get_value())}
                    </Note>
                    {typed()}
                }
            })
            .into_any(),
        Some(Ok(offer)) if is_provider => {
            let models = Vec::from_iter(offer.choices.into_iter().map(|(name, _)| name));
            view! {
                <Field label=t!("agents.model")>
                    <ModelInput name="first_model" label=t!("agents.model") value=choice.model models />
                </Field>
            }
            .into_any()
        }
        Some(Ok(Offer {
            mut choices,
            read_only: cause,
            ..
        })) => {
            if choices.len() > 1 && is_gateway {
                choices.insert(0, (String::new(), t!("start.choose")));
            }
            view! {
                <Field
                    label=if is_gateway { t!("agents.gateway_agent") } else { t!("agents.model") }
                >
                    <Select
                        name="first_model"
                        choices=move || choices.clone()
                        chosen=move || choice.model.get()
                        on_choose=move |model| choice.model.set(model)
                    />
                </Field>
                {read_only(cause.as_ref())}
            }
            .into_any()
        }
    };
    let is_unconfined =
        !(matches!(source, Source::Program(_)) && App::get().sandbox().confines_programs());
    let setup = match source {
        Source::Program(preset) => Some(view! { <Setup preset on_installed=installed /> }),
        _ => None,
    };
    view! {
        {answer}
        {setup}
        {(!is_provider).then(|| confinement(is_unconfined))}
        <GatewayDialog open=connecting on_saved=Callback::new(connected) />
    }
}
