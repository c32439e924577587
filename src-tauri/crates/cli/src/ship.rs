//! `convene diff`, `branch` and `pr`.

use convene_engine::Engine;
use convene_protocol::{
    AppError, ChatFilter, ChatId, Error, Feedback, FeedbackSource, FolderError, ForgeError, Push,
    Result, RunId, RunView, ShipDraft, ShipOrder, ShipView,
    command::{
        ChatAnswerPull, ChatRefreshPull, ChatShipment, Conversations, GetRunView, RunShip,
        RunShipDraft,
    },
    text::{clip, one_line},
};
use serde_json::json;

use crate::{
    args::Pr,
    exit::Exit,
    folder, terminal,
    wording::{block, code, language, say, text},
};

const RECENT: u32 = 50;
const FEEDBACK_CHARS: usize = 200;

pub async fn diff(engine: &Engine, run: &RunId) -> Result<Exit> {
    terminal::print_patch(&engine.run_patch(run).await?).map(|()| Exit::Success)
}

pub async fn branch(
    engine: &Engine,
    view: RunView,
    name: Option<String>,
    message: Option<String>,
) -> Result<Exit> {
    let draft = draft(engine, &view).await?;
    let order = ShipOrder {
        branch: name.unwrap_or(draft.branch),
        message: message.unwrap_or(draft.message),
        push: None,
    };
    let run = view.id;
    let shipped = engine.run_ship(RunShip { run, order }).await?;
    terminal::note(&text!("changes.branched", name = shipped.branch));
    Ok(Exit::Success)
}

pub async fn pull_request(engine: &Engine, view: RunView, asked: Pr) -> Result<Exit> {
    // One that has been merged meanwhile takes no more commits.
    refresh(engine, &view.chat).await?;
    let draft = draft(engine, &view).await?;
    let remote = draft
        .remotes
        .iter()
        .find(|it| asked.remote.as_ref().is_none_or(|name| it.name == *name));
    let remote = remote.ok_or(asked.remote.map_or(ForgeError::NoRemote, |remote| {
        ForgeError::UnknownRemote { remote }
    }))?;
    let before = shipment(engine, &view.chat).await?;
    let has_all = before.is_some_and(|it| {
        !it.is_behind
            && it.pull.is_some()
            && it.branch == *asked.name.as_ref().unwrap_or(&draft.branch)
    });
    if remote.own_commits > 0 && asked.base.is_none() && !has_all {
        terminal::note(&text!("ship.own_commits", count = remote.own_commits));
    }
    let push = Push {
        remote: remote.name.clone(),
        base: asked.base.unwrap_or(remote.base.clone()),
        with_secrets: asked.with_secrets,
        on_branch: asked.on_branch,
        text: Some(draft.text),
    };
    let order = ShipOrder {
        branch: asked.name.unwrap_or(draft.branch),
        message: asked.message.unwrap_or(draft.message),
        push: Some(push),
    };
    let run = view.id.clone();
    match engine.run_ship(RunShip { run, order }).await {
        Ok(shipped) => {
            if has_all {
                terminal::note(&say!("nothing_new"));
            }
            tell(&shipped, asked.json)
        }
        Err(error @ Error::Folder(FolderError::OtherBranch { .. })) => {
            terminal::note(&say!("next_other_branch", command = "pr", run = view.id));
            Err(error)
        }
        Err(error) => {
            let shipped = shipment(engine, &view.chat).await?;
            terminal::note_each(shipped.iter().filter(|it| !it.is_behind).map(whereabouts));
            Err(error)
        }
    }
}

/// The latest run of the latest conversation on `view`'s project that has shipped, or else `view`.
pub async fn latest_shipped(engine: &Engine, view: RunView) -> Result<RunView> {
    let filter = ChatFilter::Project {
        folder: view.folder.clone().unwrap_or_default(),
    };
    let request = Conversations {
        filter,
        archived: false,
        limit: RECENT,
    };
    for card in engine.conversations(request).await? {
        if let (Some(run), Some(_)) = (card.run, shipment(engine, &card.chat).await?) {
            return engine.run_view(GetRunView { run }).await;
        }
    }
    Ok(view)
}

