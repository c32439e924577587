//! One of a team's or a project's settings in its form, by the kind of value that it takes.

use convene_protocol::{
    AppError, CONTROLLER_LINES, MAX_BOARD_DAYS, Network, PROJECT_SETTINGS, Result, SETTINGS,
    SettingKind, TeamSettings,
};
use leptos::prelude::*;

use crate::{
    components::{Field, Switch, TextArea, TextField, TextKind, VariantSelect},
    format,
    words::words,
};

/// One setting's field, whose kind decides which of the three signals is used.
#[derive(Clone, Copy)]
pub struct SettingField {
    pub key: &'static str,
    setting: SettingKind,
    pub text: RwSignal<String>,
    pub is_on: RwSignal<bool>,
    network: RwSignal<Network>,
}

impl SettingField {
    /// The settings of a project, or the others.
    pub fn all(of_project: bool) -> Vec<Self> {
        let field = |&(key, setting)| Self {
            key,
            setting,
            text: RwSignal::default(),
            is_on: RwSignal::default(),
            network: RwSignal::default(),
        };
        SETTINGS
            .iter()
            .filter(|it| PROJECT_SETTINGS.contains(&it.0) == of_project)
            .map(field)
            .collect()
    }

    pub fn load(self, settings: &mut TeamSettings) {
        let text = self.text;
        match self.setting {
            SettingKind::Switch(of) => self.is_on.set(*of(settings)),
            SettingKind::Count(of, _) => text.set(of(settings).to_string()),
            SettingKind::Limit(of) => text.set(format::limit_text(*of(settings))),
            SettingKind::Command(of) => text.set(of(settings).clone().unwrap_or_default()),
            SettingKind::List(of, _) => text.set(of(settings).join("\n")),
            SettingKind::Network(of) => self.network.set(*of(settings)),
        }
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

    pub fn copy(self, from: &mut TeamSettings, to: &mut TeamSettings) {
        match self.setting {
            SettingKind::Switch(of) => *of(to) = *of(from),
            SettingKind::Count(of, _) => *of(to) = *of(from),
            SettingKind::Limit(of) => *of(to) = *of(from),
            SettingKind::Command(of) => of(to).clone_from(of(from)),
            SettingKind::List(of, _) => of(to).clone_from(of(from)),
            SettingKind::Network(of) => *of(to) = *of(from),
        }
    }

    pub fn view(self) -> AnyView {
        let (name, value) = (self.key, self.text);
        let label = words().text(&format!("teams.{name}"));
        let hint = format!("teams.{name}_hint");
        let limits = [
            ("most", &MAX_BOARD_DAYS as _),
            ("lines", &CONTROLLER_LINES as _),
        ];
        let hint = words().get(&hint).map(|_| words().format(&hint, &limits));
        let line = |kind, placeholder: String| {
            view! { <TextField name label=label.clone() nostrip:hint=hint.clone() value placeholder kind /> }.into_any()
        };
        match self.setting {
            SettingKind::Count(..) => line(TextKind::Number, String::new()),
            SettingKind::Limit(_) => line(TextKind::Number, t!("common.no_limit")),
            SettingKind::Command(_) => line(TextKind::Code, String::new()),
            SettingKind::List(..) => view! { <TextArea name label nostrip:hint=hint value kind=TextKind::Code /> }.into_any(),
            SettingKind::Switch(_) => view! { <Switch name label hint=hint.unwrap_or_default() value=self.is_on /> }.into_any(),
            SettingKind::Network(_) => view! {
                <Field label hint><VariantSelect name prefix="teams.network_" value=self.network /></Field>
            }
            .into_any(),
        }
    }
}
