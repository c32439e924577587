//! The one-agent way beside Send, and what each costs.

use convene_protocol::{AT, Ways, command::ChatWays};
use leptos::prelude::*;

use super::{Chat, completion::SLASH};
use crate::bridge::call;

/// `None` but for a plain message to the team that would begin a run.
pub fn ways(chat: Chat, text: RwSignal<String>) -> Memo<Option<Ways>> {
    let is_plain = Memo::new(move |_| {
        let (text, is_in_thread) = (text.read(), chat.unsent.get_value().thread.read().is_some());
        let Some(team) = chat
            .team()
            .filter(|_| !text.trim().is_empty() && !is_in_thread)
        else {
            return false;
        };
        let names = |rest: &str| {
            let rest = rest.to_lowercase();
            rest.starts_with("team")
                || team
                    .read()
                    .members
                    .iter()
                    .any(|it| rest.starts_with(it.handle.as_str()))
        };
        !text.trim_start().starts_with(SLASH) && !text.split(AT).skip(1).any(names)
    });
    let standing = chat.part(|run| (run.id.clone(), run.status.outcome));
    let found = LocalResource::new(move || {
        standing.track();
        let request = is_plain.get().then(|| ChatWays { chat: chat.id() });
        // Sending says what is wrong with a conversation that cannot be read.
        async move { call(request?).await.ok().flatten() }
    });
    Memo::new(move |_| found.get().flatten().filter(|_| is_plain.get()))
}
