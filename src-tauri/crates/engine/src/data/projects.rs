//! Projects as the user sees them, and which one a conversation is on.

use std::{
    fs,
    path::{Path, PathBuf},
};

use convene_protocol::{InDataFolder, ProjectCard, Result, Team, TeamId};
use convene_store::{StoredChat, StoredProject};

use super::Data;

pub const SAMPLES: &str = "samples";
const SCRATCH: &str = "scratch";

impl Data {
    pub fn project(&self, folder: &str) -> Result<ProjectCard> {
        Ok(self.project_card(self.store.project(folder)?))
    }

    pub fn project_card(&self, project: StoredProject) -> ProjectCard {
        let path = Path::new(&project.folder);
        let own = path
            .file_name()
            .unwrap_or(path.as_os_str())
            .display()
            .to_string();
        let is_scratch = path.parent() == Some(&self.home.join(SCRATCH));
        // Such a folder is named by its team's id.
        let team = is_scratch.then(|| self.team(&own.as_str().into()).ok());
        let name = project.name.or(team.flatten().map(|team| team.name));
        ProjectCard {
            name: name.unwrap_or(own),
            is_scratch,
            settings: project.settings,
            folder: project.folder,
        }
    }

    /// A conversation's project, or before it has begun its team's, or else the team's scratch folder.
    pub fn project_of(&self, team: &Team, chat: &StoredChat) -> Result<ProjectCard> {
        if let Some(folder) = chat.folder.as_ref().or(team.settings.folder.as_ref()) {
            return self.project(folder);
        }
        let scratch = self.scratch_folder(&team.id);
        fs::create_dir_all(&scratch).in_data(&scratch)?;
        self.project(&scratch.display().to_string())
    }

    pub fn scratch_folder(&self, team: &TeamId) -> PathBuf {
        self.home.join(SCRATCH).join(team.as_str())
    }
}
