//! The sandbox on Linux: the system read-only, and the worktree at the project's own path.

use std::{
    collections::BTreeSet,
    env,
    ffi::{OsStr, OsString},
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::OnceLock,
};

use serde::{Deserialize, Serialize};

use super::{Cell, places};
use crate::{
    disk::{self, Disk, Found},
    error::{IoContext, Result},
    repo::{self, Kind},
};

/// Found once, so that nothing that is later put on the PATH can stand in for it.
static PROGRAM: OnceLock<PathBuf> = OnceLock::new();

pub(super) const PROBE: &str = "/run/convene/probe";

/// Commands get their own of each. The session's sockets live here.
const PRIVATE: [&str; 4] = ["/run", "/tmp", "/var/tmp", "/dev"];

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
        let program = PROGRAM.get().map_or("bwrap".into(), OsString::from);
        let isolated =
            "--unshare-all --die-with-parent --cap-drop ALL --ro-bind / / --dev /dev --proc /proc";
        Self(
            [program]
                .into_iter()
                .chain(isolated.split(' ').map(OsString::from))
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
        Ok(real) if is_private(&folder) && !folder.starts_with(&cell.folder) => real,
        _ => match folder.strip_prefix(&cell.folder) {
            Ok(inside) if cell.in_place => cell.tree.join(inside),
            _ => folder,
        },
    });
    env::join_paths(folders).unwrap_or_else(|_| cell.search_path.into())
}

fn is_private(path: &Path) -> bool {
    PRIVATE.iter().any(|private| path.starts_with(private))
}

/// Later mounts cover earlier ones, so the order matters.
pub(super) fn wrapper(cell: &Cell, layers: &[Layer]) -> Result<Vec<OsString>> {
    let mut arguments = Arguments::new();
    if cell.network {
        arguments.add("--share-net", []);
    }
    arguments.add("--tmpfs", [&"/run"]);
    arguments.add("--bind", [&cell.temp(), &"/tmp"]);
    if Path::new("/var/tmp")
        .symlink_metadata()
        .is_ok_and(|found| found.is_dir())
    {
        arguments.add("--tmpfs", [&"/var/tmp"]);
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
    // Programs stay in sight and stay as they are, and so does the way to the name server.
    let programs =
        env::split_paths(cell.search_path).filter_map(|folder| folder.canonicalize().ok());
    for path in programs
        .chain(Path::new("/etc/resolv.conf").canonicalize())
        .collect::<BTreeSet<_>>()
    {
        let is_covered =
            is_private(&path) || caches.iter().any(|cache| path.starts_with(&cache.source));
        let uncovers = PRIVATE.iter().any(|private| Path::new(private) == path)
            || cell.home.starts_with(&path);
        if is_covered && !uncovers && !path.starts_with(&cell.folder) {
            mount_point(cell, &path)?;
            arguments.add("--ro-bind", [&path, &path]);
        }
    }

    let is_in_sight = |path: &PathBuf| {
        // With a home folder under /tmp, a cache's layer brings its credentials back into sight.
        let is_layered = caches.iter().any(|cache| path.starts_with(&cache.source));
        (is_layered || !is_private(path)) && !path.starts_with(&cell.folder)
    };
    let mut secrets: Vec<_> = places::credentials().into_iter().chain(sockets()).collect();
    secrets.push(cell.home.clone());
    secrets.retain(is_in_sight);
    secrets.sort();
    secrets.dedup_by(|inner, outer| inner.starts_with(outer));
    for secret in secrets {
        arguments.hide(&secret);
    }
    if let Some(settings) = places::npm_settings().filter(is_in_sight) {
        arguments.add("--ro-bind", [&without_tokens(cell, &settings)?, &settings]);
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
    arguments.add("--chdir", [&cell.seen_at()]);
    Ok(arguments.0)
}

/// An earlier command could have left a link where something is to be mounted in its `/tmp`.
fn mount_point(cell: &Cell, path: &Path) -> Result<()> {
    match path.strip_prefix("/tmp") {
        Ok(inside) if path.is_dir() => {
            Disk::open(&cell.temp())?.force_folder(&disk::slashed(inside))
        }
        _ => Ok(()),
    }
}

/// A read-only mount does not keep anyone from connecting to a socket in it.
fn sockets() -> BTreeSet<PathBuf> {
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

fn without_tokens(cell: &Cell, settings: &Path) -> Result<PathBuf> {
    let text = String::from_utf8_lossy(&fs::read(settings).at(settings)?).into_owned();
    let lines = text.split_inclusive('\n');
    let kept: String = lines
        .filter(|line| !line.contains("_auth") && !line.contains("_password"))
        .collect();
    let slot = Disk::open(&cell.slot)?;
    slot.put("npmrc", Kind::Plain, kept.as_bytes())?;
    Ok(slot.full("npmrc"))
}
