//! Making, changing and deleting teams.

use std::{collections::BTreeSet, fs, path::Path};

use convene_config::team_file::from_home;
use convene_flow::{Input, Run};
use convene_protocol::{
    AppError, FolderError, Result, RunId, Suggestions, Team, TeamDraft, TeamId, TeamOrigin,
    TeamSettings,
    command::{FolderSuggest, TeamArchive, TeamCreate, TeamDelete, TeamDuplicate, TeamUpdate},
};
use convene_workspace::Project;

use super::{chat::unless_driven_elsewhere, free_name, named, note_failure};
use crate::{Engine, driver::RunProject, locks::Lockable, new_id, now};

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
        if moved {
            self.leave_folder(&id).await?;
        }
        let conversation = self.data.conversation(&id)?;
        let team = Team {
            name,
            controller_id,
            member_ids,
            settings,
            updated_at: now(),
            ..before
        };
        self.data.store.save_team(&team)?;
        self.data.announce(Some(&conversation.chat));
        if let Some(driver) = self.runs.latest_in(&conversation.chat)?.filter(|_| !moved) {
            let settings = Box::new(team.settings.clone());
            unless_driven_elsewhere(driver.submit(Input::EditTeam { settings }).await)?;
            self.check_start(&driver).await?;
        }
        Ok(team)
    }

    /// A conversation that has begun keeps its folder, so the team goes on in a new one.
    async fn leave_folder(&self, team: &TeamId) -> Result<()> {
        let _held = self.locks.hold(Lockable::Team(team.clone())).await;
        let current = self.data.conversation(team)?.chat;
        let chat = match self.runs.latest_in(&current)? {
            None => current,
            Some(driver) if driver.read(Run::holds_work)? => {
                return Err(AppError::FolderInUse.into());
            }
            Some(_) => {
                self.leave_conversation(team).await?;
                new_id()
            }
        };
        self.data.store.save_conversation(team, &chat, None)
    }

    /// A scratch folder that holds applied work stays: that is the user's.
    pub async fn team_delete(&self, TeamDelete { id }: TeamDelete) -> Result<()> {
        self.data.team(&id)?;
        let _held = self.locks.hold(Lockable::Team(id.clone())).await;
        let runs = self.data.store.runs_of_team(&id)?;
        let mut folders = BTreeSet::new();
        for run in &runs {
            folders.extend(
                self.runs
                    .read(run, |run| run.setup().settings.folder.clone())?,
            );
        }
        self.delete_runs(&runs, || self.data.store.delete_team(&id))
            .await?;
        self.data.announce(None);
        for folder in folders {
            if let Err(error) = self.remove_copies_of(&folder).await {
                tracing::warn!(?error, folder, "a deleted team's copies stay behind");
            }
        }
        note_failure(fs::remove_dir(
            self.data.home.join("scratch").join(id.as_str()),
        ));
        Ok(())
    }

    /// Unless another team has worked on it.
    async fn remove_copies_of(&self, folder: &str) -> Result<()> {
        let _held = self.locks.hold(Lockable::Folder(folder.into())).await;
        if !self.data.store.has_runs_in(folder)? {
            Project::remove(&self.data.home, Path::new(folder)).await?;
        }
        Ok(())
    }

    pub async fn team_archive(&self, TeamArchive { id, archived }: TeamArchive) -> Result<()> {
        self.data.team(&id)?;
        let _held = self.locks.hold(Lockable::Team(id.clone())).await;
        if archived {
            self.leave_conversation(&id).await?;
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

    /// Ends these runs and drops their copies, and then has `delete` take them from the store.
    pub(crate) async fn delete_runs(
        &self,
        runs: &[RunId],
        delete: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let drivers = runs
            .iter()
            .map(|run| self.runs.driver(run))
            .collect::<Result<Vec<_>>>()?;
        // Only runs with work due can be driven, and a process has only so many files to lock.
        let mut claims = Vec::new();
        for driver in &drivers {
            if !driver.read(|run| run.jobs().is_empty())? {
                claims.push(driver.claim().await?);
            }
        }
        for driver in &drivers {
            driver.wind_down().await;
            if driver.read(|run| run.result().is_some())? {
                let forget = async {
                    Ok(RunProject::open(driver)
                        .await?
                        .project
                        .forget(driver.id.as_str())
                        .await?)
                };
                if let Err::<(), convene_protocol::Error>(error) = forget.await {
                    tracing::warn!(?error, run = %driver.id, "a deleted run's copies stay behind");
                }
            }
        }
        let mut images = BTreeSet::new();
        for driver in &drivers {
            let paths = |run: &Run| {
                run.images()
                    .map(|image| self.data.image_path(image))
                    .collect::<Result<Vec<_>>>()
            };
            images.extend(driver.read(paths)??);
            images.extend(self.data.saved_images(&driver.id));
        }
        delete()?;
        drop(claims);
        images.iter().map(fs::remove_file).for_each(note_failure);
        for run in runs {
            note_failure(fs::remove_dir_all(self.data.boards.folder(run)));
            self.runs.forget(run);
            note_failure(fs::remove_file(
                self.data.home.join("locks").join(run.as_str()),
            ));
        }
        Ok(())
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

fn real_folder(typed: &str, home: Option<&Path>) -> Result<String> {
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
