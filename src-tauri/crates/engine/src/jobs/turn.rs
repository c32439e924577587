//! One turn: a copy of the project, the agent's work in it, and a commit of what it left there.

use std::sync::Arc;

use convene_agent::{Host, Image, ImageStore, Progress, Reply, Turn};
use convene_flow::{Candidate, Output, Purpose, TurnOrder, TurnOutput};
use convene_protocol::{
    Agent, AgentSettings, AppError, Attachment, CommitId, Result, Server, TurnId,
};
use convene_workspace::{Visit, Worktree};

use super::{
    RunProject,
    capture::{capture, tidy},
    folder_watch::FolderWatch,
    host::TurnHost,
};
use crate::{Engine, driver::RunDriver};

pub(super) async fn take(engine: &Engine, driver: &Arc<RunDriver>, id: &TurnId) -> Result<Output> {
    let (order, chat) = driver.read(engine, |run| (run.order(id), run.setup().chat.clone()))?;
    let order = order?;
    let host = TurnHost::new(engine, driver, &order, chat)?;
    let worked = work(engine, driver, &order, &host).await;
    let (reply, candidate) = worked.unwrap_or_else(|error| (Err(error), None));
    let usage = engine.store().usage(&driver.id, Some(id))?;
    let facts = host.facts();
    Ok(Output::Turn(Box::new(TurnOutput {
        tools: reply
            .as_ref()
            .map(|reply| reply.tools.clone())
            .unwrap_or_default(),
        reply: reply.map(|reply| reply.text),
        began: usage.is_some(),
        usage: usage.unwrap_or_default(),
        candidate,
        messages_read: facts.messages_read,
        toolless_model: facts.toolless_model,
        compacted: facts.compacted,
        warnings: facts.warnings,
    })))
}

/// What a failed turn wrote is captured too, so that a retry goes on from it.
async fn work(
    engine: &Engine,
    driver: &RunDriver,
    order: &TurnOrder,
    host: &TurnHost<'_>,
) -> Result<(Result<Reply>, Option<Candidate>)> {
    convene_process::user_env::load().await;
    let settings = driver.read(engine, |run| run.setup().settings.clone())?;
    let agent = engine.store().agent(&order.speaker.id)?;
    let agent = agent.ok_or_else(|| AppError::MemberGone {
        agent: order.speaker.name.clone(),
    })?;
    engine.check_runner(&agent, settings.local_only)?;
    let is_outside = agent.settings.runner.is_outside();
    let mut place = None;
    if let Some(at) = &order.at {
        let run_project = RunProject::open(engine, driver).await?;
        let worktree = copy(&run_project, order, at, is_outside).await?;
        if is_outside {
            let visit = match (&order.capture, order.turn.purpose.task()) {
                (Some(_), _) => Visit::Write,
                (None, Some(_)) => Visit::Inspect,
                (None, None) => Visit::Discuss,
            };
            if let Some(failure) = worktree.admit(visit).await? {
                host.progress(Progress::Warning(failure.into()));
            }
        }
        host.worktree.get_or_init(|| worktree.clone());
        place = Some((run_project, worktree));
    }
    let mut turn = Turn {
        id: order.turn.id.clone(),
        session: order.session.clone(),
        agent: order.turn.agent.clone(),
        system: order.system.clone(),
        brief: order.turn.brief.clone(),
        models: Vec::new(),
        permissions: order.permissions,
        writing_task: order.capture.is_some(),
        worktree: place.as_ref().map(|(.., worktree)| worktree.clone()),
        allowed_hosts: settings.allowed_hosts.clone(),
        secrets: engine.secrets()?.0,
        teammates: order.teammates,
        board: order.board,
        schema: order.schema.clone(),
        images: order.images.clone(),
        image_store: Some(Arc::new(engine.clone())),
        compact: order.turn.purpose == Purpose::Compact,
    };
    let watch = match &place {
        Some((run_project, _)) if engine.may_stray(&agent).await? => {
            Some(FolderWatch::begin(run_project).await?)
        }
        _ => None,
    };
    let mut runner = None;
    let taking = async {
        let made = engine.runner(&agent, (&settings, order), &mut turn, host);
        let runner = runner.insert(made.await?);
        host.showing.withhold(&turn.secrets);
        runner.take_turn(&turn, host).await
    };
    let reply = tokio::select! {
        reply = taking => reply,
        error = host.stopwatch.expired(order.limit) => Err(error),
        never = host.showing.mind_silence(engine.0.options.quiet) => match never {},
        never = host.showing.stream_text() => match never {},
        never = host.announce_totals() => match never {},
    };
    host.showing.send_text();
    if let Some(watch) = watch {
        // The turn's work must not be lost to a folder that cannot be read just now.
        let warning = watch
            .end()
            .await
            .map(|it| it.map(Into::into))
            .unwrap_or_else(Some);
        warning
            .into_iter()
            .for_each(|it| host.progress(Progress::Warning(it)));
    }
    let (Some((run_project, worktree)), Some(base), Some(task)) =
        (&place, &order.capture, order.turn.purpose.task())
    else {
        return Ok((reply, None));
    };
    if let Some(runner) = runner {
        let leftovers = runner.leftovers(&turn, host).await?;
        tidy(run_project, worktree, base, order, &leftovers).await?;
    }
    let candidate = capture(run_project, worktree, base, order, task).await?;
    run_project
        .project
        .keep(&run_project.name_of(task)?, &candidate.commit)
        .await?;
    Ok((reply, Some(candidate)))
}

/// The same stamp finds the copy as a stopped turn left it. Turns outside tasks only read, and share
/// one; but nothing stops an outside agent from writing.
async fn copy(
    run_project: &RunProject<'_>,
    order: &TurnOrder,
    at: &CommitId,
    outside: bool,
) -> Result<Worktree> {
    let (purpose, stamp) = (&order.turn.purpose, order.turn.id.as_str());
    let owner = match purpose.task() {
        Some(task) if outside && matches!(purpose, Purpose::Review(_)) => {
            format!("{}/review", run_project.name_of(task)?)
        }
        Some(task) => run_project.name_of(task)?,
        None if outside => run_project.name(order.session.as_str()),
        None => {
            return run_project
                .worktree(&run_project.name_of_shared(), at, at.as_str())
                .await;
        }
    };
    match outside {
        true => {
            run_project
                .session_worktree(&owner, &order.session, at, stamp)
                .await
        }
        false => run_project.worktree(&owner, at, stamp).await,
    }
}

impl Engine {
    /// Whether the agent, or one of its servers on this machine, is free to write to the user's folder.
    async fn may_stray(&self, agent: &Agent) -> Result<bool> {
        let AgentSettings {
            runner, servers, ..
        } = &agent.settings;
        if !runner.is_outside() && servers.is_empty() {
            return Ok(false);
        }
        let sandbox = convene_workspace::sandbox().await;
        let is_free = |Server { id, settings }: &Server| {
            servers.contains(id)
                && !convene_mcp::is_remote(settings)
                && !settings.transport.is_confined(sandbox)
        };
        Ok(runner.is_unconfined(sandbox) || self.store().servers()?.iter().any(is_free))
    }
}

impl ImageStore for Engine {
    fn load(&self, image: &Attachment) -> Result<Image> {
        let (media_type, base64) = self.image(image)?;
        Ok(Image { media_type, base64 })
    }
}
