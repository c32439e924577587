//! Making, changing and deleting teams.

use std::path::Path;

use convene_protocol::{
    AppError, ChatOwner, Result, Suggestions, Team, TeamDraft, TeamOrigin, TeamSettings,
    command::{FolderSuggest, TeamArchive, TeamCreate, TeamDuplicate, TeamUpdate},
};

use super::{free_name, named, projects::real_folder};
use crate::{Engine, locks::Lockable, new_id, now};

impl Engine {
    pub async fn team_create(&self, TeamCreate { draft }: TeamCreate) -> Result<Team> {
        let TeamDraft {
            name,
            controller_id,
            member_ids,
            settings,
        } = self.checked(draft, None)?;
        let at = now();
        let team = Team {
            id: new_id(),
            name,
            controller_id,
            member_ids,
            settings,
            origin: TeamOrigin::Window,
            created_at: at,
            updated_at: at,
        };
        self.data.store.save_team(&team)?;
        self.data.announce(None);
        Ok(team)
    }

    /// A run that is under way keeps the settings that it began with, but see [`Input::EditTeam`].
    pub async fn team_update(&self, TeamUpdate { id, draft }: TeamUpdate) -> Result<Team> {
        let before = self.data.team(&id)?;
        let TeamDraft {
            name,
            controller_id,
            member_ids,
            settings,
        } = self.checked(draft, Some(&before))?;
        let moved = settings.folder != before.settings.folder;
        let team = Team {
            name,
            controller_id,
            member_ids,
            settings,
            updated_at: now(),
            ..before
        };
        self.data.store.save_team(&team)?;
        let owner = ChatOwner::Team { id };
        // A conversation keeps its project, so the team goes on in a new one.
        if moved {
            self.new_chat(&owner, None).await?;
        }
        self.data.announce(None);
        self.mend_runs(|chat| chat.owner == owner).await?;
        Ok(team)
    }

    pub async fn team_archive(&self, TeamArchive { id, archived }: TeamArchive) -> Result<()> {
        self.data.team(&id)?;
        let owner = ChatOwner::Team { id: id.clone() };
        let _held = self.locks.hold(Lockable::Chats(owner.clone())).await;
        for chat in self
            .data
            .store
            .open_chats()?
            .iter()
            .filter(|it| archived && it.owner == owner)
        {
            self.stop_chat(&chat.id).await?;
        }
        self.data.store.archive_team(&id, archived)?;
        self.data.announce(None);
        Ok(())
    }

    pub async fn team_duplicate(
        &self,
        TeamDuplicate { id, language }: TeamDuplicate,
    ) -> Result<Team> {
        let original = self.data.team(&id)?;
        let name =
            (self.translations)(language).format("engine.copy_of", &[("name", &original.name)]);
        let taken = Vec::from_iter(self.data.store.teams()?.into_iter().map(|team| team.name));
        let at = now();
        let team = Team {
            id: new_id(),
            name: free_name(&name, &taken),
            settings: TeamSettings {
                grants: Vec::new(),
                ..original.settings
            },
            origin: TeamOrigin::Window,
            created_at: at,
            updated_at: at,
            ..original
        };
        self.data.store.save_team(&team)?;
        self.data.announce(None);
        Ok(team)
    }

    pub async fn folder_suggest(
        &self,
        FolderSuggest { folder }: FolderSuggest,
    ) -> Result<Suggestions> {
        Ok(convene_workspace::suggest(Path::new(&folder)).await?)
    }

    /// By its id, or by its name in any letter case.
    pub async fn team_named(&self, name: &str) -> Result<Team> {
        let mut teams = self.data.store.teams()?;
        teams.retain(|team| {
            team.id.as_str() == name || team.name.to_lowercase() == name.to_lowercase()
        });
        match (teams.pop(), teams.is_empty()) {
            (Some(team), true) => Ok(team),
            (Some(_), false) => Err(AppError::AmbiguousTeam {
                team: name.to_owned(),
            }
            .into()),
            (None, _) => Err(AppError::TeamNotFound {
                team: name.to_owned(),
            }
            .into()),
        }
    }

    /// What was so `before` may stay so, such as a seat whose agent is gone.
    fn checked(&self, draft: TeamDraft, before: Option<&Team>) -> Result<TeamDraft> {
        let name = named(&draft.name)?;
        let mut member_ids = Vec::new();
        for id in draft.member_ids {
            if !before.is_some_and(|team| team.member_ids.contains(&id)) {
                self.data.agent(&id)?;
            }
            if !member_ids.contains(&id) {
                member_ids.push(id);
            }
        }
        if member_ids.is_empty() {
            return Err(AppError::NoMembers.into());
        }
        if !member_ids.contains(&draft.controller_id) {
            return Err(AppError::ControllerNotMember.into());
        }
        let settings = draft.settings;
        convene_flow::check_settings(&settings)?;
        let folder = match settings.folder.as_deref().map(str::trim) {
            None | Some("") => None,
            kept if kept == before.and_then(|team| team.settings.folder.as_deref()) => {
                settings.folder.clone()
            }
            Some(folder) => Some(real_folder(folder, self.data.user_home())?),
        };
        Ok(TeamDraft {
            name,
            controller_id: draft.controller_id,
            member_ids,
            settings: TeamSettings { folder, ..settings },
        })
    }
}
