//! Ctrl or Cmd+N: a new conversation in the default team, or else in the open one.

use leptos::{ev, prelude::*};

use crate::app::{App, Page};

pub fn listen(app: App) {
    let listener = window_event_listener(ev::keydown, move |key| {
        let is_held = (key.ctrl_key() || key.meta_key()) && !key.shift_key() && !key.alt_key();
        let in_dialog = || matches!(document().query_selector("dialog[open]"), Ok(Some(_)));
        if !is_held || !key.key().eq_ignore_ascii_case("n") || key.repeat() || in_dialog() {
            return;
        }
        let open = match app.page.get() {
            Page::Team(id) => Some(id),
            _ => None,
        };
        let teams = app.teams();
        let mut wanted = app
            .preferences
            .get()
            .default_team
            .into_iter()
            .chain(open.clone());
        let Some(card) = wanted.find_map(|id| teams.iter().find(|card| card.team.id == id)) else {
            return;
        };
        key.prevent_default();
        let id = card.team.id.clone();
        // A conversation with no run is new already.
        app.starting_afresh
            .set(card.status.is_some().then(|| id.clone()));
        if open.as_ref() != Some(&id) {
            app.go(Page::Team(id));
        }
    });
    on_cleanup(move || listener.remove());
}
