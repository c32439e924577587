//! The way to every page, to the conversations by project, and to each team that is not archived.

use convene_protocol::{ChatId, ChatOwner, ConversationCard, TeamId};
use leptos::prelude::*;

use crate::{
    app::{App, Page, project_name},
    components::{Icon, each},
    format,
    shortcut::Shortcut,
    status::{self, Status, Tone},
};

#[component]
pub fn Sidebar() -> impl IntoView {
    let app = App::get();
    let teams = Memo::new(move |_| {
        let workspace = app.workspace.read();
        let teams = workspace
            .iter()
            .flat_map(|all| &all.teams)
            .filter(|card| !card.archived);
        Vec::from_iter(teams.map(|card| (card.team.id.clone(), card.team.name.clone())))
    });
    let projects = Memo::new(move |_| {
        Vec::from_iter(
            app.projects()
                .iter()
                .map(|it| (it.folder.clone(), project_name(it))),
        )
    });
    let personal = chats_on(app, None);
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
            <Link page=Page::Conversations test="nav-conversations">
                {Icon::Chat.view()}
                <span class="grow clip">{t!("teams.conversations")}</span>
            </Link>
            <div class="grow scroll">
                <Show when=move || !projects.read().is_empty()>
                    <h2>{t!("projects.title")}</h2>
                </Show>
                {each(projects, |project| project.0.clone(), |project| view! { <ProjectGroup project /> })}
                <Show when=move || !personal.read().is_empty()>
                    <h2>{t!("projects.personal")}</h2>
                </Show>
                {chat_links(personal)}
                <Show when=move || !teams.read().is_empty()>
                    <h2>{t!("workspace.teams")}</h2>
                </Show>
                {each(teams, |team| team.0.clone(), |team| view! { <TeamLink team /> })}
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

/// All that a link shows, so that no other change to its conversation draws it again.
#[derive(Clone, PartialEq)]
struct Listed {
    chat: ChatId,
    title: String,
    owner: String,
    status: Status,
    pinned: bool,
}

/// The pinned ones first.
fn chats_on(app: App, folder: Option<String>) -> Memo<Vec<Listed>> {
    let listed = |card: &ConversationCard| Listed {
        chat: card.chat.clone(),
        title: format::title(&card.title),
        owner: card.name.clone(),
        status: status::of_run(card.status.as_ref()),
        pinned: card.pinned,
    };
    Memo::new(move |_| {
        let workspace = app.workspace.read();
        let all = workspace.iter().flat_map(|all| &all.conversations);
        let mut own = Vec::from_iter(all.filter(|card| card.folder == folder).map(listed));
        own.sort_by_key(|it| !it.pinned);
        own
    })
}

fn chat_links(chats: Memo<Vec<Listed>>) -> impl IntoView {
    each(
        chats,
        |it| it.chat.clone(),
        |chat| view! { <ChatLink chat /> },
    )
}

/// A project by its folder and name.
#[component]
fn ProjectGroup(project: Memo<(String, String)>) -> impl IntoView {
    let app = App::get();
    let (folder, name) = (StoredValue::new(project.get().0), move || project.get().1);
    let start = move |_| {
        if let Some(id) = app.usual_team() {
            app.start_chat(ChatOwner::Team { id }, Some(folder.get_value()));
        }
    };
    let label = move || t!("projects.new_in", name = name());
    view! {
        <div role="group" aria-label=name data-test="nav-group" data-name=name>
            <div class="project-link">
                <Link page=Page::Project(folder.get_value()) test="nav-project">
                    {Icon::Folder.view()}
                    <span class="grow clip" title=folder.get_value()>{name}</span>
                </Link>
                <Show when=move || app.workspace.read().iter().flat_map(|all| &all.teams).any(|it| !it.archived)>
                    <button class="quiet square" data-test="new-in-project" title=label aria-label=label on:click=start>
                        {Icon::Plus.view()}
                    </button>
                </Show>
            </div>
            {chat_links(chats_on(app, Some(folder.get_value())))}
        </div>
    }
}

#[component]
fn ChatLink(chat: Memo<Listed>) -> impl IntoView {
    let mark = move || {
        let Listed {
            status: Status { tone, text },
            pinned,
            ..
        } = chat.get();
        let (icon, label) = match tone {
            Tone::Live => (Icon::Spinner, text),
            Tone::Warn => (Icon::Bell, text),
            Tone::Bad => (Icon::Alert, text),
            _ if pinned => (Icon::Pin, t!("projects.pinned")),
            Tone::Neutral | Tone::Ok | Tone::Well => return None,
        };
        Some(view! {
            <span class=tone.class() role="img" aria-label=label.clone() title=label.clone()>{icon.view()}</span>
        })
    };
    let about = move || format::caption([Some(chat.get().title), Some(chat.get().owner)]);
    view! {
        <Link page=Page::Chat(chat.get().chat) test="nav-chat">
            <span class="mark">{mark}</span>
            <span class="grow clip" title=about>{move || chat.get().title}</span>
        </Link>
    }
}

/// A team by its id and name. A copy's name differs only at its end, so it has two lines.
#[component]
fn TeamLink(team: Memo<(TeamId, String)>) -> impl IntoView {
    let (app, id, name) = (App::get(), team.get().0, move || team.get().1);
    view! {
        <Link page=Page::Team(id.clone()) test="nav-team">
            {Icon::People.view()}
            <span class="grow two-lines" class:strong=move || app.is_active(&id) title=name>{name}</span>
        </Link>
    }
}

#[component]
fn Link(page: Page, test: &'static str, children: Children) -> impl IntoView {
    let app = App::get();
    let target = page.clone();
    let is_current = move || match &*app.page.read() {
        Page::TeamSettings(team) => page == Page::Team(team.clone()),
        Page::Evals(folder) => page == Page::Project(folder.clone()),
        Page::NewTeam | Page::NewAgent | Page::ImportAgents => page == Page::Workspace,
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
