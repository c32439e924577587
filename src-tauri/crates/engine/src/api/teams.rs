//! Making, changing and deleting teams.

use std::path::Path;

use convene_protocol::{
    AppError, ChatOwner, Result, Suggestions, Team, TeamDraft, TeamOrigin, TeamSettings,
    command::{FolderSuggest, TeamArchive, TeamCreate, TeamDuplicate, TeamUpdate},
};

use super::{free_name, named};
use crate::{Engine, new_id, now};

impl Engine {
    pub async fn team_create(&self, TeamCreate { draft }: TeamCreate) -> Result<Team> {
        let draft = self.checked(draft, None)?;
        self.save_team(new_team(draft))
    }

    /// A run that is under way keeps the settings that it began with, but see [`Input::EditTeam`].
    pub async fn team_update(&self, TeamUpdate { id, draft }: TeamUpdate) -> Result<Team> {
        let before = self.data.team(&id)?;
        let team = Team {
            id: before.id.clone(),
            origin: before.origin.clone(),
            created_at: before.created_at,
            ..new_team(self.checked(draft, Some(&before))?)
        };
        self.store().save_team(&team)?;
        let owner = ChatOwner::Team { id };
        // A conversation keeps its project, so the team goes on in a new one.
        if team.settings.folder != before.settings.folder {
            self.new_chat(&owner, None).await?;
        }
        self.data.announce(None);
        self.mend_runs(|chat| chat.owner == owner).await?;
        Ok(team)
    }

    pub async fn team_archive(&self, TeamArchive { id, archived }: TeamArchive) -> Result<()> {
        self.data.team(&id)?;
        let owner = ChatOwner::Team { id: id.clone() };
        let _held = self.locks.chats(&owner).await;
        let chats = self.store().open_chats()?;
        for chat in chats.iter().filter(|it| archived && it.owner == owner) {
            self.stop_chat(&chat.id).await?;
        }
        self.store().archive_team(&id, archived)?;
        self.data.announce(None);
        Ok(())
    }

    pub async fn team_duplicate(&self, request: TeamDuplicate) -> Result<Team> {
        let mut team = self.data.team(&request.id)?;
        let words = (self.translations)(request.language);
        let name = words.format("engine.copy_of", &[("name", &team.name)]);
        let taken = Vec::from_iter(self.store().teams()?.into_iter().map(|team| team.name));
        (team.id, team.name) = (new_id(), free_name(&name, &taken));
        let at = now();
        (team.origin, team.created_at, team.updated_at) = (TeamOrigin::Window, at, at);
        team.settings.grants.clear();
        self.save_team(team)
    }

    pub(super) fn save_team(&self, team: Team) -> Result<Team> {
        self.store().save_team(&team)?;
        self.data.announce(None);
        Ok(team)
    }

    pub async fn folder_suggest(&self, request: FolderSuggest) -> Result<Suggestions> {
        Ok(convene_workspace::suggest(Path::new(&request.folder)).await?)
    }

    /// Finds a team by its id, or by its name in any letter case.
    pub async fn team_named(&self, name: &str) -> Result<Team> {
        let mut teams = self.store().teams()?;
        teams.retain(|team| {
            team.id.as_str() == name || team.name.to_lowercase() == name.to_lowercase()
        });
        let team = name.to_owned();
        match (teams.pop(), teams.is_empty()) {
            (Some(found), true) => Ok(found),
            (Some(_), false) => Err(AppError::AmbiguousTeam { team }.into()),
            (None, _) => Err(AppError::TeamNotFound { team }.into()),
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
            Some(folder) => Some(self.real_folder(folder)?),
        };
        Ok(TeamDraft {
            name,
            controller_id: draft.controller_id,
            member_ids,
            settings: TeamSettings { folder, ..settings },
        })
    }
}

fn new_team(draft: TeamDraft) -> Team {
    let at = now();
    Team {
        id: new_id(),
        name: draft.name,
        controller_id: draft.controller_id,
        member_ids: draft.member_ids,
        settings: draft.settings,
        origin: TeamOrigin::Window,
        created_at: at,
        updated_at: at,
    }
}
