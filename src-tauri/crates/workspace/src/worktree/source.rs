//! Where the tools that only look find a path: in the copy, among the user's dependencies, or among kept outputs.

use walkdir::WalkDir;

use super::{LockedTree, outputs};
use crate::{
    dependencies,
    disk::{self, Disk, Found},
    error::ToolError,
};

/// The most files of an ignored folder, which can be far larger than the project.
const MAX_IGNORED_FILES: usize = 100_000;

pub(super) struct Source {
    pub disk: Disk,
    pub path: String,
    kind: Kind,
}

#[derive(PartialEq)]
enum Kind {
    Copy,
    Dependency,
    Output,
}

impl Source {
    /// What a model calls one of its files.
    pub fn name_of(&self, path: &str) -> String {
        match self.kind {
            Kind::Output => format!("{}{}", outputs::PREFIX, disk::name(path)),
            Kind::Copy | Kind::Dependency => path.to_owned(),
        }
    }

    /// What a model must know of what it finds here.
    pub fn note(&self) -> Option<String> {
        let note =
            "[As the user has it installed. Only commands see what you have installed or changed.]";
        (self.kind == Kind::Dependency).then(|| note.to_owned())
    }
}

impl LockedTree<'_> {
    /// Fails, with advice, unless a regular file or a folder is there.
    pub(super) fn source(&self, given: &str) -> Result<Source, ToolError> {
        let source = |root, path, kind| {
            let disk = Disk::open(root)?;
            Ok(Source { disk, path, kind })
        };
        if let Some(path) = outputs::find(&self.slot.folder, given)? {
            return source(&self.slot.folder, path, Kind::Output);
        }
        let mut path = self.locate(given)?;
        let folder = self.slot.project.folder();
        // Where the sandbox mounts the user's dependencies, the copy has an empty folder or none.
        let is_absent = match self.disk.look(&path)? {
            Found::Folder => self.disk.list(&path)?.is_empty(),
            found => matches!(found, Found::Nothing),
        };
        if is_absent && self.is_in_dependency(&path) {
            let real = dunce::canonicalize(disk::under(folder, &path))?;
            let inside = real.strip_prefix(folder).map(disk::slashed);
            path = inside.map_err(|_| {
                ToolError::Refused(format!("{given}: this is outside the project."))
            })?;
            if self.is_in_dependency(&path) {
                return source(folder, path, Kind::Dependency);
            }
            // A link to one of the project's own packages.
            path = self.locate(&path)?;
        }
        if !matches!(self.disk.look(&path)?, Found::Folder) {
            self.expect_file(&path)?;
        }
        source(&self.slot.tree, path, Kind::Copy)
    }

    /// What is ignored is left out, unless the source itself is.
    pub(super) fn files_of(&self, source: &Source) -> Result<Vec<String>, ToolError> {
        let root = &source.path;
        if !matches!(source.disk.look(root)?, Found::Folder) {
            return Ok(vec![root.clone()]);
        } else if source.kind == Kind::Copy {
            let tracked = self.tracked()?;
            let files = self.scan(&tracked).within(root).run()?.files.into_iter();
            let files = Vec::from_iter(files.map(|it| it.0).filter(|it| disk::is_within(it, root)));
            if !files.is_empty() || root.is_empty() {
                return Ok(files);
            }
        }
        let top = source.disk.full(root);
        let walk = WalkDir::new(&top).sort_by_file_name().into_iter();
        let walk = walk.filter_entry(|it| !disk::is_git(&it.file_name().to_string_lossy()));
        let files = walk.flatten().filter(|it| it.file_type().is_file());
        let inside =
            |it: walkdir::DirEntry| Some(disk::slashed(it.path().strip_prefix(&top).ok()?));
        let paths = files.filter_map(inside).map(|it| disk::join(root, &it));
        Ok(paths.take(MAX_IGNORED_FILES).collect())
    }

    /// Whether it is among what the sandbox shows to commands as dependencies.
    pub(super) fn is_in_dependency(&self, path: &str) -> bool {
        let folder = self.slot.project.folder();
        let is_dependency = |outer: &str| dependencies::is_dependency(&disk::under(folder, outer));
        disk::ancestors(path).chain([path]).any(is_dependency)
            && !path.split('/').any(disk::is_git)
            && self
                .ignored_around(path)
                .is_some_and(|it| is_dependency(&it))
    }

    /// What the user's folder ignores that is or holds `path`, if that is there.
    pub(super) fn ignored_around(&self, path: &str) -> Option<String> {
        let project = &self.slot.project;
        disk::under(project.folder(), path).exists().then_some(())?;
        let ignored = project.ignored(self.caller);
        let ignored =
            ignored.inspect_err(|error| tracing::warn!(?error, "the folder was not scanned"));
        (ignored.ok()?.into_iter()).find(|outer| disk::is_within(path, outer))
    }
}
