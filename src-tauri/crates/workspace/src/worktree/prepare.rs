//! What a tree needs before commands can run in it. Turns that only read never pay for this.

use std::{
    panic::resume_unwind,
    path::{Component, Path, PathBuf},
    thread,
};

use convene_protocol::FolderError;
use globset::GlobBuilder;

use super::{CommandKind, LockedTree, Worktree};
use crate::{
    dependencies,
    disk::{self, Found},
    error::Result,
    sandbox::{Layer, SandboxSpec},
};

impl Worktree {
    /// Readies it for an MCP server, and gives its layers. What the server's command has `named` of the
    /// project's ignored files, such as its own build, is brought along.
    pub(crate) async fn prepare_for(&self, named: Vec<PathBuf>) -> Result<Vec<Layer>> {
        let spec = self.spec(CommandKind::Agent).await;
        self.hold(move |held| {
            let layers = held.prepare(&spec)?;
            let inside = named
                .iter()
                .filter_map(|it| it.strip_prefix(&spec.folder).ok());
            let mut missing =
                Vec::from_iter(inside.map(|it| disk::slashed(&PathBuf::from_iter(it))));
            missing.retain(|path| {
                !held
                    .state
                    .brought
                    .iter()
                    .any(|it| disk::is_within(path, it))
                    && held.disk.full(path).symlink_metadata().is_err()
            });
            if missing.is_empty() {
                return Ok(layers);
            }
            let mut ignored = held.slot.project.ignored(held.caller)?;
            ignored.retain(|outer| missing.iter().any(|it| disk::is_within(it, outer)));
            held.state.brought.extend(ignored.iter().cloned());
            held.save()?;
            for path in ignored {
                dependencies::copy(&spec.folder, &path, &held.disk, spec.seen_at(), held.caller)?;
            }
            held.exclude_brought().map(|()| layers)
        })
        .await
    }
}

impl LockedTree<'_> {
    /// What an outside agent has built or installed knows the tree by its real path.
    pub(super) fn placed(&self, spec: SandboxSpec) -> SandboxSpec {
        let in_place = self.state.visit.is_some();
        SandboxSpec { in_place, ..spec }
    }

    /// Brings in dependencies and copied files, and gives the layers that commands get.
    pub(super) fn prepare(&mut self, spec: &SandboxSpec) -> Result<Vec<Layer>> {
        if let Some(layers) = &self.state.layers {
            return Ok(layers.clone());
        }
        let folder = self.slot.project.folder();
        // Each goes through all of a project's files.
        let (project, caller) = (&self.slot.project, self.caller);
        let ignored = thread::scope(|scope| {
            let scan = scope.spawn(|| project.ignored(caller));
            self.make_repository(&self.state.at, &spec.seen_stores())?;
            scan.join().unwrap_or_else(|panic| resume_unwind(panic))
        })?;
        let mut needed = dependencies::among(folder, &ignored);
        // A package that the task has removed needs nothing.
        needed.retain(|path| matches!(self.disk.look(disk::parent(path)), Ok(Found::Folder)));
        let mut copied =
            Vec::from_iter(needed.extract_if(.., |it| !disk::under(folder, it).is_dir()));
        for pattern in &self.slot.environment.copy_files {
            copied.extend(files_to_copy(folder, &ignored, pattern)?);
        }
        let skills = self.slot.skills().clone();
        let skills = skills
            .iter()
            .filter_map(|it| it.strip_prefix(folder).ok())
            .map(disk::slashed);
        copied
            .extend(skills.filter(|path| ignored.iter().any(|outer| disk::is_within(path, outer))));
        // What is already there is the task's own.
        for paths in [&mut needed, &mut copied] {
            paths.retain(|path| {
                self.state.brought.contains(path)
                    || matches!(self.disk.look(path), Ok(Found::Nothing))
            });
        }
        self.state
            .brought
            .extend(needed.iter().chain(&copied).cloned());
        self.save()?;

        let layers = spec.layers(if spec.in_place { &[] } else { &needed })?;
        if layers.is_empty() || spec.in_place {
            copied.splice(..0, needed);
        }
        for path in copied {
            dependencies::copy(folder, &path, &self.disk, spec.seen_at(), self.caller)?;
        }
        self.exclude_brought()?;
        self.state.layers = Some(layers.clone());
        self.save()?;
        Ok(layers)
    }
}

/// The ignored paths that one of a team's `copy_files` names. There need be none.
pub(crate) fn files_to_copy(
    folder: &Path,
    ignored: &[String],
    pattern: &str,
) -> Result<Vec<String>> {
    let bad = || FolderError::BadCopyFile {
        pattern: pattern.to_owned(),
    };
    let path = Path::new(pattern.trim());
    let mut parts = Vec::new();
    for part in path.strip_prefix(folder).unwrap_or(path).components() {
        match part {
            Component::Normal(name) if !disk::is_git(&name.to_string_lossy()) => {
                parts.push(name.to_string_lossy())
            }
            Component::CurDir => {}
            _ => return Err(bad()),
        }
    }
    let path = parts.join("/");
    if path.is_empty() {
        return Err(bad());
    }
    let mut paths = if ignored.iter().any(|outer| disk::is_within(&path, outer)) {
        vec![path]
    } else {
        let glob = GlobBuilder::new(&path).literal_separator(true).build();
        let glob = glob.map_err(|_| bad())?.compile_matcher();
        let named = ignored
            .iter()
            .filter(|found| glob.is_match(found) || disk::is_within(found, &path));
        named.cloned().collect()
    };
    paths.retain(|path| disk::under(folder, path).exists());
    Ok(paths)
}
