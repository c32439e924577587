//! Notices a change to the user's folder during a turn that nothing keeps out of it.

use convene_protocol::{CommitId, FolderError, Result, count};

use super::RunProject;

const NAMED_PATHS: usize = 10;

pub(super) struct FolderWatch<'a> {
    run_project: &'a RunProject<'a>,
    before: CommitId,
    branch: Option<String>,
}

impl<'a> FolderWatch<'a> {
    pub async fn begin(run_project: &'a RunProject<'a>) -> Result<Self> {
        let (branch, before) = (run_project.branch(), run_project.project.snapshot().await?);
        Ok(Self {
            run_project,
            before,
            branch,
        })
    }

    /// The warning, if there is cause. Nothing tells the user's own edits from others'.
    pub async fn end(self) -> Result<Option<FolderError>> {
        let Self {
            run_project,
            before,
            branch,
        } = self;
        let after = run_project.project.snapshot().await?;
        // Taking back a switch of branch would put one branch's files on another.
        if after == before || run_project.branch() != branch {
            return Ok(None);
        }
        for commit in [&before, &after] {
            run_project
                .keep(&format!("outside-{commit}"), commit)
                .await?;
        }
        let changes = run_project.project.changes(&before, &after).await?;
        Ok(Some(FolderError::ChangedMeanwhile {
            count: count(changes.len()),
            paths: changes
                .into_iter()
                .take(NAMED_PATHS)
                .map(|it| it.path)
                .collect(),
            before,
            after,
            branch,
        }))
    }
}
