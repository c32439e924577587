//! The user's own changes to a result, which a run without tasks then proves.

use convene_flow::{Errand, Run};
use convene_protocol::{
    AppError, CommitId, Language, Result, RunId,
    command::{RunLeaveOut, RunTakeEdits},
    text::clip,
};
use convene_workspace::Edit;

use crate::{Engine, driver::RunProject, locks::Lockable};

const PATHS_CHARS: usize = 500;

impl Engine {
    pub async fn run_leave_out(
        &self,
        RunLeaveOut {
            run,
            head,
            files,
            language,
        }: RunLeaveOut,
    ) -> Result<RunId> {
        let driver = self.runs.driver(&run)?;
        let (chat, result) =
            driver.read(|run| (run.setup().chat.clone(), run.standing_result()))?;
        let (_held, result) = (self.locks.hold(Lockable::Result(chat)).await, result?);
        if result.head != head {
            return Err(AppError::ResultChanged.into());
        }
        let paths = Vec::from_iter(files.iter().map(|it| it.path.clone()));
        let project = RunProject::open(&driver).await?;
        let head = project
            .project
            .leave_out(&result.base, &head, files)
            .await?;
        self.revise(
            &run,
            head,
            self.revision_text("requests.leave_out", language, &paths),
        )
        .await
    }

    /// With no edits, it brings the opened folder up to date with the result.
    pub async fn run_take_edits(
        &self,
        RunTakeEdits { run, language }: RunTakeEdits,
    ) -> Result<Option<RunId>> {
        let driver = self.runs.driver(&run)?;
        let _held = self
            .locks
            .hold(Lockable::Result(
                driver.read(|run| run.setup().chat.clone())?,
            ))
            .await;
        let at_rest =
            driver.read(|run| run.standing_result().ok().filter(|_| !run.takes_messages()))?;
        let (Some(result), false) = (at_rest, self.data.store.is_superseded(&run)?) else {
            return Ok(None);
        };
        let project = RunProject::open(&driver).await?;
        let name = project.name_of_checkout()?;
        let Some(edits) = project.edits().await? else {
            if project.project.checkout_edits(&name).await?.is_some() {
                project.project.checkout(&name, &result.head).await?;
            }
            return Ok(None);
        };
        let (merged, mut conflicts) = project.merged(&edits, &result.head).await?;
        // Where no marker can show both sides, as in a picture, the user's is kept.
        let marked = project.project.conflicted(&result.head, &merged).await?;
        conflicts.retain(|path| !marked.contains(path));
        let theirs = conflicts.into_iter().map(|path| Edit::Take {
            path,
            from: edits.head.clone(),
        });
        let head = project.project.edit(&merged, theirs.collect()).await?;
        let mut next = None;
        // A crash may have come between the two steps below.
        if project.project.tree_id(&head).await? != project.project.tree_id(&result.head).await? {
            let text = self.revision_text(
                "requests.take_edits",
                language,
                &project.paths_in(&edits).await?,
            );
            next = Some(self.revise(&run, head, text).await?);
        }
        project.project.note_edits_taken(&name, &edits.head).await?;
        Ok(next)
    }

    async fn revise(&self, run: &RunId, head: CommitId, text: String) -> Result<RunId> {
        let (chat, result) = self.follow_on(run, |run: &Run| Some(run.revised(head)))?;
        let errand = Errand::Revise(result?);
        self.send_errand(&chat.id, text, errand).await
    }

    fn revision_text(&self, key: &str, language: Language, paths: &[String]) -> String {
        (self.translations)(language)
            .format(key, &[("paths", &clip(&paths.join(", "), PATHS_CHARS))])
    }
}
