//! What a developer would see on opening a terminal in the project.

use convene_protocol::{Network, Sandbox, Suggestions, TeamSettings, text::one_line};
use serde::{Deserialize, Serialize};

use crate::brief::clip;

/// The greatest length of each list.
const MAX_CHARS: usize = 240;
const WHOLE_NETWORK: &str = "any host, and share the machine's ports with other tasks";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Surroundings {
    /// Such as `linux x86_64`.
    pub system: String,
    pub shell: String,
    /// In UTC, as `2026-01-31`.
    pub date: String,
    pub sandbox: Sandbox,
    /// The time limit of an agent's command.
    pub limit_minutes: u64,
    /// The project's folders, each ending in `/`, and then its files.
    pub top_level: Vec<String>,
    pub usual: Suggestions,
}

impl Surroundings {
    pub(crate) fn describe(&self, settings: &TeamSettings, has_commands: bool) -> String {
        let listed = |items: &[String], between| clip(&one_line(&items.join(between)), MAX_CHARS);
        let mut lines = vec![format!("{}. Today is {}.", self.system, self.date)];
        lines.push(match self.top_level.is_empty() {
            true => "The project is empty.".to_owned(),
            false => format!("Files: {}", listed(&self.top_level, " ")),
        });
        let checks = [&settings.checks, &self.usual.checks]
            .into_iter()
            .find(|it| !it.is_empty());
        lines.extend(checks.map(|it| format!("Its checks: {}", listed(it, "; "))));
        if has_commands {
            let network = match settings.network(settings.commands_network) {
                _ if !self.sandbox.confines_commands() => WHOLE_NETWORK,
                Network::Open => WHOLE_NETWORK,
                Network::Proxy => "package registries; for other hosts the user is asked",
                Network::Off => "no network",
            };
            lines.push(format!(
                "Commands: {}, {} minutes by default, the project's own programs on the PATH. They reach {network}.",
                self.shell, self.limit_minutes
            ));
        }
        lines.join("\n")
    }
}
