//! The commands that change the user's folder. Each names it.

use convene_engine::Engine;
use convene_protocol::{
    Error, FolderError, Notice, Outcome, Result, RunId, RunView,
    command::{RunApply, RunTakeBack, RunUndo},
};

use crate::{
    interrupt::Interrupt,
    questions::{self, Reply},
    terminal,
    wording::{self, say, words},
};

pub async fn apply(
    engine: &Engine,
    view: &RunView,
    on_branch: Option<String>,
    interrupt: &mut Interrupt,
) -> Result<()> {
    let apply = |on_branch| {
        engine.run_apply(RunApply {
            run: view.id.clone(),
            paths: None,
            on_branch,
        })
    };
    on_agreed_branch("apply", view, on_branch, interrupt, apply).await
}

pub fn tell_applied(view: &RunView) {
    let count = convene_protocol::count(view.changes.len());
    terminal::note(&wording::block(
        words().notice(&Notice::Applied { count }),
        view.changes.iter().map(|it| wording::plain().file(it)),
    ));
    if let Some(command) = view.to_install.clone() {
        terminal::note(&words().notice(&Notice::InstallNeeded { command }));
    }
    if view.status.outcome == Some(Outcome::Incomplete) || view.earlier_incomplete {
        terminal::note(&say!("applied_incomplete", run = view.id));
    }
}

pub async fn undo(
    engine: &Engine,
    view: &RunView,
    on_branch: Option<String>,
    interrupt: &mut Interrupt,
) -> Result<()> {
    let undo = |on_branch| {
        let run = view.id.clone();
        engine.run_undo(RunUndo { run, on_branch })
    };
    on_agreed_branch("undo", view, on_branch, interrupt, undo).await?;
    terminal::note(&words().notice(&Notice::Undone));
    Ok(())
}

pub async fn take_back(engine: &Engine, run: RunId) -> Result<()> {
    let request = RunTakeBack { run, after: None };
    engine.run_take_back(request).await?;
    terminal::note(&words().text("chat.taken_back"));
    Ok(())
}

pub fn tell(view: &RunView) {
    terminal::note_each(name(view));
}

pub fn name(view: &RunView) -> Option<String> {
    Some(say!("folder", path = view.folder.as_ref()?))
}

/// Asks before `act` changes a folder that is on another branch by now, or says how to agree to that.
async fn on_agreed_branch<F: Future<Output = Result<()>>>(
    command: &str,
    view: &RunView,
    on_branch: Option<String>,
    interrupt: &mut Interrupt,
    act: impl Fn(Option<String>) -> F,
) -> Result<()> {
    let outcome = act(on_branch).await;
    let Err(Error::Folder(FolderError::OtherBranch { then, now, .. })) = &outcome else {
        return outcome;
    };
    if terminal::has_user() {
        let question = questions::propose(say!("ask_other_branch", then = then, now = now));
        if let Some(Reply::Yes) = interrupt.unless(question).await {
            return act(Some(now.clone())).await;
        }
    }
    terminal::note(&say!("next_other_branch", command = command, run = view.id));
    outcome
}
