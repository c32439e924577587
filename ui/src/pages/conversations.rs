//! A team's conversations, and the way back to an earlier one.

use convene_protocol::{
    Change, ChatId, ConversationCard, Need, Outcome, ResultState, TeamId,
    command::{TeamConversations, TeamSwitch},
};
use leptos::prelude::*;

use crate::{
    app::App,
    bridge::call,
    chat::Chat,
    components::{Button, Confirm, Dialog, Icon, Problem, each},
    format,
    operation::Operation,
    status::{self, Tone},
    updates::watch,
};

#[component]
pub fn Conversations(chat: Chat, team: TeamId) -> impl IntoView {
    let team = StoredValue::new(team);
    let read = RwSignal::new(Vec::new());
    let error = watch(
        |change| *change == Change::Workspace,
        async move || {
            let id = team.get_value();
            read.try_set(call(TeamConversations { id }).await?);
            Ok(())
        },
    );
    let cards = Memo::new(move |_| read.get());
    let unapplied = move || {
        let cards = cards.read();
        let earlier = cards.iter().skip(1);
        let count = earlier.filter(|card| is_unapplied(card)).count();
        (count > 0).then(|| {
            Tone::Warn
                .says(t!("teams.unapplied_count", count = count))
                .tag()
        })
    };

    let would_stop = chat.part(|run| {
        matches!(run.status.outcome, None | Some(Outcome::Waiting))
            && !matches!(run.status.need, Some(Need::Resume | Need::Budget))
            && !run.driven_elsewhere
    });
    let (listing, leaving) = (RwSignal::new(false), RwSignal::new(false));
    let wanted = StoredValue::new(ChatId::default());
    let switching = Operation::default();
    let switch = move || {
        let request = TeamSwitch {
            id: team.get_value(),
            chat: wanted.get_value(),
        };
        async { call(request).await.map(drop) }
    };
    let ask = move |chat: ChatId| {
        wanted.set_value(chat);
        if would_stop.get() {
            listing.set(false);
            leaving.set(true);
        } else {
            switching.run(switch());
        }
    };
    let row = move |card: Memo<ConversationCard>| {
        let is_current =
            move || cards.read().first().map(|first| &first.chat) == Some(&card.read().chat);
        view! {
            <li class="card row loose" data-test="conversation">
                {move || about(card.get())}
                <Show
                    when=move || !is_current()
                    fallback=|| view! { <small class="whole">{t!("teams.current")}</small> }
                >
                    <Button
                        label=t!("teams.return")
                        test="return"
                        disabled=switching.busy
                        on_press=move || ask(card.get().chat)
                    />
                </Show>
            </li>
        }
    };
    view! {
        <Show when=move || { cards.read().len() > 1 || error.read().is_some() }>
            <button
                type="button"
                class="history"
                data-test="conversations"
                title=t!("teams.conversations")
                on:click=move |_| listing.set(true)
            >
                {Icon::Clock.view()}
                <span class="visually-hidden">{t!("teams.conversations")}</span>
                {unapplied}
            </button>
        </Show>
        <Dialog open=listing title=t!("teams.conversations") test="conversation-list">
            <Problem error />
            <Problem error=switching.error />
            <ul class="stack tight conversations">{each(cards, |card| card.chat.clone(), row)}</ul>
        </Dialog>
        <Confirm
            open=leaving
            title=t!("teams.leave_run_title")
            text=t!("teams.switch_text")
            action=t!("teams.switch")
            work=switch
        />
    }
}

fn is_unapplied(card: &ConversationCard) -> bool {
    card.result == ResultState::Ready
}

fn about(card: ConversationCard) -> impl IntoView {
    let title = format::filled(&card.title).unwrap_or_else(|| t!("teams.nothing_said"));
    let now = App::get().now.get();
    view! {
        <div class="grow stack tight">
            <b class="clip" title=card.title.clone()>{title}</b>
            <div class="row wrap">
                {status::verdict_tag(card.status.as_ref())}
                {status::of_run(card.status.as_ref()).tag()}
                {is_unapplied(&card).then(|| Tone::Warn.says(t!("teams.unapplied")).tag())}
                <small>{card.last_active.map(|at| format::ago(at, now))}</small>
            </div>
        </div>
    }
}
