//! The commits in the user's own repository.

use std::path::{Path, PathBuf};

use convene_protocol::FolderError;
use git2::{Commit, Oid, Sort};

use super::Project;
use crate::{
    error::{GitContext, Result},
    origin::Origin,
};

/// One of the user's commits, which has exactly one parent.
#[derive(Clone, Debug)]
pub struct PastCommit {
    pub id: String,
    pub parent: String,
    pub message: String,
    /// The project's files that it changes.
    pub paths: Vec<String>,
}

impl Project {
    /// Up to `most` of those that lead to the user's commit `head`, the newest first.
    pub async fn past_commits(&self, head: &str, most: usize) -> Result<Vec<PastCommit>> {
        let head = Oid::from_str(head).git()?;
        self.work(move |project, _, caller| {
            let origin = project.required_origin()?;
            let repository = origin.repository()?;
            let mut walk = repository.revwalk().git()?;
            walk.set_sorting(Sort::TOPOLOGICAL | Sort::TIME).git()?;
            walk.push(head).git()?;
            let mut commits = Vec::new();
            for id in walk {
                caller.still_waiting()?;
                if commits.len() == most {
                    break;
                }
                let commit = repository.find_commit(id.git()?).git()?;
                commits.extend(describe(&origin, &commit)?);
            }
            Ok(commits)
        })
        .await
    }

    /// The folders that hold the project as it is now, and its history.
    pub async fn whereabouts(&self) -> Result<Vec<PathBuf>> {
        self.work(|project, _, _| {
            let origin = project.required_origin()?;
            let shared = origin.repository()?.commondir();
            // A linked work tree's history lies in the main one.
            let main = shared.parent().filter(|_| shared.ends_with(".git"));
            let places = [project.folder(), &origin.root, main.unwrap_or(shared)];
            let (mut places, repository) =
                (Vec::from(places.map(Path::to_owned)), origin.repository()?);
            for name in repository.worktrees().git()?.iter().flatten().flatten() {
                places.push(repository.find_worktree(name).git()?.path().to_owned());
            }
            Ok(places)
        })
        .await
    }

    fn required_origin(&self) -> Result<Origin> {
        let path = self.folder().display().to_string();
        self.origin().ok_or(FolderError::NoHistory { path })
    }
}

/// `None` for a merge, and where the history or the project begins.
fn describe(origin: &Origin, commit: &Commit) -> Result<Option<PastCommit>> {
    let [parent] = Vec::from_iter(commit.parent_ids())[..] else {
        return Ok(None);
    };
    let trees = origin.project_tree(parent)?;
    let Some((old, new)) = trees.zip(origin.project_tree(commit.id())?) else {
        return Ok(None);
    };
    let repository = origin.repository()?;
    let old = repository.find_tree(old).git()?;
    let new = repository.find_tree(new).git()?;
    let diff = repository.diff_tree_to_tree(Some(&old), Some(&new), None);
    let diff = diff.git()?;
    let paths = diff.deltas().filter_map(|it| it.new_file().path_bytes());
    Ok(Some(PastCommit {
        id: commit.id().to_string(),
        parent: parent.to_string(),
        message: convene_documents::decode(commit.message_bytes())
            .trim()
            .to_owned(),
        paths: paths.map(|it| String::from_utf8_lossy(it).into()).collect(),
    }))
}
