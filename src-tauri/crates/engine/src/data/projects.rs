//! Projects as the user sees them, and which one a conversation is on.

use std::{
    fs,
    path::{Path, PathBuf},
};

use convene_protocol::{AppError, ProjectCard, Result, Team, TeamId};
use convene_store::{StoredChat, StoredProject};

use super::Data;

pub const SAMPLES: &str = "samples";
const SCRATCH: &str = "scratch";

impl Data {
    pub fn project(&self, folder: &str) -> Result<ProjectCard> {
        Ok(self.project_card(self.store.project(folder)?))
    }

    pub fn project_card(
        &self,
        StoredProject {
            folder,
            name,
            settings,
        }: StoredProject,
    ) -> ProjectCard {
        let path = Path::new(&folder);
        let own = || {
            path.file_name()
                .map_or(folder.clone(), |it| it.display().to_string())
        };
        let is_scratch = path.parent() == Some(&self.home.join(SCRATCH));
        // Such a folder is named by its team's id.
        let team = || {
            self.store
                .team(&own().into())
                .ok()
                .flatten()
                .map(|team| team.name)
        };
        let name = name
            .or_else(|| is_scratch.then(team).flatten())
            .unwrap_or_else(own);
        ProjectCard {
            name,
            is_scratch,
            settings,
            folder,
        }
    }

    /// Its own, or before it has begun its team's, or else the team's scratch folder.
    pub fn project_of(&self, team: &Team, chat: &StoredChat) -> Result<ProjectCard> {
        if let Some(folder) = chat.folder.as_ref().or(team.settings.folder.as_ref()) {
            return self.project(folder);
        }
        let scratch = self.scratch_folder(&team.id);
        fs::create_dir_all(&scratch).map_err(|error| AppError::data_folder(&scratch, error))?;
        self.project(&scratch.display().to_string())
    }

    pub fn scratch_folder(&self, team: &TeamId) -> PathBuf {
        self.home.join(SCRATCH).join(team.as_str())
    }
}
