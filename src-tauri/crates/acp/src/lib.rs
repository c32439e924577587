//! Takes turns through coding agents that speak the Agent Client Protocol.
//!
//! A member's program starts with its first turn and ends when it has been idle for a while. Its
//! sessions outlive it: our record names them, and the next process resumes them.

mod aside;
mod calls;
mod claude;
mod codex;
mod gemini;
mod install;
mod launch;
mod litter;
mod needs;
mod opencode;
mod opener;
mod options;
mod permission;
mod pool;
mod preset;
mod process;
mod prompt;
mod runner;
mod server;
mod session;
mod team_tool;
mod tool;
mod transcript;
mod turn;
mod usage;
mod variables;

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use agent_client_protocol::v1::schema::ContentBlock;
use convene_agent::{lock, sha256};
use convene_protocol::{AcpAgent, AcpOffer, AppError, CodingAgent, InDataFolder, Result};

use crate::{launch::Launch, pool::Pool, process::Process};

pub use runner::AcpRunner;

/// Names our marks in a session's record.
const RUNTIME: &str = "acp";

pub struct CodingAgents {
    data: PathBuf,
    folder: PathBuf,
    timing: Timing,
    pool: Arc<Pool>,
    server: server::Server,
    installing: tokio::sync::Mutex<()>,
}

#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// For the answer to any request but a prompt.
    pub request: Duration,
    /// For a sign of life during a prompt. The time that the user takes does not count.
    pub silence: Duration,
    /// The same while one of its tools runs, such as a build.
    pub tool: Duration,
    /// For its model to answer, before a host that it was refused counts as the cause.
    pub blocked: Duration,
    /// For it to confirm that a prompt is cancelled, or to exit, before it is killed.
    pub stop: Duration,
    /// After its last turn, until it is ended.
    pub idle: Duration,
}

impl Default for Timing {
    fn default() -> Self {
        Self {
            request: Duration::from_secs(180),
            silence: Duration::from_secs(10 * 60),
            tool: Duration::from_secs(60 * 60),
            blocked: Duration::from_secs(20),
            stop: Duration::from_secs(1),
            idle: Duration::from_secs(3 * 60),
        }
    }
}

/// What a program starts in.
#[derive(Default)]
pub struct Setting {
    /// Variables that hold our keys, which it does not inherit.
    pub hidden_variables: Vec<String>,
    pub user_home: Option<PathBuf>,
}

impl CodingAgents {
    pub fn new(home: &Path) -> Self {
        Self::with_timing(home, Timing::default())
    }

    pub fn with_timing(home: &Path, timing: Timing) -> Self {
        Self {
            data: home.to_owned(),
            folder: home.join("coding-agents"),
            timing,
            pool: Arc::new(Pool::new(timing)),
            server: server::Server::default(),
            installing: Default::default(),
        }
    }

    /// A second set, with its own processes and its state in `home`, but the adapters that are installed here.
    pub fn apart(&self, home: &Path) -> Self {
        Self {
            folder: self.folder.clone(),
            ..Self::with_timing(home, self.timing)
        }
    }

    /// The well-known ones, whether installed or not.
    pub async fn list(&self) -> Vec<CodingAgent> {
        let found = preset::ALL.iter().map(|it| it.describe(&self.folder));
        futures::future::join_all(found).await
    }

    pub async fn install(&self, id: &str, setting: &Setting) -> Result<CodingAgent> {
        let preset = preset::with_id(id)?;
        let _alone = self.installing.lock().await;
        install::install(preset, &self.folder, &setting.hidden_variables).await?;
        Ok(preset.describe(&self.folder).await)
    }

    /// Starts the program in an empty folder, asks what it offers, and ends it.
    pub async fn test(&self, agent: &AcpAgent, setting: &Setting) -> Result<AcpOffer> {
        let launch = Launch::new(self, agent, setting, None).await?;
        let process = Process::start(&launch, self.timing).await?;
        let offer = options::offer(&process, &launch.program.folder).await;
        process.stop().await;
        offer
    }

    /// Ends every program.
    pub async fn shutdown(&self) {
        self.pool.shutdown().await;
    }
}

/// A short name for a text, which is safe in a path and the same in every release.
fn fingerprint(text: &str) -> String {
    sha256(text.as_bytes())[..16].to_owned()
}

fn random() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

async fn make_folder(path: PathBuf) -> Result<PathBuf> {
    match tokio::fs::create_dir_all(&path).await {
        Ok(()) => Ok(path),
        Err(error) => Err(AppError::data_folder(&path, error)),
    }
}

/// Writes a file whose path stands for its text. Other processes may be reading it, so it appears whole.
async fn write_once(file: &Path, text: &str) -> Result<()> {
    let writing = async {
        if let (false, Some(folder)) = (file.exists(), file.parent()) {
            let draft = folder.join(random());
            tokio::fs::create_dir_all(folder).await?;
            tokio::fs::write(&draft, text).await?;
            tokio::fs::rename(&draft, file).await?;
        }
        io::Result::Ok(())
    };
    (writing.await).in_data(file)
}

fn text_of(content: &ContentBlock) -> &str {
    match content {
        ContentBlock::Text(text) => &text.text,
        _ => "",
    }
}
