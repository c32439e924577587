//! Text in the window's language.
//!
//! The language is not a signal: the whole window is drawn afresh when it changes, so views hold
//! plain strings. Keys are always literals, which lets a test hold them against `i18n/`.

use std::cell::Cell;

use convene_i18n::Words;
use convene_protocol::Language;

thread_local! {
    static LANGUAGE: Cell<Language> = const { Cell::new(Language::En) };
}

/// The text of a key, with its arguments given as `name = value`.
macro_rules! t {
    ($key:literal $(, $name:ident = $value:expr)* $(,)?) => {
        $crate::words::words().format($key, &[$((stringify!($name), &$value)),*])
    };
}

pub fn language() -> Language {
    LANGUAGE.get()
}

pub fn set_language(language: Language) {
    LANGUAGE.set(language);
}

/// The tag that picks fonts, line breaking and date formats.
pub fn locale() -> &'static str {
    match language() {
        Language::En => "en",
        Language::Zh => "zh-Hans",
        Language::Ja => "ja",
    }
}

pub fn words() -> &'static Words {
    convene_translations::words(language())
}

/// A variant as keys and attributes spell it.
pub fn id_of(variant: impl Into<&'static str>) -> &'static str {
    variant.into()
}

/// The text of one variant of an enum whose keys all start with `prefix`.
pub fn named(prefix: &str, variant: impl Into<&'static str>) -> String {
    words().text(&format!("{prefix}{}", variant.into()))
}

pub fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(&t!("common.separator"))
}
