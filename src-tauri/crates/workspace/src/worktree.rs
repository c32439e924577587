//! One leased copy of the project.
//!
//! A slot has two locks. `tree.lock` is held briefly, for each look at the files or change to
//! them. `command.lock` is held while a command runs, and is always taken first.

mod access;
mod background;
mod browser;
mod clean;
mod elision;
mod fill;
mod git;
mod launch;
mod left_out;
mod links;
mod list;
mod locate;
mod observe;
mod order;
mod outputs;
pub(crate) mod prepare;
mod read;
mod replace;
mod reset;
mod restore;
mod room;
mod run;
mod seal;
mod search;
mod setup;
mod source;
mod visit;
mod withhold;
mod write;

use std::{
    cell::OnceCell,
    collections::BTreeSet,
    fs::File,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak},
};

use convene_process::Limits;
use convene_protocol::{CommitId, FolderError, Network, ProjectAccess, Secret};
use serde::{Deserialize, Serialize};

use crate::{
    blocking::{Caller, blocking},
    disk::Disk,
    error::Result,
    project::{
        Project,
        scan::{Hashes, Scan},
    },
    record,
    repo::{self, Delta, Files, Repo},
    sandbox::Layer,
    secrets::{Redactor, SecretPolicy},
};

pub(crate) use self::fill::stock;
pub use self::{
    background::{Printed, Processes, Wait},
    browser::{BrowserAction, Page, PageShot},
    left_out::LeftOut,
    observe::{Folder, Observed},
    order::{CommandKind, Probe, Watcher},
    read::{Excerpt, Range},
    replace::Replacement,
    search::Query,
    visit::Visit,
};

const TREE: &str = "tree";
const HASHES: &str = "hashes.json";
/// Links in a row, as many as Linux follows.
const MAX_LINKS: usize = 40;

/// A team's settings for its commands.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    /// Runs before the first command after each reset.
    pub setup: Option<String>,
    /// The user may have installed for this commit, and not for their folder as it is.
    pub installed_for: Option<CommitId>,
    /// Paths or globs of ignored files that commands need.
    pub copy_files: Vec<String>,
    pub checks_network: Network,
    pub commands_network: Network,
    pub access: ProjectAccess,
    pub limits: Limits,
    /// Commands inherit neither these nor others that look like credentials.
    pub hidden_variables: Vec<String>,
    pub secrets: SecretPolicy,
}

#[derive(Clone, Debug)]
pub struct Worktree(Arc<Slot>);

#[derive(Debug)]
struct Slot {
    project: Project,
    folder: PathBuf,
    tree: PathBuf,
    lease: Lease,
    environment: Environment,
    /// Made when it is first needed.
    redactor: OnceLock<Result<Redactor>>,
    /// Those that came to be known after the lease began.
    later_keys: Mutex<Vec<Secret>>,
    /// The real folders of the skills whose scripts its commands may run.
    skills: Mutex<BTreeSet<PathBuf>>,
    /// Without them, nothing outlasts its command.
    processes: OnceLock<Weak<background::Shared>>,
    /// The secret files near the project, which are looked for once.
    secrets_near: OnceLock<Vec<PathBuf>>,
    /// What the user must be asked before the agent goes on.
    question: OnceLock<FolderError>,
}

/// What a slot holds. It is kept beside the tree, where commands cannot reach it.
#[derive(Serialize, Deserialize)]
struct State {
    lease: Lease,
    /// `None` while a reset is under way.
    stamp: Option<String>,
    at: CommitId,
    /// Dependencies and files from the user's folder.
    brought: BTreeSet<String>,
    /// What the set-up command did to files that are not ignored.
    generated: Vec<Delta>,
    /// `Some` once the tree is ready for commands.
    layers: Option<Vec<Layer>>,
    /// Installs the dependencies that the commit has and the user lacks.
    #[serde(default)]
    install: Option<String>,
    is_set_up: bool,
    /// The files from before a set-up command whose changes are not in `generated` yet.
    setting_up: Option<CommitId>,
    /// An outside agent has been here, and what it left has not been cleared away.
    visit: Option<Visit>,
    /// The tree has been readied for an outside agent since the last reset.
    #[serde(default)]
    is_admitted: bool,
    /// The files that have placeholders on disk, for an outside agent.
    #[serde(default)]
    withheld: BTreeSet<String>,
    /// The last reset made it a clean copy, so only checks have run here since.
    #[serde(default)]
    is_clean: bool,
    /// There is a seal on its dependencies.
    #[serde(default)]
    is_sealed: bool,
}

impl State {
    fn setup(&self, environment: &Environment) -> Option<String> {
        environment.setup.clone().or(self.install.clone())
    }

    /// The state of a copy as its reset begins.
    fn new(lease: Lease, at: CommitId) -> Self {
        Self {
            lease,
            stamp: None,
            at,
            brought: BTreeSet::new(),
            generated: Vec::new(),
            layers: None,
            install: None,
            is_set_up: false,
            setting_up: None,
            visit: None,
            is_admitted: false,
            withheld: BTreeSet::new(),
            is_clean: false,
            is_sealed: false,
        }
    }
}

/// The tree, locked, and known to be this lease's.
struct LockedTree<'a> {
    slot: &'a Slot,
    caller: &'a Caller,
    /// Opening it takes longer than all else that a file tool does.
    repo: OnceCell<Repo>,
    disk: Disk,
    state: State,
    _lock: File,
}

