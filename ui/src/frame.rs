//! The window: its start, language and theme, the sidebar, and the page beside it.

use convene_protocol::{
    Language, Notice, TeamCard, Theme,
    command::{GetPreferences, GetSystemLanguage},
};
use leptos::{ev, prelude::*, task::spawn_local};
use wasm_bindgen::prelude::*;

use crate::{
    app::{App, Page},
    bridge::call,
    components::{Icon, IconButton, Note, Problem, afresh, each},
    pages,
    status::{self, Tone},
    updates, words,
};

#[component]
pub fn Window() -> impl IntoView {
    let app = App::provide();
    let system_language = RwSignal::new(None);
    spawn_local(async move {
        let report = |error| app.problem.set(Some(error));
        // Subscribing comes before any read, so that no change falls between the two.
        updates::subscribe().await.unwrap_or_else(report);
        match call(GetPreferences {}).await {
            Ok(preferences) => app.preferences.set(preferences),
            Err(error) => report(error),
        }
        let language = call(GetSystemLanguage {}).await.map_err(report);
        system_language.set(Some(language.unwrap_or(Language::En)));
    });
    follow_theme(app);
    // A channel that loses one message delivers no more, so coming back renews it.
    window_event_listener(ev::focus, move |_| app.in_background(updates::subscribe()));

    move || {
        let system = system_language.get()?;
        Some(view! { <Frame system /> })
    }
}

fn follow_theme(app: App) {
    let system_is_dark = RwSignal::new(false);
    if let Ok(Some(query)) = window().match_media("(prefers-color-scheme: dark)") {
        system_is_dark.set(query.matches());
        let changed = query.clone();
        let follow = Closure::<dyn Fn()>::new(move || system_is_dark.set(changed.matches()));
        query.set_onchange(Some(follow.into_js_value().unchecked_ref()));
    }
    Effect::new(move || {
        let system = if system_is_dark.get() {
            Theme::Dark
        } else {
            Theme::Light
        };
        mark_document(
            "data-theme",
            app.preferences.read().theme.unwrap_or(system).into(),
        );
    });
}

fn mark_document(attribute: &str, value: &str) {
    if let Some(root) = document().document_element()
        && let Err(error) = root.set_attribute(attribute, value)
    {
        leptos::logging::error!("cannot set {attribute}: {error:?}");
    }
}

#[component]
fn Frame(system: Language) -> impl IntoView {
    let app = App::get();
    let error = app.follow_engine();
    let language = Memo::new(move |_| app.preferences.read().language.unwrap_or(system));
    let loaded = Memo::new(move |_| app.workspace.read().is_some());

    afresh(
        move || language.get() as u8,
        move |_| {
            words::set_language(language.get_untracked());
            mark_document("lang", words::locale());
            view! {
                <Sidebar />
                <main>
                    <Problem error />
                    <DataNotices />
                    <Show when=move || loaded.get()>
                        {afresh(move || app.page.get(), pages::show)}
                    </Show>
                </main>
                <Show when=move || app.problem.read().is_some()>
                    <div class="toast row">
                        <Problem error=app.problem />
                        <IconButton
                            icon=Icon::Close
                            label=t!("common.close")
                            test="dismiss"
                            on_press=move || app.problem.set(None)
                        />
                    </div>
                </Show>
            }
        },
    )
}

/// What happened to the data as it was opened, above every page until it is dismissed.
#[component]
fn DataNotices() -> impl IntoView {
    let app = App::get();
    let notice = move |notice: Notice| {
        let text = words::words().notice(&notice);
        let dismiss = move || {
            if let Some(machine) = &mut *app.machine.write() {
                machine.notices.retain(|other| *other != notice);
            }
        };
        view! {
            <Note tone=Tone::Warn test="data-notice">
                <div class="row top">
                    <span class="grow typed" role="alert">{text}</span>
                    <IconButton
                        icon=Icon::Close
                        label=t!("common.close")
                        test="dismiss-notice"
                        on_press=dismiss
                    />
                </div>
            </Note>
        }
    };
    move || {
        let notices = app.machine.get()?.notices;
        Some(notices.into_iter().map(notice).collect_view())
    }
}

#[component]
fn Sidebar() -> impl IntoView {
    let app = App::get();
    let teams = Memo::new(move |_| app.teams());
    view! {
        <nav aria-label=t!("common.navigation")>
            <Link page=Page::Workspace test="nav-workspace">
                {Icon::Grid.view()}
                <span class="grow clip">{t!("workspace.nav")}</span>
            </Link>
            <Show when=move || !teams.read().is_empty()>
                <h2>{t!("workspace.teams")}</h2>
            </Show>
            <div class="grow scroll">
                {each(teams, |card| card.team.id.clone(), |card| view! { <TeamLink card /> })}
            </div>
            <Link page=Page::Settings test="nav-settings">
                {Icon::Sliders.view()}
                <span class="grow clip">{t!("settings.title")}</span>
            </Link>
        </nav>
    }
}

#[component]
fn TeamLink(card: Memo<TeamCard>) -> impl IntoView {
    let app = App::get();
    let id = card.read().team.id.clone();
    let signal = move || {
        let status = status::of_run(card.read().status.as_ref());
        let icon = match status.tone {
            status::Tone::Live => Icon::Spinner,
            status::Tone::Warn => Icon::Bell,
            status::Tone::Bad => Icon::Alert,
            status::Tone::Neutral | status::Tone::Ok => return None,
        };
        Some(view! {
            <span
                class=status.tone.class()
                role="img"
                aria-label=status.text.clone()
                title=status.text.clone()
            >
                {icon.view()}
            </span>
        })
    };
    view! {
        <Link page=Page::Team(id.clone()) test="nav-team">
            {Icon::People.view()}
            <span class="grow clip" class:strong=move || app.is_active(&id)>
                {move || card.read().team.name.clone()}
            </span>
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
        Page::NewTeam | Page::NewAgent | Page::Agent(_) => page == Page::Workspace,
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
