//! Connecting a model, wherever the user finds that they need one.

use convene_protocol::{
    KeySource, PRESETS, Preset, Provider, ProviderKind, ProviderSettings, Result, Secret,
    command::{ProviderSave, ProviderTest},
};
use leptos::prelude::*;
use strum::{EnumIter, IntoEnumIterator, IntoStaticStr};

use super::model_facts::{FactsFields, FactsTable};
use crate::{
    app::App,
    bridge::call,
    components::{
        Button, Dialog, Entry, Field, Form, Icon, Note, Problem, Select, Submit, TextField, choice,
        codes, variant,
    },
    format,
    operation::Operation,
    status::Tone,
    words::id_of,
};

#[derive(Clone, Copy, Default, PartialEq, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
enum KeyPlace {
    Keychain,
    Environment,
    UntilQuit,
    #[default]
    None,
}

impl KeyPlace {
    fn is_typed(self) -> bool {
        matches!(self, Self::Keychain | Self::UntilQuit)
    }

    fn label(self) -> String {
        match self {
            Self::Keychain => t!("settings.key_keychain"),
            Self::Environment => t!("settings.key_environment"),
            Self::UntilQuit => t!("settings.key_until_quit"),
            Self::None => t!("settings.key_none"),
        }
    }
}

#[derive(Clone, Copy)]
struct Fields {
    name: RwSignal<String>,
    kind: RwSignal<ProviderKind>,
    address: RwSignal<String>,
    place: RwSignal<KeyPlace>,
    key: RwSignal<String>,
    variable: RwSignal<String>,
    max_parallel: RwSignal<String>,
}

impl Fields {
    fn blank() -> Self {
        Self {
            name: RwSignal::default(),
            kind: RwSignal::new(ProviderKind::Openai),
            address: RwSignal::default(),
            place: RwSignal::default(),
            key: RwSignal::default(),
            variable: RwSignal::default(),
            max_parallel: RwSignal::default(),
        }
    }

    fn load(self, settings: ProviderSettings) {
        self.name.set(settings.name);
        self.kind.set(settings.kind);
        self.address.set(settings.base_url);
        self.max_parallel
            .set(format::limit_text(settings.max_parallel));
        self.place.set(match settings.key {
            KeySource::None => KeyPlace::None,
            KeySource::Keychain => KeyPlace::Keychain,
            KeySource::UntilQuit => KeyPlace::UntilQuit,
            KeySource::Environment { variable } => {
                self.variable.set(variable);
                KeyPlace::Environment
            }
        });
    }

    fn fill(self, preset: &Preset, keychain: bool) {
        self.variable
            .set(preset.key_variable.unwrap_or_default().to_owned());
        self.load(ProviderSettings {
            name: preset.name.to_owned(),
            kind: preset.kind,
            base_url: preset.base_url.to_owned(),
            key: match preset.key_variable {
                None => KeySource::None,
                Some(_) if keychain => KeySource::Keychain,
                Some(_) => KeySource::UntilQuit,
            },
            max_parallel: preset.max_parallel,
            models: Vec::new(),
        });
    }

    /// The connection alone: what is said of its models has fields of its own.
    fn read(self) -> Result<(ProviderSettings, Option<Secret>)> {
        let place = self.place.get();
        let settings = ProviderSettings {
            name: self.name.read().trim().to_owned(),
            kind: self.kind.get(),
            base_url: self.address.read().trim().to_owned(),
            key: match place {
                KeyPlace::None => KeySource::None,
                KeyPlace::Keychain => KeySource::Keychain,
                KeyPlace::UntilQuit => KeySource::UntilQuit,
                KeyPlace::Environment => KeySource::Environment {
                    variable: self.variable.read().trim().to_owned(),
                },
            },
            max_parallel: format::limit(&self.max_parallel.read())?,
            models: Vec::new(),
        };
        let key = format::filled(&self.key.read()).filter(|_| place.is_typed());
        Ok((settings, key.as_deref().map(Secret::new)))
    }
}

#[component]
pub fn ProviderDialog(
    open: RwSignal<bool>,
    #[prop(optional)] provider: Option<Memo<Provider>>,
) -> impl IntoView {
    let title = match provider {
        Some(_) => t!("settings.edit_provider"),
        None => t!("settings.connect"),
    };
    view! {
        <Dialog open title test="provider-dialog">
            <ProviderForm open provider=provider.map(|provider| provider.get()) />
        </Dialog>
    }
}

