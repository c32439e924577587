//! A provider, and a model that is picked from its list or typed.

use std::sync::atomic::{AtomicU32, Ordering};

use convene_protocol::{ModelList, ModelRef, ProviderId, command::ProviderModels};
use leptos::{prelude::*, task::spawn_local};

use super::provider_form::ProviderDialog;
use crate::{
    app::App,
    bridge::call,
    components::{Button, ModelInput, Note, Select},
    format,
    status::Tone,
    words::words,
};

#[derive(Clone, Copy)]
pub struct ModelFields {
    pub key: u32,
    provider: RwSignal<Option<ProviderId>>,
    model: RwSignal<String>,
    /// Whether an empty field takes the provider's suggestion.
    is_suggested: bool,
}

impl ModelFields {
    /// A picker that with no model starts at the first provider, whenever there comes to be one.
    pub fn new(model: Option<ModelRef>) -> Self {
        static KEYS: AtomicU32 = AtomicU32::new(0);
        let (provider, model) = model.map(|model| (model.provider, model.model)).unzip();
        Self {
            key: KEYS.fetch_add(1, Ordering::Relaxed),
            provider: RwSignal::new(provider),
            model: RwSignal::new(model.unwrap_or_default()),
            is_suggested: true,
        }
    }

    /// A picker that stays empty until the user picks a model.
    pub fn blank() -> Self {
        Self {
            is_suggested: false,
            ..Self::new(None)
        }
    }

    /// Starts at the model of the newest agent that has a working one: likely the one wanted again.
    pub fn likely(app: App) -> Self {
        let providers = app.providers.read();
        let agents = app.agents().into_iter().map(|card| card.agent);
        let models = agents.filter_map(|agent| {
            Some((agent.created_at, agent.settings.models.into_iter().next()?))
        });
        let usable = models.filter(|(_, model)| {
            providers
                .iter()
                .any(|provider| provider.id == model.provider)
        });
        Self::new(usable.max_by_key(|(at, _)| *at).map(|(_, model)| model))
    }

    pub fn provider(self, app: App) -> Option<ProviderId> {
        let first = || Some(app.providers.read().first()?.id.clone());
        self.provider.get().or_else(first)
    }

    pub fn read(self, app: App) -> Option<ModelRef> {
        Some(ModelRef {
            provider: self.provider(app)?,
            model: format::filled(&self.model.read())?,
        })
    }
}

#[component]
pub fn ModelPicker(fields: ModelFields) -> impl IntoView {
    let app = App::get();
    let chosen = Memo::new(move |_| fields.provider(app));
    let provider = Memo::new(move |_| {
        let chosen = chosen.get()?;
        app.providers
            .read()
            .iter()
            .find(|provider| provider.id == chosen)
            .cloned()
    });
    let listing = RwSignal::new(Ok(ModelList::default()));
    Effect::new(move || {
        listing.set(Ok(ModelList::default()));
        let Some(asked) = provider.get() else { return };
        spawn_local(async move {
            let (id, settings) = (Some(asked.id.clone()), asked.settings.clone());
            let list = call(ProviderModels {
                id,
                settings,
                key: None,
            })
            .await;
            if provider.try_get_untracked() != Some(Some(asked)) {
                return;
            }
            if let Ok(ModelList {
                suggested: Some(model),
                ..
            }) = &list
                && fields.is_suggested
                && fields.model.read_untracked().is_empty()
            {
                fields.model.set(model.clone());
            }
            listing.set(list);
        });
    });

    let providers = move || {
        let known = app.providers.get().into_iter();
        let known = known.map(|provider| (provider.id.to_string(), provider.settings.name));
        // The sample's script, or a provider that has been deleted.
        let other = chosen.get().filter(|_| provider.read().is_none());
        known
            .chain(other.map(|id| (id.to_string(), t!("agents.other_provider"))))
            .collect()
    };
    let models = Signal::derive(move || listing.get().unwrap_or_default().models);
    view! {
        <div class="grow model-picker">
            <Select
                name="provider"
                label=t!("agents.provider")
                choices=providers
                chosen=move || chosen.get().unwrap_or_default().to_string()
                on_choose=move |id| fields.provider.set(Some(id.into()))
            />
            <ModelInput name="model" label=t!("agents.model") value=fields.model models />
            {move || listing.get().err().map(|error| view! {
                <small class="warn">{words().error(&error)}</small>
            })}
        </div>
    }
}

/// Offers to connect a model without leaving the form, while there is none.
#[component]
pub fn ConnectFirst() -> impl IntoView {
    let app = App::get();
    let connecting = RwSignal::new(false);
    view! {
        <Show when=move || app.providers.read().is_empty()>
            <Note tone=Tone::Neutral test="no-provider">
                <div class="row wrap">
                    <span class="grow">{t!("agents.connect_first")}</span>
                    <Button
                        label=t!("settings.connect")
                        test="connect-model"
                        on_press=move || connecting.set(true)
                    />
                </div>
            </Note>
        </Show>
        <ProviderDialog open=connecting />
    }
}
