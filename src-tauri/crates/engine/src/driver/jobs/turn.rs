//! One turn: a copy of the project, the agent's work in it, and a commit of what it left there.

use std::sync::Arc;

use convene_agent::{Host, Progress, Reply, Turn};
use convene_flow::{Candidate, Output, Purpose, TurnOrder, TurnOutput};
use convene_protocol::{AppError, CommitId, Result, TurnId};
use convene_workspace::{Processes, Worktree};

use super::{
    capture::{capture, screenshots, tidy},
    folder_watch::FolderWatch,
    host::TurnHost,
    review::try_findings,
};
use crate::{
    driver::{RunDriver, RunProject},
    runners,
};

pub(super) async fn take(driver: &Arc<RunDriver>, id: &TurnId) -> Result<Output> {
    let order = driver.read(|run| run.order(id))??;
    let host = TurnHost::new(driver, &order)?;
    let worked = work(driver, &order, &host).await;
    let (reply, candidate) = worked.unwrap_or_else(|error| (Err(error), None));
    let mut tried = Vec::new();
    if let (Ok(reply), Some(at), true) = (&reply, &order.at, order.tries_findings) {
        let trying =
            async { try_findings(&RunProject::open(driver).await?, &order, at, &reply.text).await };
        // The findings stand without it.
        match trying.await {
            Ok(results) => tried = results,
            Err(error) => host.progress(Progress::Warning(error)),
        }
    }
    let usage = driver.data.store.usage(&driver.id, Some(id))?;
    let facts = host.facts();
    Ok(Output::Turn(Box::new(TurnOutput {
        tools: reply.iter().flat_map(|it| it.tools.clone()).collect(),
        reply: reply.map(|reply| reply.text),
        began: usage.is_some(),
        usage: usage.unwrap_or_default(),
        candidate,
        tried,
        messages_read: facts.messages_read,
        toolless_model: facts.toolless_model,
        compacted: facts.compacted,
        warnings: facts.warnings,
    })))
}

/// What a failed turn wrote is captured too, so that a retry goes on from it.
async fn work(
    driver: &RunDriver,
    order: &TurnOrder,
    host: &TurnHost<'_>,
) -> Result<(Result<Reply>, Option<Candidate>)> {
    convene_process::user_env::load().await;
    let settings = driver.settings()?;
    let agent = driver.data.store.agent(&order.speaker.id)?;
    let agent = agent.ok_or_else(|| AppError::MemberGone {
        agent: order.speaker.name.clone(),
    })?;
    let runners = &driver.shared.runners;
    runners.check_runner(&agent, settings.local_only)?;
    let visit = runners::visit(&agent, order);
    // What the tester leaves running ends with its turn.
    let (mut place, own_processes) = (None, Processes::default());
    if let Some(at) = &order.at {
        let run = RunProject::open(driver).await?;
        let mut worktree = copy(&run, order, at, visit.is_some()).await?;
        if let Some(task) = order.turn.purpose.task() {
            worktree = driver.lend_processes(task, worktree);
        } else if order.capture.is_some() {
            worktree = worktree.with_processes(&own_processes);
        }
        if let Some(visit) = visit
            && let Some(failure) = worktree.admit(visit).await?
        {
            host.progress(Progress::Warning(failure.into()));
        }
        host.worktree.get_or_init(|| worktree.clone());
        place = Some((run, worktree));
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
        throwaway: Default::default(),
        allowed_hosts: settings.allowed_hosts.clone(),
        secrets: Vec::new(),
        servers: order.servers,
        teammates: order.teammates,
        board: order.board,
        schema: order.schema.clone(),
        images: order.images.clone(),
        sees_images: order.sees_images,
        image_store: Some(Arc::new(driver.images())),
        compact: order.turn.purpose == Purpose::Compact,
        recap: order.turn.recap.clone(),
    };
    let watch = match &place {
        Some((run, _)) if runners.may_stray(&agent).await? => Some(FolderWatch::begin(run).await?),
        _ => None,
    };
    let mut runner = None;
    let taking = async {
        let made = runners.runner(&agent, (&settings, order), &mut turn, host);
        let runner = runner.insert(made.await?);
        host.live.withhold(&turn.secrets);
        runner.take_turn(&turn, host).await
    };
    let reply = tokio::select! {
        reply = taking => reply,
        error = host.stopwatch.expired(order.limit) => Err(error),
        never = host.live.mind_silence(driver.shared.quiet) => match never {},
        never = host.live.stream_text() => match never {},
        never = host.announce_totals() => match never {},
    };
    host.live.send_text();
    if let Some((run, _)) = &place
        && let Err(error) = host.throw_away(run).await
    {
        tracing::warn!(
            ?error,
            "a throw-away copy stays until the shared one is given back"
        );
    }
    if let Some(watch) = watch {
        // The turn's work must not be lost to a folder that cannot be read just now.
        match watch.end().await {
            Ok(None) => {}
            Ok(Some(changed)) => host.progress(Progress::Warning(changed.into())),
            Err(error) => host.progress(Progress::Warning(error)),
        }
    }
    let (Some((run, worktree)), Some(base)) = (&place, &order.capture) else {
        return Ok((reply, None));
    };
    let name = run.name_of_own(&order.turn.purpose)?;
    let name = name.ok_or(AppError::NotNow)?;
    if let Some(runner) = runner {
        let leftovers = runner.leftovers(&turn, host).await?;
        tidy(run, worktree, base, order, &leftovers).await?;
    }
    let mut candidate = capture(run, worktree, base, order, &name).await?;
    if reply.is_ok() && !candidate.files.is_empty() {
        candidate.screenshots = screenshots(worktree, &driver.images()).await?;
    }
    run.project.keep(&name, &candidate.commit).await?;
    Ok((reply, Some(candidate)))
}

/// The same stamp finds the copy as a stopped turn left it. Turns outside tasks only read, and share
/// one; but nothing stops a visit from writing.
async fn copy(
    run: &RunProject<'_>,
    order: &TurnOrder,
    at: &CommitId,
    is_visit: bool,
) -> Result<Worktree> {
    let (purpose, stamp) = (&order.turn.purpose, order.turn.id.as_str());
    let owner = match run.name_of_own(purpose)? {
        Some(own) if is_visit && matches!(purpose, Purpose::Review(_)) => format!("{own}/review"),
        Some(own) => own,
        None if is_visit => run.name(order.session.as_str()),
        None => {
            return run.worktree(&run.name_of_shared(), at, at.as_str()).await;
        }
    };
    let session = &order.session;
    match is_visit {
        true => run.session_worktree(&owner, session, at, stamp).await,
        false => run.worktree(&owner, at, stamp).await,
    }
}
