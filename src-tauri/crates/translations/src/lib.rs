//! All of `i18n/`, built in. Only the programs depend on this crate, and hand [`words`] to the engine,
//! so that an edit to a translation does not rebuild that.

use std::sync::OnceLock;

use convene_i18n::Words;
use convene_protocol::Language;

/// Language, namespace and content of each file.
const FILES: &[(&str, &str, &str)] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

pub fn words(language: Language) -> &'static Words {
    static LOADED: [OnceLock<Words>; 3] = [const { OnceLock::new() }; 3];
    LOADED[language as usize].get_or_init(|| {
        let files = FILES.iter().filter(|file| file.0 == <&str>::from(language));
        Words::parse(files.map(|(_, namespace, json)| (*namespace, *json)))
    })
}
