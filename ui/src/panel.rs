//! The panel beside a team's chat.

mod board;
mod changes;
mod comments;
mod context;
mod diff;
mod members;
mod preview;
mod tasks;

use convene_protocol::BoundTeam;
use leptos::{ev::KeyboardEvent, html, prelude::*};
use strum::{EnumIter, IntoEnumIterator, IntoStaticStr};

pub use self::comments::Comment;
use crate::{chat::Chat, components::focus};

#[derive(Clone, Copy, PartialEq, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Tab {
    Members,
    Tasks,
    Context,
    Board,
    Changes,
}

impl Tab {
    fn id(self) -> &'static str {
        self.into()
    }

    fn label(self) -> String {
        match self {
            Self::Members => t!("teams.members"),
            Self::Tasks => t!("teams.tasks"),
            Self::Context => t!("teams.context"),
            Self::Board => t!("teams.board"),
            Self::Changes => t!("changes.title"),
        }
    }
}

#[component]
pub fn Panel(chat: Chat, team: Memo<BoundTeam>) -> impl IntoView {
    // Every tab stays drawn, so that what is typed in one is there on coming back.
    let pane = move |tab: Tab| {
        let content = match tab {
            Tab::Members => view! { <members::Members chat team /> }.into_any(),
            Tab::Tasks => view! { <tasks::Tasks chat /> }.into_any(),
            Tab::Context => view! { <context::Context chat /> }.into_any(),
            Tab::Board => view! { <board::Boards team /> }.into_any(),
            Tab::Changes => view! { <changes::Changes chat team /> }.into_any(),
        };
        view! {
            <div
                class="scroll stack pane"
                role="tabpanel"
                aria-label=tab.label()
                data-test=format!("pane-{}", tab.id())
                hidden=move || chat.tab.get() != tab
            >
                {content}
            </div>
        }
    };
    view! {
        <aside>
            <Tabs chat />
            {Tab::iter().map(pane).collect_view()}
        </aside>
    }
}

#[component]
fn Tabs(chat: Chat) -> impl IntoView {
    let tabs: Vec<_> = Tab::iter()
        .map(|tab| (tab, NodeRef::<html::Button>::new()))
        .collect();
    let tabs = StoredValue::new(tabs);
    let on_key = move |key: KeyboardEvent| {
        let tabs = tabs.read_value();
        let step = match key.key().as_str() {
            "ArrowRight" => 1,
            "ArrowLeft" => tabs.len() - 1,
            _ => return,
        };
        let (tab, button) = tabs[(chat.tab.get() as usize + step) % tabs.len()];
        chat.tab.set(tab);
        if let Some(button) = button.get() {
            focus(&button);
        }
    };
    let button = move |(tab, button): (Tab, NodeRef<html::Button>)| {
        let count = chat.part(move |run| match tab {
            Tab::Tasks => run.tasks.len(),
            Tab::Changes => changes::files(run, None).len(),
            Tab::Members | Tab::Context | Tab::Board => 0,
        });
        let chosen = move || chat.tab.get() == tab;
        view! {
            <button
                role="tab"
                node_ref=button
                data-test=format!("tab-{}", tab.id())
                aria-selected=move || chosen().to_string()
                tabindex=move || if chosen() { "0" } else { "-1" }
                on:click=move |_| chat.tab.set(tab)
            >
                {tab.label()}
                {move || (count.get() > 0).then(|| view! {
                    <span class="count">{count.get()}</span>
                })}
            </button>
        }
    };
    view! {
        <div class="tabs" role="tablist" on:keydown=on_key>
            {tabs.get_value().into_iter().map(button).collect_view()}
        </div>
    }
}
