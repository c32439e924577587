//! A team's settings, and the table from which team files and the window's form know them.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Action, AgentId, MAX_BOARD_DAYS, Network, RoundtableSettings};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase", default)]
pub struct TeamSettings {
    /// Where its conversations begin unless the user names another project. With none, that is a
    /// scratch folder of its own. In a run, it is the project, and the rest is [`Self::on`] that.
    pub folder: Option<String>,
    /// Shell commands, run on the combined result.
    pub checks: Vec<String>,
    pub off_limits: Vec<String>,
    /// Per run; `None` sets no limit.
    pub budget_tokens: Option<u64>,
    /// Turns in flight.
    pub max_parallel: u32,
    /// Checks may run at the same time, because they share no database or port.
    pub parallel_checks: bool,
    /// A shell command that makes a fresh copy of the project ready for work.
    pub setup: Option<String>,
    /// Ignored files, such as `.env`, that each copy gets.
    pub copy_files: Vec<String>,
    /// Globs of the files whose secrets models may see.
    pub shared_secrets: Vec<String>,
    /// For checks and set-up.
    pub checks_network: Network,
    /// For agents' own commands.
    pub commands_network: Network,
    /// No remote models, no web tools, and no network for any command.
    pub local_only: bool,
    /// Loopback and private hosts that `fetch_url` may reach.
    pub allowed_hosts: Vec<String>,
    /// What the user has allowed for good.
    pub grants: Vec<Grant>,
    /// It converges, and approves its plans, by itself. Applying stays the user's.
    pub auto_approve: bool,
    /// The controller may own tasks of up to [`CONTROLLER_LINES`] changed lines. Alone, it may own any.
    pub controller_works: bool,
    /// Files and folders of the project that hold rules for agents, besides `AGENTS.md` and its like.
    pub rule_paths: Vec<String>,
    /// How long a board that is not pinned outlasts its run's last step.
    pub board_days: u32,
    pub roundtable: RoundtableSettings,
}

pub const CONTROLLER_LINES: u32 = 10;

impl Default for TeamSettings {
    fn default() -> Self {
        Self {
            folder: None,
            checks: Vec::new(),
            off_limits: Vec::new(),
            budget_tokens: Some(2_000_000),
            max_parallel: 8,
            parallel_checks: false,
            setup: None,
            copy_files: Vec::new(),
            shared_secrets: Vec::new(),
            checks_network: Network::Proxy,
            commands_network: Network::Proxy,
            local_only: false,
            allowed_hosts: Vec::new(),
            grants: Vec::new(),
            auto_approve: false,
            controller_works: false,
            rule_paths: vec![".cursor/rules".to_owned(), ".docs".to_owned()],
            board_days: 5,
            roundtable: RoundtableSettings::default(),
        }
    }
}

impl TeamSettings {
    /// The network that commands get, for which the user has `chosen` this one.
    pub fn network(&self, chosen: Network) -> Network {
        if self.local_only {
            Network::Off
        } else {
            chosen
        }
    }

    /// The rule paths that are there by default, and those that the user has written.
    pub fn usual_and_named_rules(&self) -> (&[String], &[String]) {
        let usual = Self::default().rule_paths;
        let is_kept = self.rule_paths.starts_with(&usual);
        self.rule_paths
            .split_at(if is_kept { usual.len() } else { 0 })
    }
}

/// One agent may take exactly this action without asking.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Grant {
    pub agent: AgentId,
    pub action: Action,
}

/// Leads to one field of the settings.
pub type Accessor<T> = fn(&mut TeamSettings) -> &mut T;

/// The kind of value that a setting takes, and its field.
#[derive(Clone, Copy)]
pub enum SettingKind {
    Switch(Accessor<bool>),
    /// From 1 to this.
    Count(Accessor<u32>, u32),
    /// 1 or more, or `None` for no limit.
    Limit(Accessor<Option<u64>>),
    Command(Accessor<Option<String>>),
    List(Accessor<Vec<String>>, ListOf),
    Network(Accessor<Network>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum ListOf {
    Texts,
    /// From the project's root.
    Paths,
    Globs,
}

/// Each by its key in a team file and in `teams.json`, in the order of the form. The folder, the
/// grants and the roundtable are not among them.
pub const SETTINGS: &[(&str, SettingKind)] = {
    use ListOf::{Globs, Paths, Texts};
    use SettingKind::{Command, Count, Limit, List, Network, Switch};
    &[
        ("checks", List(|it| &mut it.checks, Texts)),
        ("off_limits", List(|it| &mut it.off_limits, Globs)),
        ("budget_tokens", Limit(|it| &mut it.budget_tokens)),
        ("max_parallel", Count(|it| &mut it.max_parallel, u32::MAX)),
        ("setup", Command(|it| &mut it.setup)),
        ("copy_files", List(|it| &mut it.copy_files, Paths)),
        ("shared_secrets", List(|it| &mut it.shared_secrets, Globs)),
        ("rule_paths", List(|it| &mut it.rule_paths, Paths)),
        ("board_days", Count(|it| &mut it.board_days, MAX_BOARD_DAYS)),
        ("auto_approve", Switch(|it| &mut it.auto_approve)),
        ("controller_works", Switch(|it| &mut it.controller_works)),
        ("parallel_checks", Switch(|it| &mut it.parallel_checks)),
        ("local_only", Switch(|it| &mut it.local_only)),
        ("checks_network", Network(|it| &mut it.checks_network)),
        ("commands_network", Network(|it| &mut it.commands_network)),
        ("allowed_hosts", List(|it| &mut it.allowed_hosts, Texts)),
    ]
};

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_table_has_every_field() {
        let stored = serde_json::json!(TeamSettings::default());
        let fields = stored.as_object().unwrap().keys();
        let keys = SETTINGS.iter().map(|it| it.0);
        let keys = keys.chain(["folder", "grants", "roundtable"]);
        assert_eq!(
            BTreeSet::from_iter(keys.map(|it| it.replace('_', ""))),
            BTreeSet::from_iter(fields.map(|it| it.to_lowercase()))
        );
    }
}
