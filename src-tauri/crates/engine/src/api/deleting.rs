//! Deleting teams, agents and conversations, with all that their runs have left in the data folder.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use convene_platform::block_in_place;
use convene_protocol::{
    ChatOwner, MessageBody, Result, RunId, TeamOrigin,
    command::{AgentDelete, ChatDelete, TeamDelete},
};
use convene_workspace::Project;

use super::note_failure;
use crate::{
    Engine,
    data::projects::SAMPLES,
    driver::{RunDriver, RunProject},
    locks::Lockable,
};

impl Engine {
    /// A scratch folder that holds applied work stays: that is the user's.
    pub async fn team_delete(&self, TeamDelete { id }: TeamDelete) -> Result<()> {
        let team = self.data.team(&id)?;
        let _held = self.locks.chats(&ChatOwner::Team { id: id.clone() }).await;
        let runs = self.store().runs_of_team(&id)?;
        self.delete_runs(&runs, || self.store().delete_team(&id))
            .await?;
        if matches!(team.origin, TeamOrigin::Sample { .. }) {
            // Each start of the sample has had a project of its own.
            let (samples, mut projects) = (self.data.home.join(SAMPLES), self.store().projects()?);
            projects.retain(|it| Path::new(&it.folder).starts_with(&samples));
            for project in projects {
                self.store().delete_project(&project.folder)?;
            }
        }
        let scratch = self.data.scratch_folder(&id);
        note_failure(fs::remove_dir(&scratch));
        if !scratch.exists() {
            self.store()
                .delete_project(&scratch.display().to_string())?;
        }
        self.data.announce(None);
        Ok(())
    }

    pub async fn agent_delete(&self, AgentDelete { id }: AgentDelete) -> Result<()> {
        self.data.agent(&id)?;
        let owner = ChatOwner::Agent { id: id.clone() };
        let _held = self.locks.chats(&owner).await;
        let mut runs = Vec::new();
        for chat in self.store().chats_of(&owner)? {
            runs.extend(self.store().runs_of_chat(&chat.id)?);
        }
        self.delete_runs(&runs, || self.store().delete_agent(&id))
            .await?;
        self.data.announce(None);
        Ok(())
    }

    pub async fn chat_delete(&self, ChatDelete { chat }: ChatDelete) -> Result<()> {
        let _held = self.locks.chats(&self.data.chat(&chat)?.owner).await;
        let runs = self.store().runs_of_chat(&chat)?;
        self.delete_runs(&runs, || self.store().delete_chat(&chat))
            .await?;
        self.data.announce(None);
        Ok(())
    }

    /// Ends these runs and drops their copies, and then has `delete` take them from the store.
    async fn delete_runs(&self, runs: &[RunId], delete: impl FnOnce() -> Result<()>) -> Result<()> {
        let drivers = runs.iter().map(|run| self.runs.driver(run));
        let drivers = drivers.collect::<Result<Vec<_>>>()?;
        // Only runs with work due can be driven, and a process has only so many files to lock.
        let mut claims = Vec::new();
        for driver in &drivers {
            if !driver.read(|run| run.jobs().is_empty())? {
                claims.push(driver.claim().await?);
            }
        }
        let (mut files, mut folders) = (BTreeSet::new(), BTreeSet::new());
        for driver in &drivers {
            driver.wind_down().await;
            self.trials.stop(&driver.chat).await;
            if driver.read(|run| run.result().is_some())?
                && let Err(error) = forget_copies(driver).await
            {
                tracing::warn!(?error, run = %driver.id, "a deleted run's copies stay behind");
            }
            files.extend(self.files_of(driver)?);
            folders.extend(driver.settings()?.folder);
        }
        delete()?;
        drop(claims);
        for file in files {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            if !self.store().is_in_a_fork(&name)? {
                note_failure(fs::remove_file(file));
            }
        }
        for run in runs {
            let board = self.data.boards.folder(run);
            note_failure(block_in_place(|| fs::remove_dir_all(board)));
            self.runs.forget(run);
            let lock_file = self.data.home.join("locks").join(run.as_str());
            note_failure(fs::remove_file(lock_file));
        }
        for folder in folders {
            if let Err(error) = self.remove_copies_of(&folder).await {
                tracing::warn!(?error, folder, "a project's copies stay behind");
            }
        }
        Ok(())
    }

    /// The attachments and screenshots that go with a run. A fork's are its original's for as long as that is there.
    fn files_of(&self, driver: &RunDriver) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        let messages = self.store().all_of_run(&driver.id)?;
        for message in messages.into_iter().filter(|it| it.run == driver.id) {
            match message.body {
                MessageBody::User { attachments, .. } => files.extend(attachments),
                MessageBody::Report { checked, .. } => {
                    files.extend(checked.evidence.screenshots.into_iter().map(|it| it.image))
                }
                _ => {}
            }
        }
        let paths = files.iter().map(|file| self.data.image_path(file));
        let saved = self.data.saved_images(&driver.id);
        paths.chain(saved.into_iter().map(Ok)).collect()
    }

    /// Unless another conversation has worked on it.
    async fn remove_copies_of(&self, folder: &str) -> Result<()> {
        let _held = self.locks.hold(Lockable::Folder(folder.into())).await;
        if !self.store().has_runs_in(folder)? {
            Project::remove(&self.data.home, Path::new(folder)).await?;
        }
        Ok(())
    }
}

async fn forget_copies(driver: &RunDriver) -> Result<()> {
    let run = RunProject::open(driver).await?;
    run.project.forget(&driver.name_of_checkout()).await?;
    Ok(run.project.forget(driver.id.as_str()).await?)
}
