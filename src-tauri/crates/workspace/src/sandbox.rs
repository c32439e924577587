//! What confines commands and programs on this machine, and how one is put inside it.

mod bubblewrap;
mod confinement;
mod detect;
mod landlock;
mod seatbelt;
mod settings;
mod token;

use std::{
    collections::BTreeMap,
    env,
    ffi::{OsStr, OsString},
    fs,
    path::{Path, PathBuf},
};

use convene_process::{
    Ending, Isolation, Launch, Mechanism, Proxy, VisiblePaths, places, registries,
};
use convene_protocol::{Network, Reach, Sandbox};

use crate::{
    Environment, dependencies,
    disk::{Disk, Kind},
    error::{IoContext, Result},
};

pub(crate) use self::{bubblewrap::Layer, confinement::prune_program_folders};
pub use self::{
    confinement::{Confinement, Needs, Owner, State, View},
    detect::{sandbox, sandbox_problem},
};

/// The folder in a slot for what watches a check.
pub(crate) const PROBE: &str = "probe";

type Variables = BTreeMap<OsString, OsString>;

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
pub(crate) struct SandboxSpec {
    pub sandbox: Sandbox,
    /// The user's folder.
    pub folder: PathBuf,
    /// Convene's data.
    pub home: PathBuf,
    /// Takes its temporary files and layers.
    pub slot: PathBuf,
    pub tree: PathBuf,
    /// Git objects that it may read.
    pub stores: Vec<PathBuf>,
    pub search_path: OsString,
    pub network: Network,
    /// It sees the tree and the stores at their real paths, whatever the sandbox.
    pub in_place: bool,
    /// It can also write to the probe's folder.
    pub is_observed: bool,
}

