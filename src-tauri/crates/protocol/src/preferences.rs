//! The window's preferences, and facts about the machine that it shows.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{EnumIter, IntoStaticStr};

use crate::{Notice, Sandbox, TeamId};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase", default)]
pub struct Preferences {
    /// `None` follows the system.
    pub language: Option<Language>,
    /// `None` follows the system.
    pub theme: Option<Theme>,
    pub active_team: Option<TeamId>,
    /// The one that the shortcut for a new conversation opens.
    pub default_team: Option<TeamId>,
    /// The width of the panel beside a team's chat, in pixels, once the user has dragged its edge.
    pub panel_width: Option<u32>,
    pub panel_closed: bool,
    /// A diff shows the old lines beside the new.
    pub split_diff: bool,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Language {
    En,
    Zh,
    Ja,
}

impl Language {
    /// Reads a locale such as `zh-Hans-CN` or `ja_JP.UTF-8`. Any other is English.
    pub fn of_locale(locale: &str) -> Self {
        match locale
            .split(['-', '_', '.'])
            .next()
            .map(str::to_ascii_lowercase)
            .as_deref()
        {
            Some("zh") => Self::Zh,
            Some("ja") => Self::Ja,
            _ => Self::En,
        }
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Theme {
    Light,
    Dark,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Machine {
    pub keychain: bool,
    pub sandbox: Sandbox,
    /// Why there is none, unless the user has turned it off.
    pub sandbox_problem: Option<crate::Error>,
    /// Node.js is installed, so the sample's checks can run.
    pub node: bool,
    pub data_folder: String,
    pub log_folder: String,
    /// What happened to the data as it was opened.
    pub notices: Vec<Notice>,
}
