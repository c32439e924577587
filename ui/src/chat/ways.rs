//! The one-agent way beside Send, and what each costs.

use convene_protocol::{Ways, command::ChatWays, mentions};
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
        let team = team.read();
        let names = team.members.iter().flat_map(|member| {
            let name = member.agent.as_ref().map(|it| &*it.agent.settings.name);
            name.into_iter().chain([member.handle.as_str()])
        });
        let names = Vec::from_iter(names.map(|name| (name, ())));
        !text.trim_start().starts_with(SLASH) && mentions(&text, &names).next().is_none()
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
