//! What confines commands on this machine, and how one command is put inside it.

mod bubblewrap;
mod places;
mod seatbelt;

use std::{
    env,
    ffi::{OsStr, OsString},
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use convene_protocol::Sandbox;
use tokio::sync::OnceCell;

pub(crate) use self::{bubblewrap::Layer, places::credentials};
use crate::{
    command::{self, Ending, Launch},
    dependencies,
    error::{IoContext, Result},
};

/// The folder in a slot for what watches a check.
pub(crate) const PROBE: &str = "probe";
const PROBE_LIMIT: Duration = Duration::from_secs(20);

/// Found by running a command in it, once. `CONVENE_SANDBOX=none` turns it off.
pub async fn sandbox() -> Sandbox {
    static FOUND: OnceCell<Sandbox> = OnceCell::const_new();
    *FOUND
        .get_or_init(async || probe().await.unwrap_or(Sandbox::None))
        .await
}

async fn probe() -> Option<Sandbox> {
    let (sandbox, wrapper) = if env::var_os("CONVENE_SANDBOX").is_some_and(|value| value == "none")
    {
        return None;
    } else if cfg!(target_os = "linux") {
        (
            Sandbox::Bubblewrap,
            bubblewrap::probe(command::find_program("bwrap").await?),
        )
    } else if cfg!(target_os = "macos") {
        (Sandbox::Seatbelt, seatbelt::probe())
    } else {
        return None;
    };
    let launch = Launch {
        wrapper,
        script: "true".into(),
        folder: "/".into(),
        variables: command::variables(command::search_path().await, &[]),
        ending: Ending::Kill,
    };
    match command::run("true", launch, PROBE_LIMIT, ()).await {
        Ok(result) if result.passed() => Some(sandbox),
        failure => {
            tracing::warn!(?sandbox, ?failure, "the sandbox does not work here");
            None
        }
    }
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
    pub network: bool,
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

    pub fn launch(&self, script: &str, layers: &[Layer], hidden: &[String]) -> Result<Launch> {
        let temp = self.temp();
        fs::create_dir_all(&temp).at(&temp)?;
        let mut variables = command::variables(self.search_path, hidden);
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
                bubblewrap::wrapper(self, layers)?
            }
            Sandbox::Seatbelt => seatbelt::wrapper(self),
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
        })
    }

    fn probe(&self) -> PathBuf {
        self.slot.join(PROBE)
    }

    fn temp(&self) -> PathBuf {
        self.slot.join("tmp")
    }
}