impl SandboxSpec {
    /// The path at which the command sees its worktree. At the project's own path, links and editable installs lead to
    /// the task's code as they are.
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
            Sandbox::Seatbelt => seatbelt::short_temp(self),
            _ => self.temp(),
        }
    }

    /// Layers over `dependencies` and the package caches, or none where that cannot be done.
    pub fn layers(&self, dependencies: &[String]) -> Result<Vec<Layer>> {
        match self.sandbox {
            Sandbox::Bubblewrap => bubblewrap::layers(self, dependencies),
            _ => Ok(Vec::new()),
        }
    }

    /// The sockets that a command must be kept from by hiding them.
    pub fn sockets(&self) -> impl Iterator<Item = PathBuf> + use<> {
        let sockets = (self.sandbox == Sandbox::Bubblewrap).then(bubblewrap::sockets);
        sockets.into_iter().flatten()
    }

    /// What a failed command's output says that it was kept from.
    pub fn missed(sandbox: Sandbox, visible: &VisiblePaths, output: &str) -> Vec<Reach> {
        let mut missed = match sandbox {
            Sandbox::Bubblewrap => visible.missed_in(output),
            Sandbox::Landlock => {
                [visible.missed_in(output), visible.unreadable_in(output)].concat()
            }
            Sandbox::Seatbelt => visible.unreadable_in(output),
            Sandbox::RestrictedToken | Sandbox::None => Vec::new(),
        };
        missed.retain(|it| !it.path().is_some_and(crate::secrets::is_secret));
        missed
    }

    pub fn launch(
        &self,
        script: &str,
        layers: &[Layer],
        visible: &VisiblePaths,
        environment: &Environment,
    ) -> Result<Launch> {
        let mut variables =
            convene_process::variables(&self.search_path, &environment.hidden_variables);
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
        self.adjust(&mut variables, layers)?;
        self.add_project_programs(&mut variables);
        let mechanism = match self.sandbox {
            Sandbox::Bubblewrap => bubblewrap::for_command(self, layers, visible)?,
            Sandbox::Landlock => landlock::for_command(self, visible, &mut variables)?,
            Sandbox::Seatbelt => seatbelt::for_command(self, visible, &mut variables)?,
            Sandbox::RestrictedToken => token::for_command(self, &mut variables)?,
            Sandbox::None => Mechanism::None,
        };
        let proxy = (self.network == Network::Proxy && self.sandbox.confines_commands())
            .then(|| Proxy::new(environment.hosts(), &[]));
        Ok(Launch {
            isolation: Isolation { mechanism, proxy },
            script: script.to_owned(),
            folder: self.tree.clone(),
            variables,
            ending: Ending::Kill,
            watchdog: None,
        })
    }

    /// Makes its folder for temporary files, and points its variables at what it will find.
    fn adjust(&self, variables: &mut Variables, layers: &[Layer]) -> Result<()> {
        fs::create_dir_all(self.temp()).at(self.temp())?;
        let temp = self.seen_temp();
        variables
            .extend(["TMPDIR", "TMP", "TEMP"].map(|name| (name.into(), OsString::from(&temp))));
        if self.sandbox == Sandbox::Bubblewrap {
            variables.insert("PATH".into(), bubblewrap::search_path(self));
        }
        if self.sandbox != Sandbox::None {
            variables.remove(OsStr::new("XDG_RUNTIME_DIR"));
            let writable = match layers {
                _ if self.sandbox == Sandbox::RestrictedToken => Vec::new(),
                [] => places::downloads(),
                _ => layers.iter().map(|layer| layer.source.clone()).collect(),
            };
            for name in places::stranded_caches(&writable, self.sandbox == Sandbox::Bubblewrap) {
                variables.insert(name.into(), temp.join("caches").join(name).into());
            }
            if layers.is_empty() && self.sandbox.confines_commands() {
                self.move_npm_cache(variables, &writable)?;
            }
        }
        Ok(())
    }

    /// `npx` installs beside npm's downloads, where the user's own `npx` would later run what it finds.
    /// So npm gets a folder of its own, in which only the downloads lead to the user's.
    fn move_npm_cache(&self, variables: &mut Variables, writable: &[PathBuf]) -> Result<()> {
        const OWN: &str = "caches/npm";
        if let Some(downloads) = writable.iter().find(|it| it.ends_with("_cacache")) {
            let slot = Disk::open(&self.slot)?;
            slot.force_folder(&format!("tmp/{OWN}"))?;
            let target = downloads.as_os_str().as_encoded_bytes();
            let link = format!("tmp/{OWN}/_cacache");
            if !slot
                .link_target(&link)
                .is_ok_and(|it| it.as_bytes() == target)
            {
                slot.remove(&link)?;
                slot.put(&link, Kind::Link, target)?;
            }
            variables.insert("npm_config_cache".into(), self.seen_temp().join(OWN).into());
        }
        Ok(())
    }

    /// Puts the project's own programs first on the PATH, as an active virtual environment and `npm run` do.
    fn add_project_programs(&self, variables: &mut Variables) {
        let mut folders = vec![self.seen_at().join("node_modules").join(".bin")];
        // The user's may lie in a layer, and so not be in the tree.
        let found = |root| Some((root, dependencies::virtual_environment(root)?));
        if let Some((root, name)) = found(&self.tree).or_else(|| found(&self.folder)) {
            let venv = self.seen_at().join(name);
            folders.insert(0, venv.join(dependencies::VENV_PROGRAMS));
            // Programs of the system's, such as its pytest, would not find what is added here.
            if dependencies::venv_settings(root, name)
                .contains("include-system-site-packages = true")
            {
                let versions = fs::read_dir(root.join(name).join("lib"))
                    .into_iter()
                    .flatten()
                    .flatten();
                let packages =
                    versions.map(|it| venv.join("lib").join(it.file_name()).join("site-packages"));
                extend_path(variables, "PYTHONPATH", |own| {
                    own.into_iter().chain(packages).collect()
                });
            }
            variables.insert("VIRTUAL_ENV".into(), venv.into());
        }
        extend_path(variables, "PATH", |own| [folders, own].concat());
    }

    /// Those that it may write to, by their real paths.
    fn own_folders(&self) -> Vec<PathBuf> {
        let probe = self.is_observed.then(|| self.probe());
        [self.tree.clone(), self.temp()]
            .into_iter()
            .chain(probe)
            .collect()
    }

    fn probe(&self) -> PathBuf {
        self.slot.join(PROBE)
    }

    fn temp(&self) -> PathBuf {
        self.slot.join("tmp")
    }
}

fn extend_path(
    variables: &mut Variables,
    name: &str,
    extend: impl FnOnce(Vec<PathBuf>) -> Vec<PathBuf>,
) {
    let own = variables
        .get(OsStr::new(name))
        .into_iter()
        .flat_map(env::split_paths);
    match env::join_paths(extend(own.collect())) {
        Ok(joined) => drop(variables.insert(name.into(), joined)),
        Err(error) => {
            tracing::warn!(%error, name, "the project's path cannot stand in a list of paths")
        }
    }
}

impl Environment {
    /// Those that the proxy leads to.
    fn hosts(&self) -> impl Iterator<Item = Reach> {
        let allowed = self.access.allowed.iter().filter(|it| it.host().is_some());
        allowed.cloned().chain(registries())
    }
}
