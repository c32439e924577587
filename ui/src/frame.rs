//! The window: its start, language and theme, the sidebar, and the page beside it.

mod clock;
mod palette;
mod sidebar;

use convene_protocol::{
    Language, Notice, Theme,
    command::{GetPreferences, GetSystemLanguage},
};
use futures::join;
use leptos::{ev, prelude::*, task::spawn_local};
use wasm_bindgen::prelude::*;

use self::{palette::Palette, sidebar::Sidebar};
use crate::{
    app::App,
    bridge::call,
    chat::Drafts,
    components::{Button, Confirm, Icon, IconButton, Note, Problem, afresh, enter_page},
    dom, pages,
    shortcut::ShortcutList,
    status::Tone,
    updates, words,
};

#[component]
pub fn Window() -> impl IntoView {
    let app = App::provide();
    provide_context(Drafts::default());
    provide_context(crate::chat::ChosenTabs::default());
    crate::shortcut::listen(app);
    let system_language = RwSignal::new(None);
    spawn_local(async move {
        let report = |error| app.problem.set(Some(error));
        // Subscribing comes before the workspace is read, so that no change falls between the two.
        let (subscribed, preferences, language) = join!(
            updates::subscribe(),
            call(GetPreferences {}),
            call(GetSystemLanguage {})
        );
        subscribed.unwrap_or_else(report);
        preferences.map_or_else(report, |preferences| app.preferences.set(preferences));
        system_language.set(Some(language.map_err(report).unwrap_or(Language::En)));
    });
    follow_theme(app);
    clock::follow(app);
    window_event_listener(ev::contextmenu, hide_browser_menu);
    // A channel that loses one message delivers no more, so coming back renews it.
    window_event_listener(ev::focus, move |_| app.in_background(updates::subscribe()));

    move || {
        let system = system_language.get()?;
        Some(view! { <Frame system /> })
    }
}

/// The web view's own menu is of use in a field or on selected text. Elsewhere it has Back and Reload.
fn hide_browser_menu(click: ev::MouseEvent) {
    let target = event_target::<web_sys::Element>(&click);
    if target.matches("input, textarea") != Ok(true) && !dom::is_selected(&target) {
        click.prevent_default();
    }
}

#[component]
fn Leaving() -> impl IntoView {
    let (app, open) = (App::get(), RwSignal::new(false));
    Effect::watch(
        move || app.leaving_for.get(),
        move |page, _, _| open.set(page.is_some()),
        false,
    );
    let leave = move || {
        app.leaving_for
            .get_untracked()
            .into_iter()
            .for_each(|page| app.leave_for(page));
        async { Ok(()) }
    };
    view! {
        <Confirm
            open
            title=t!("common.unsaved_title")
            text=t!("common.unsaved_text")
            action=t!("common.discard_changes")
            work=leave
        />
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
    let page = Memo::new(move |_| app.page.get());
    Effect::watch(
        move || page.get(),
        move |_, _, _| {
            app.unsaved.set(false);
            enter_page();
        },
        false,
    );

    afresh(
        move || language.get() as u8,
        move |_| {
            words::set_language(language.get_untracked());
            mark_document("lang", words::locale());
            view! {
                <Button
                    label=t!("common.skip")
                    test="skip"
                    class="skip primary"
                    on_press=enter_page
                />
                // With the page, so that a start draws one frame and not two.
                <Show when=move || loaded.get() || error.read().is_some()>
                    <Sidebar />
                </Show>
                <main>
                    <Problem error />
                    <DataNotices />
                    <Show when=move || loaded.get()>
                        {afresh(move || page.get(), pages::show)}
                    </Show>
                </main>
                <Palette />
                <Leaving />
                <ShortcutList />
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
