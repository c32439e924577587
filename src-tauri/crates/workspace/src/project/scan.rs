//! Which files of a folder belong to the project: the tracked ones, and those not ignored.

mod hashes;
mod limit;
mod rules;

use std::{
    collections::{BTreeSet, HashSet},
    io,
    path::Path,
};

use cap_std::fs::Metadata;

pub(crate) use self::hashes::Hashes;
use self::{limit::Tally, rules::Rules};
use crate::{
    blocking::Caller,
    dependencies,
    disk::{self, Disk, Found},
    error::{IoContext, Result},
    origin::Origin,
    project::Project,
    repo::{Files, Repo},
};

pub(crate) const IGNORE_FILE: &str = ".gitignore";

#[derive(Default)]
pub(crate) struct Listing {
    pub files: Vec<(String, Metadata)>,
    /// Parents come before their children.
    pub folders: Vec<String>,
    /// Files, and folders with nothing tracked in them.
    pub ignored: Vec<String>,
    /// What git cannot hold: pipes, sockets, and anything called `.git`.
    pub foreign: Vec<String>,
}

/// Whether `path` would be ignored in the user's folder, if that had the ignore files among `files`.
pub(crate) fn is_ignored_by(
    project: &Project,
    repo: &Repo,
    files: &Files,
    path: &str,
    is_folder: bool,
) -> bool {
    let mut rules = project.origin().as_ref().map(Rules::of).unwrap_or_default();
    let full = |path: &str| disk::under(project.folder(), path);
    disk::ancestors(path).chain([path]).any(|part| {
        let folder = disk::parent(part);
        if let Some(entry) = files.get(&disk::join(folder, IGNORE_FILE)) {
            let content = repo.blob(*entry).map(|it| it.content().to_vec());
            rules.add(
                &full(folder),
                content.map_err(|it| io::Error::other(format!("{it:?}"))),
            );
        }
        rules.ignore(&full(part), is_folder || part != path)
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Subject {
    /// The user's folder. Repositories in it have their say, and what cannot be read is left out.
    Folder,
    /// A worktree, with the ignore files that are in it now.
    Work,
    /// A worktree, with only the ignore files that it should have.
    Reset,
}

pub(crate) struct Scan<'a> {
    project: &'a Project,
    disk: &'a Disk,
    caller: &'a Caller,
    subject: Subject,
    tracked: HashSet<String>,
    /// The folders that have a tracked file somewhere beneath them.
    tracked_folders: HashSet<String>,
    left_out: BTreeSet<String>,
    within: &'a str,
    /// Whether the listing needs the tracked files, of which there are many and none is ignored.
    lists_tracked: bool,
    tally: Tally,
    listing: Listing,
}

impl<'a> Scan<'a> {
    pub fn folder(project: &'a Project, disk: &'a Disk, caller: &'a Caller) -> Self {
        Self {
            project,
            disk,
            caller,
            subject: Subject::Folder,
            tracked: HashSet::new(),
            tracked_folders: HashSet::new(),
            left_out: BTreeSet::new(),
            within: "",
            lists_tracked: true,
            tally: Tally::default(),
            listing: Listing::default(),
        }
    }

    pub fn worktree(
        project: &'a Project,
        disk: &'a Disk,
        caller: &'a Caller,
        tracked: &Files,
    ) -> Self {
        let mut scan = Self {
            subject: Subject::Work,
            ..Self::folder(project, disk, caller)
        };
        scan.track(tracked.keys().cloned());
        scan
    }

    /// Heeds no ignore file that is not tracked.
    pub fn for_reset(self) -> Self {
        let subject = Subject::Reset;
        Self { subject, ..self }
    }

    /// Takes these paths as ignored, whatever the ignore files say.
    pub fn without(self, left_out: BTreeSet<String>) -> Self {
        Self { left_out, ..self }
    }

    pub fn within(self, within: &'a str) -> Self {
        Self { within, ..self }
    }

    /// Only the listing's ignored paths, which takes far less time than all of it.
    pub fn ignored(mut self) -> Result<Vec<String>> {
        self.lists_tracked = false;
        Ok(self.run()?.ignored)
    }

    pub fn run(mut self) -> Result<Listing> {
        let mut rules = Rules::default();
        if let Some(origin) = self.project.origin() {
            rules = Rules::of(&origin);
            if self.subject == Subject::Folder {
                self.track(origin.tracked().into_iter());
            }
        }
        if self.subject == Subject::Folder {
            // The project may be a home folder that is small enough to copy.
            let secrets = convene_process::places::credentials();
            let inside = secrets
                .iter()
                .filter_map(|path| path.strip_prefix(self.project.folder()).ok());
            self.left_out.extend(inside.map(disk::slashed));
        }
        self.visit("", &rules, false)?;
        Ok(self.listing)
    }

    /// Whether a file at `path` of a worktree would be left out. It need not exist.
    pub fn ignores(&self, path: &str) -> bool {
        let origin = self.project.origin();
        let mut rules = origin.as_ref().map(Rules::of).unwrap_or_default();
        let full = |path: &str| disk::under(self.project.folder(), path);
        !self.tracked.contains(path)
            && disk::ancestors(path).chain([path]).any(|part| {
                let (folder, is_folder) = (disk::parent(part), part != path);
                let file = disk::join(folder, IGNORE_FILE);
                rules.add(&full(folder), self.disk.read(&file, rules::MAX_BYTES));
                self.left_out.contains(part)
                    || rules.ignore(&full(part), is_folder)
                    || (!self.holds_tracked(part)
                        && dependencies::is_generated(self.disk, part, is_folder))
            })
    }

    fn visit(&mut self, folder: &str, outer: &Rules, all_ignored: bool) -> Result<()> {
        self.caller.still_waiting()?;
        let is_wanted = |name: &str| {
            self.lists_tracked
                || name == IGNORE_FILE
                || !self.tracked.contains(&disk::join(folder, name))
        };
        let entries = match self.disk.list_some(folder, is_wanted) {
            Err(error) if !folder.is_empty() && self.may_skip(folder, &error) => return Ok(()),
            entries => entries.at(self.disk.full(folder))?,
        };
        let has = |name: &str| entries.iter().any(|entry| entry.0 == name);
        // Rules are anchored in the user's folder, for its copies too.
        let here = disk::under(self.project.folder(), folder);
        let mut rules = outer.clone();
        if self.subject == Subject::Folder && !folder.is_empty() && has(".git") {
            self.enter_repository(folder, &here, &mut rules);
        }
        let file = disk::join(folder, IGNORE_FILE);
        if has(IGNORE_FILE) && (self.subject != Subject::Reset || self.tracked.contains(&file)) {
            rules.add(&here, self.disk.read(&file, rules::MAX_BYTES));
        }

        let home = self.project.home();
        let data_folder = home
            .file_name()
            .filter(|_| self.subject == Subject::Folder && home.parent() == Some(&here));
        for (name, found) in entries {
            let path = disk::join(folder, &name);
            let wanted = disk::is_within(&path, self.within) || disk::is_within(self.within, &path);
            if !wanted || data_folder.is_some_and(|it| it == name.as_str()) {
                continue;
            }
            if disk::is_git(&name) || name.starts_with(disk::PARTIAL) {
                self.listing.foreign.push(path);
                continue;
            }
            let is_folder = matches!(found, Found::Folder);
            let is_tracked = self.holds_tracked(&path);
            // No rule can leave a tracked file out, so none is tried on one.
            let ignored = (is_folder || !is_tracked)
                && (all_ignored
                    || self.left_out.contains(&path)
                    || rules.ignore(&here.join(&name), is_folder));
            if !is_tracked && (ignored || dependencies::is_generated(self.disk, &path, is_folder)) {
                self.listing.ignored.push(path);
                continue;
            }
            match found {
                Found::Folder => {
                    self.count(&path, 0, is_tracked)?;
                    self.listing.folders.push(path.clone());
                    self.visit(&path, &rules, ignored)?;
                }
                Found::File(metadata) => {
                    self.count(&path, metadata.len(), is_tracked)?;
                    self.listing.files.push((path, metadata));
                }
                _ => self.listing.foreign.push(path),
            }
        }
        Ok(())
    }

    /// A submodule or nested repository has its own index and its own rules.
    fn enter_repository(&mut self, folder: &str, full: &Path, rules: &mut Rules) {
        if let Some(origin) = Origin::at(full) {
            *rules = Rules::of(&origin);
            let tracked = origin.tracked().into_iter();
            self.track(tracked.map(|path| disk::join(folder, &path)));
        }
    }

    fn track(&mut self, paths: impl ExactSizeIterator<Item = String>) {
        self.tracked.reserve(paths.len());
        for path in paths {
            for folder in disk::ancestors(&path).rev() {
                if self.tracked_folders.contains(folder) {
                    break;
                }
                self.tracked_folders.insert(folder.to_owned());
            }
            self.tracked.insert(path);
        }
    }

    fn holds_tracked(&self, path: &str) -> bool {
        self.tracked.contains(path) || self.tracked_folders.contains(path)
    }

    fn may_skip(&self, path: &str, error: &io::Error) -> bool {
        may_skip(path, error, self.subject == Subject::Folder)
    }

    fn count(&mut self, path: &str, bytes: u64, is_tracked: bool) -> Result<()> {
        // A reset is what clears a worktree that has grown too large.
        if self.subject == Subject::Reset {
            return Ok(());
        }
        match is_tracked {
            true => self.tally.add_tracked(self.project.folder(), bytes),
            false => self.tally.add(self.project.folder(), path, bytes),
        }
    }
}

/// What has just gone is left out. So is what the user cannot read in their own folder, but in a
/// worktree that would pass for a deletion.
fn may_skip(path: &str, error: &io::Error, is_users: bool) -> bool {
    let skip = error.kind() == io::ErrorKind::NotFound
        || (is_users && error.kind() == io::ErrorKind::PermissionDenied);
    if skip {
        tracing::warn!(path, %error, "left out of the copy");
    }
    skip
}
