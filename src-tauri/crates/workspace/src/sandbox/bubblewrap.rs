//! The sandbox on Linux: the system read-only, the home folder hidden, and the worktree at the project's own path.

use std::{
    collections::BTreeSet,
    env,
    ffi::{OsStr, OsString},
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::OnceLock,
};

use convene_platform::namespace::BUBBLEWRAP_ARGUMENTS;
use convene_process::{Sight, places};
use convene_protocol::Network;
use serde::{Deserialize, Serialize};

use super::Cell;
use crate::{
    disk::{self, Disk, Found},
    error::{IoContext, Result},
    repo::{self, Kind},
};

/// Found once, so that nothing that is later put on the PATH can stand in for it.
static PROGRAM: OnceLock<PathBuf> = OnceLock::new();

pub(super) const PROBE: &str = "/run/convene/probe";

/// A folder that commands can read and write, though their writes land in the slot.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Layer {
    pub(super) source: PathBuf,
    /// A dependency's place in the worktree. A cache stays where it is.
    inside: Option<String>,
}

struct Arguments(Vec<OsString>);

impl Arguments {
    fn new() -> Self {
        Self::of(
            "--unshare-all --die-with-parent --cap-drop ALL --ro-bind / / --dev /dev --proc /proc",
        )
    }

    fn of(options: &str) -> Self {
        let program = PROGRAM.get().map_or("bwrap".into(), OsString::from);
        Self(
            [program]
                .into_iter()
                .chain(options.split(' ').map(OsString::from))
                .collect(),
        )
    }

    fn add<const N: usize>(&mut self, option: &str, values: [&dyn AsRef<OsStr>; N]) {
        self.0.push(option.into());
        self.0.extend(values.map(|value| value.as_ref().to_owned()));
    }

    fn layer(&mut self, cell: &Cell, layer: &Layer, at: &Path) -> Result<()> {
        let place = stand_in(cell, at)?;
        let (writes, work) = (place.join("writes"), place.join("work"));
        fs::create_dir_all(&writes)
            .and_then(|()| fs::create_dir_all(&work))
            .at(&place)?;
        self.add("--overlay-src", [&layer.source]);
        self.add("--overlay", [&writes, &work, &at]);
        Ok(())
    }

    fn hide(&mut self, path: &Path) {
        if path.is_dir() {
            self.add("--tmpfs", [&path]);
        } else {
            self.add("--ro-bind", [&"/dev/null", &path]);
        }
    }
}

/// The folder in the slot that takes what is written at `path`, until the lease ends.
fn stand_in(cell: &Cell, path: &Path) -> Result<PathBuf> {
    Ok(disk::under(&cell.slot, &layer_folder(path)?))
}

/// From the slot.
pub(super) fn layer_folder(path: &Path) -> Result<String> {
    let name = repo::digest(path.as_os_str().as_encoded_bytes())?;
    Ok(disk::join("layers", &name))
}

pub(super) fn probe(program: PathBuf) -> Vec<OsString> {
    PROGRAM.get_or_init(|| program);
    Arguments::new().0
}

/// How a path is mounted for a program that otherwise has all that the user has.
pub(crate) enum Mount {
    Hidden,
    ReadOnly,
    Writable,
}

/// Those that are absent are left out.
pub(crate) fn fence(mut mounts: Vec<(PathBuf, Mount)>, mark: &str) -> Vec<OsString> {
    let mut arguments = Arguments::of("--dev-bind / /");
    mounts.retain(|mount| mount.0.exists());
    mounts.sort_by(|a, b| a.0.cmp(&b.0));
    for (path, mount) in &mounts {
        match mount {
            Mount::Hidden => arguments.hide(path),
            Mount::ReadOnly => arguments.add("--ro-bind", [path, path]),
            Mount::Writable => arguments.add("--bind", [path, path]),
        }
    }
    for (path, _) in mounts.iter().filter(|it| matches!(it.1, Mount::Hidden)) {
        arguments.add("--remount-ro", [path]);
    }
    arguments.add("--setenv", [&"CONVENE_COPY", &mark]);
    arguments.add("--", []);
    arguments.0
}

pub(super) fn store(index: usize) -> PathBuf {
    format!("/run/convene/objects-{index}").into()
}

/// Tries the real mounts, since they depend on the file systems as well as on bubblewrap's age.
pub(super) fn layers(cell: &Cell, dependencies: &[String]) -> Result<Vec<Layer>> {
    let caches = places::tool_homes()
        .into_iter()
        .filter(|cache| !cell.slot.starts_with(cache));
    let mut layers: Vec<_> = caches
        .map(|source| Layer {
            source,
            inside: None,
        })
        .collect();
    for path in dependencies {
        let source = disk::under(&cell.folder, path);
        let source = source.canonicalize().at(&source)?;
        layers.push(Layer {
            source,
            inside: Some(path.clone()),
        });
    }
    let mut arguments = Arguments::new();
    arguments.add("--tmpfs", [&"/tmp"]);
    for (index, layer) in layers.iter().enumerate() {
        arguments.layer(cell, layer, Path::new(&format!("/tmp/{index}")))?;
    }
    let mut command = Command::new(&arguments.0[0]);
    let tried = command
        .args(&arguments.0[1..])
        .args(["/bin/sh", "-c", ":"])
        .stdin(Stdio::null())
        .output();
    let tried = tried.at(&arguments.0[0])?;
    if !tried.status.success() {
        let cause = String::from_utf8_lossy(&tried.stderr);
        tracing::info!(%cause, "no overlays here, so dependencies are copied");
        layers.clear();
    }
    Ok(layers)
}

