//! The way to every page, and to each team that is not archived.

use convene_protocol::{TeamCard, TeamId};
use leptos::prelude::*;

use crate::{
    app::{App, Page},
    components::{Icon, each},
    shortcut::Shortcut,
    status::{self, Status, Tone},
};

/// All that a link shows, so that no other change to its team draws it again.
#[derive(Clone, PartialEq)]
struct Listed {
    id: TeamId,
    name: String,
    status: Status,
}

#[component]
pub fn Sidebar() -> impl IntoView {
    let app = App::get();
    let teams = Memo::new(move |_| {
        let listed = |card: &TeamCard| Listed {
            id: card.team.id.clone(),
            name: card.team.name.clone(),
            status: status::of_run(card.status.as_ref()),
        };
        let workspace = app.workspace.read();
        let teams = workspace.iter().flat_map(|all| &all.teams);
        teams
            .filter(|card| !card.archived)
            .map(listed)
            .collect::<Vec<_>>()
    });
    let needs = Memo::new(move |_| app.needs.read().as_ref().map_or(0, Vec::len));
    let count = move || {
        (needs.get() > 0)
            .then(|| view! { <span class="tag warn" data-test="need-count">{needs.get()}</span> })
    };
    view! {
        <nav aria-label=t!("common.navigation")>
            <Link page=Page::Workspace test="nav-workspace">
                {Icon::Grid.view()}
                <span class="grow clip">{t!("workspace.nav")}</span>
            </Link>
            <Link page=Page::Needs test="nav-needs">
                {Icon::Bell.view()}
                <span class="grow clip">{t!("needs.title")}</span>
                {count}
            </Link>
            <span class="visually-hidden" role="status">
                {move || (needs.get() > 0).then(|| t!("needs.count", count = needs.get()))}
            </span>
            <Link page=Page::Search test="nav-search">
                {Icon::Search.view()}
                <span class="grow clip">{t!("search.title")}</span>
                <kbd>{Shortcut::Search.keys()}</kbd>
            </Link>
            <Show when=move || !teams.read().is_empty()>
                <h2>{t!("workspace.teams")}</h2>
            </Show>
            <div class="grow scroll">
                {each(teams, |team| team.id.clone(), |team| view! { <TeamLink team /> })}
            </div>
            <button
                class="link"
                data-test="nav-palette"
                on:click=move |_| Shortcut::Palette.run(app)
            >
                {Icon::Command.view()}
                <span class="grow clip">{t!("palette.title")}</span>
                <kbd>{Shortcut::Palette.keys()}</kbd>
            </button>
            <Link page=Page::Settings test="nav-settings">
                {Icon::Sliders.view()}
                <span class="grow clip">{t!("settings.title")}</span>
            </Link>
        </nav>
    }
}

#[component]
fn TeamLink(team: Memo<Listed>) -> impl IntoView {
    let app = App::get();
    let id = team.read().id.clone();
    let name = move || team.read().name.clone();
    let signal = move || {
        let Status { tone, text } = team.get().status;
        let icon = match tone {
            Tone::Live => Icon::Spinner,
            Tone::Warn => Icon::Bell,
            Tone::Bad => Icon::Alert,
            Tone::Neutral | Tone::Ok | Tone::Well => return None,
        };
        let label = text.clone();
        Some(view! {
            <span class=tone.class() role="img" aria-label=label title=text>{icon.view()}</span>
        })
    };
    view! {
        <Link page=Page::Team(id.clone()) test="nav-team">
            {Icon::People.view()}
            <span class="grow clip" class:strong=move || app.is_active(&id) title=name>{name}</span>
            {signal}
        </Link>
    }
}

#[component]
fn Link(page: Page, test: &'static str, children: Children) -> impl IntoView {
    let app = App::get();
    let target = page.clone();
    let is_current = move || match &*app.page.read() {
        Page::TeamSettings(team) => page == Page::Team(team.clone()),
        Page::NewTeam | Page::NewAgent | Page::ImportAgents | Page::Agent(_) => {
            page == Page::Workspace
        }
        current => *current == page,
    };
    view! {
        <button
            class="link"
            data-test=test
            aria-current=move || is_current().then_some("page")
            on:click=move |_| app.go(target.clone())
        >
            {children()}
        </button>
    }
}
