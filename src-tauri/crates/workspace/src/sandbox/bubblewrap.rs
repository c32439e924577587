//! The sandbox on Linux: the system read-only, the home folder hidden, and the worktree at the project's own path.

mod arguments;

use std::{
    collections::BTreeSet,
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use convene_platform::namespace::BUBBLEWRAP_ARGUMENTS;
use convene_process::{Mechanism, VisiblePaths, places};
use convene_protocol::Network;
use serde::{Deserialize, Serialize};

use self::arguments::{Arguments, PROGRAM};
use super::SandboxSpec;
use crate::{
    disk::{self, Disk, Found, Kind},
    error::{IoContext, Result},
    repo,
};

pub(super) const PROBE: &str = "/run/convene/probe";

/// A folder that commands can read and write, though their writes land in the slot.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Layer {
    pub(super) source: PathBuf,
    /// A dependency's place in the worktree. A cache stays where it is.
    pub inside: Option<String>,
}

/// How a program's mounts differ from a command's.
#[derive(Default)]
pub(super) struct ProgramMounts {
    /// The places of its home folders, each with the folder of ours that it has there.
    pub homes: Vec<(PathBuf, PathBuf)>,
    /// The user's files that it may change.
    pub writable: Vec<PathBuf>,
    /// These come last, each at its place, and the outer ones first.
    pub state: Vec<(PathBuf, Source)>,
    pub is_tree_read_only: bool,
}

pub(super) enum Source {
    Own(PathBuf),
    ReadOnly(PathBuf),
    Writable(PathBuf),
}

/// The folder in the slot that takes what is written at `path`, until the lease ends.
fn stand_in(spec: &SandboxSpec, path: &Path) -> Result<PathBuf> {
    Ok(disk::under(&spec.slot, &layer_folder(path)?))
}

/// The path of a layer's folder within the slot.
pub(super) fn layer_folder(path: &Path) -> Result<String> {
    let name = repo::digest(path.as_os_str().as_encoded_bytes())?;
    Ok(disk::join("layers", &name))
}

pub(super) fn trial(program: PathBuf) -> Mechanism {
    PROGRAM.get_or_init(|| program);
    Mechanism::Bubblewrap(Arguments::new().words)
}

pub(super) fn store(index: usize) -> PathBuf {
    format!("/run/convene/objects-{index}").into()
}

/// Tries the real mounts, since they depend on the file systems as well as on bubblewrap's age.
pub(super) fn layers(spec: &SandboxSpec, dependencies: &[String]) -> Result<Vec<Layer>> {
    let caches = places::tool_homes()
        .into_iter()
        .filter(|cache| !spec.slot.starts_with(cache));
    let mut layers: Vec<_> = caches
        .map(|source| Layer {
            source,
            inside: None,
        })
        .collect();
    for path in dependencies {
        let source = disk::under(&spec.folder, path);
        let source = dunce::canonicalize(&source).at(&source)?;
        layers.push(Layer {
            source,
            inside: Some(path.clone()),
        });
    }
    let mut arguments = Arguments::new();
    arguments.add("--tmpfs", [&"/tmp"]);
    for (index, layer) in layers.iter().enumerate() {
        let at = PathBuf::from(format!("/tmp/{index}"));
        arguments.overlay(&layer.source, &stand_in(spec, &at)?, &at)?;
    }
    let mut command = Command::new(&arguments.words[0]);
    let tried = command
        .args(&arguments.words[1..])
        .args(["/bin/sh", "-c", ":"])
        .stdin(Stdio::null())
        .output();
    let tried = tried.at(&arguments.words[0])?;
    if !tried.status.success() {
        let cause = String::from_utf8_lossy(&tried.stderr);
        tracing::info!(%cause, "no overlays here, so dependencies are copied");
        layers.clear();
    }
    Ok(layers)
}

