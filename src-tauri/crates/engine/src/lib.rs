//! Drives the rules of `convene-flow` against the store, the runners and the workspace.
//!
//! [`Engine`] is the one API of the window and the CLI, with a method for each command of
//! [`convene_protocol::command`]. An event is committed before anything that it calls for begins,
//! so resuming a run is the ordinary path: fold its log, and start what is due.

mod api;
mod attachments;
mod backup;
mod boards;
mod driver;
mod endpoints;
mod home;
mod jobs;
mod keys;
mod live;
mod locks;
mod record;
mod runners;
mod runs;
mod secrets;
mod setup;
mod signal;
mod tuning;
mod updates;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use convene_agent::lock;
use convene_builtin::BuiltIn;
use convene_protocol::{AppError, Change, ChatId, Error, Notice, Result, Timestamp};
use convene_store::Store;

pub use api::{Case, Conversation, Difference, Inputs, Judged, Verify};
pub use convene_mcp::Limits as ServerLimits;
pub use home::{home, start_log};
pub use updates::Updates;

/// Cheap to clone. Its work goes on in tasks of the Tokio runtime on which it is called.
#[derive(Clone)]
pub struct Engine(Arc<Parts>);

struct Parts {
    home: PathBuf,
    store: Store,
    options: Options,
    coding_agents: convene_acp::CodingAgents,
    gateways: convene_openclaw::Gateways,
    servers: convene_mcp::Servers,
    backup: backup::Backup,
    boards: boards::Boards,
    keys: keys::Keys,
    runs: runs::Runs,
    live: live::Live,
    feed: Arc<updates::Feed>,
    signal: signal::Signal,
    locks: locks::Locks,
}

/// What tests shorten or replace.
pub struct Options {
    pub runtime: BuiltIn,
    /// How long a model may give no sign of life before its agent shows as unwell.
    pub quiet: Duration,
    /// How often idle boards are swept, and the data folder is pruned if that is due.
    pub sweep_every: Duration,
    /// The user's home folder: what `~` means, and where their agent files and skills are.
    pub user_home: Option<PathBuf>,
    pub servers: ServerLimits,
    /// The address of the MCP registry.
    pub registry: String,
}

impl From<BuiltIn> for Options {
    fn from(runtime: BuiltIn) -> Self {
        Self {
            runtime,
            quiet: Duration::from_secs(120),
            sweep_every: Duration::from_secs(60 * 60),
            user_home: dirs::home_dir(),
            servers: ServerLimits::default(),
            registry: convene_mcp::OFFICIAL_REGISTRY.to_owned(),
        }
    }
}

impl Engine {
    /// Opens the data folder, and makes it if need be. No run goes on until it is resumed.
    pub async fn open(home: &Path) -> Result<Self> {
        Self::open_with(home, BuiltIn::new()).await
    }

    pub async fn open_with(home: &Path, options: impl Into<Options>) -> Result<Self> {
        let (home, options) = (home.to_owned(), options.into());
        let open = move || {
            let home = home::prepare(&home)?;
            let feed = Arc::<updates::Feed>::default();
            let watchers = feed.clone();
            let changed = move || watchers.publish(Change::Workspace);
            let servers = convene_mcp::Servers::new(options.servers, changed);
            Ok(Self(Arc::new(Parts {
                store: Store::open(&home.join("convene.db"))?,
                options,
                coding_agents: convene_acp::CodingAgents::new(&home),
                gateways: convene_openclaw::Gateways::new(&home),
                servers,
                backup: Default::default(),
                boards: boards::Boards::new(&home),
                keys: Default::default(),
                runs: Default::default(),
                live: live::Live::new(feed.clone()),
                signal: signal::Signal::open(&home, feed.clone())?,
                feed,
                locks: Default::default(),
                home,
            })))
        };
        let engine: Self = blocking(open).await?;
        // Whatever next works on such a project fails with the cause.
        if let Err(error) = convene_workspace::Project::recover_all(&engine.0.home).await {
            tracing::warn!(
                ?error,
                "an apply that was cut off is still to be taken back"
            );
        }
        engine.back_up_if_due();
        engine.keep_tidying().await;
        engine.release_abandoned().await;
        Ok(engine)
    }

    /// What happened to the data as it was opened, which the user must be told.
    pub fn notice(&self) -> Option<&Notice> {
        self.store().notice()
    }

    /// What changes after `cursor`, or with none, from now on.
    pub fn updates(&self, cursor: Option<u64>) -> Updates {
        Updates::new(self.0.feed.clone(), cursor)
    }

    /// Ends all jobs and starts no more. When it returns, all that they have cost is stored.
    pub async fn wind_down(&self) {
        for driver in self.0.runs.close() {
            driver.wind_down().await;
        }
    }

    /// Ends all work and whatever it started. Each run that was at work can be resumed.
    pub async fn shutdown(&self) {
        self.wind_down().await;
        self.release_abandoned().await;
        let parts = &self.0;
        tokio::join!(
            parts.coding_agents.shutdown(),
            parts.gateways.shutdown(),
            parts.servers.shutdown()
        );
        self.0.signal.leave();
        self.0.backup.finish().await;
    }

    /// Sweeps now, and then for as long as the engine lives. A command that ends soon does not prune.
    async fn keep_tidying(&self) {
        self.sweep_boards().await;
        let (parts, pause) = (Arc::downgrade(&self.0), self.0.options.sweep_every);
        tokio::spawn(async move {
            tokio::time::sleep(pause.min(Duration::from_mins(1))).await;
            while let Some(engine) = parts.upgrade().map(Self) {
                engine.sweep_boards().await;
                engine.prune_if_due().await;
                drop(engine);
                tokio::time::sleep(pause).await;
            }
        });
    }

    fn user_home(&self) -> Option<&Path> {
        self.0.options.user_home.as_deref()
    }

    fn store(&self) -> &Store {
        &self.0.store
    }

    /// Tells this process's watchers and the other processes that something stored has changed.
    fn announce(&self, chat: Option<&ChatId>) {
        if let Some(chat) = chat {
            self.0.feed.publish(Change::Chat { chat: chat.clone() });
        }
        self.0.feed.publish(Change::Workspace);
        self.0.signal.raise();
    }
}

/// Milliseconds since the Unix epoch.
pub fn now() -> Timestamp {
    let since = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default();
    since.as_millis().try_into().unwrap_or(Timestamp::MAX)
}

/// Short enough to type, and safe in a path.
fn new_id<T: From<String>>() -> T {
    uuid::Uuid::new_v4().simple().to_string()[..12]
        .to_owned()
        .into()
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(internal)?
}

fn internal(cause: impl ToString) -> Error {
    AppError::Internal {
        cause: cause.to_string(),
    }
    .into()
}
