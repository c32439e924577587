//! The user's own changes to a result, which a run without tasks then proves.

use convene_flow::{ResultAction, Run, Span};
use convene_protocol::{
    AppError, CommitId, Language, Result, RunId,
    command::{RunLeaveOut, RunTakeEdits},
    text::clip,
};
use convene_workspace::Edit;

use crate::{Engine, driver::RunProject, locks::Lockable};

const PATHS_CHARS: usize = 500;

impl Engine {
    pub async fn run_leave_out(&self, request: RunLeaveOut) -> Result<RunId> {
        let driver = self.runs.driver(&request.run)?;
        let Span { base, head } = driver.standing_result()?;
        let _held = self.locks.hold(Lockable::Result(driver.chat.clone())).await;
        if head != request.head {
            return Err(AppError::ResultChanged.into());
        }
        let paths = Vec::from_iter(request.files.iter().map(|it| it.path.clone()));
        let project = RunProject::open(&driver).await?.project;
        let head = project.leave_out(&base, &head, request.files).await?;
        let text = self.revision_text("requests.leave_out", request.language, &paths);
        self.revise(&request.run, head, text).await
    }

    /// Takes in what the user has edited in the opened result. With no edits, it brings the opened folder up to date
    /// with the result.
    pub async fn run_take_edits(&self, request: RunTakeEdits) -> Result<Option<RunId>> {
        let RunTakeEdits { run, language } = request;
        let driver = self.runs.driver(&run)?;
        let _held = self.locks.hold(Lockable::Result(driver.chat.clone())).await;
        let at_rest =
            driver.read(|run| run.standing_result().ok().filter(|_| !run.takes_messages()))?;
        let (Some(result), false) = (at_rest, self.store().is_superseded(&run)?) else {
            return Ok(None);
        };
        let project = RunProject::open(&driver).await?;
        let name = driver.name_of_checkout();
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
            let paths = project.paths_in(&edits).await?;
            let text = self.revision_text("requests.take_edits", language, &paths);
            next = Some(self.revise(&run, head, text).await?);
        }
        project.project.note_edits_taken(&name, &edits.head).await?;
        Ok(next)
    }

    async fn revise(&self, run: &RunId, head: CommitId, text: String) -> Result<RunId> {
        let (chat, result) = self.follow_on(run, |run: &Run| Some(run.revised(head)))?;
        let action = ResultAction::Revise(result?);
        self.send_action(&chat.id, text, action).await
    }

    fn revision_text(&self, key: &str, language: Language, paths: &[String]) -> String {
        (self.translations)(language)
            .format(key, &[("paths", &clip(&paths.join(", "), PATHS_CHARS))])
    }
}
