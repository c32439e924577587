//! A conversation's documents: those in its result, and then its boards, the latest first.

use convene_protocol::{
    BOARD_INDEX, Board, BoardFile, BoundTeam, Change, DocumentPlace, RunId,
    command::{BoardPin, ChatBoard},
};
use leptos::prelude::*;

use super::preview::Preview;
use crate::{
    bridge::call, chat::Chat, components::Problem, format, operation::Operation, updates::watch,
};

#[component]
pub fn Boards(chat: Chat, team: Memo<BoundTeam>) -> impl IntoView {
    let documents = chat.part(|run| {
        Vec::from_iter(
            run.documents
                .iter()
                .map(|path| (run.id.clone(), path.clone())),
        )
    });
    let document = |(run, name): (RunId, String)| {
        let (label, id) = (name.clone(), name.clone());
        view! {
            <div class="card stack tight" data-test="result-document" data-name=id>
                <code class="typed">{label}</code>
                <Preview place=DocumentPlace::Result run name />
            </div>
        }
    };
    let board = RwSignal::new(Board::default());
    let chat = team.get_untracked().chat;
    let own = Change::Chat { chat: chat.clone() };
    let error = watch(
        move |change| *change == own,
        async move || {
            board.try_set(call(ChatBoard { chat: chat.clone() }).await?);
            Ok(())
        },
    );
    let runs = move || {
        let mut runs = Vec::new();
        for file in board.get().files {
            if !runs.contains(&file.run) {
                runs.push(file.run);
            }
        }
        runs.reverse();
        runs
    };
    view! {
        <Problem error />
        <For each=move || documents.get() key=Clone::clone children=document />
        <Show when=move || board.read().files.is_empty() && documents.read().is_empty()>
            <p class="empty">{t!("teams.no_board")}</p>
        </Show>
        <For each=runs key=Clone::clone children=move |run| view! { <RunBoard run board /> } />
        <Show when=move || !board.read().files.is_empty()>
            <small>{move || t!("teams.board_kept", days = team.read().team.settings.board_days)}</small>
        </Show>
    }
}

#[component]
fn RunBoard(run: RunId, board: RwSignal<Board>) -> impl IntoView {
    let run = StoredValue::new(run);
    let pinning = Operation::default();
    let is_pinned = move || board.read().pinned.contains(&run.read_value());
    let pin = move |_| {
        pinning.send(BoardPin {
            run: run.get_value(),
            pinned: !is_pinned(),
        })
    };
    let files = move || {
        let mut files = board.get().files;
        files.retain(|file| file.run == *run.read_value());
        files
    };
    let card = move |name: String, about: String| {
        let (label, id) = (name.clone(), name.clone());
        view! {
            <div class="card stack tight" data-test="board-file" data-name=id>
                <code class="typed">{label}</code>
                <small>{about}</small>
                <Preview place=DocumentPlace::Board run=run.get_value() name />
            </div>
        }
    };
    let file = move |file: BoardFile| {
        let state = if file.frozen {
            t!("teams.board_frozen")
        } else {
            t!("teams.board_open")
        };
        let owner = file.owner.map(|owner| format!("@{owner}"));
        card(file.name, format::caption([owner, Some(state)]))
    };
    view! {
        <div class="stack tight" data-test="board">
            <div>
                <button type="button" class="small" data-test="pin-board" on:click=pin>
                    {move || if is_pinned() { t!("teams.board_unpin") } else { t!("teams.board_pin") }}
                </button>
            </div>
            <Problem error=pinning.error />
            {card(BOARD_INDEX.to_owned(), t!("teams.board_index"))}
            <For each=files key=|file| (file.name.clone(), file.frozen) children=file />
        </div>
    }
}
