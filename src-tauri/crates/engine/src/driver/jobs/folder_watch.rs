//! Notices a change to the user's folder during a turn that nothing keeps out of it.

use convene_protocol::{CommitId, FolderError, Result, count};

use crate::driver::RunProject;

const NAMED_PATHS: usize = 10;

pub(super) struct FolderWatch<'a> {
    run: &'a RunProject<'a>,
    before: CommitId,
    branch: Option<String>,
}

impl<'a> FolderWatch<'a> {
    pub async fn begin(run: &'a RunProject<'a>) -> Result<Self> {
        let (branch, before) = (run.branch(), run.project.snapshot().await?);
        Ok(Self {
            run,
            before,
            branch,
        })
    }

    /// The warning, if there is cause. Nothing tells the user's own edits from others'.
    pub async fn end(self) -> Result<Option<FolderError>> {
        let (run, before, branch) = (self.run, self.before, self.branch);
        let after = run.project.snapshot().await?;
        // Taking back a switch of branch would put one branch's files on another.
        if after == before || run.branch() != branch {
            return Ok(None);
        }
        for commit in [&before, &after] {
            run.keep(&format!("outside-{commit}"), commit).await?;
        }
        let changes = run.project.changes(&before, &after).await?;
        let named = changes.iter().take(NAMED_PATHS);
        Ok(Some(FolderError::ChangedMeanwhile {
            count: count(changes.len()),
            paths: named.map(|it| it.path.clone()).collect(),
            before,
            after,
            branch,
        }))
    }
}
