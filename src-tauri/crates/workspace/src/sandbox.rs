//! What confines commands on this machine, and how one command is put inside it.

mod bubblewrap;
mod seatbelt;

use std::{
    env,
    ffi::{OsStr, OsString},
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use convene_process::{Ending, Launch, Output, Proxy, Sight, find_program, places, user_env};
use convene_protocol::{FolderError, Network, Sandbox};
use tokio::sync::OnceCell;

pub(crate) use self::bubblewrap::{Layer, Mount, fence};
use crate::{
    Environment, dependencies,
    error::{IoContext, Result},
};

/// The folder in a slot for what watches a check.
pub(crate) const PROBE: &str = "probe";
const PROBE_LIMIT: Duration = Duration::from_secs(20);
/// Ubuntu sets it to 1 from 24.04.
const APPARMOR_SWITCH: &str = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

/// Found by running a command in it, once. `CONVENE_SANDBOX=none` turns it off.
pub async fn sandbox() -> Sandbox {
    *found().await.as_ref().unwrap_or(&Sandbox::None)
}

/// Why there is no sandbox, unless there is one or the user has turned it off.
pub async fn sandbox_problem() -> Option<FolderError> {
    found().await.clone().err()
}

async fn found() -> &'static Result<Sandbox> {
    static FOUND: OnceCell<Result<Sandbox>> = OnceCell::const_new();
    FOUND.get_or_init(probe).await
}

async fn probe() -> Result<Sandbox> {
    let (sandbox, wrapper) = if env::var_os("CONVENE_SANDBOX").is_some_and(|value| value == "none")
    {
        return Ok(Sandbox::None);
    } else if cfg!(target_os = "linux") {
        let program = find_program("bwrap")
            .await
            .ok_or(FolderError::SandboxMissing)?;
        (Sandbox::Bubblewrap, bubblewrap::probe(program))
    } else if cfg!(target_os = "macos") {
        (Sandbox::Seatbelt, seatbelt::probe())
    } else {
        return Err(FolderError::NoSandbox);
    };
    let launch = Launch {
        wrapper,
        script: "true".into(),
        folder: "/".into(),
        variables: convene_process::variables(user_env::search_path().await, &[]),
        ending: Ending::Kill,
        proxy: None,
        watchdog: None,
    };
    let ran = convene_process::run("true", launch, PROBE_LIMIT, Output::default(), ()).await;
    let cause = match ran.map(|ran| ran.result("true", str::to_owned)) {
        Ok(result) if result.passed() => return Ok(sandbox),
        Ok(result) => format!("{:?} {}", result.exit, result.output),
        Err(FolderError::CannotRun { cause, .. } | FolderError::Io { cause, .. }) => cause,
        Err(error) => return Err(error),
    };
    tracing::warn!(?sandbox, cause, "the sandbox does not work here");
    Err(match fs::read_to_string(APPARMOR_SWITCH) {
        Ok(switch) if switch.trim() == "1" => FolderError::SandboxBlocked,
        _ => FolderError::SandboxFailed { cause },
    })
}

/// The paths in a slot of the caches that hold only what their tool has checked by its hash.
pub(crate) fn lasting_caches(with_downloads: bool) -> Result<Vec<String>> {
    let mut paths = vec!["tmp/caches/GOCACHE".to_owned()];
    paths.extend(with_downloads.then(|| "tmp/caches/npm_config_cache".to_owned()));
    for (home, inside) in places::lasting(with_downloads) {
        let path = format!("{}/writes/{inside}", bubblewrap::layer_folder(&home)?);
        paths.push(path.trim_end_matches('/').to_owned());
    }
    Ok(paths)
}

/// All that one command may reach.
pub(crate) struct Cell {
    pub sandbox: Sandbox,
    /// The user's folder.
    pub folder: PathBuf,
    /// Convene's data.
    pub home: PathBuf,
    pub slot: PathBuf,
    pub tree: PathBuf,
    /// Git objects that it may read.
    pub stores: Vec<PathBuf>,
    pub search_path: &'static OsStr,
    pub network: Network,
    /// It sees the tree and the stores at their real paths, whatever the sandbox.
    pub in_place: bool,
    /// It can also write to the probe's folder.
    pub is_observed: bool,
}

