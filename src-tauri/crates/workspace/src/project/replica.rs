//! A folder that holds the project as it once was, and nothing that came later.

mod own_packages;

use std::path::{Path, PathBuf};

use convene_protocol::CommitId;
use git2::{Index, Repository, RepositoryInitOptions, Signature, Time};

use super::Project;
use crate::{
    blocking::blocking,
    dependencies,
    disk::{self, Disk, Found, Kind},
    error::{GitContext, Result},
    repo::{Files, Repo},
    worktree::prepare::files_to_copy,
};

impl Project {
    /// Makes `place` a repository whose one commit has the files of `commit`. Of what is ignored, it gets
    /// only `copy_files` and the dependencies, and those without the project's own packages.
    pub async fn replicate(
        &self,
        commit: &CommitId,
        place: &Path,
        copy_files: &[String],
    ) -> Result<()> {
        let (commit, place, patterns) = (commit.clone(), place.to_owned(), copy_files.to_vec());
        self.work(move |project, repo, caller| {
            let _lock = caller.lock(&project.private("replica.lock"))?;
            disk::remove_folder(&place)?;
            let (disk, files) = (Disk::create(&place)?, repo.files(&commit)?);
            for (path, entry) in &files {
                caller.still_waiting()?;
                repo.restore(&disk, path, *entry)?;
            }
            commit_all(repo, &files, &place)?;

            let (folder, ignored) = (project.folder(), project.ignored(caller)?);
            let mut brought = dependencies::among(folder, &ignored);
            // Such a folder lists the project's files, and repeats its README.
            brought.retain(|it| !it.ends_with(".egg-info"));
            brought.retain(|it| matches!(disk.look(disk::parent(it)), Ok(Found::Folder)));
            for pattern in &patterns {
                brought.extend(files_to_copy(folder, &ignored, pattern)?);
            }
            brought.retain(|it| matches!(disk.look(it), Ok(Found::Nothing)));
            let own = own_packages::find(&project.disk()?, &project.origin_files());
            for path in &brought {
                dependencies::copy(folder, path, &disk, &place, caller)?;
                own_packages::remove(&disk, path, &own)?;
            }
            let lines = String::from_iter(brought.iter().map(|path| format!("/{path}\n")));
            disk.put(".git/info/exclude", Kind::Plain, lines.as_bytes())
        })
        .await
    }

    /// A commit of this project's with the files of one of `other`'s.
    pub async fn take_from(&self, other: &Self, commit: &CommitId) -> Result<CommitId> {
        let (other, commit) = (other.clone(), commit.clone());
        self.work(move |_, repo, caller| {
            let theirs = other.repo()?;
            let (files, objects) = (theirs.files(&commit)?, repo.0.odb().git()?);
            for entry in files.values().filter(|it| !objects.exists(it.blob)) {
                caller.still_waiting()?;
                repo.0.blob(theirs.blob(*entry)?.content()).git()?;
            }
            repo.commit(&files, &[])
        })
        .await
    }

    fn origin_files(&self) -> Vec<String> {
        Vec::from_iter(self.origin().into_iter().flat_map(|it| it.tracked()))
    }
}

/// Removes a folder of Convene's own, even where a tool has made parts of it read-only.
pub async fn remove_folder(folder: PathBuf) -> Result<()> {
    blocking(move |_| disk::remove_folder(&folder)).await
}

fn commit_all(source: &Repo, files: &Files, place: &Path) -> Result<()> {
    let mut options = RepositoryInitOptions::new();
    options.external_template(false).initial_head("main");
    let replica = Repo(Repository::init_opts(place, &options).git()?);
    for entry in files.values() {
        replica.0.blob(source.blob(*entry)?.content()).git()?;
    }
    let tree = replica.tree(&replica.commit(files, &[])?)?;
    let author = Signature::new("Convene", "convene@localhost", &Time::new(0, 0)).git()?;
    (replica.0)
        .commit(Some("HEAD"), &author, &author, "The project", &tree, &[])
        .git()?;
    let mut index = Index::open(&place.join(".git/index")).git()?;
    index.read_tree(&tree).and_then(|()| index.write()).git()
}
