//! Completes the `@name`, `@file` or `/command` that ends at the caret.

use convene_protocol::{AT, BoundMember, Slash, command::ChatFiles};
use leptos::{ev::KeyboardEvent, prelude::*};
use strum::IntoEnumIterator;

use super::Chat;
use crate::{bridge::call, words::id_of};

/// Input methods type the full-width form.
pub const SLASH: [char; 2] = ['/', '／'];

/// More are found by typing.
const MOST_FILES: usize = 12;

#[derive(Clone, PartialEq)]
struct Offer {
    word: String,
    about: String,
    /// The bytes of the text that `word` takes the place of.
    replaces: std::ops::Range<usize>,
}

#[derive(Clone, Copy)]
pub struct Completion {
    chat: Chat,
    text: RwSignal<String>,
    /// In UTF-16 units, as the field counts. `None` while the list is put away.
    caret: RwSignal<Option<u32>>,
    offers: Memo<Vec<Offer>>,
    chosen: RwSignal<usize>,
}

impl Completion {
    pub fn new(chat: Chat, text: RwSignal<String>) -> Self {
        let caret = RwSignal::new(None);
        // The project's files are read anew for each mention, once it has a letter.
        let paths = RwSignal::new(Vec::new());
        let mentions = Memo::new(move |_| {
            let text = text.read();
            let begun = caret.get().and_then(|caret| mention(up_to(&text, caret)));
            chat.team().is_some() && begun.is_some_and(|(_, begun)| !begun.is_empty())
        });
        Effect::new(move || {
            if mentions.get() {
                let request = ChatFiles { chat: chat.id() };
                chat.app.in_background(async move {
                    paths.try_set(call(request).await?);
                    Ok(())
                });
            }
        });
        let offers = Memo::new(move |_| {
            let text = text.read();
            let before = caret.get().map_or("", |caret| up_to(&text, caret));
            match chat.team() {
                Some(team) => {
                    let mut offers = commands(before, Slash::iter());
                    offers.extend(names(before, &team.read().members));
                    offers.extend(files(before, &paths.read()));
                    offers
                }
                None => commands(before, [Slash::Compact].into_iter()),
            }
        });
        Self {
            chat,
            text,
            caret,
            offers,
            chosen: RwSignal::new(0),
        }
    }

    pub fn follow_caret(self) {
        let input = self.chat.input.get_untracked();
        self.caret
            .set(input.and_then(|input| input.selection_start().ok()?));
        self.chosen.set(0);
    }

    pub fn close(self) {
        self.caret.try_set(None);
    }

    /// The id of the option that Enter would take, while the list is open.
    pub fn active(self) -> Option<String> {
        (!self.offers.read().is_empty()).then(|| option_id(self.chosen.get()))
    }

    /// Whether the key was the list's.
    pub fn takes(self, key: &KeyboardEvent) -> bool {
        let (offers, at) = (self.offers.get_untracked(), self.chosen.get_untracked());
        let Some(offer) = offers.get(at) else {
            return false;
        };
        let is_whole = self.text.read_untracked().get(offer.replaces.clone()) == Some(&offer.word);
        match key.key().as_str() {
            "ArrowDown" => self.choose((at + 1) % offers.len()),
            "ArrowUp" => self.choose((at + offers.len() - 1) % offers.len()),
            "Escape" => self.close(),
            "Tab" => self.accept(offer),
            "Enter" if !is_whole => self.accept(offer),
            "ArrowLeft" | "ArrowRight" | "Home" | "End" => {
                self.close();
                return false;
            }
            _ => return false,
        }
        true
    }

    fn choose(self, at: usize) {
        self.chosen.set(at);
        if let Some(option) = document().get_element_by_id(&option_id(at)) {
            option.scroll_into_view_with_bool(false);
        }
    }

    fn accept(self, offer: &Offer) {
        let text = self.text.get_untracked();
        let (Some(before), Some(after), Some(input)) = (
            text.get(..offer.replaces.start),
            text.get(offer.replaces.end..),
            self.chat.input.get_untracked(),
        ) else {
            return;
        };
        let before = format!("{before}{} ", offer.word);
        let text = format!("{before}{}", after.strip_prefix(' ').unwrap_or(after));
        // The field is set at once, since a later change of its value would move the caret to the end.
        input.set_value(&text);
        self.text.set(text);
        self.close();
        self.chat.focus_input();
        let caret = u32::try_from(before.encode_utf16().count()).unwrap_or(u32::MAX);
        if let Err(error) = input.set_selection_range(caret, caret) {
            leptos::logging::error!("cannot move the caret: {error:?}");
        }
    }