impl Cell {
    /// Where the command sees its worktree. At the project's own path, links and editable
    /// installs lead to the task's code as they are.
    pub fn seen_at(&self) -> &Path {
        match self.sandbox {
            Sandbox::Bubblewrap if !self.in_place => &self.folder,
            _ => &self.tree,
        }
    }

    pub fn seen_stores(&self) -> Vec<PathBuf> {
        match self.sandbox {
            Sandbox::Bubblewrap if !self.in_place => {
                (0..self.stores.len()).map(bubblewrap::store).collect()
            }
            _ => self.stores.clone(),
        }
    }

    pub fn seen_probe(&self) -> PathBuf {
        match self.sandbox {
            Sandbox::Bubblewrap => bubblewrap::PROBE.into(),
            _ => self.probe(),
        }
    }

    pub fn seen_temp(&self) -> PathBuf {
        match self.sandbox {
            Sandbox::Bubblewrap => "/tmp".into(),
            _ => self.temp(),
        }
    }

    /// Layers over `dependencies` and the package caches, or none where that cannot be done.
    pub fn layers(&self, dependencies: &[String]) -> Result<Vec<Layer>> {
        match self.sandbox {
            Sandbox::Bubblewrap => bubblewrap::layers(self, dependencies),
            Sandbox::Seatbelt | Sandbox::None => Ok(Vec::new()),
        }
    }

    /// The sockets that a command must be kept from by hiding them.
    pub fn sockets(&self) -> impl Iterator<Item = PathBuf> + use<> {
        let sockets = (self.sandbox == Sandbox::Bubblewrap).then(bubblewrap::sockets);
        sockets.into_iter().flatten()
    }

    pub fn launch(
        &self,
        script: &str,
        layers: &[Layer],
        sight: &Sight,
        environment: &Environment,
    ) -> Result<Launch> {
        let temp = self.temp();
        fs::create_dir_all(&temp).at(&temp)?;
        let mut variables =
            convene_process::variables(self.search_path, &environment.hidden_variables);
        // The user may have the project's own virtual environment active.
        for value in variables.values_mut() {
            if let (Some(text), Some(from), Some(to)) = (
                value.to_str(),
                self.folder.to_str(),
                self.seen_at().to_str(),
            ) {
                *value = dependencies::repoint(text, from, to).into();
            }
        }
        let temp = self.seen_temp();
        let wrapper = match self.sandbox {
            Sandbox::Bubblewrap => {
                variables.insert("PATH".into(), bubblewrap::search_path(self));
                variables.remove(OsStr::new("XDG_RUNTIME_DIR"));
                bubblewrap::wrapper(self, layers, sight)?
            }
            Sandbox::Seatbelt => seatbelt::wrapper(self, sight),
            Sandbox::None => Vec::new(),
        };
        variables
            .extend(["TMPDIR", "TMP", "TEMP"].map(|name| (name.into(), OsString::from(&temp))));
        if self.sandbox != Sandbox::None {
            let writable = match layers {
                [] => places::downloads(),
                _ => layers.iter().map(|layer| layer.source.clone()).collect(),
            };
            for name in places::stranded_caches(&writable) {
                variables.insert(name.into(), temp.join("caches").join(name).into());
            }
        }
        Ok(Launch {
            wrapper,
            script: script.to_owned(),
            folder: self.tree.clone(),
            variables,
            ending: Ending::Kill,
            proxy: (self.network == Network::Proxy && self.sandbox != Sandbox::None)
                .then(|| Proxy::new(&environment.access.allowed)),
            watchdog: None,
        })
    }

    fn probe(&self) -> PathBuf {
        self.slot.join(PROBE)
    }

    fn temp(&self) -> PathBuf {
        self.slot.join("tmp")
    }
}
