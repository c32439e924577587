//! Ignored folders that a project needs in order to run, and those that only make it run faster.

mod cargo_target;
mod declared;
mod install;
mod manifests;

use std::{
    fs, io,
    path::{Component, Path, PathBuf},
};

pub(crate) use self::{
    cargo_target::{is_cargo_target, marks_cargo_profile, prune_cargo_target},
    declared::Change,
    install::{Installer, node_install},
    manifests::{is_lock_file, is_manifest},
};
use crate::{
    blocking::Caller,
    disk::{self, Disk, Found},
    error::{IoContext, Result},
    platform,
};

const DEPENDENCIES: &[&str] = &[
    "node_modules",
    "bower_components",
    "vendor",
    "deps",
    "Pods",
    ".bundle",
    ".venv",
    "__pypackages__",
];
/// Yarn's Plug'n'Play has no `node_modules`. Some of these are files.
const PLUG_AND_PLAY: &[&str] = &[
    ".pnp.cjs",
    ".pnp.data.json",
    ".pnp.loader.mjs",
    ".yarn",
    ".yarn/cache",
    ".yarn/install-state.gz",
    ".yarn/unplugged",
];
const BUILD_CACHES: &[&str] = &[
    "target",
    ".build",
    "_build",
    ".gradle",
    ".turbo",
    ".zig-cache",
    "obj",
];
/// What tools leave behind that is neither of those.
const LITTER: &[&str] = &[
    ".cache",
    ".coverage",
    ".eslintcache",
    ".hypothesis",
    ".next",
    ".nox",
    ".nyc_output",
    ".tox",
    "coverage",
    "htmlcov",
];
/// Marks a Python virtual environment, whatever it is called.
const VENV_MARK: &str = "pyvenv.cfg";
/// Cargo, pytest, mypy and others mark their caches so.
const CACHE_MARK: &str = "CACHEDIR.TAG";
/// Launchers and path files are small.
const MAX_RELINKED_BYTES: u64 = 1 << 20;

/// Never part of a project unless it is tracked, even where nobody has written an ignore file.
pub(crate) fn is_generated(disk: &Disk, path: &str, is_folder: bool) -> bool {
    matches!(
        disk::name(path),
        "node_modules" | ".pnpm-store" | ".venv" | "__pycache__" | ".DS_Store"
    ) || (is_folder && (has(disk, path, VENV_MARK) || has(disk, path, CACHE_MARK)))
}

/// Whether an ignored path is output that its tool checks against the sources before using it.
pub(crate) fn is_build_cache(disk: &Disk, path: &str) -> bool {
    matches!(disk.look(path), Ok(Found::Folder))
        && !is_dependency(&disk.full(path))
        && (BUILD_CACHES.contains(&disk::name(path)) || has(disk, path, CACHE_MARK))
}

/// Whether an ignored path is a tool's own, in which nobody keeps work.
pub(crate) fn is_cache(disk: &Disk, path: &str) -> bool {
    let name = disk::name(path);
    is_generated(disk, path, true)
        || is_build_cache(disk, path)
        || LITTER.contains(&name)
        || [".pyc", ".tsbuildinfo"]
            .iter()
            .any(|end| name.ends_with(end))
}

fn has(disk: &Disk, folder: &str, name: &str) -> bool {
    disk.full(folder).join(name).exists()
}

/// The name of the Python virtual environment at the top of `folder`, if it has one.
pub(crate) fn virtual_environment(folder: &Path) -> Option<&'static str> {
    let names = [".venv", "venv", "env", ".env"];
    names
        .into_iter()
        .find(|name| folder.join(name).join(VENV_MARK).is_file())
}

/// A virtual environment's settings.
pub(crate) fn venv_settings(folder: &Path, name: &str) -> String {
    let read = Disk::open(folder)
        .ok()
        .and_then(|it| it.read(&disk::join(name, VENV_MARK), 1 << 16).ok());
    String::from_utf8_lossy(&read.unwrap_or_default()).into_owned()
}

/// Where a virtual environment has its programs.
pub(crate) const VENV_PROGRAMS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

pub(crate) fn is_dependency(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let named = DEPENDENCIES.contains(&&*name) || name.ends_with(".egg-info");
    path.is_dir() && (named || path.join(VENV_MARK).exists())
        || PLUG_AND_PLAY.iter().any(|it| path.ends_with(it))
}

/// The dependencies among the ignored paths of the user's folder.
pub(crate) fn among(folder: &Path, ignored: &[String]) -> Vec<String> {
    ignored
        .iter()
        .filter(|path| is_dependency(&disk::under(folder, path)))
        .cloned()
        .collect()
}