pub async fn status(engine: &Engine, view: &RunView, as_json: bool) -> Result<Exit> {
    let shipped = refreshed(engine, view).await?;
    tell(&shipped, as_json)?;
    let problem = shipped.pull.and_then(|it| it.problem);
    problem.map_or(Ok(Exit::Success), Err)
}

pub async fn answer(engine: &Engine, view: &RunView) -> Result<RunId> {
    let shipped = refreshed(engine, view).await?;
    let pull = shipped.pull.ok_or(AppError::NoFeedback)?;
    if let Some(problem) = pull.problem {
        return Err(problem);
    }
    terminal::note_each(pull.feedback.iter().map(line));
    let (chat, language) = (view.chat.clone(), language());
    let request = ChatAnswerPull { chat, language };
    engine.chat_answer_pull(request).await
}

async fn refreshed(engine: &Engine, view: &RunView) -> Result<ShipView> {
    refresh(engine, &view.chat).await?;
    let shipped = shipment(engine, &view.chat).await?;
    Ok(shipped.ok_or(AppError::NotShipped)?)
}

async fn refresh(engine: &Engine, chat: &ChatId) -> Result<()> {
    let chat = chat.clone();
    engine.chat_refresh_pull(ChatRefreshPull { chat }).await
}

async fn shipment(engine: &Engine, chat: &ChatId) -> Result<Option<ShipView>> {
    let chat = chat.clone();
    engine.chat_shipment(ChatShipment { chat }).await
}

async fn draft(engine: &Engine, view: &RunView) -> Result<ShipDraft> {
    folder::tell(view);
    let (run, language) = (view.id.clone(), language());
    let request = RunShipDraft { run, language };
    let draft = engine.run_ship_draft(request).await?;
    if !draft.left_behind.is_empty() {
        let paths = draft.left_behind.join(", ");
        terminal::note(&text!("ship.left_behind", paths = paths));
    }
    Ok(draft)
}

fn whereabouts(shipped: &ShipView) -> String {
    match &shipped.pushed_to {
        Some(remote) => text!("ship.pushed", branch = shipped.branch, remote = remote),
        None => text!("changes.branched", name = shipped.branch),
    }
}

/// The address is the result, and all else is progress.
fn tell(shipped: &ShipView, as_json: bool) -> Result<Exit> {
    terminal::note(&whereabouts(shipped));
    let pull = shipped.pull.as_ref();
    match pull {
        Some(pull) => {
            let state = text!(&format!("ship.state_{}", code(pull.state)));
            let checks = text!(&format!("ship.checks_{}", code(pull.checks)));
            let name = text!("ship.pull", number = pull.number);
            let heading = format!("{name} · {state} · {checks}");
            terminal::note(&block(heading, pull.feedback.iter().map(line)));
        }
        None if shipped.compare.is_some() => terminal::note(&say!("open_by_hand")),
        None => {}
    }
    let url = pull.map(|it| &it.url).or(shipped.compare.as_ref());
    if as_json {
        // Scripts rely on it, so it only ever gains fields.
        let object = json!({
            "branch": shipped.branch,
            "remote": shipped.pushed_to,
            "url": url,
            "number": pull.map(|it| it.number),
            "state": pull.map(|it| it.state),
            "checks": pull.map(|it| it.checks),
            "feedback": pull.map_or(&[][..], |it| &it.feedback),
        });
        terminal::print(&object.to_string())?;
    } else if let Some(url) = url {
        terminal::print(url)?;
    }
    Ok(Exit::Success)
}

fn line(feedback: &Feedback) -> String {
    let (FeedbackSource::Check { name, .. } | FeedbackSource::Comment { author: name, .. }) =
        &feedback.source;
    clip(
        &one_line(&format!("{name}: {}", feedback.text)),
        FEEDBACK_CHARS,
    )
}
