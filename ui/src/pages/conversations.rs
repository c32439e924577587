//! Lists of conversations: all of them, or one project's.

use convene_protocol::{Change, ChatFilter, ConversationCard, command::Conversations};
use leptos::prelude::*;

use super::{add_project::AddProject, chat_actions::ChatMenu};
use crate::{
    app::{App, Page},
    bridge::call,
    components::{Button, Icon, Problem, afresh, each},
    format, status,
    updates::watch,
};

/// Conversations shown at a time.
const PAGE: u32 = 30;

#[component]
pub fn ConversationsPage() -> impl IntoView {
    view! {
        <header><h1 class="grow">{t!("teams.conversations")}</h1> <AddProject /></header>
        <div class="scroll" data-test="conversations">
            <div class="sheet list stack"><ConversationList filter=ChatFilter::All /></div>
        </div>
    }
}

#[component]
pub fn ConversationList(filter: ChatFilter) -> impl IntoView {
    let (archived, wanted) = (RwSignal::new(false), RwSignal::new(PAGE));
    let read = RwSignal::new(None::<Vec<ConversationCard>>);
    let has_more = RwSignal::new(false);
    let asked = move || Some((archived.try_get()?, wanted.try_get()?));
    let follow = move |now: Option<(bool, u32)>| {
        let (filter, (archived, count)) = (filter.clone(), now?);
        let error = watch(
            |change| *change == Change::Workspace,
            async move || {
                // One more than is shown tells whether there are more.
                let mut cards = call(Conversations {
                    filter: filter.clone(),
                    archived,
                    limit: count + 1,
                })
                .await?;
                if untrack(asked) == now {
                    has_more.set(cards.len() > count as usize);
                    cards.truncate(count as usize);
                    read.set(Some(cards));
                }
                Ok(())
            },
        );
        Some(view! { <Problem error /> })
    };
    let chip = move |(is_archive, label, test): (bool, String, &'static str)| {
        view! {
            <button
                class="chip"
                data-test=test
                aria-pressed=move || (archived.get() == is_archive).to_string()
                on:click=move |_| archived.set(is_archive)
            >
                {label}
            </button>
        }
    };
    let chips = [
        (false, t!("projects.active"), "show-active"),
        (true, t!("teams.archived"), "show-archived"),
    ];
    let cards = Memo::new(move |_| read.get().unwrap_or_default());
    view! {
        <div class="row chips">{chips.map(chip)}</div>
        {afresh(asked, follow)}
        <Show when=move || read.read().as_ref().is_some_and(Vec::is_empty)>
            <p class="empty">{t!("projects.no_conversations")}</p>
        </Show>
        {each(cards, |card| card.chat.clone(), |card| view! { <ConversationTile card /> })}
        <Show when=move || has_more.get()>
            <Button label=t!("common.show_more") test="more-conversations" on_press=move || *wanted.write() += PAGE />
        </Show>
    }
}

#[component]
fn ConversationTile(card: Memo<ConversationCard>) -> impl IntoView {
    let app = App::get();
    let content = move || {
        let ConversationCard {
            title,
            name,
            folder,
            status,
            usage,
            last_active,
            pinned,
            ..
        } = card.get();
        let about = format::caption([
            folder.and_then(|folder| app.project_name(&folder)),
            Some(name),
            usage.and_then(|usage| format::spent(usage, None)),
            last_active.map(|at| format::ago(at, app.now.get())),
        ]);
        view! {
            <span class="row">
                {pinned.then(|| view! { <span role="img" aria-label=t!("projects.pinned")>{Icon::Pin.view()}</span> })}
                <b class="grow clip">{format::title(&title)}</b>
                {status::verdict_tag(status.as_ref())}
                {status::of_run(status.as_ref()).tag()}
            </span>
            <small class="clip beside-menu">{about}</small>
        }
    };
    view! {
        <div class="with-menu" data-test="conversation" data-title=move || card.get().title>
            <button
                class="card tile stack tight"
                data-test="open-conversation"
                on:click=move |_| app.go(Page::Chat(card.get().chat))
            >
                {content}
            </button>
            <ChatMenu card />
        </div>
    }
}