/// Version managers put links in `/run` that lead to their toolchains.
pub(super) fn search_path(cell: &Cell) -> OsString {
    let folders = env::split_paths(cell.search_path).map(|folder| match folder.canonicalize() {
        Ok(real) if Sight::is_private(&folder) && !folder.starts_with(&cell.folder) => real,
        _ => match folder.strip_prefix(&cell.folder) {
            Ok(inside) if cell.in_place => cell.tree.join(inside),
            _ => folder,
        },
    });
    env::join_paths(folders).unwrap_or_else(|_| cell.search_path.into())
}

/// Later mounts cover earlier ones, so the order matters.
pub(super) fn wrapper(cell: &Cell, layers: &[Layer], sight: &Sight) -> Result<Vec<OsString>> {
    let mut arguments = Arguments::new();
    match cell.network {
        Network::Open => arguments.add("--share-net", []),
        Network::Proxy => arguments.0.extend(BUBBLEWRAP_ARGUMENTS.map(OsString::from)),
        Network::Off => {}
    }
    arguments.add("--tmpfs", [&"/run"]);
    arguments.add("--bind", [&cell.temp(), &"/tmp"]);
    if Path::new("/var/tmp")
        .symlink_metadata()
        .is_ok_and(|found| found.is_dir())
    {
        arguments.add("--tmpfs", [&"/var/tmp"]);
    }
    if let Some(home) = sight.veil() {
        arguments.add("--tmpfs", [&home]);
    }
    for path in &sight.shown {
        mount_point(cell, path)?;
        arguments.add("--ro-bind", [path, path]);
    }
    for (link, target) in &sight.links {
        arguments.add("--symlink", [target, link]);
    }

    let caches: Vec<_> = layers
        .iter()
        .filter(|layer| layer.inside.is_none() && layer.source.is_dir())
        .collect();
    for cache in &caches {
        mount_point(cell, &cache.source)?;
        arguments.layer(cell, cache, &cache.source)?;
    }
    if layers.is_empty() {
        for cache in places::downloads() {
            mount_point(cell, &cache)?;
            arguments.add("--bind", [&cache, &cache]);
        }
        for store in places::linked_stores() {
            let empty = stand_in(cell, &store)?.join("empty");
            fs::create_dir_all(&empty).at(&empty)?;
            mount_point(cell, &store)?;
            arguments.add("--bind", [&empty, &store]);
        }
    }
    // Programs stay as they are, also within a cache.
    let programs = env::split_paths(cell.search_path).filter_map(|it| it.canonicalize().ok());
    for path in BTreeSet::from_iter(programs) {
        let is_layered = caches.iter().any(|cache| path.starts_with(&cache.source));
        if is_layered && !path.starts_with(&cell.folder) {
            arguments.add("--ro-bind", [&path, &path]);
        }
    }
    let slot = Disk::open(&cell.slot)?;
    for (index, settings) in sight.settings.iter().enumerate() {
        let (name, text) = (
            format!("settings/{index}"),
            settings.without_secrets(cell.network == Network::Proxy),
        );
        slot.put_back(&name, Kind::Plain, text.as_bytes(), Some(0o600))?;
        mount_point(cell, &settings.real)?;
        arguments.add("--ro-bind", [&slot.full(&name), &settings.real]);
    }
    for secret in &sight.hidden {
        arguments.hide(secret);
    }

    mount_point(cell, &cell.folder)?;
    if cell.in_place && cell.tree.starts_with(&cell.folder) {
        // The mounts below would otherwise be made among the tree's own files.
        arguments.hide(&cell.folder);
    } else {
        arguments.add("--bind", [&cell.tree, &cell.folder]);
    }
    if cell.in_place {
        mount_point(cell, &cell.tree)?;
        arguments.add("--bind", [&cell.tree, &cell.tree]);
    }
    for (objects, seen_at) in cell.stores.iter().zip(cell.seen_stores()) {
        mount_point(cell, &seen_at)?;
        arguments.add("--ro-bind-try", [objects, &seen_at]);
    }
    if cell.is_observed {
        arguments.add("--bind", [&cell.probe(), &PROBE]);
    }
    let tree = Disk::open(&cell.tree)?;
    for layer in layers {
        if let Some(path) = &layer.inside
            && layer.source.is_dir()
            && matches!(tree.look(disk::parent(path))?, Found::Folder)
        {
            tree.force_folder(path)?;
            arguments.layer(cell, layer, &disk::under(&cell.folder, path))?;
        }
    }
    // Last, since other mounts need their places made in these.
    let is_on_top = |path: &&Path| {
        path.is_dir()
            && !sight
                .hidden
                .iter()
                .any(|it| it != path && path.starts_with(it))
    };
    for folder in sight
        .hidden
        .iter()
        .map(PathBuf::as_path)
        .chain(sight.veil())
        .filter(is_on_top)
    {
        arguments.add("--remount-ro", [&folder]);
    }
    arguments.add("--chdir", [&cell.seen_at()]);
    Ok(arguments.0)
}

/// An earlier command could have left a link where something is to be mounted in its `/tmp`.
fn mount_point(cell: &Cell, path: &Path) -> Result<()> {
    let Ok(inside) = path.strip_prefix("/tmp").map(disk::slashed) else {
        return Ok(());
    };
    let temp = Disk::open(&cell.temp())?;
    if path.is_dir() {
        return temp.force_folder(&inside);
    }
    temp.force_folder(disk::parent(&inside))?;
    match temp.look(&inside)? {
        Found::File(file) if file.is_file() => Ok(()),
        _ => temp.remove(&inside),
    }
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
        .filter_map(|path| Path::new(path).canonicalize().ok())
        .filter(|path| !path.is_dir())
        .collect()
}
