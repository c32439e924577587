//! Search, in all chats and reports.

use std::time::Duration;

use convene_protocol::{Error, Fragment, Hit, command::Search};
use leptos::{ev, prelude::*, task::spawn_local};
use wasm_bindgen::JsCast;
use web_sys::InputEvent;

use crate::{
    app::{App, Page},
    bridge::call,
    components::{Button, Empty, Icon, Problem, focus},
    format,
    status::Tone,
};

/// Hits read at a time.
const PAGE: usize = 30;
/// In typing, before the words are looked for.
const PAUSE: Duration = Duration::from_millis(150);

#[derive(Clone)]
struct Found {
    query: String,
    hits: Vec<Hit>,
    has_more: bool,
}

#[derive(Clone, Copy, Default)]
struct Results {
    found: RwSignal<Option<Found>>,
    error: RwSignal<Option<Error>>,
    /// Counts the questions, since only the last one's reply may show.
    asked: StoredValue<u64>,
}

impl Results {
    /// Outdates the replies that are under way, and returns a test for still being the latest.
    fn begin(self) -> impl Fn() -> bool + Copy {
        self.asked.update_value(|asked| *asked += 1);
        let number = self.asked.get_value();
        move || self.asked.try_get_value() == Some(number)
    }

    fn look_for(self, typed: &str) {
        let is_latest = self.begin();
        self.error.set(None);
        match format::filled(typed) {
            Some(query) => set_timeout(move || self.read(query, Vec::new(), is_latest), PAUSE),
            None => self.found.set(None),
        }
    }

    /// Reads the page that follows `hits`.
    fn read(self, query: String, mut hits: Vec<Hit>, is_latest: impl Fn() -> bool + 'static) {
        if !is_latest() {
            return;
        }
        let request = Search {
            query: query.clone(),
            before: hits.last().map(|hit| hit.seq),
            limit: PAGE as u32 + 1,
        };
        spawn_local(async move {
            match call(request).await {
                _ if !is_latest() => {}
                Ok(page) => {
                    let (has_more, earlier) = (page.len() > PAGE, hits.len());
                    hits.extend(page.into_iter().take(PAGE));
                    if let Some(first_new) = hits.get(earlier).filter(|_| earlier > 0) {
                        go_on_from(first_new.seq);
                    }
                    self.error.set(None);
                    self.found.set(Some(Found {
                        query,
                        hits,
                        has_more,
                    }));
                }
                Err(error) => self.error.set(Some(error)),
            }
        });
    }

    /// A new question outdates this one, and never the other way round.
    fn read_more(self, typed: &str) {
        if let Some(found) = self
            .found
            .get_untracked()
            .filter(|found| found.query == typed.trim())
        {
            self.read(found.query, found.hits, self.begin());
        }
    }
}

fn go_on_from(seq: u64) {
    request_animation_frame(move || {
        if let Some(hit) = document().get_element_by_id(&format!("hit-{seq}")) {
            focus(hit.unchecked_ref());
        }
    });
}

#[component]
pub fn SearchPage() -> impl IntoView {
    let app = App::get();
    let results = Results::default();
    let found = results.found;
    Effect::new(move || results.look_for(&app.query.read()));
    // Half a word of an input method's is not looked for.
    let typed = move |event: ev::Event| {
        if !event.dyn_ref().is_some_and(InputEvent::is_composing) {
            app.query.set(event_target_value(&event));
        }
    };
    let hits = move || found.get().map(|found| found.hits).unwrap_or_default();
    let summary = move || {
        found
            .read()
            .as_ref()
            .map(|found| match (found.hits.len(), found.has_more) {
                (0, _) => t!("search.none", words = found.query),
                (count, false) => t!("search.count", count = count),
                (count, true) => t!("search.newest", count = count),
            })
    };
    view! {
        <header><h1>{t!("search.title")}</h1></header>
        <div class="scroll" data-test="search">
            <div class="sheet list stack">
                <div class="search-field" role="search">
                    {Icon::Search.view()}
                    <input
                        name="query"
                        data-arrive
                        aria-label=t!("search.placeholder")
                        placeholder=t!("search.placeholder")
                        autocomplete="off"
                        spellcheck="false"
                        prop:value=move || app.query.get()
                        on:input=typed
                        on:compositionend=move |event| app.query.set(event_target_value(&event))
                    />
                </div>
                <Problem error=results.error />
                <p class="muted typed" role="status" data-test="search-summary">{summary}</p>
                <Show when=move || app.query.read().trim().is_empty()>
                    <Empty
                        icon=Icon::Search
                        title=t!("search.start")
                        text=t!("search.start_text")
                        test="no-query"
                    />
                </Show>
                <For each=hits key=|hit| (hit.seq, marked(hit)) let:hit>
                    <HitTile hit />
                </For>
                <Show when=move || found.read().as_ref().is_some_and(|found| found.has_more)>
                    <Button
                        label=t!("common.show_more")
                        test="more-hits"
                        on_press=move || results.read_more(&app.query.read())
                    />
                </Show>
            </div>
        </div>
    }
}

/// Tells one message's excerpts for different words apart.
fn marked(hit: &Hit) -> Vec<String> {
    hit.excerpt.iter().map(|part| part.text.clone()).collect()
}

#[component]
fn HitTile(hit: Hit) -> impl IntoView {
    let app = App::get();
    let page = Page::Run {
        run: hit.run,
        at: Some(hit.seq),
    };
    let fragment = |Fragment { text, matched }| {
        if matched {
            view! { <mark>{text}</mark> }.into_any()
        } else {
            text.into_any()
        }
    };
    view! {
        <button
            id=format!("hit-{}", hit.seq)
            class="card tile stack tight"
            data-test="hit"
            on:click=move |_| app.go(page.clone())
        >
            <span class="row">
                <b class="clip">{hit.name}</b>
                <small class="clip">{hit.speaker.map(|speaker| speaker.name)}</small>
                {hit.report.then(|| Tone::Neutral.says(t!("search.report")).tag())}
                <span class="grow" />
                <small class="whole">{format::clock(hit.at)}</small>
            </span>
            <span class="typed">{hit.excerpt.into_iter().map(fragment).collect_view()}</span>
        </button>
    }
}