/// Copies a file or folder of the project to the same place in `copy`, unless something is there.
/// Commands will see the copy at `seen_at`, so what pointed into the project now points there.
pub(crate) fn copy(
    folder: &Path,
    path: &str,
    copy: &Disk,
    seen_at: &Path,
    caller: &Caller,
) -> Result<()> {
    if !matches!(copy.look(path)?, Found::Nothing) {
        return Ok(());
    }
    let source = disk::under(folder, path);
    let source = dunce::canonicalize(&source).at(&source)?;
    // Under another name until it is whole, so that a crash cannot leave half of it in use.
    let partial = disk::join(disk::parent(path), disk::PARTIAL);
    copy.force_folder(disk::parent(path))?;
    copy.remove(&partial)?;
    Relink {
        folder,
        seen_at,
        caller,
    }
    .copy(&source, &copy.full(&partial))?;
    platform::rename(copy.full(&partial), copy.full(path)).at(copy.full(path))
}

struct Relink<'a> {
    folder: &'a Path,
    seen_at: &'a Path,
    caller: &'a Caller,
}

impl Relink<'_> {
    fn copy(&self, from: &Path, to: &Path) -> Result<()> {
        let metadata = from.symlink_metadata().at(from)?;
        if metadata.is_symlink() {
            let target = self.target(from).at(from)?;
            platform::link(&target, to, from.is_dir()).at(to)?;
        } else if metadata.is_dir() {
            self.caller.still_waiting()?;
            fs::create_dir(to).at(to)?;
            for entry in fs::read_dir(from).at(from)? {
                let name = entry.at(from)?.file_name();
                // Compiled Python remembers where its source was.
                if name != "__pycache__" {
                    self.copy(&from.join(&name), &to.join(&name))?;
                }
            }
        } else if let Some(text) = self.rewritten(from, &metadata) {
            fs::write(to, text)
                .and_then(|()| fs::set_permissions(to, metadata.permissions()))
                .at(to)?;
        } else if metadata.is_file() {
            reflink_copy::reflink_or_copy(from, to).at(from)?;
        }
        Ok(())
    }

    fn target(&self, link: &Path) -> io::Result<PathBuf> {
        let target = fs::read_link(link)?;
        let target = dunce::simplified(&target);
        let mut full = link.with_file_name("");
        for part in target.components() {
            match part {
                Component::ParentDir => drop(full.pop()),
                part => full.push(part),
            }
        }
        Ok(match full.strip_prefix(self.folder) {
            Ok(inside) if target.is_absolute() => self.seen_at.join(inside),
            Err(_) if link.starts_with(self.folder) => full,
            _ => target.to_owned(),
        })
    }

    /// Launchers and editable installs name the project by its full path.
    fn rewritten(&self, file: &Path, metadata: &fs::Metadata) -> Option<String> {
        let name = file.file_name()?.to_str()?;
        let folder = file.parent()?.file_name()?.to_str()?;
        let names_paths = matches!(folder, "bin" | ".bin" | "Scripts")
            || [".pth", ".egg-link", "direct_url.json", VENV_MARK]
                .iter()
                .any(|end| name.ends_with(end))
            || ["__editable__", "_editable_", ".pnpm-workspace-state"]
                .iter()
                .any(|start| name.starts_with(start));
        if !(names_paths && metadata.is_file() && metadata.len() <= MAX_RELINKED_BYTES) {
            return None;
        }
        let text = fs::read_to_string(file).ok()?;
        let (from, to) = (self.folder.to_str()?, self.seen_at.to_str()?);
        // Python source and JSON double the backslashes of a Windows path.
        let doubled = from.replace('\\', r"\\");
        let text = if text.contains(&doubled) {
            repoint(&text, &doubled, &to.replace('\\', r"\\"))
        } else {
            repoint(&text, from, to)
        };
        Some(requote_launcher(&text, to).unwrap_or(text))
    }
}

/// Replaces the path `from`, but not a longer name that begins the same.
pub(crate) fn repoint(text: &str, from: &str, to: &str) -> String {
    let mut parts = text.split(from);
    let mut text = parts.next().unwrap_or_default().to_owned();
    for rest in parts {
        let goes_on = rest.starts_with(|c: char| c.is_alphanumeric() || "-_.".contains(c));
        text.extend([if goes_on { from } else { to }, rest]);
    }
    text
}

/// A `#!` line cannot hold a space, and the data folder has one on macOS. This reads as a comment
/// and a string to Python, and as a command to the shell.
fn requote_launcher(text: &str, root: &str) -> Option<String> {
    let (program, body) = text.strip_prefix("#!")?.split_once('\n')?;
    let is_python = disk::name(program).starts_with("python") && !disk::name(program).contains(' ');
    (program.starts_with(root) && root.contains(' ') && is_python)
        .then(|| format!("#!/bin/sh\n'''exec' \"{program}\" \"$0\" \"$@\"\n' '''\n{body}"))
}
