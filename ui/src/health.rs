//! Why an agent is yellow or red.

use std::time::Duration;

use convene_protocol::{AgentStatus, Error, Health, Timestamp};
use leptos::prelude::*;

use crate::{format, words::words};

#[component]
pub fn Why(status: AgentStatus) -> impl IntoView {
    let red = status.health() == Health::Red;
    let text = match status {
        AgentStatus::Idle => return None,
        AgentStatus::Working => t!("agents.why_working").into_any(),
        AgentStatus::Queued => t!("chat.queued").into_any(),
        AgentStatus::Retrying { error, at } => countdown(error, at).into_any(),
        AgentStatus::WaitingForUser => t!("agents.why_waiting").into_any(),
        AgentStatus::Silent { since } => silence(since).into_any(),
        AgentStatus::Failed { error } => words().error(&error).into_any(),
    };
    Some(view! { <small class="grow typed" class:bad=red data-test="why">{text}</small> })
}

pub fn silence(since: Timestamp) -> String {
    t!("chat.silent", time = format::clock(since))
}

/// The cause of a retry, and the seconds until it.
pub fn countdown(error: Error, at: Timestamp) -> impl IntoView {
    let now = RwSignal::new(format::now());
    match set_interval_with_handle(move || now.set(format::now()), Duration::from_secs(1)) {
        Ok(ticking) => on_cleanup(move || ticking.clear()),
        Err(error) => leptos::logging::error!("cannot count down: {error:?}"),
    }
    let cause = words().error(&error);
    move || match at.saturating_sub(now.get()).div_ceil(1000) {
        0 => t!("chat.retrying_now", cause = cause),
        seconds => t!("chat.retrying", cause = cause, wait = format::wait(seconds)),
    }
}
