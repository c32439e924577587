//! One of a team's settings in its form, by the kind of value that it takes.

use convene_protocol::{
    AppError, CONTROLLER_LINES, MAX_BOARD_DAYS, Network, Result, SETTINGS, SettingKind,
    TeamSettings,
};
use leptos::prelude::*;

use crate::{
    components::{Entry, Field, Switch, TextArea, TextField, VariantSelect},
    format,
    words::words,
};

/// Its kind decides which of the three signals is used.
#[derive(Clone, Copy)]
pub struct SettingField {
    pub key: &'static str,
    setting: SettingKind,
    pub text: RwSignal<String>,
    pub is_on: RwSignal<bool>,
    network: RwSignal<Network>,
}

impl SettingField {
    pub fn all(settings: &mut TeamSettings) -> Vec<Self> {
        let field = |&(key, setting)| {
            let (text, is_on) = (RwSignal::default(), RwSignal::default());
            let network = RwSignal::new(Network::Proxy);
            match setting {
                SettingKind::Switch(of) => is_on.set(*of(settings)),
                SettingKind::Count(of, _) => text.set(of(settings).to_string()),
                SettingKind::Limit(of) => text.set(format::limit_text(*of(settings))),
                SettingKind::Command(of) => text.set(of(settings).clone().unwrap_or_default()),
                SettingKind::List(of, _) => text.set(of(settings).join("\n")),
                SettingKind::Network(of) => network.set(*of(settings)),
            }
            Self {
                key,
                setting,
                text,
                is_on,
                network,
            }
        };
        SETTINGS.iter().map(field).collect()
    }

    pub fn read(self, settings: &mut TeamSettings) -> Result<()> {
        let text = self.text.read();
        match self.setting {
            SettingKind::Switch(of) => *of(settings) = self.is_on.get(),
            SettingKind::Count(of, _) => {
                *of(settings) = format::limit(&text)?.ok_or(AppError::NotPositive)?
            }
            SettingKind::Limit(of) => *of(settings) = format::limit(&text)?,
            SettingKind::Command(of) => *of(settings) = format::filled(&text),
            SettingKind::List(of, _) => *of(settings) = format::lines(&text),
            SettingKind::Network(of) => *of(settings) = self.network.get(),
        }
        Ok(())
    }

    pub fn view(self) -> AnyView {
        let (name, value) = (self.key, self.text);
        let (label, hint) = (
            words().text(&format!("teams.{name}")),
            format!("teams.{name}_hint"),
        );
        let limits = [
            ("most", &MAX_BOARD_DAYS as _),
            ("lines", &CONTROLLER_LINES as _),
        ];
        let hint = words().get(&hint).map(|_| words().format(&hint, &limits));
        let line = |entry, placeholder: String| {
            view! { <TextField name label=label.clone() nostrip:hint=hint.clone() value placeholder entry /> }.into_any()
        };
        match self.setting {
            SettingKind::Count(..) => line(Entry::Number, String::new()),
            SettingKind::Limit(_) => line(Entry::Number, t!("common.no_limit")),
            SettingKind::Command(_) => line(Entry::Code, String::new()),
            SettingKind::List(..) => view! { <TextArea name label nostrip:hint=hint value entry=Entry::Code /> }.into_any(),
            SettingKind::Switch(_) => view! { <Switch name label hint=hint.unwrap_or_default() value=self.is_on /> }.into_any(),
            SettingKind::Network(_) => view! {
                <Field label hint><VariantSelect name prefix="teams.network_" value=self.network /></Field>
            }
            .into_any(),
        }
    }
}
