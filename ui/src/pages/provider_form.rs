//! Connecting a model, wherever the user finds that they need one.

use convene_protocol::{
    KeySource, PRESETS, Preset, Provider, ProviderKind, ProviderSettings, ProviderTested, Result,
    Secret, TestCall,
    command::{ProviderModels, ProviderSave, ProviderTest},
};
use leptos::{prelude::*, task::spawn_local};
use strum::IntoEnumIterator;

use super::{
    connection::Connecting,
    key_fields::{self, KeyFields, KeyInputs},
    model_facts::{FactsFields, FactsTable},
};
use crate::{
    app::App,
    bridge::call,
    components::{
        Dialog, Field, Form, ModelInput, Note, Select, TextField, TextKind, choice,
        focus_in_dialog, variant,
    },
    format,
    status::Tone,
    words::id_of,
};

#[derive(Clone, Copy)]
struct Fields {
    name: RwSignal<String>,
    kind: RwSignal<ProviderKind>,
    address: RwSignal<String>,
    key: KeyFields,
    max_parallel: RwSignal<String>,
    test_model: RwSignal<String>,
}

impl Fields {
    fn blank() -> Self {
        Self {
            name: RwSignal::default(),
            kind: RwSignal::new(ProviderKind::Openai),
            address: RwSignal::default(),
            key: KeyFields::default(),
            max_parallel: RwSignal::default(),
            test_model: RwSignal::default(),
        }
    }

    fn load(self, settings: ProviderSettings) {
        self.name.set(settings.name);
        self.kind.set(settings.kind);
        self.address.set(settings.base_url);
        self.max_parallel
            .set(format::limit_text(settings.max_parallel));
        self.key.load(settings.key);
        self.test_model.set(String::new());
    }

    fn fill(self, app: App, preset: &Preset) {
        self.key
            .variable
            .set(preset.key_variable.unwrap_or_default().to_owned());
        self.load(ProviderSettings {
            name: preset.name.to_owned(),
            kind: preset.kind,
            base_url: preset.base_url.to_owned(),
            key: match preset.key_variable {
                None => KeySource::None,
                Some(_) => key_fields::safest(app),
            },
            max_parallel: preset.max_parallel,
            models: Vec::new(),
        });
    }

    /// The connection alone: what is said of its models has fields of its own.
    fn read(self) -> Result<(ProviderSettings, Option<Secret>)> {
        let (source, key) = self.key.read();
        let settings = ProviderSettings {
            name: self.name.read().trim().to_owned(),
            kind: self.kind.get(),
            base_url: self.address.read().trim().to_owned(),
            key: source,
            max_parallel: format::limit(&self.max_parallel.read())?,
            models: Vec::new(),
        };
        Ok((settings, key))
    }
}

/// What the dialog has been opened to put right.
#[derive(Clone, Copy, PartialEq)]
pub enum FieldToFix {
    Key,
    Address,
}

#[component]
pub fn ProviderDialog(
    open: RwSignal<bool>,
    #[prop(optional)] provider: Option<Memo<Provider>>,
    #[prop(optional)] on_saved: Option<Callback<Provider>>,
    #[prop(optional)] to_fix: Option<FieldToFix>,
) -> impl IntoView {
    let title = match provider {
        Some(_) => t!("settings.edit_provider"),
        None => t!("settings.connect"),
    };
    view! {
        <Dialog open title test="provider-dialog">
            <ProviderForm open provider=provider.map(|provider| provider.get()) on_saved to_fix />
        </Dialog>
    }
}

