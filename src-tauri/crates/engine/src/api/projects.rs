//! Projects and their settings.

use std::path::Path;

use convene_config::team_file::from_home;
use convene_flow::Input;
use convene_protocol::{
    AppError, FolderError, ProjectCard, Result, TeamSettings,
    command::{GetProject, ProjectDelete, ProjectSave},
};
use convene_store::{StoredChat, StoredProject};

use super::chat::unless_driven_elsewhere;
use crate::Engine;

impl Engine {
    pub async fn project(&self, GetProject { folder }: GetProject) -> Result<ProjectCard> {
        self.data.project(&self.project_folder(&folder)?)
    }

    pub async fn project_save(&self, request: ProjectSave) -> Result<ProjectCard> {
        let before = self
            .data
            .store
            .project(&self.project_folder(&request.folder)?)?;
        convene_flow::check_settings(&TeamSettings::default().with(request.settings.clone()))?;
        let project = StoredProject {
            name: request
                .name
                .map_or(before.name, |name| super::named(&name).ok()),
            settings: request.settings,
            folder: before.folder,
        };
        self.data.store.save_project(&project)?;
        self.data.announce(None);
        self.mend_runs(|chat| chat.folder.as_ref() == Some(&project.folder))
            .await?;
        Ok(self.data.project_card(project))
    }

    pub async fn project_delete(&self, ProjectDelete { folder }: ProjectDelete) -> Result<()> {
        if !self.data.store.delete_project(&folder)? {
            return Err(AppError::ProjectInUse.into());
        }
        self.data.announce(None);
        Ok(())
    }

    /// As a user has typed it. A known project's may be missing just now, as on a disk that is not mounted.
    pub(super) fn project_folder(&self, typed: &str) -> Result<String> {
        match self
            .data
            .store
            .projects()?
            .iter()
            .any(|it| it.folder == typed)
        {
            true => Ok(typed.to_owned()),
            false => real_folder(typed.trim(), self.data.user_home()),
        }
    }

    /// Gives the runs that are under way in these conversations the settings as they are now. See [`Input::EditTeam`].
    pub(super) async fn mend_runs(&self, is_meant: impl Fn(&StoredChat) -> bool) -> Result<()> {
        for chat in self.data.store.open_chats()?.into_iter().filter(is_meant) {
            if let Some(driver) = self.runs.latest_in(&chat.id)? {
                let settings = Box::new(self.settings_in(&chat)?);
                unless_driven_elsewhere(driver.submit(Input::EditTeam { settings }).await)?;
                self.check_start(&driver).await?;
            }
        }
        Ok(())
    }

    /// Its team's, on its project.
    pub(super) fn settings_in(&self, chat: &StoredChat) -> Result<TeamSettings> {
        let team = self.data.team_of(chat)?;
        Ok(team.settings_on(&self.data.project_of(&team, chat)?))
    }
}

pub(super) fn real_folder(typed: &str, home: Option<&Path>) -> Result<String> {
    let path = from_home(typed, home);
    let real = dunce::canonicalize(&path)
        .ok()
        .filter(|real| path.is_absolute() && real.is_dir());
    Ok(real
        .ok_or_else(|| FolderError::Missing {
            path: typed.to_owned(),
        })?
        .display()
        .to_string())
}
