//! Projects and their settings.

use convene_flow::Input;
use convene_protocol::{
    AppError, FolderError, ProjectCard, Result, TeamSettings,
    command::{GetProject, ProjectDelete, ProjectSave},
};
use convene_store::StoredChat;

use super::{chat::unless_driven_elsewhere, named};
use crate::Engine;

impl Engine {
    pub async fn project(&self, GetProject { folder }: GetProject) -> Result<ProjectCard> {
        self.data.project(&self.project_folder(&folder)?)
    }

    pub async fn project_save(&self, request: ProjectSave) -> Result<ProjectCard> {
        let folder = self.project_folder(&request.folder)?;
        let mut project = self.store().project(&folder)?;
        convene_flow::check_settings(&TeamSettings::default().with(request.settings.clone()))?;
        project.name = request.name.map_or(project.name, |it| named(&it).ok());
        project.settings = request.settings;
        self.store().save_project(&project)?;
        self.data.announce(None);
        self.mend_runs(|chat| chat.folder.as_ref() == Some(&project.folder))
            .await?;
        Ok(self.data.project_card(project))
    }

    pub async fn project_delete(&self, ProjectDelete { folder }: ProjectDelete) -> Result<()> {
        if !self.store().delete_project(&folder)? {
            return Err(AppError::ProjectInUse.into());
        }
        self.data.announce(None);
        Ok(())
    }

    /// Resolves a folder that a user has typed. A known project's may be missing just now, as on a disk that is not
    /// mounted.
    pub(super) fn project_folder(&self, typed: &str) -> Result<String> {
        match self.store().projects()?.iter().any(|it| it.folder == typed) {
            true => Ok(typed.to_owned()),
            false => self.real_folder(typed.trim()),
        }
    }

    pub(super) fn real_folder(&self, typed: &str) -> Result<String> {
        let path = self.data.typed_path(typed);
        match dunce::canonicalize(&path) {
            Ok(real) if path.is_absolute() && real.is_dir() => Ok(real.display().to_string()),
            _ => Err(FolderError::Missing { path: typed.into() }.into()),
        }
    }

    /// Gives the runs that are under way in these conversations the settings as they are now. See [`Input::EditTeam`].
    pub(super) async fn mend_runs(&self, is_meant: impl Fn(&StoredChat) -> bool) -> Result<()> {
        for chat in self.store().open_chats()?.into_iter().filter(is_meant) {
            if let Some(driver) = self.runs.latest_in(&chat.id)? {
                let settings = Box::new(self.settings_in(&chat)?);
                unless_driven_elsewhere(driver.submit(Input::EditTeam { settings }).await)?;
                self.check_start(&driver).await?;
            }
        }
        Ok(())
    }

    /// The settings of a conversation's team, on its project.
    pub(super) fn settings_in(&self, chat: &StoredChat) -> Result<TeamSettings> {
        let team = self.data.team_of(chat)?;
        Ok(team.settings_on(&self.data.project_of(&team, chat)?))
    }
}
