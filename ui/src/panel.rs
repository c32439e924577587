//! The panel beside a team's chat.

mod board;
mod changes;
mod context;
mod edge;
mod members;
mod page;
mod preview;
mod progress;
mod scale;
mod tasks;
mod timeline;

use convene_protocol::BoundTeam;
use leptos::{ev::KeyboardEvent, html, prelude::*};
use strum::IntoEnumIterator;

use crate::{
    app::App,
    chat::{Chat, Tab},
    components::focus,
};

pub use self::tasks::Tasks;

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
    // A tab that can be typed in stays drawn, so that the words are there on coming back.
    let pane = move |tab: Tab| {
        let shown = Memo::new(move |_| chat.shows(tab));
        let content = match tab {
            Tab::Members => view! { <members::Members chat team /> }.into_any(),
            Tab::Tasks => view! { <Tasks chat shown /> }.into_any(),
            Tab::Context => view! { <context::Context chat /> }.into_any(),
            Tab::Board => {
                view! { <Show when=move || shown.get()><board::Boards chat team /></Show> }
                    .into_any()
            }
            Tab::Changes => view! { <changes::Changes chat /> }.into_any(),
        };
        view! {
            <div
                class="scroll stack pane"
                role="tabpanel"
                id=format!("pane-{}", tab.id())
                aria-labelledby=format!("tab-{}", tab.id())
                tabindex="0"
                data-test=format!("pane-{}", tab.id())
                hidden=move || !shown.get()
            >
                {content}
            </div>
        }
    };
    let (app, width) = (App::get(), RwSignal::new(None));
    Effect::new(move || width.set(app.preferences.read().panel_width));
    // A diff takes the room that it needs.
    let style = move || {
        width
            .get()
            .filter(|_| chat.tab.get() != Tab::Changes)
            .map(|it| format!("width: {it}px"))
    };
    view! {
        <aside
            aria-label=t!("runs.panel")
            data-test="panel"
            hidden=move || app.preferences.read().panel_closed
            style=style
        >
            <Show when=move || chat.tab.get() != Tab::Changes><edge::Edge width /></Show>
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
        let now = chat.tab.get() as usize;
        let next = match key.key().as_str() {
            "ArrowRight" => now + 1,
            "ArrowLeft" => now + tabs.len() - 1,
            "Home" => 0,
            "End" => tabs.len() - 1,
            _ => return,
        };
        key.prevent_default();
        let (tab, button) = tabs[next % tabs.len()];
        chat.open_tab(tab);
        if let Some(button) = button.get() {
            focus(&button);
        }
    };
    let button = move |(tab, button): (Tab, NodeRef<html::Button>)| {
        let count = chat.part(move |run| match tab {
            Tab::Changes => changes::files(run, None).len(),
            Tab::Members | Tab::Tasks | Tab::Context | Tab::Board => 0,
        });
        let chosen = move || chat.tab.get() == tab;
        view! {
            <button
                role="tab"
                node_ref=button
                id=format!("tab-{}", tab.id())
                aria-controls=format!("pane-{}", tab.id())
                data-test=format!("tab-{}", tab.id())
                aria-selected=move || chosen().to_string()
                tabindex=move || if chosen() { "0" } else { "-1" }
                on:click=move |_| chat.open_tab(tab)
            >
                {tab.label()}
                {move || (count.get() > 0).then(|| view! {
                    <span class="count">{count.get()}</span>
                })}
            </button>
        }
    };
    view! {
        <div class="tabs" role="tablist" aria-label=t!("runs.panel") on:keydown=on_key>
            {tabs.get_value().into_iter().map(button).collect_view()}
        </div>
    }
}
