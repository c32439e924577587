//! What a developer would see on opening a terminal in the project.

use convene_protocol::{
    Access, Network, Permissions, Sandbox, Suggestions, TeamSettings, text::one_line,
};
use serde::{Deserialize, Serialize};

use crate::brief::clip;

/// Of each list.
const MAX_CHARS: usize = 240;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Surroundings {
    /// Such as `linux x86_64`.
    pub system: String,
    pub shell: String,
    /// In UTC, as `2026-01-31`.
    pub date: String,
    pub sandbox: Sandbox,
    /// Of an agent's command.
    pub limit_minutes: u64,
    /// The project's folders, each ending in `/`, and then its files.
    pub top_level: Vec<String>,
    pub usual: Suggestions,
}

impl Surroundings {
    pub(super) fn describe(&self, settings: &TeamSettings, permissions: Permissions) -> String {
        let listed = |items: &[String], between| clip(&one_line(&items.join(between)), MAX_CHARS);
        let mut lines = vec![format!("{}. Today is {}.", self.system, self.date)];
        lines.push(match self.top_level.is_empty() {
            true => "The project is empty.".to_owned(),
            false => format!("The project has: {}", listed(&self.top_level, " ")),
        });
        let checks = [&settings.checks, &self.usual.checks]
            .into_iter()
            .find(|it| !it.is_empty());
        lines.extend(checks.map(|it| format!("Its checks: {}", listed(it, "; "))));
        if permissions.commands != Access::Deny {
            let network = match settings.network(settings.commands_network) {
                _ if self.sandbox == Sandbox::None => "any host",
                Network::Open => "any host",
                Network::Proxy => "package registries; for another host the user is asked",
                Network::Off => "no network",
            };
            lines.push(format!(
                "Commands run in {}, for {} minutes unless you ask for more, with the project's virtual environment \
                 and node_modules/.bin on the PATH. They reach {network}.",
                self.shell, self.limit_minutes
            ));
        }
        lines.join("\n")
    }
}
