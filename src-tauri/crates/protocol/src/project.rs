//! A project: a folder, and what holds for every team that works on it.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Team, TeamOrigin, TeamSettings};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ProjectCard {
    /// With its links resolved. It is what tells one project from another.
    pub folder: String,
    /// The one that the user has given, or else the folder's.
    pub name: String,
    /// Convene has made the folder, for a team that has no project.
    pub is_scratch: bool,
    pub settings: ProjectSettings,
}

/// The settings that belong to a project, each with the same meaning as in [`TeamSettings`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase", default)]
pub struct ProjectSettings {
    pub checks: Vec<String>,
    pub off_limits: Vec<String>,
    pub setup: Option<String>,
    pub copy_files: Vec<String>,
    pub allowed_hosts: Vec<String>,
}

/// The limit on a project's notes, which go with every request.
pub const MAX_NOTES: u32 = 40;
pub const MAX_NOTE_LENGTH: u32 = 300;

/// Their keys in [`crate::SETTINGS`].
pub const PROJECT_SETTINGS: [&str; 5] = [
    "checks",
    "off_limits",
    "setup",
    "copy_files",
    "allowed_hosts",
];

impl TeamSettings {
    /// What the team says itself of any project that it works on, as a team file can.
    pub fn of_project(&self) -> ProjectSettings {
        ProjectSettings {
            checks: self.checks.clone(),
            off_limits: self.off_limits.clone(),
            setup: self.setup.clone(),
            copy_files: self.copy_files.clone(),
            allowed_hosts: self.allowed_hosts.clone(),
        }
    }

    /// The team's settings with these in the place of what it says itself.
    pub fn with(self, project: ProjectSettings) -> Self {
        let ProjectSettings {
            checks,
            off_limits,
            setup,
            copy_files,
            allowed_hosts,
        } = project;
        Self {
            checks,
            off_limits,
            setup,
            copy_files,
            allowed_hosts,
            ..self
        }
    }

    /// The settings for work on this project. What the team says itself wins, but nothing that the project has put off
    /// limits comes back within them.
    fn on(&self, project: &ProjectCard) -> Self {
        let usual = &project.settings;
        let or = |own: &Vec<String>, usual: &Vec<String>| {
            if own.is_empty() { usual } else { own }.clone()
        };
        let further = usual
            .off_limits
            .iter()
            .filter(|it| !self.off_limits.contains(it));
        Self {
            folder: Some(project.folder.clone()),
            checks: or(&self.checks, &usual.checks),
            off_limits: self.off_limits.iter().chain(further).cloned().collect(),
            setup: self.setup.clone().or_else(|| usual.setup.clone()),
            copy_files: or(&self.copy_files, &usual.copy_files),
            allowed_hosts: or(&self.allowed_hosts, &usual.allowed_hosts),
            ..self.clone()
        }
    }
}

impl Team {
    /// The team's settings for work on this project. A team file holds as it is written, but for what is off limits.
    pub fn settings_on(&self, project: &ProjectCard) -> TeamSettings {
        let united = self.settings.on(project);
        match self.origin {
            TeamOrigin::File { .. } => TeamSettings {
                folder: united.folder,
                off_limits: united.off_limits,
                ..self.settings.clone()
            },
            _ => united,
        }
    }
}
