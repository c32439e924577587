//! Moves `App::now`, with no timer while nothing is at work.

use std::time::Duration;

use convene_protocol::{AgentStatus, Timestamp};
use leptos::{ev, prelude::*};

use crate::{app::App, format};

/// Half of a minute, which is as fine as relative times are.
const STEP: Timestamp = 30_000;

pub fn follow(app: App) {
    let catch_up = move || {
        let now = format::now();
        if now.abs_diff(app.now.get_untracked()) >= STEP && !document().hidden() {
            app.now.set(now);
        }
    };
    window_event_listener(ev::focus, move |_| catch_up());
    window_event_listener(ev::keydown, move |_| catch_up());
    window_event_listener(ev::pointerover, move |_| catch_up());

    let is_at_work = Memo::new(move |_| {
        let workspace = app.workspace.read();
        let mut agents = workspace.iter().flat_map(|all| &all.agents);
        agents.any(|card| card.status == AgentStatus::Working)
    });
    Effect::new(move || {
        catch_up();
        if is_at_work.get() {
            match set_interval_with_handle(catch_up, Duration::from_millis(STEP)) {
                Ok(ticking) => on_cleanup(move || ticking.clear()),
                Err(error) => leptos::logging::error!("cannot keep the time: {error:?}"),
            }
        }
    });
}
