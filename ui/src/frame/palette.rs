//! The command palette: any page, team, agent or action, by a few letters of its name.

use convene_protocol::{Language, Theme};
use leptos::{ev::KeyboardEvent, html, prelude::*};
use strum::IntoEnumIterator;
use wasm_bindgen::JsCast;

use crate::{
    app::{App, Page, project_name},
    components::{Dialog, Ime, enter_page},
    format,
    shortcut::Shortcut,
    words::named,
};

/// More are found by typing, not by scrolling.
const MOST_SHOWN: usize = 40;

#[derive(Clone, PartialEq)]
enum Action {
    Shortcut(Shortcut),
    Go(Page),
    Theme(Option<Theme>),
    Language(Option<Language>),
    Search(String),
}

impl Action {
    fn run(self, app: App) {
        match self {
            Self::Shortcut(shortcut) => shortcut.run(app),
            Self::Go(page) => app.go(page),
            Self::Theme(theme) => app.prefer(|preferences| preferences.theme = theme),
            Self::Language(language) => {
                app.prefer(|preferences| preferences.language = language);
                enter_page();
            }
            Self::Search(words) => {
                app.query.set(words);
                app.go(Page::Search);
            }
        }
    }
}

#[derive(Clone, PartialEq)]
struct PaletteItem {
    label: String,
    /// Its kind, or its keys.
    note: String,
    action: Action,
}

fn items(app: App) -> Vec<PaletteItem> {
    let mut items = Vec::new();
    let mut add = |label, note, action| {
        items.push(PaletteItem {
            label,
            note,
            action,
        })
    };
    for shortcut in Shortcut::iter() {
        let is_of_use = match shortcut {
            Shortcut::Palette => false,
            Shortcut::NewConversation => app.usual_team().is_some(),
            _ => true,
        };
        if is_of_use {
            add(
                shortcut.label(),
                shortcut.keys(),
                Action::Shortcut(shortcut),
            );
        }
    }
    add(t!("agents.new"), String::new(), Action::Go(Page::NewAgent));
    add(
        t!("agents.import_title"),
        String::new(),
        Action::Go(Page::ImportAgents),
    );
    for card in app.teams() {
        let kind = format::caption([
            Some(t!("palette.team")),
            card.archived.then(|| t!("teams.archived")),
        ]);
        add(card.team.name, kind, Action::Go(Page::Team(card.team.id)));
    }
    add(
        t!("teams.conversations"),
        String::new(),
        Action::Go(Page::Conversations),
    );
    for project in app.projects() {
        add(
            project_name(&project),
            t!("teams.project"),
            Action::Go(Page::Project(project.folder.clone())),
        );
        if !project.is_scratch {
            add(
                t!("eval.title"),
                project.name,
                Action::Go(Page::Evals(project.folder)),
            );
        }
    }
    for card in app.agents() {
        add(
            card.agent.settings.name,
            t!("palette.agent"),
            Action::Go(Page::Agent(card.agent.id)),
        );
    }
    for card in app
        .workspace
        .get()
        .into_iter()
        .flat_map(|all| all.conversations)
    {
        add(
            format::title(&card.title),
            t!("palette.conversation"),
            Action::Go(Page::Chat(card.chat)),
        );
    }
    for theme in Theme::iter().map(Some).chain([None]) {
        let name = theme.map_or_else(|| t!("settings.system"), |it| named("settings.theme_", it));
        add(name, t!("settings.theme"), Action::Theme(theme));
    }
    for language in Language::iter().map(Some).chain([None]) {
        let name = language.map_or_else(
            || t!("settings.system"),
            |it| named("settings.language_", it),
        );
        add(name, t!("settings.language"), Action::Language(language));
    }
    items
}

/// Those that hold every typed word, the ones that begin so first, and then a search for the words.
fn matching(items: &[PaletteItem], typed: &str) -> Vec<PaletteItem> {
    let wanted = typed.trim().to_lowercase();
    let holds_all = |item: &&PaletteItem| {
        let text = format!("{} {}", item.label, item.note).to_lowercase();
        wanted.split_whitespace().all(|word| text.contains(word))
    };
    let (first, rest): (Vec<_>, Vec<_>) = items
        .iter()
        .filter(holds_all)
        .partition(|item| item.label.to_lowercase().starts_with(&wanted));
    let search = format::filled(typed).map(|words| PaletteItem {
        label: t!("palette.search_for", words = words),
        note: String::new(),
        action: Action::Search(words),
    });
    first
        .into_iter()
        .chain(rest)
        .take(MOST_SHOWN)
        .cloned()
        .chain(search)
        .collect()
}

#[component]
pub fn Palette() -> impl IntoView {
    view! {
        <Dialog open=App::get().palette title=t!("palette.title") test="palette" class="palette">
            <Choices />
        </Dialog>
    }
}

#[component]
fn Choices() -> impl IntoView {
    let app = App::get();
    // Read once, so that nothing moves under the user's hand.
    let all = untrack(|| items(app));
    let typed = RwSignal::new(String::new());
    let shown = Memo::new(move |_| matching(&all, &typed.read()));
    let marked = RwSignal::new(0);
    let list = NodeRef::<html::Ul>::new();
    let ime = Ime::default();

    let choose = move |place: usize| {
        let item = shown.read_untracked().get(place).cloned();
        if let Some(item) = item {
            app.palette.set(false);
            item.action.run(app);
        }
    };
    let on_key = move |key: KeyboardEvent| {
        let count = shown.read_untracked().len().max(1);
        match key.key().as_str() {
            _ if ime.owns(&key) => return,
            "ArrowDown" => marked.update(|place| *place = (*place + 1) % count),
            "ArrowUp" => marked.update(|place| *place = (*place + count - 1) % count),
            "Enter" => choose(marked.get_untracked()),
            _ => return,
        }
        key.prevent_default();
    };
    Effect::new(move || {
        let row = document().get_element_by_id(&row_id(marked.get()));
        if let (Some(list), Some(row)) = (list.get(), row) {
            reveal(&list, row.unchecked_ref());
        }
    });
    let row = move |(place, item): (usize, PaletteItem)| {
        view! {
            <li
                id=row_id(place)
                class="row"
                role="option"
                data-test="palette-entry"
                aria-selected=move || (marked.get() == place).to_string()
                on:click=move |_| choose(place)
            >
                <span class="grow clip">{item.label}</span>
                <small class="whole">{item.note}</small>
            </li>
        }
    };
    view! {
        <input
            name="palette"
            role="combobox"
            aria-label=t!("palette.placeholder")
            aria-expanded="true"
            aria-autocomplete="list"
            aria-controls="palette-entries"
            aria-activedescendant=move || row_id(marked.get())
            placeholder=t!("palette.placeholder")
            autocomplete="off"
            spellcheck="false"
            bind:value=typed
            on:input=move |_| marked.set(0)
            on:keydown=on_key
            on:compositionend=move |_| ime.composition_ended()
        />
        <ul id="palette-entries" role="listbox" aria-label=t!("palette.title") node_ref=list>
            {move || shown.get().into_iter().enumerate().map(row).collect_view()}
        </ul>
        <small>{t!("palette.hint")}</small>
    }
}

fn row_id(place: usize) -> String {
    format!("palette-entry-{place}")
}

/// Scrolls no further than it takes to show the row.
fn reveal(list: &web_sys::HtmlElement, row: &web_sys::HtmlElement) {
    let least = row.offset_top() + row.offset_height() - list.client_height();
    list.set_scroll_top(list.scroll_top().max(least).min(row.offset_top()));
}