/// Version managers put links in `/run` that lead to their toolchains.
pub(super) fn search_path(spec: &SandboxSpec) -> OsString {
    let folders =
        env::split_paths(&spec.search_path).map(|folder| match dunce::canonicalize(&folder) {
            Ok(real) if VisiblePaths::is_private(&folder) && !folder.starts_with(&spec.folder) => {
                real
            }
            _ => match folder.strip_prefix(&spec.folder) {
                Ok(inside) if spec.in_place => spec.tree.join(inside),
                _ => folder,
            },
        });
    env::join_paths(folders).unwrap_or_else(|_| spec.search_path.clone())
}

pub(super) fn for_command(
    spec: &SandboxSpec,
    layers: &[Layer],
    visible: &VisiblePaths,
) -> Result<Mechanism> {
    let mut arguments = arguments(spec, layers, visible, &ProgramMounts::default())?;
    arguments.add("--die-with-parent", []);
    arguments.add("--chdir", [&spec.seen_at()]);
    Ok(Mechanism::Bubblewrap(arguments.words))
}

/// A program's sandbox. It must outlive its parent, a thread that ends at once, so its sweeper ends it.
pub(super) fn for_program(
    spec: &SandboxSpec,
    layers: &[Layer],
    visible: &VisiblePaths,
    mounts: &ProgramMounts,
    folder: &Path,
) -> Result<Mechanism> {
    let mut arguments = arguments(spec, layers, visible, mounts)?;
    // Without it, root cannot start a sandbox in this one, as Codex does for each command.
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    if status.contains("\nUid:\t0\t") {
        arguments.add("--cap-add", [&"CAP_SETFCAP"]);
    }
    arguments.add("--chdir", [&folder]);
    arguments.add("--", []);
    Ok(Mechanism::Bubblewrap(arguments.words))
}

fn arguments(
    spec: &SandboxSpec,
    layers: &[Layer],
    visible: &VisiblePaths,
    program: &ProgramMounts,
) -> Result<Arguments> {
    let mut arguments = Arguments::new();
    match spec.network {
        Network::Open => arguments.add("--share-net", []),
        Network::Proxy => (arguments.words).extend(BUBBLEWRAP_ARGUMENTS.map(OsString::from)),
        Network::Off => {}
    }
    arguments.add("--tmpfs", [&"/run"]);
    arguments.own(&spec.temp(), Path::new("/tmp"))?;
    if Path::new("/var/tmp")
        .symlink_metadata()
        .is_ok_and(|found| found.is_dir())
    {
        arguments.add("--tmpfs", [&"/var/tmp"]);
    }
    for folder in &visible.storage {
        arguments.add("--tmpfs", [folder]);
    }
    if let Some(home) = visible.veil().filter(|_| program.homes.is_empty()) {
        // Writable, for the caches of tools that the user has yet to run.
        arguments.own(&stand_in(spec, home)?.join("empty"), home)?;
    }
    for (home, own) in &program.homes {
        arguments.own(own, home)?;
    }
    for path in &visible.shown {
        arguments.bind(path, path, false)?;
    }
    for path in &program.writable {
        arguments.bind(path, path, true)?;
    }
    for (link, target) in &visible.links {
        arguments.link(link, target)?;
    }
    add_caches(&mut arguments, spec, layers)?;
    let slot = Disk::open(&spec.slot)?;
    for (index, settings) in visible.settings.iter().enumerate() {
        let name = format!("settings/{index}");
        let text = settings.without_secrets(spec.network == Network::Proxy);
        slot.put_back(&name, Kind::Plain, text.as_bytes(), Some(0o600))?;
        arguments.bind(&slot.full(&name), &settings.real, false)?;
    }
    for secret in &visible.hidden {
        arguments.hide(secret)?;
    }
    add_tree(&mut arguments, spec, layers, !program.is_tree_read_only)?;
    for (at, source) in &program.state {
        match source {
            // Nothing can make the place, so the program would not find one either.
            _ if !at.exists() && !arguments.is_own(at) && !VisiblePaths::is_private(at) => {}
            Source::Own(own) => arguments.own(own, at)?,
            Source::ReadOnly(source) => arguments.bind(source, at, false)?,
            Source::Writable(source) => arguments.bind(source, at, true)?,
        }
    }
    // Last, since other mounts need their places made in these. A tool may need to write to its own.
    let tool_homes = places::tool_homes();
    let is_on_top = |path: &&Path| {
        let mut others = visible.hidden.iter().filter(|it| it != path);
        path.is_dir()
            && !others.any(|it| path.starts_with(it))
            && (*path == spec.home || !tool_homes.iter().any(|it| path.starts_with(it)))
            && !program.state.iter().any(|it| path.starts_with(&it.0))
    };
    let hidden = visible.hidden.iter().map(PathBuf::as_path);
    let is_bare =
        |it: &&Path| visible.veil() != Some(it) && !program.writable.iter().any(|own| own == it);
    let storage = visible.storage.iter().map(PathBuf::as_path).filter(is_bare);
    for folder in hidden.filter(is_on_top).chain(storage) {
        arguments.add("--remount-ro", [&folder]);
    }
    Ok(arguments)
}