#[component]
fn ProviderForm(
    open: RwSignal<bool>,
    provider: Option<Provider>,
    on_saved: Option<Callback<Provider>>,
    to_fix: Option<FieldToFix>,
) -> impl IntoView {
    let app = App::get();
    let id = StoredValue::new(provider.as_ref().map(|provider| provider.id.clone()));
    let is_new = provider.is_none();
    let is_missing = key_fields::is_missing(id.get_value().unwrap_or_default());
    let fields = Fields::blank();
    let known = provider.iter().flat_map(|it| &it.settings.models);
    let facts = FactsFields::new(known.cloned().collect());
    match provider {
        Some(Provider { mut settings, .. }) => {
            if to_fix == Some(FieldToFix::Key) && settings.key == KeySource::None {
                settings.key = untrack(|| key_fields::safest(app));
            }
            fields.load(settings);
        }
        None => fields.fill(app, &PRESETS[0]),
    }
    // A key must not be typed into the first field, which shows it.
    match to_fix {
        Some(FieldToFix::Key) => focus_in_dialog("[name=key], [name=variable]"),
        Some(FieldToFix::Address) => focus_in_dialog("[name=base_url]"),
        None => {}
    }

    let read = move || {
        let (id, (settings, key)) = (id.get_value(), fields.read()?);
        let model = format::filled(&fields.test_model.read());
        Result::Ok(ProviderTest {
            id,
            settings,
            key,
            model,
        })
    };
    let form = Connecting::new(open);
    let save = move || {
        let request = fields.read().and_then(|(mut settings, key)| {
            settings.models = facts.read()?;
            let id = id.get_value();
            Ok(ProviderSave { id, settings, key })
        });
        form.save(app, request, move |saved| {
            on_saved.inspect(|on_saved| on_saved.run(saved));
        });
    };
    let tested = Memo::new(move |_| form.reply(&read().ok()?));
    // Asked for beside the test, so that another model can be picked when the test's one fails.
    let listed = RwSignal::new((String::new(), Vec::new()));
    let test = move || {
        form.test(read());
        let Ok(ProviderTest {
            id, settings, key, ..
        }) = read()
        else {
            return;
        };
        spawn_local(async move {
            let address = settings.base_url.clone();
            // The test reports what goes wrong.
            let list = call(ProviderModels { id, settings, key }).await;
            listed.try_set((address, list.unwrap_or_default().models));
        });
    };
    let models = Signal::derive(move || match listed.get() {
        (address, models) if address == fields.address.read().trim() => models,
        _ => Vec::new(),
    });
    let preset = move |preset: &'static Preset| {
        view! {
            <button
                type="button"
                class="chip"
                data-test="preset"
                data-preset=preset.name
                aria-pressed=move || (*fields.address.read() == preset.base_url).to_string()
                on:click=move |_| fields.fill(app, preset)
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
        <Form test="provider-form" operation=form.saving on_submit=save>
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
                    placeholder=Signal::derive(move || address_example(&fields.name.read()))
                    kind=TextKind::Code
                />
                <TextField
                    name="max_parallel"
                    label=t!("settings.max_parallel")
                    value=fields.max_parallel
                    placeholder=t!("common.no_limit")
                    kind=TextKind::Number
                />
            </div>
            <KeyInputs fields=fields.key label=t!("settings.key") is_new is_missing />
            <Field label=t!("settings.test_model") hint=Some(t!("settings.test_model_hint"))>
                <ModelInput
                    name="test_model"
                    label=t!("settings.test_model")
                    value=fields.test_model
                    models
                    placeholder=t!("settings.suggested_model")
                />
            </Field>
            <FactsTable fields=facts offered=models />
            {move || tested.get().map(test_result)}
            {form.actions(["test-provider", "save-provider"], test)}
        </Form>
    }
}

/// Azure's preset has no address: each customer has their own.
fn address_example(name: &str) -> String {
    match name.starts_with("Azure") {
        true => t!("settings.azure_address"),
        false => String::new(),
    }
}

fn test_result(ProviderTested { list, call }: ProviderTested) -> impl IntoView {
    let (tone, text) = match call {
        Some(TestCall {
            model,
            called_tool: true,
        }) => (Tone::Ok, t!("settings.tool_called", model = model)),
        Some(TestCall { model, .. }) => (Tone::Warn, t!("settings.no_tool_called", model = model)),
        None => (Tone::Warn, t!("settings.nothing_to_call")),
    };
    view! {
        <Note tone test="test-result">
            <b>{t!("settings.connected", count = list.models.len())}</b>
            <div>{text}</div>
        </Note>
    }
}
