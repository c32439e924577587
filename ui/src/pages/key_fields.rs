//! Where the key of a provider, a gateway or an MCP server is kept, and the key itself.

use convene_protocol::{Change, KeySource, ProviderId, Secret, command::ProvidersWithoutKey};
use leptos::prelude::*;
use strum::{EnumIter, IntoEnumIterator, IntoStaticStr};

use crate::{
    app::App,
    bridge::call,
    components::{Field, Note, Select, TextField, TextKind, variant},
    format,
    status::Tone,
    updates::watch,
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

pub fn describe(source: KeySource) -> String {
    match source {
        KeySource::None => KeyPlace::None.label(),
        KeySource::Keychain => KeyPlace::Keychain.label(),
        KeySource::UntilQuit => KeyPlace::UntilQuit.label(),
        KeySource::Environment { variable } => variable,
    }
}

/// Whether a provider's key is gone, as one that was kept until quitting is after a restart.
pub fn is_missing(provider: ProviderId) -> ReadSignal<bool> {
    let (is_missing, set) = signal(false);
    // It reads what the workspace reads, which reports a failure.
    watch(
        |change| *change == Change::Workspace,
        async move || {
            set.try_set(call(ProvidersWithoutKey {}).await?.contains(&provider));
            Ok(())
        },
    );
    is_missing
}

fn has_keychain(app: App) -> bool {
    let machine = app.machine.read();
    machine.as_ref().is_none_or(|machine| machine.keychain)
}

/// The best place that this machine has for a key that is typed in.
pub fn safest(app: App) -> KeySource {
    if has_keychain(app) {
        KeySource::Keychain
    } else {
        KeySource::UntilQuit
    }
}

/// Moves a key that is meant for the keychain elsewhere, on a machine that has none.
pub fn fit(app: App, source: &mut KeySource) {
    if *source == KeySource::Keychain {
        *source = untrack(|| safest(app));
    }
}

#[derive(Clone, Copy, Default)]
pub struct KeyFields {
    place: RwSignal<KeyPlace>,
    key: RwSignal<String>,
    pub variable: RwSignal<String>,
}

impl KeyFields {
    pub fn load(self, source: KeySource) {
        self.place.set(match source {
            KeySource::None => KeyPlace::None,
            KeySource::Keychain => KeyPlace::Keychain,
            KeySource::UntilQuit => KeyPlace::UntilQuit,
            KeySource::Environment { variable } => {
                self.variable.set(variable);
                KeyPlace::Environment
            }
        });
    }

    pub fn read(self) -> (KeySource, Option<Secret>) {
        let place = self.place.get();
        let source = match place {
            KeyPlace::None => KeySource::None,
            KeyPlace::Keychain => KeySource::Keychain,
            KeyPlace::UntilQuit => KeySource::UntilQuit,
            KeyPlace::Environment => KeySource::Environment {
                variable: self.variable.read().trim().to_owned(),
            },
        };
        let key = format::filled(&self.key.read()).filter(|_| place.is_typed());
        (source, key.as_deref().map(Secret::new))
    }
}

/// `label` is what its holder calls the key.
#[component]
pub fn KeyInputs(
    fields: KeyFields,
    label: String,
    is_new: bool,
    #[prop(optional, into)] is_missing: Signal<bool>,
) -> impl IntoView {
    let app = App::get();
    let place = fields.place;
    let places = move || {
        let offered = |each: &KeyPlace| {
            *each != KeyPlace::Keychain || has_keychain(app) || *each == place.get()
        };
        let places = KeyPlace::iter().filter(offered);
        places
            .map(|place| (id_of(place).to_owned(), place.label()))
            .collect()
    };
    let placeholder = move || {
        if is_new {
            String::new()
        } else if is_missing.get() {
            t!("settings.key_enter_again")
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
                    label=label.clone()
                    value=fields.key
                    kind=TextKind::Secret
                    placeholder=Signal::derive(placeholder)
                />
            </Show>
            <Show when=move || place.get() == KeyPlace::Environment>
                <TextField
                    name="variable"
                    label=t!("settings.variable")
                    value=fields.variable
                    kind=TextKind::Code
                />
            </Show>
        </div>
        <Show when=move || !has_keychain(app) && place.get() != KeyPlace::None>
            <Note tone=Tone::Neutral test="no-keychain">{t!("settings.no_keychain")}</Note>
        </Show>
    }
}
