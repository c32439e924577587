//! One turn: a copy of the project, the agent's work in it, and a commit of what it left there.

use std::sync::Arc;

use convene_flow::{Candidate, Output, TurnOrder, TurnOutput};
use convene_protocol::{AppError, Result, Runner, TurnId};
use convene_runtime::{Reply, Turn};

use super::{Site, capture::capture, host::TurnHost};
use crate::{Engine, driver::RunDriver};

pub(super) async fn take(engine: &Engine, driver: &Arc<RunDriver>, id: &TurnId) -> Result<Output> {
    let (order, chat) = driver.read(engine, |run| (run.order(id), run.setup().chat.clone()))?;
    let order = order?;
    let host = TurnHost::new(engine, driver, &order, chat)?;
    let worked = work(engine, driver, &order, &host).await;
    let (reply, candidate) = worked.unwrap_or_else(|error| (Err(error), None));
    let usage = engine.store().usage(&driver.id, Some(id))?;
    let heard = host.heard();
    Ok(Output::Turn(Box::new(TurnOutput {
        tools: reply
            .as_ref()
            .map(|reply| reply.tools.clone())
            .unwrap_or_default(),
        reply: reply.map(|reply| reply.text),
        began: usage.is_some(),
        usage: usage.unwrap_or_default(),
        candidate,
        messages_read: heard.messages_read,
        toolless_model: heard.toolless_model,
        compacted: heard.compacted,
        warnings: heard.warnings,
    })))
}

/// What a failed turn wrote is captured too, so that a retry goes on from it.
async fn work(
    engine: &Engine,
    driver: &RunDriver,
    order: &TurnOrder,
    host: &TurnHost<'_>,
) -> Result<(Result<Reply>, Option<Candidate>)> {
    let settings = driver.read(engine, |run| run.setup().settings.clone())?;
    let agent = engine.store().agent(&order.speaker.id)?;
    let agent = agent.ok_or_else(|| AppError::MemberGone {
        agent: order.speaker.name.clone(),
    })?;
    engine.check_runner(&agent, settings.local_only)?;
    let runner = &agent.settings.runner;
    let models = match runner {
        Runner::BuiltIn => engine.endpoints(&agent, settings.local_only).await?,
        _ => Vec::new(),
    };
    let mut place = None;
    if let Some(at) = &order.at {
        let site = Site::open(engine, driver).await?;
        // The same stamp finds the copy as a stopped turn left it. Turns outside tasks only read, and
        // share one; but nothing stops an outside agent from writing.
        let (owner, stamp) = match order.turn.purpose.task() {
            Some(task) => (site.name_of(task)?, order.turn.id.as_str()),
            None if runner.is_outside() => (
                site.name(&format!("member-{}", agent.id)),
                order.turn.id.as_str(),
            ),
            None => (site.name("team"), at.as_str()),
        };
        let worktree = site.worktree(&owner, at, stamp).await?;
        place = Some((site, owner, worktree));
    }
    let turn = Turn {
        id: order.turn.id.clone(),
        session: order.session.clone(),
        agent: order.turn.agent.clone(),
        system: order.system.clone(),
        brief: order.turn.brief.clone(),
        models,
        permissions: order.permissions,
        worktree: place.as_ref().map(|(.., worktree)| worktree.clone()),
        allowed_hosts: settings.allowed_hosts.clone(),
        secrets: engine.secrets()?.0,
        schema: order.schema.clone(),
    };
    let taking = async {
        match runner {
            Runner::BuiltIn => engine.built_in_turn(&agent, &settings, turn, host).await,
            Runner::Acp(program) => engine.acp_turn(&agent, program, turn, host).await,
            Runner::Openclaw(on) => engine.gateway_turn(&agent, on, turn, host).await,
        }
    };
    let reply = tokio::select! {
        reply = taking => reply,
        never = host.showing.mind_silence(engine.0.options.quiet) => match never {},
    };
    let (Some((site, owner, worktree)), Some(base)) = (&place, &order.capture) else {
        return Ok((reply, None));
    };
    let candidate = capture(site, worktree, base, order).await?;
    site.project.keep(owner, &candidate.commit).await?;
    Ok((reply, Some(candidate)))
}
