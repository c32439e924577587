//! A data folder that belongs to one test, and things to put in it.

use std::{
    fs,
    path::{Path, PathBuf},
};

use convene_protocol::{
    Agent, AppError, ChatId, ChatOwner, Error, MessageBody, Provider, Result, RunId, Team,
    TeamOrigin, TeamSettings,
};
use convene_store::{Batch, Store, StoredChat};
use serde_json::{from_value, json};
use tempfile::TempDir;

/// More than a start reads whole.
pub const LARGE: usize = 6 << 20;

pub struct Home {
    folder: TempDir,
    pub db: PathBuf,
}

impl Home {
    pub fn new() -> Self {
        let folder = TempDir::with_prefix("it's 数据 ").unwrap();
        let db = folder.path().join("convene.db");
        Self { folder, db }
    }

    pub fn open(&self) -> Store {
        Store::open(&self.db).unwrap()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// What a kill at this moment would leave behind, as another data folder.
    pub fn killed(&self) -> Self {
        let copy = Self::new();
        let status = std::process::Command::new("cp")
            .arg("-R")
            .args([self.path("."), copy.path(".")])
            .status();
        assert!(status.unwrap().success());
        copy
    }

    pub fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten();
        let name = |entry: std::io::Result<fs::DirEntry>| entry.unwrap().file_name().into_string();
        let mut names: Vec<_> = entries.map(|entry| name(entry).unwrap()).collect();
        names.sort();
        names
    }

    /// The teams in each backup, oldest first.
    pub fn backed_up(&self) -> Vec<Vec<String>> {
        let teams_in = |name: &String| teams(&Self::from(&self.path("backups").join(name)).open());
        self.names_in("backups").iter().map(teams_in).collect()
    }

    pub fn from(database: &Path) -> Self {
        let home = Self::new();
        fs::copy(database, &home.db).unwrap();
        home
    }

    /// Gives every backup this date, so that today has none.
    pub fn date_backups(&self, date: &str) {
        let folder = self.path("backups");
        for name in self.names_in("backups") {
            let (number, _) = name.split_once('-').unwrap();
            let dated = folder.join(format!("{number}-{date}.db"));
            fs::rename(folder.join(&name), dated).unwrap();
        }
    }
}

pub fn team(id: &str, members: &[&str]) -> Team {
    Team {
        id: id.into(),
        name: id.into(),
        controller_id: "lead".into(),
        member_ids: members.iter().map(|&id| id.into()).collect(),
        settings: TeamSettings::default(),
        origin: TeamOrigin::Window,
        created_at: 1,
        updated_at: 1,
    }
}

pub fn agent(id: &str, provider: &str) -> Agent {
    let permissions = json!({"read": "allow", "write": "ask", "commands": "deny", "web": "deny", "questions": "allow"});
    let models = json!([{"provider": provider, "model": "m"}]);
    let settings =
        json!({"name": id, "role": "lead", "models": models, "permissions": permissions});
    from_value(
        json!({"id": id, "handle": id, "settings": settings, "createdAt": 1, "updatedAt": 1}),
    )
    .unwrap()
}

pub fn provider(id: &str) -> Provider {
    let settings = json!({"name": id, "kind": "openai", "baseUrl": "", "key": {"type": "none"}});
    from_value(json!({"id": id, "settings": settings})).unwrap()
}

pub fn teams(store: &Store) -> Vec<String> {
    let teams = store.teams().unwrap().into_iter();
    teams.map(|team| team.name).collect()
}

pub fn said(text: &str) -> MessageBody {
    MessageBody::User {
        thread: None,
        attachments: Vec::new(),
        text: text.into(),
    }
}

/// Writes to one run's log.
pub struct Log {
    pub chat: ChatId,
    pub run: RunId,
}

impl Log {
    pub fn new(chat: &str, run: &str) -> Self {
        Self {
            chat: chat.into(),
            run: run.into(),
        }
    }

    /// A team, a conversation and an empty run, all of this name.
    pub fn begin(store: &Store, name: &str) -> Self {
        let log = Self::new(name, name);
        store.save_team(&team(name, &[])).unwrap();
        let next = store
            .next_chat(&ChatOwner::Team { id: name.into() })
            .unwrap();
        store
            .enter_chat(&StoredChat {
                id: log.chat.clone(),
                ..next
            })
            .unwrap();
        store.start_run(&log.batch(0, &[], &[]), None).unwrap();
        log
    }

    pub fn batch<'a>(
        &'a self,
        after: u64,
        events: &'a [String],
        messages: &'a [MessageBody],
    ) -> Batch<'a, String> {
        Batch {
            run: &self.run,
            chat: &self.chat,
            after,
            events,
            messages,
            at: 1,
            key: None,
        }
    }

    /// Adds about this many bytes, in events that take several pages each.
    pub fn fill(&self, store: &Store, bytes: usize) {
        let event = |number| format!("<{number}>{}</{number}>", "x".repeat(20_000));
        let events: Vec<_> = (0..bytes / 20_000).map(event).collect();
        store.append(&self.batch(0, &events, &[])).unwrap();
    }

    pub fn events(&self, store: &Store) -> Result<Vec<String>> {
        store.events(&self.run, 0)
    }
}

#[track_caller]
pub fn refusal<T>(result: Result<T>) -> AppError {
    match result {
        Err(Error::App(error)) => error,
        Err(other) => panic!("{other:?}"),
        Ok(_) => panic!("it was not refused"),
    }
}
