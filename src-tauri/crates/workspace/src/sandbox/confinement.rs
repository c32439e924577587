//! The sandbox of a coding agent or an MCP server: a command's, with a home folder of its own.

mod folders;
mod named;

use std::{
    collections::BTreeSet,
    hash::{Hash, Hasher},
    io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use convene_process::{
    Isolation, Located, Program, Proxy, Shown, Started, VisiblePaths, Watchdog, user_env,
};
use convene_protocol::{Network, Reach, Sandbox};

pub(crate) use self::folders::prune_program_folders;
use self::{
    folders::{Folders, Scratch},
    named::NamedPaths,
};
use super::{
    SandboxSpec,
    bubblewrap::{self, ProgramMounts, Source},
    sandbox, sandbox_problem,
};
use crate::{
    CommandKind, Environment, Worktree,
    blocking::blocking,
    error::{IoContext, Result},
};

/// Where a program that is fetched as it starts has its package managers' caches.
const CACHES: &str = "/run/convene/caches";
const CACHE_VARIABLES: [&str; 5] = [
    "BUN_INSTALL_CACHE_DIR",
    "PIPX_HOME",
    "UV_CACHE_DIR",
    "UV_TOOL_DIR",
    "npm_config_cache",
];

/// What a program needs besides what a command has.
#[derive(Clone, Debug, Hash)]
pub struct Needs {
    pub owner: Owner,
    /// Where it expects its home folder, if that is not the user's.
    pub home: Option<PathBuf>,
    pub state: Vec<(PathBuf, State)>,
    /// It reaches these whatever the team's network is.
    pub hosts: Vec<Reach>,
    /// It does well without these, so nobody is asked about them.
    pub ignored_hosts: Vec<Reach>,
}

/// Whose home folder a process has, by any name.
#[derive(Clone, Debug, Hash)]
pub enum Owner {
    /// A coding agent's.
    Session(String),
    /// An MCP server, which may also change what its arguments and variables name.
    Server(String),
}

/// What a program finds at a path.
#[derive(Clone, Copy, Debug, Hash)]
pub enum State {
    /// A folder of its own, in place of the user's.
    Private,
    /// The user's, if they have it.
    ReadOnly,
    Writable,
    /// The user's file, or else one with this text. It can change neither.
    File(&'static str),
    /// The same for a folder.
    Folder,
}

/// What a program has of the project.
#[derive(Clone, Debug, Hash)]
pub enum View {
    Nothing,
    /// This folder of ours, in a conversation that has no project.
    Folder(PathBuf),
    /// The copy at its own path, and at the project's.
    Copy,
    /// The copy at the project's path, as a built-in agent's commands have it.
    Project {
        is_writable: bool,
    },
}

/// Equal hashes mean that one process can serve both. Its clones are the same.
#[derive(Clone)]
pub struct Confinement(Arc<Inner>);

struct Inner {
    data: PathBuf,
    /// The turn's, whose project decides what may be reached.
    copy: Option<Worktree>,
    view: View,
    needs: Needs,
    /// The limits of its latest process.
    bounds: Mutex<Option<Bounds>>,
}

#[derive(Clone)]
struct Bounds {
    proxy: Option<Proxy>,
    visible: Arc<VisiblePaths>,
}

impl Confinement {
    /// `None` where no sandbox can hold a program. In a project, the user must have agreed to that.
    pub async fn new(
        data: &Path,
        copy: Option<&Worktree>,
        view: View,
        needs: Needs,
    ) -> Result<Option<Self>> {
        if !sandbox().await.confines_programs() {
            let unagreed = copy.filter(|it| !it.access().allowed.contains(&Reach::unconfined()));
            return unagreed.and(sandbox_problem().await).map_or(Ok(None), Err);
        }
        Ok(Some(Self(Arc::new(Inner {
            data: dunce::canonicalize(data).at(data)?,
            copy: copy.cloned(),
            view,
            needs,
            bounds: Mutex::default(),
        }))))
    }

    /// The inner error is the program's own: see [`Program::locate`].
    pub async fn start(&self, program: Program) -> Result<io::Result<Started>> {
        let given = Vec::from_iter(program.variables.values().cloned());
        let located = match program.locate().await {
            Ok(located) => located,
            Err(error) => return Ok(Err(error)),
        };
        let (own, data) = (self.clone(), self.0.data.clone());
        let given = given
            .into_iter()
            .filter(|_| matches!(self.0.needs.owner, Owner::Server(_)))
            .collect();
        let (named, located, scratch) = blocking(move |caller| -> Result<_> {
            let scratch = Scratch::new(&data, caller)?;
            Ok((NamedPaths::by(&located, given), located, scratch))
        })
        .await?;
        let spec = self.spec(&scratch, &located).await?;
        let layers = match (&self.0.copy, &self.0.view) {
            (Some(copy), View::Project { .. }) => Some(copy.prepare_for(named.all()).await?),
            _ => None,
        };
        let enclose = move |_: &_| -> Result<_> {
            Ok((own.enclose(located, named, &spec, layers)?, scratch))
        };
        let (located, scratch) = blocking(enclose).await?;
        Ok(located.start(scratch).await)
    }

    /// The hosts that it has been refused since this was last asked, and the paths that `output` misses.
    pub async fn take_missed(&self, output: &str) -> Vec<Reach> {
        let Some(Bounds { proxy, visible }) = self.bounds().clone() else {
            return Vec::new();
        };
        let mut missed = SandboxSpec::missed(Sandbox::Bubblewrap, &visible, output);
        if let Some(proxy) = proxy {
            missed.extend(proxy.take_unreached().await);
        }
        missed
    }

    /// `None` if it has the whole network, or has not been started.
    pub fn proxy(&self) -> Option<Proxy> {
        self.bounds().as_ref()?.proxy.clone()
    }

    /// Whether its process can write to the turn's copy.
    pub fn writes_to_copy(&self) -> bool {
        matches!(
            self.0.view,
            View::Copy | View::Project { is_writable: true }
        )
    }

    fn bounds(&self) -> MutexGuard<'_, Option<Bounds>> {
        self.0.bounds.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn spec(&self, scratch: &Scratch, located: &Located) -> Result<SandboxSpec> {
        let Inner {
            data, copy, view, ..
        } = &*self.0;
        let network = match copy.as_ref().map(|it| it.environment().commands_network) {
            // No project could remember an answer, and none has files to send.
            None | Some(Network::Open) => Network::Open,
            Some(Network::Proxy | Network::Off) => Network::Proxy,
        };
        let search_path = match located.variables.get(std::ffi::OsStr::new("PATH")) {
            Some(own) => own.clone(),
            None => user_env::search_path().await.to_owned(),
        };
        let slot = scratch.path().to_owned();
        let folder = match (copy, view) {
            (Some(copy), View::Copy | View::Project { .. }) => {
                return Ok(SandboxSpec {
                    slot,
                    search_path,
                    network,
                    in_place: matches!(view, View::Copy),
                    ..copy.spec(CommandKind::Agent).await
                });
            }
            (_, View::Folder(folder)) => dunce::canonicalize(folder).at(folder)?,
            _ => scratch.blank_folder()?,
        };
        Ok(SandboxSpec {
            sandbox: Sandbox::Bubblewrap,
            home: data.clone(),
            tree: folder.clone(),
            stores: Vec::new(),
            in_place: true,
            is_observed: false,
            folder,
            slot,
            search_path,
            network,
        })
    }

    /// `layers` are the copy's, where the program has its dependencies through those.
    fn enclose(
        &self,
        mut located: Located,
        named: NamedPaths,
        spec: &SandboxSpec,
        layers: Option<Vec<super::Layer>>,
    ) -> Result<Located> {
        let Inner {
            data,
            copy,
            view,
            needs,
            ..
        } = &*self.0;
        let layers = layers.map_or_else(|| spec.layers(&[]), Ok)?;
        spec.adjust(&mut located.variables, &layers)?;
        let variables = &mut located.variables;
        // Node's own `fetch` takes no proxy without it.
        variables.insert("NODE_USE_ENV_PROXY".into(), "1".into());
        if layers.is_empty() {
            variables.insert("XDG_CACHE_HOME".into(), "/tmp/caches/XDG_CACHE_HOME".into());
        }

        let mut mounts = ProgramMounts {
            is_tree_read_only: matches!(view, View::Project { is_writable: false }),
            ..ProgramMounts::default()
        };
        let mut shown = Shown {
            programs: named.programs.clone(),
            others: vec![located.folder.clone()],
            ..Shown::default()
        };
        if let Owner::Server(_) = needs.owner {
            mounts.writable = named.writable(&located.folder, spec);
            shown.allowed.clone_from(&mounts.writable);
            shown.others.extend(named.others.iter().cloned());
        } else {
            shown
                .others
                .extend(named.others.iter().filter(|it| it.is_file()).cloned());
        }
        shown.others.extend(links_in(&needs.state));
        let visible = match copy {
            Some(copy) => copy.visible(spec, shown),
            None => VisiblePaths::new(
                (&spec.folder, data),
                &spec.search_path,
                &shown,
                spec.sockets(),
            ),
        };

        let folders = Folders::open(data, &needs.owner)?;
        let homes = std::env::home_dir().into_iter().chain(needs.home.clone());
        let homes = homes.filter_map(|it| dunce::canonicalize(it).ok());
        for home in BTreeSet::from_iter(homes.filter(|it| it.parent().is_some())) {
            mounts
                .homes
                .push((home.clone(), folders.standing_for(&home)?));
        }
        mounts.state = folders.sources(&needs.state, &visible, &spec.slot)?;
        if let Some(command) = &named.fetching {
            let caches = Folders::caches(data, command)?.standing_for(CACHES.as_ref())?;
            mounts.state.push((CACHES.into(), Source::Own(caches)));
            variables
                .extend(CACHE_VARIABLES.map(|it| (it.into(), Path::new(CACHES).join(it).into())));
        }

        let environment = copy.as_ref().map(Worktree::environment);
        let has_registries = |it: &&Environment| it.commands_network == Network::Proxy;
        let hosts = environment
            .filter(has_registries)
            .into_iter()
            .flat_map(Environment::hosts);
        let hosts = hosts.chain(needs.hosts.iter().cloned());
        let proxy =
            (spec.network == Network::Proxy).then(|| Proxy::new(hosts, &needs.ignored_hosts));
        let limits = environment.map(|it| it.limits).unwrap_or_default();
        located.watchdog = Some(Watchdog::new(limits, data));
        located.isolation = Isolation {
            mechanism: bubblewrap::for_program(spec, &layers, &visible, &mounts, &located.folder)?,
            proxy: proxy.clone(),
        };
        let visible = Arc::new(visible);
        *self.bounds() = Some(Bounds { proxy, visible });
        Ok(located)
    }
}

impl Hash for Confinement {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Inner {
            copy, view, needs, ..
        } = &*self.0;
        (view, needs).hash(hasher);
        let environment = copy.as_ref().map(Worktree::environment);
        environment
            .map(|it| (&it.access.allowed, it.commands_network))
            .hash(hasher);
        // A mount stays with the file or folder that it was made from, also when another takes its path.
        let made = |path: &Path| path.metadata().and_then(|it| it.created()).ok();
        if let (Some(copy), View::Copy | View::Project { .. }) = (copy, view) {
            (copy.lease(), copy.path(), made(copy.path())).hash(hasher);
        }
        for (path, _) in needs
            .state
            .iter()
            .filter(|it| matches!(it.1, State::Writable))
        {
            made(path).hash(hasher);
        }
    }
}

/// People keep their skills and hooks in a checkout, and link to them.
fn links_in(state: &[(PathBuf, State)]) -> impl Iterator<Item = PathBuf> {
    let folders = state.iter().filter(|it| matches!(it.1, State::Folder));
    let entries = folders.flat_map(|it| it.0.read_dir()).flatten().flatten();
    let links = entries.map(|it| it.path()).filter(|it| it.is_symlink());
    links.flat_map(dunce::canonicalize)
}
