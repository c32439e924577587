//! The keys that work on every page, and the list of them.

use convene_protocol::ChatOwner;
use js_sys::Reflect;
use leptos::{
    ev::{self, KeyboardEvent},
    prelude::*,
};
use strum::{EnumIter, IntoEnumIterator};

use crate::{
    app::{App, Page},
    components::{Dialog, enter_page},
};

/// A key that is held with Cmd on a Mac, where Ctrl and a letter edits text, and with Ctrl elsewhere.
#[derive(Clone, Copy, PartialEq, EnumIter)]
pub enum Shortcut {
    Palette,
    Workspace,
    Needs,
    Search,
    NewConversation,
    NewTeam,
    Settings,
    List,
}

impl Shortcut {
    /// Its key, and whether Shift is held too.
    fn chord(self) -> (char, bool) {
        match self {
            Self::Palette => ('K', false),
            Self::Workspace => ('1', false),
            Self::Needs => ('2', false),
            Self::Search => ('F', false),
            Self::NewConversation => ('N', false),
            Self::NewTeam => ('N', true),
            Self::Settings => (',', false),
            Self::List => ('/', false),
        }
    }

    pub fn label(self) -> String {
        match self {
            Self::Palette => t!("palette.title"),
            Self::Workspace => t!("workspace.nav"),
            Self::Needs => t!("needs.title"),
            Self::Search => t!("search.title"),
            Self::NewConversation => t!("teams.new_conversation"),
            Self::NewTeam => t!("workspace.new_team"),
            Self::Settings => t!("settings.title"),
            Self::List => t!("palette.shortcuts"),
        }
    }

    pub fn keys(self) -> String {
        match (is_mac(), self.chord()) {
            (true, (key, true)) => format!("⇧⌘{key}"),
            (true, (key, false)) => format!("⌘{key}"),
            (false, (key, true)) => format!("Ctrl Shift {key}"),
            (false, (key, false)) => format!("Ctrl {key}"),
        }
    }

    fn is_pressed(self, event: &KeyboardEvent) -> bool {
        let (key, shift) = self.chord();
        // Some layouts need Shift for a digit or a slash.
        event.key().eq_ignore_ascii_case(&key.to_string())
            && (event.shift_key() == shift || !key.is_alphabetic())
    }

    pub fn run(self, app: App) {
        match self {
            Self::Palette => app.palette.set(true),
            Self::Workspace => app.go(Page::Workspace),
            Self::Needs => app.go(Page::Needs),
            Self::Search
                if let Ok(Some(field)) =
                    document().query_selector("#pane-changes:not([hidden]) [name=find]") =>
            {
                crate::components::focus(wasm_bindgen::JsCast::unchecked_ref(&field));
            }
            Self::Search => {
                app.go(Page::Search);
                // Also where that page is open already.
                enter_page();
            }
            Self::NewConversation => start_conversation(app),
            Self::NewTeam => app.go(Page::NewTeam),
            Self::Settings => app.go(Page::Settings),
            Self::List => app.shortcuts.set(true),
        }
    }
}

fn is_mac() -> bool {
    let platform = Reflect::get(&window(), &"navigator".into())
        .and_then(|navigator| Reflect::get(&navigator, &"platform".into()));
    platform.is_ok_and(|name| name.as_string().is_some_and(|name| name.starts_with("Mac")))
}

pub fn listen(app: App) {
    let is_mac = is_mac();
    let listener = window_event_listener(ev::keydown, move |key| {
        let is_held = (key.meta_key(), key.ctrl_key()) == (is_mac, !is_mac) && !key.alt_key();
        if !is_held || key.repeat() || key.is_composing() {
            return;
        }
        let Some(shortcut) = Shortcut::iter().find(|shortcut| shortcut.is_pressed(&key)) else {
            return;
        };
        key.prevent_default();
        if matches!(document().query_selector("dialog[open]"), Ok(None)) {
            shortcut.run(app);
        } else if shortcut == Shortcut::Palette {
            app.palette.set(false);
        }
    });
    on_cleanup(move || listener.remove());
}

/// Begins a conversation with the default team, or else with whom the user is talking to. It stays on the project that
/// is open.
fn start_conversation(app: App) {
    let open = app.open_chat.get_untracked();
    let folder = match app.page.get_untracked() {
        Page::Project(folder) => Some(folder),
        _ => open.as_ref().and_then(|card| card.folder.clone()),
    };
    let has_default = app.preferences.read_untracked().default_team.is_some();
    let usual = untrack(|| app.usual_team()).map(|id| ChatOwner::Team { id });
    if let Some(owner) = open
        .map(|card| card.owner)
        .filter(|_| !has_default)
        .or(usual)
    {
        app.start_chat(owner, folder);
    }
}

#[component]
pub fn ShortcutList() -> impl IntoView {
    let row = |(label, keys): (String, String)| {
        view! { <div class="row"><dt class="grow">{label}</dt><dd><kbd>{keys}</kbd></dd></div> }
    };
    let rows = move || {
        let others = [
            (t!("palette.send"), "Enter"),
            (t!("palette.new_line"), "Shift Enter"),
            (t!("palette.close"), "Esc"),
        ];
        Shortcut::iter()
            .map(|shortcut| (shortcut.label(), shortcut.keys()))
            .chain(others.map(|(label, keys)| (label, keys.to_owned())))
            .map(row)
            .collect_view()
    };
    view! {
        <Dialog open=App::get().shortcuts title=t!("palette.shortcuts") test="shortcuts">
            <dl class="shortcuts stack tight">{rows()}</dl>
        </Dialog>
    }
}