#[component]
fn ProviderForm(open: RwSignal<bool>, provider: Option<Provider>) -> impl IntoView {
    let app = App::get();
    let keychain = Memo::new(move |_| {
        app.machine
            .read()
            .as_ref()
            .is_none_or(|machine| machine.keychain)
    });
    let id = StoredValue::new(provider.as_ref().map(|provider| provider.id.clone()));
    let is_new = provider.is_none();
    let fields = Fields::blank();
    let known = provider.iter().flat_map(|it| &it.settings.models);
    let facts = FactsFields::new(known.cloned().collect());
    match provider {
        Some(provider) => fields.load(provider.settings),
        None => fields.fill(&PRESETS[0], keychain.get()),
    }

    let (testing, saving) = (Operation::default(), Operation::default());
    // What was tested, so that its models show only while the form still says the same.
    let tested = RwSignal::new(None);
    let test = move || {
        let (id, form) = (id.get_value(), fields.read());
        tested.set(None);
        saving.error.set(None);
        testing.run(async move {
            let (settings, key) = form.clone()?;
            let models = call(ProviderTest { id, settings, key }).await?;
            tested.try_set(Some((form, models)));
            Ok(())
        });
    };
    let providers = App::get().providers;
    let save = move || {
        let (id, form, models) = (id.get_value(), fields.read(), facts.read());
        testing.error.set(None);
        saving.run(async move {
            let (mut settings, key) = form?;
            settings.models = models?;
            let saved = call(ProviderSave { id, settings, key }).await?;
            // A form that is opened before the update arrives must not start from the old settings.
            providers.update(|all| {
                if let Some(known) = all.iter_mut().find(|known| known.id == saved.id) {
                    *known = saved;
                }
            });
            open.try_set(false);
            Ok(())
        });
    };
    let offered = Memo::new(move |_| {
        let (form, models) = tested.get()?;
        (form == fields.read()).then_some(models)
    });
    let models = move || {
        let models = offered.get()?;
        Some(view! {
            <Note tone=Tone::Ok test="test-result">
                <b>{t!("settings.connected", count = models.len())}</b>
                <div class="model-list">{codes(&models)}</div>
            </Note>
        })
    };
    let preset = move |preset: &'static Preset| {
        view! {
            <button
                type="button"
                class="chip"
                data-test="preset"
                data-preset=preset.name
                aria-pressed=move || (*fields.address.read() == preset.base_url).to_string()
                on:click=move |_| fields.fill(preset, keychain.get())
            >
                {preset.name}
            </button>
        }
    };
    let kinds = || {
        let offered = ProviderKind::iter().filter(|kind| *kind != ProviderKind::Sample);
        offered.map(|kind| choice("settings.kind_", kind)).collect()
    };

    view! {
        <Form test="provider-form" operation=saving on_submit=save>
            {is_new.then(|| view! {
                <div class="row wrap chips" role="group" aria-label=t!("settings.presets")>
                    {PRESETS.iter().map(preset).collect_view()}
                </div>
            })}
            <div class="pair">
                <TextField name="name" label=t!("common.name") value=fields.name />
                <Field label=t!("settings.kind")>
                    <Select
                        name="kind"
                        choices=kinds
                        chosen=move || id_of(fields.kind.get()).to_owned()
                        on_choose=move |id| {
                            fields.kind.set(variant(&id).unwrap_or(ProviderKind::Openai))
                        }
                    />
                </Field>
            </div>
            <div class="pair uneven">
                <TextField
                    name="base_url"
                    label=t!("settings.address")
                    value=fields.address
                    entry=Entry::Code
                />
                <TextField
                    name="max_parallel"
                    label=t!("settings.max_parallel")
                    value=fields.max_parallel
                    placeholder=t!("common.no_limit")
                    entry=Entry::Number
                />
            </div>
            <KeyFields fields keychain is_new />
            <FactsTable fields=facts offered />
            {models}
            <Problem error=testing.error />
            <Problem error=saving.error />
            <div class="actions">
                <Button
                    label=t!("settings.test")
                    test="test-provider"
                    disabled=testing.busy
                    on_press=test
                />
                <span class="grow muted">
                    {move || testing.busy.get().then(|| Icon::Spinner.view())}
                </span>
                <Button label=t!("common.cancel") test="cancel" on_press=move || open.set(false) />
                <Submit label=t!("common.save") test="save-provider" disabled=saving.busy />
            </div>
        </Form>
    }
}

#[component]
fn KeyFields(fields: Fields, keychain: Memo<bool>, is_new: bool) -> impl IntoView {
    let place = fields.place;
    let places = move || {
        let offered =
            |each: &KeyPlace| *each != KeyPlace::Keychain || keychain.get() || *each == place.get();
        let places = KeyPlace::iter().filter(offered);
        places
            .map(|place| (id_of(place).to_owned(), place.label()))
            .collect()
    };
    let key_placeholder = move || {
        if is_new {
            String::new()
        } else {
            t!("settings.key_kept")
        }
    };
    view! {
        <div class="pair">
            <Field label=t!("settings.key_source")>
                <Select
                    name="key_source"
                    choices=places
                    chosen=move || id_of(place.get()).to_owned()
                    on_choose=move |id| place.set(variant(&id).unwrap_or_default())
                />
            </Field>
            <Show when=move || place.get().is_typed()>
                <TextField
                    name="key"
                    label=t!("settings.key")
                    value=fields.key
                    entry=Entry::Secret
                    placeholder=key_placeholder()
                />
            </Show>
            <Show when=move || place.get() == KeyPlace::Environment>
                <TextField
                    name="variable"
                    label=t!("settings.variable")
                    value=fields.variable
                    entry=Entry::Code
                />
            </Show>
        </div>
        <Show when=move || !keychain.get() && place.get() != KeyPlace::None>
            <Note tone=Tone::Neutral test="no-keychain">{t!("settings.no_keychain")}</Note>
        </Show>
    }
}