impl Worktree {
    pub(crate) fn new(
        project: Project,
        folder: PathBuf,
        lease: Lease,
        environment: Environment,
    ) -> Self {
        let tree = folder.join(TREE);
        Self(Arc::new(Slot {
            project,
            folder,
            tree,
            lease,
            environment,
            redactor: OnceLock::new(),
            later_keys: Mutex::default(),
            skills: Mutex::default(),
            processes: OnceLock::new(),
            secrets_near: OnceLock::new(),
            question: OnceLock::new(),
        }))
    }

    /// Keeps these keys, too, out of what its tools and commands give.
    pub fn withhold(&self, keys: &[Secret]) {
        self.0.later_keys().extend_from_slice(keys);
    }

    /// Lets commands read these folders, which must be real paths. It must come before the first command.
    pub fn show_skills(&self, folders: impl IntoIterator<Item = PathBuf>) {
        self.0.skills().extend(folders);
    }

    /// Takes over the keys and skills that `other` has been given.
    pub fn inherit(&self, other: &Self) {
        self.withhold(&other.0.later_keys());
        self.show_skills(other.0.skills().clone());
    }

    /// The folder that holds the files, outside the sandbox.
    pub fn path(&self) -> &Path {
        &self.0.tree
    }

    /// The user's folder.
    pub fn project_folder(&self) -> &Path {
        self.0.project.folder()
    }

    pub(crate) fn lease(&self) -> &Lease {
        &self.0.lease
    }

    pub(crate) fn environment(&self) -> &Environment {
        &self.0.environment
    }

    /// Commits what is on disk now; gives `parent` itself if nothing differs from it.
    ///
    /// Every file of `parent` counts, whatever the tree's ignore files and `.git` now say.
    /// Dependencies, copied files and what the set-up command wrote do not.
    pub async fn commit(&self, parent: &CommitId) -> Result<CommitId> {
        let parent = parent.clone();
        self.hold(move |held| {
            let before = held.repo()?.files(&parent)?;
            let mut files = if held.state.at == parent {
                held.files(&before)?
            } else {
                let mut tracked = held.tracked()?;
                tracked.extend(before.clone());
                held.files(&tracked)?
            };
            for Delta { path, from, to } in held.state.generated.iter().rev() {
                if files.get(path) == to.as_ref() && repo::has_place(&files, path) {
                    repo::set(&mut files, path, *from);
                }
            }
            let mut deltas = repo::deltas(&before, &files);
            held.restore_secrets(&mut deltas)?;
            if deltas.is_empty() {
                return Ok(parent);
            }
            (held.slot.project).note_private(&held.disk, &before, &deltas, held.caller)?;
            held.repo()?.commit_deltas(&parent, &deltas, &[&parent])
        })
        .await
    }

    async fn hold<T, E>(
        &self,
        work: impl FnOnce(&mut LockedTree) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<FolderError> + Send + 'static,
    {
        let slot = self.0.clone();
        blocking(move |caller| work(&mut slot.hold(caller)?)).await
    }
}

impl Slot {
    fn hold<'a>(&'a self, caller: &'a Caller) -> Result<LockedTree<'a>> {
        let lock = self.lock("tree.lock", caller)?;
        let state = self
            .state()
            .filter(|state| state.lease == self.lease && state.stamp.is_some());
        Ok(LockedTree {
            slot: self,
            caller,
            state: state.ok_or(FolderError::Released)?,
            repo: OnceCell::new(),
            disk: Disk::open(&self.tree)?,
            _lock: lock,
        })
    }

    fn lock(&self, name: &str, caller: &Caller) -> Result<File> {
        let lock = caller.lock(&self.folder.join(name));
        if self.project.is_leased(&self.lease) {
            lock
        } else {
            Err(FolderError::Released)
        }
    }

    fn redactor(&self) -> Result<Redactor> {
        let make = || Redactor::of(&self.project, &self.environment.secrets);
        let redactor = self.redactor.get_or_init(make).clone()?;
        Ok(redactor.with_keys(&self.later_keys()))
    }

    fn later_keys(&self) -> MutexGuard<'_, Vec<Secret>> {
        (self.later_keys.lock()).unwrap_or_else(PoisonError::into_inner)
    }

    fn skills(&self) -> MutexGuard<'_, BTreeSet<PathBuf>> {
        (self.skills.lock()).unwrap_or_else(PoisonError::into_inner)
    }

    fn state(&self) -> Option<State> {
        record::read_or_default(&self.folder.join("state.json"))
    }

    fn save(&self, state: &State) -> Result<()> {
        record::write(&self.folder.join("state.json"), state)
    }
}

impl LockedTree<'_> {
    fn repo(&self) -> Result<&Repo> {
        if let Some(repo) = self.repo.get() {
            return Ok(repo);
        }
        let repo = self.slot.project.repo()?;
        Ok(self.repo.get_or_init(|| repo))
    }

    fn scan(&self, tracked: &Files) -> Scan<'_> {
        Scan::worktree(&self.slot.project, &self.disk, self.caller, tracked)
            .without(self.state.brought.clone())
    }

    fn files(&self, tracked: &Files) -> Result<Files> {
        let hashes = Hashes::load(self.repo()?, &self.disk, self.slot.folder.join(HASHES));
        hashes.files(self.scan(tracked).run()?, false, self.caller)
    }

    /// The files that the tree was reset to.
    fn tracked(&self) -> Result<Files> {
        self.repo()?.files(&self.state.at)
    }

    fn save(&self) -> Result<()> {
        self.slot.save(&self.state)
    }
}

/// One owner's hold on a slot, from its first use until it is released.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub(crate) struct Lease {
    pub owner: String,
    pub number: u64,
}