fn add_caches(arguments: &mut Arguments, spec: &SandboxSpec, layers: &[Layer]) -> Result<()> {
    let is_cache = |layer: &&Layer| layer.inside.is_none() && layer.source.is_dir();
    let caches = Vec::from_iter(layers.iter().filter(is_cache).map(|it| &it.source));
    for cache in &caches {
        arguments.overlay(cache, &stand_in(spec, cache)?, cache)?;
    }
    if layers.is_empty() {
        for cache in places::downloads() {
            arguments.bind(&cache, &cache, true)?;
        }
        for store in places::linked_stores() {
            let empty = stand_in(spec, &store)?.join("empty");
            fs::create_dir_all(&empty).at(&empty)?;
            arguments.bind(&empty, &store, true)?;
        }
    }
    // Programs stay as they are, also within a cache, unless their folder holds the cache, as pnpm's does.
    let programs =
        env::split_paths(&spec.search_path).filter_map(|it| dunce::canonicalize(it).ok());
    for path in BTreeSet::from_iter(programs) {
        if caches
            .iter()
            .any(|cache| path.starts_with(cache) && path != **cache)
            && !path.starts_with(&spec.folder)
        {
            arguments.add("--ro-bind", [&path, &path]);
        }
    }
    Ok(())
}

fn add_tree(
    arguments: &mut Arguments,
    spec: &SandboxSpec,
    layers: &[Layer],
    is_writable: bool,
) -> Result<()> {
    if spec.in_place && spec.tree.starts_with(&spec.folder) {
        // The mounts below would otherwise be made among the tree's own files.
        arguments.hide(&spec.folder)?;
    } else {
        arguments.bind(&spec.tree, &spec.folder, is_writable)?;
    }
    if spec.in_place {
        arguments.bind(&spec.tree, &spec.tree, is_writable)?;
    }
    for (objects, seen_at) in spec.stores.iter().zip(spec.seen_stores()) {
        if objects.is_dir() {
            arguments.bind(objects, &seen_at, false)?;
        }
    }
    if spec.is_observed {
        arguments.add("--bind", [&spec.probe(), &PROBE]);
    }
    let tree = Disk::open(&spec.tree)?;
    for layer in layers {
        if let Some(path) = &layer.inside
            && layer.source.is_dir()
            && matches!(tree.look(disk::parent(path))?, Found::Folder)
        {
            tree.force_folder(path)?;
            let at = disk::under(&spec.folder, path);
            arguments.overlay(&layer.source, &stand_in(spec, &at)?, &at)?;
        }
    }
    Ok(())
}

/// A read-only mount does not keep anyone from connecting to a socket in it.
pub(super) fn sockets() -> BTreeSet<PathBuf> {
    let table = fs::read("/proc/net/unix")
        .inspect_err(|error| tracing::warn!(%error, "no list of sockets"));
    let table = String::from_utf8_lossy(&table.unwrap_or_default()).into_owned();
    let paths: BTreeSet<_> = table
        .lines()
        .filter_map(|line| Some(&line[line.find(" /")? + 1..]))
        .collect();
    paths
        .into_iter()
        .filter_map(|path| dunce::canonicalize(path).ok())
        .filter(|path| !path.is_dir())
        .collect()
}
