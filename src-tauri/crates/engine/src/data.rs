//! What is kept in the data folder, and the means to tell others that it has changed.

mod backup;
mod boards;
pub mod images;
pub mod projects;
mod signal;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use convene_protocol::{
    Agent, AgentId, AppError, Change, ChatId, ChatOwner, ProjectAccess, Result, Team, TeamId,
};
use convene_store::{Store, StoredChat};

use crate::updates::Feed;

pub(crate) struct Data {
    /// The data folder.
    pub home: PathBuf,
    pub user_home: Option<PathBuf>,
    pub store: Store,
    pub boards: boards::Boards,
    pub feed: Arc<Feed>,
    pub signal: signal::Signal,
    backup: backup::Backup,
}

impl Data {
    /// Makes the folder if need be. It blocks.
    pub fn open(home: &Path, user_home: Option<PathBuf>) -> Result<Self> {
        let (home, feed) = (crate::home::prepare(home)?, Arc::<Feed>::default());
        Ok(Self {
            store: Store::open(&home.join("convene.db"))?,
            boards: boards::Boards::new(&home),
            signal: signal::Signal::open(&home, feed.clone())?,
            backup: Default::default(),
            feed,
            home,
            user_home,
        })
    }

    pub async fn close(&self) {
        self.signal.leave();
        self.backup.finish().await;
    }

    /// A path as the user has typed it, which may begin with `~`.
    pub fn typed_path(&self, path: &str) -> PathBuf {
        convene_config::team_file::from_home(path, self.user_home())
    }

    pub fn user_home(&self) -> Option<&Path> {
        self.user_home.as_deref()
    }

    /// Tells this process's watchers and the other processes that something stored has changed.
    pub fn announce(&self, chat: Option<&ChatId>) {
        if let Some(chat) = chat {
            self.feed.publish(Change::Chat { chat: chat.clone() });
        }
        self.feed.publish(Change::Workspace);
        self.signal.raise();
    }

    pub fn team(&self, id: &TeamId) -> Result<Team> {
        let (found, team) = (self.store.team(id)?, id.to_string());
        Ok(found.ok_or(AppError::TeamNotFound { team })?)
    }

    pub fn agent(&self, id: &AgentId) -> Result<Agent> {
        let (found, agent) = (self.store.agent(id)?, id.to_string());
        Ok(found.ok_or(AppError::AgentNotFound { agent })?)
    }

    pub fn chat(&self, id: &ChatId) -> Result<StoredChat> {
        Ok(self.store.chat(id)?.ok_or(AppError::ConversationNotFound)?)
    }

    /// The conversation that the user last began or wrote in, which is made when it is first needed.
    pub fn current_chat(&self, owner: &ChatOwner) -> Result<StoredChat> {
        self.name_of(owner)?;
        if let Some(chat) = self.store.current_chat(owner)? {
            return Ok(chat);
        }
        let chat = self.store.next_chat(owner)?;
        self.store.enter_chat(&chat).map(|()| chat)
    }

    pub fn team_chat(&self, id: &TeamId) -> Result<StoredChat> {
        self.current_chat(&ChatOwner::Team { id: id.clone() })
    }

    pub fn team_of(&self, chat: &StoredChat) -> Result<Team> {
        match &chat.owner {
            ChatOwner::Team { id } => self.team(id),
            ChatOwner::Agent { .. } => Err(AppError::NotNow.into()),
        }
    }

    pub fn name_of(&self, owner: &ChatOwner) -> Result<String> {
        match owner {
            ChatOwner::Team { id } => Ok(self.team(id)?.name),
            ChatOwner::Agent { id } => Ok(self.agent(id)?.settings.name),
        }
    }

    /// Takes a conversation and its team out of the archive, if it is there.
    pub fn bring_back(&self, chat: &StoredChat) -> Result<()> {
        let mut was_away = chat.archived;
        if was_away {
            self.store.archive_chat(&chat.id, false)?;
        }
        if let ChatOwner::Team { id } = &chat.owner
            && self.store.archived_teams()?.contains(id)
        {
            self.store.archive_team(id, false)?;
            was_away = true;
        }
        if was_away {
            self.announce(None);
        }
        Ok(())
    }

    pub fn access_of(&self, folder: &str) -> Result<ProjectAccess> {
        self.store.project_access(&project_key(folder.as_ref()))
    }

    /// The known failures that the user has excused for the project in this folder.
    pub fn excused(&self, folder: &Path) -> Result<Vec<String>> {
        self.store.excused(&project_key(folder))
    }
}

/// One folder is one project, by whatever path it is reached.
pub(crate) fn project_key(folder: &Path) -> String {
    let real = dunce::canonicalize(folder);
    real.as_deref().unwrap_or(folder).display().to_string()
}
