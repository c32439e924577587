//! Drives the rules of `convene-flow` against the store, the runners and the workspace.
//!
//! [`Engine`] is the one API of the window and the CLI, with a method for each command of
//! [`convene_protocol::command`]. An event is committed before anything that it calls for begins,
//! so resuming a run is the ordinary path: fold its log, and start what is due.

mod api;
mod data;
mod driver;
mod eval;
mod home;
mod keys;
mod live;
mod locks;
mod record;
mod runners;
mod runs;
mod tidying;
mod tuning;
mod updates;

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, UNIX_EPOCH},
};

use convene_agent::lock;
use convene_builtin::BuiltIn;
use convene_i18n::Translations;
use convene_protocol::{AppError, Error, Notice, Result, Timestamp};
use convene_store::Store;

use crate::{
    data::Data, driver::Shared, keys::Keys, live::Live, locks::Locks, runners::Runners, runs::Runs,
};

pub use api::{Case, Difference, Inputs, Judged, Outgoing, Verify};
pub use convene_mcp::Limits as ServerLimits;
pub use home::{home, start_log};
pub use updates::Updates;

/// Cheap to clone. Its work goes on in tasks of the Tokio runtime on which it is called.
#[derive(Clone)]
pub struct Engine {
    data: Arc<Data>,
    keys: Arc<Keys>,
    runners: Arc<Runners>,
    runs: Arc<Runs>,
    locks: Arc<Locks>,
    trials: Arc<api::Trials>,
    evals: Arc<eval::Evals>,
    translations: Translations,
    /// The address of the MCP registry.
    registry: Arc<str>,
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
            user_home: std::env::home_dir(),
            servers: ServerLimits::default(),
            registry: convene_mcp::OFFICIAL_REGISTRY.to_owned(),
        }
    }
}

impl Engine {
    /// Opens the data folder, and makes it if need be. No run goes on until it is resumed.
    pub async fn open(home: &Path, translations: Translations) -> Result<Self> {
        Self::open_with(home, BuiltIn::new(translations)).await
    }

    pub async fn open_with(home: &Path, options: impl Into<Options>) -> Result<Self> {
        let (home, options) = (home.to_owned(), options.into());
        let user_home = options.user_home.clone();
        let data = Arc::new(blocking(move || Data::open(&home, user_home)).await?);
        let keys = Arc::new(Keys::new(data.clone()));
        let runners = Runners::new(data.clone(), keys.clone(), options.runtime, options.servers);
        let engine = Self::of(data, keys, runners, options.quiet, options.registry.into());
        // Whatever next works on such a project fails with the cause.
        if let Err(error) = convene_workspace::Project::recover_all(&engine.data.home).await {
            tracing::warn!(
                ?error,
                "an apply that was cut off is still to be taken back"
            );
        }
        engine.data.back_up_if_due();
        tidying::keep_tidying(&engine.runs, options.sweep_every).await;
        engine.release_abandoned().await;
        Ok(engine)
    }

    /// An engine with data of its own in `home`, which has this one's keys, adapters and gateway pairings.
    async fn open_apart(&self, home: PathBuf) -> Result<Self> {
        let user_home = self.data.user_home.clone();
        let data = Arc::new(blocking(move || Data::open(&home, user_home)).await?);
        let (keys, runtime) = (self.keys.clone(), BuiltIn::new(self.translations));
        let mut runners = Runners::new(data.clone(), keys.clone(), runtime, Default::default());
        runners.coding_agents = self.runners.coding_agents.apart(&data.home);
        runners.gateways = convene_openclaw::Gateways::new(&self.data.home);
        let (quiet, registry) = (self.runs.shared.quiet, self.registry.clone());
        Ok(Self::of(data, keys, runners, quiet, registry))
    }

    fn of(
        data: Arc<Data>,
        keys: Arc<Keys>,
        runners: Runners,
        quiet: Duration,
        registry: Arc<str>,
    ) -> Self {
        let runners = Arc::new(runners);
        let shared = Shared {
            keys: keys.clone(),
            runners: runners.clone(),
            live: Live::new(data.feed.clone()),
            quiet,
            is_closed: false.into(),
        };
        Self {
            runs: Arc::new(Runs::new(data.clone(), shared)),
            locks: Arc::default(),
            trials: Arc::default(),
            evals: Arc::new(eval::Evals::new(data.clone())),
            translations: runners.built_in.translations,
            registry,
            data,
            keys,
            runners,
        }
    }

    fn store(&self) -> &Store {
        &self.data.store
    }

    /// What happened to the data as it was opened, which the user must be told.
    pub fn notice(&self) -> Option<&Notice> {
        self.data.store.notice()
    }

    /// What changes after `cursor`, or with none, from now on.
    pub fn updates(&self, cursor: Option<u64>) -> Updates {
        Updates::new(self.data.feed.clone(), cursor)
    }

    /// Ends all jobs and starts no more. When it returns, all that they have cost is stored.
    pub async fn wind_down(&self) {
        self.evals.stop_all().await;
        self.runs.close().await;
    }

    /// Whether quitting would cut a run or an evaluation of this process short.
    pub fn is_at_work(&self) -> bool {
        self.evals.any_at_work() || self.runs.all().iter().any(|driver| driver.is_at_work())
    }

    /// Ends all work and whatever it started. Each run that was at work can be resumed.
    pub async fn shutdown(&self) {
        self.trials.stop_all().await;
        self.wind_down().await;
        self.release_abandoned().await;
        self.runners.shutdown().await;
        self.data.close().await;
    }
}

/// Milliseconds since the Unix epoch.
pub fn now() -> Timestamp {
    let since = UNIX_EPOCH.elapsed().unwrap_or_default();
    since.as_millis().try_into().unwrap_or(Timestamp::MAX)
}

/// Short enough to type, and safe in a path.
fn new_id<T: From<String>>() -> T {
    let id = uuid::Uuid::new_v4().simple().to_string();
    id[..12].to_owned().into()
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(internal)?
}

fn internal(cause: impl ToString) -> Error {
    let cause = cause.to_string();
    AppError::Internal { cause }.into()
}

/// Logs the failure of a removal that nothing depends on.
fn note_failure(removal: io::Result<()>) {
    use io::ErrorKind::{DirectoryNotEmpty, NotFound};
    if let Err(error) = removal
        && !matches!(error.kind(), NotFound | DirectoryNotEmpty)
    {
        tracing::warn!(%error, "a file that is no longer needed stays behind");
    }
}

/// The conversation that a message to a team goes to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WhichConversation {
    New,
    /// The one that the user last began or wrote in, on the project if one is named. With none, a new one.
    Continue,
}
