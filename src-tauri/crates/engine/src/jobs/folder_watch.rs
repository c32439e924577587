//! Notices a change to the user's folder during a turn that nothing keeps out of it.

use convene_protocol::{CommitId, FolderError, Result, count};

use super::Site;

const NAMED_PATHS: usize = 10;

pub(super) struct FolderWatch<'a> {
    site: &'a Site<'a>,
    before: CommitId,
    branch: Option<String>,
}

impl<'a> FolderWatch<'a> {
    pub async fn begin(site: &'a Site<'a>) -> Result<Self> {
        let (branch, before) = (site.branch(), site.project.snapshot().await?);
        Ok(Self {
            site,
            before,
            branch,
        })
    }

    /// The warning, if there is cause. Nothing tells the user's own edits from others'.
    pub async fn end(self) -> Result<Option<FolderError>> {
        let Self {
            site,
            before,
            branch,
        } = self;
        let after = site.project.snapshot().await?;
        // Taking back a switch of branch would put one branch's files on another.
        if after == before || site.branch() != branch {
            return Ok(None);
        }
        for commit in [&before, &after] {
            site.keep(&format!("outside-{commit}"), commit).await?;
        }
        let changes = site.project.changes(&before, &after).await?;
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
