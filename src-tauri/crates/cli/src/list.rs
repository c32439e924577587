//! `convene list`: the teams' conversations.

use convene_engine::Engine;
use convene_protocol::{
    ChatFilter, ChatOwner, ConversationCard, Result, command::Conversations, text::clip,
};
use serde_json::{Value, json};

use crate::{
    exit::Exit,
    terminal,
    wording::{block, code, say, words},
};

const TITLE_CHARS: usize = 80;

pub async fn list(engine: &Engine, as_json: bool) -> Result<Exit> {
    let mut cards = Vec::new();
    for archived in [false, true] {
        let request = Conversations {
            filter: ChatFilter::All,
            archived,
            limit: u32::MAX,
        };
        let found = engine.conversations(request).await?.into_iter();
        // An archived team's are archived too.
        cards.extend(found.map(|card| ConversationCard { archived, ..card }));
    }
    cards.retain(|card| matches!(card.owner, ChatOwner::Team { .. }));
    cards.sort_by_key(|card| std::cmp::Reverse(card.last_active));
    match as_json {
        true => terminal::print(&Value::from_iter(cards.iter().map(object)).to_string())?,
        false if cards.is_empty() => terminal::note(&say!("no_conversations")),
        false => terminal::print(&Vec::from_iter(cards.iter().map(entry)).join("\n"))?,
    }
    Ok(Exit::Success)
}

/// Scripts rely on it, so it only ever gains fields.
fn object(card: &ConversationCard) -> Value {
    let status = card.status.as_ref();
    json!({
        "conversation": card.chat,
        "title": card.title,
        "team": card.name,
        "folder": card.folder,
        "run": card.run,
        "outcome": status.and_then(|it| it.outcome).map_or("running", code),
        "unapplied": status.is_some_and(|it| it.unapplied),
        "pinned": card.pinned,
        "archived": card.archived,
    })
}

fn entry(card: &ConversationCard) -> String {
    let state = match card.status.as_ref().and_then(|it| it.outcome) {
        Some(outcome) => words().text(&format!("teams.outcome_{}", code(outcome))),
        None => words().text("engine.at_work"),
    };
    let is_unapplied = card.status.as_ref().is_some_and(|it| it.unapplied);
    let marks = [
        is_unapplied.then_some("needs.result_ready"),
        card.archived.then_some("teams.archived"),
    ];
    let marks = marks.into_iter().flatten().map(|key| words().text(key));
    let state = Vec::from_iter([state].into_iter().chain(marks)).join(" · ");
    let folder = card.folder.as_deref().unwrap_or_default();
    let place = format!("{} · {folder}", card.name);
    let run = card.run.clone().unwrap_or_default();
    block(
        format!("{run}  {}", clip(&card.title, TITLE_CHARS)),
        [place, state],
    )
}
