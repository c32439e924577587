//! What is kept in the data folder, and the means to tell others that it has changed.

mod backup;
mod boards;
pub mod images;
mod signal;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use convene_protocol::{
    Agent, AgentId, AppError, Change, ChatId, ProjectAccess, Result, Team, TeamId,
};
use convene_store::{Store, TeamChat};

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
        let team = id.to_string();
        Ok(self
            .store
            .team(id)?
            .ok_or(AppError::TeamNotFound { team })?)
    }

    pub fn agent(&self, id: &AgentId) -> Result<Agent> {
        let agent = id.to_string();
        Ok(self
            .store
            .agent(id)?
            .ok_or(AppError::AgentNotFound { agent })?)
    }

    /// A team's current conversation, which is made when it is first needed.
    pub fn conversation(&self, team: &TeamId) -> Result<TeamChat> {
        if let Some(conversation) = self.store.conversation(team)? {
            return Ok(conversation);
        }
        // Its id is fixed, so that two callers at once make the same one.
        let chat = ChatId::from(format!("team:{team}"));
        self.store.save_conversation(team, &chat, None)?;
        Ok(TeamChat {
            chat,
            number: 1,
            folder: None,
        })
    }

    /// From the archive, if it is there.
    pub fn bring_back(&self, team: &TeamId) -> Result<()> {
        if self.store.archived_teams()?.contains(team) {
            self.store.archive_team(team, false)?;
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