    pub fn view(self) -> impl IntoView {
        let option = move |(at, offer): (usize, Offer)| {
            let (word, about) = (offer.word.clone(), offer.about.clone());
            view! {
                <div
                    id=option_id(at)
                    role="option"
                    data-test="completion"
                    data-word=word.clone()
                    aria-selected=move || (self.chosen.get() == at).to_string()
                    on:click=move |_| self.accept(&offer)
                >
                    <b>{word.clone()}</b>
                    <small>{about}</small>
                </div>
            }
        };
        view! {
            <Show when=move || !self.offers.read().is_empty()>
                // The field keeps the focus.
                <div
                    id="completions"
                    class="card completions"
                    role="listbox"
                    aria-label=t!("chat.completions")
                    on:mousedown=|press| press.prevent_default()
                >
                    {move || self.offers.get().into_iter().enumerate().map(option).collect_view()}
                </div>
            </Show>
        }
    }
}

fn option_id(at: usize) -> String {
    format!("completion-{at}")
}

fn up_to(text: &str, caret: u32) -> &str {
    let mut units = 0;
    let past = text.char_indices().find(|(_, c)| {
        units += c.len_utf16();
        units > caret as usize
    });
    past.map_or(text, |(at, _)| &text[..at])
}

pub fn is_roundtable(text: &str) -> bool {
    let Some(rest) = text.trim_start().strip_prefix(SLASH) else {
        return false;
    };
    let mut words = rest.split(|c: char| !c.is_ascii_alphabetic() && c != '-');
    let word = words.next().unwrap_or_default().to_ascii_lowercase();
    word.strip_prefix("team-").unwrap_or(&word) == id_of(Slash::Roundtable)
}

fn commands(before: &str, all: impl Iterator<Item = Slash>) -> Vec<Offer> {
    let typed = before.trim_start();
    let Some(begun) = typed.strip_prefix(SLASH).map(str::to_lowercase) else {
        return Vec::new();
    };
    all.filter_map(|slash| {
        let spellings = ["", "team-"].map(|prefix| format!("{prefix}{}", id_of(slash)));
        let name = spellings.iter().find(|name| name.starts_with(&begun))?;
        // `/t` is on its way to `/test` sooner than to every `/team-…`.
        (begun.len() > 2 || !name.contains('-')).then(|| Offer {
            word: format!("/{name}"),
            about: about(slash),
            replaces: before.len() - typed.len()..before.len(),
        })
    })
    .collect()
}

fn about(slash: Slash) -> String {
    match slash {
        Slash::Run => t!("chat.slash_run"),
        Slash::Plan => t!("chat.slash_plan"),
        Slash::Implement => t!("chat.slash_implement"),
        Slash::Race => t!("chat.slash_race"),
        Slash::Review => t!("chat.slash_review"),
        Slash::Test => t!("chat.slash_test"),
        Slash::Research => t!("chat.slash_research"),
        Slash::Roundtable => t!("chat.slash_roundtable"),
        Slash::Compact => t!("chat.slash_compact"),
    }
}

/// The start of the mention that `before` ends in, and what it has so far, in lower case.
fn mention(before: &str) -> Option<(usize, String)> {
    let (lead, begun) = before.rsplit_once(AT)?;
    // An address or a path is no mention.
    let in_word = lead.ends_with(|c: char| c.is_ascii_alphanumeric() || "-_/".contains(c));
    (!in_word && !begun.contains(char::is_whitespace)).then(|| (lead.len(), begun.to_lowercase()))
}

/// Those whose path holds what was typed. The ones whose name begins so come first, and then the shortest.
fn files(before: &str, paths: &[String]) -> Vec<Offer> {
    let Some((start, begun)) = mention(before).filter(|it| !it.1.is_empty()) else {
        return Vec::new();
    };
    let rank = |path: &String| {
        let lower = path.to_lowercase();
        let is_by_name = lower
            .rsplit('/')
            .next()
            .is_some_and(|name| name.starts_with(&begun));
        lower.contains(&begun).then_some((!is_by_name, path.len()))
    };
    let mut found = Vec::from_iter(paths.iter().filter_map(|path| Some((rank(path)?, path))));
    found.sort_unstable();
    let offer = |(_, path): (_, &String)| Offer {
        word: match path {
            _ if path.contains(char::is_whitespace) => format!("@\"{path}\""),
            // It could be taken for a member's name.
            _ if !path.contains(['/', '.']) => format!("@./{path}"),
            _ => format!("@{path}"),
        },
        about: String::new(),
        replaces: start..before.len(),
    };
    found.into_iter().take(MOST_FILES).map(offer).collect()
}

fn names(before: &str, members: &[BoundMember]) -> Vec<Offer> {
    let Some((start, begun)) = mention(before) else {
        return Vec::new();
    };
    let fits = |name: &str| name.to_lowercase().starts_with(&begun);
    let members = members.iter().filter_map(|member| {
        let name = &member.agent.as_ref()?.agent.settings.name;
        (fits(member.handle.as_str()) || fits(name)).then(|| (member.handle.as_str(), name.clone()))
    });
    let everyone = fits("team").then(|| ("team", t!("chat.everyone")));
    let mut found: Vec<_> = members.chain(everyone).collect();
    found.sort_by_key(|(handle, _)| *handle != begun);
    let offer = |(handle, about)| Offer {
        word: format!("@{handle}"),
        about,
        replaces: start..before.len(),
    };
    found.into_iter().map(offer).collect()
}
