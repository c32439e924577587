//! Typed access to TOML that remembers lines. serde would give the same values, but its errors
//! are English sentences, and ours are codes that a client words in the user's language.

use std::collections::BTreeMap;

use convene_documents::text_file::TextFile;
use convene_protocol::FileError;
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::{Result, UNLIMITED, quote::quote};

/// Of a list, and of agents, providers or models.
const MAX_ENTRIES: u32 = 1000;

/// The top of the file, or one of its tables.
pub struct Section<'a> {
    source: &'a TextFile,
    table: &'a DeTable<'a>,
    start: usize,
}

impl<'a> Section<'a> {
    pub fn top(source: &'a TextFile, document: &'a Spanned<DeTable<'a>>) -> Self {
        Self {
            source,
            table: document.get_ref(),
            start: 0,
        }
    }

    /// Refuses any other key, since a misspelt `off_limits` would silently protect nothing.
    pub fn with_keys(self, known: &[&str]) -> Result<Self> {
        match self.keys().into_iter().find(|key| !known.contains(key)) {
            Some(key) => Err(FileError::UnknownKey {
                place: self.place(key),
                key: quote(key),
                known: known.iter().map(|key| (*key).to_owned()).collect(),
            }),
            None => Ok(self),
        }
    }

    /// In the order of the file.
    pub fn keys(&self) -> Vec<&'a str> {
        let mut keys: Vec<_> = self.table.keys().collect();
        keys.sort_by_key(|key| key.span().start);
        keys.into_iter().map(|key| key.get_ref().as_ref()).collect()
    }

    /// The line of `key`, or of the section if it has no such key.
    pub fn place(&self, key: &str) -> String {
        let entry = self.table.get_key_value(key);
        self.source
            .place(entry.map_or(self.start, |(key, _)| key.span().start))
    }

    pub fn has(&self, key: &str) -> bool {
        self.table.get(key).is_some()
    }

    /// Refuses `keys`, which mean nothing in a section that has `other`.
    pub fn exclude(&self, keys: &[&str], other: &str) -> Result<()> {
        keys.iter().find(|key| self.has(key)).map_or(Ok(()), |key| {
            Err(FileError::Excluded {
                place: self.place(key),
                key: (*key).to_owned(),
                other: other.to_owned(),
            })
        })
    }

    pub fn missing(&self, key: &str) -> FileError {
        FileError::MissingKey {
            place: self.place(key),
            key: key.to_owned(),
        }
    }

    pub fn wrong_form(&self, key: &str, example: &str) -> FileError {
        FileError::WrongForm {
            place: self.place(key),
            key: key.to_owned(),
            example: format!("{key} = {example}"),
        }
    }

    /// Blank text counts as left out.
    pub fn text(&self, key: &str) -> Result<Option<String>> {
        let text = self.value(key, DeValue::as_str, |place, key| FileError::NotText {
            place,
            key,
        })?;
        Ok(text.and_then(trimmed))
    }

    pub fn flag(&self, key: &str) -> Result<Option<bool>> {
        self.value(key, DeValue::as_bool, |place, key| FileError::NotFlag {
            place,
            key,
        })
    }

    /// A whole number above zero.
    pub fn limit<T: TryFrom<i64>>(&self, key: &str) -> Result<Option<T>> {
        let positive = |value: &DeValue| {
            let number = whole(value)?;
            T::try_from(number).ok().filter(|_| number > 0)
        };
        self.value(key, positive, |place, key| FileError::NotLimit {
            place,
            key,
        })
    }

    /// A whole number from 1 to `most`.
    pub fn up_to(&self, key: &str, most: u32) -> Result<Option<u32>> {
        match self.limit(key)? {
            Some(number) if number > most => Err(self.wrong_form(key, &format!("1 … {most}"))),
            number => Ok(number),
        }
    }

    /// A limit, or `Some(None)` for the word "unlimited".
    pub fn limit_or_none<T: TryFrom<i64>>(&self, key: &str) -> Result<Option<Option<T>>> {
        match self.text(key) {
            Ok(Some(word)) if word == UNLIMITED => Ok(Some(None)),
            _ => Ok(self.limit(key)?.map(Some)),
        }
    }

    /// Dollars for a million tokens.
    pub fn rate(&self, key: &str) -> Result<Option<f64>> {
        let rate = |value: &DeValue| {
            let rate = match value.as_float() {
                Some(digits) => digits.as_str().parse().ok()?,
                None => whole(value)? as f64,
            };
            (rate >= 0.0 && f64::is_finite(rate)).then_some(rate)
        };
        self.value(key, rate, |place, key| FileError::NotPrice { place, key })
    }

    /// Text that names a file or a folder.
    pub fn path(&self, key: &str) -> Result<Option<String>> {
        self.check_backslashes(key)?;
        self.text(key)
    }

    /// In `"src\tests"` TOML sees a tab, and a pattern with one would silently match nothing.
    pub fn check_backslashes(&self, key: &str) -> Result<()> {
        let Some(value) = self.table.get(key) else {
            return Ok(());
        };
        let items = value
            .get_ref()
            .as_array()
            .into_iter()
            .flat_map(|items| items.iter());
        let escaped = items.chain([value]).find(|item| {
            let text = item.get_ref().as_str().unwrap_or_default();
            text.trim_end_matches(['\r', '\n'])
                .contains(char::is_control)
        });
        escaped.map_or(Ok(()), |item| {
            Err(FileError::Backslash {
                place: self.source.place(item.span().start),
            })
        })
    }

    /// The option whose name is the key's text.
    pub fn choice<'n, T>(
        &self,
        key: &str,
        options: impl IntoIterator<Item = (&'n str, T)>,
    ) -> Result<Option<T>> {
        let Some(value) = self.text(key)? else {
            return Ok(None);
        };
        let mut known = Vec::new();
        for (name, option) in options {
            if name.eq_ignore_ascii_case(&value) {
                return Ok(Some(option));
            }
            known.push(name.to_owned());
        }
        Err(FileError::UnknownValue {
            place: self.place(key),
            key: key.to_owned(),
            value: quote(&value),
            known,
        })
    }

    pub fn list(&self, key: &str) -> Result<Vec<String>> {
        self.list_of(key, |text, _| Ok(text))
    }

    /// Gives `read` each text of a list, with its place. Blank ones are dropped.
    pub fn list_of<T>(
        &self,
        key: &str,
        read: impl Fn(String, String) -> Result<T>,
    ) -> Result<Vec<T>> {
        let texts = self.texts(key)?.into_iter();
        texts
            .filter_map(|(text, start)| Some(read(trimmed(text)?, self.source.place(start))))
            .collect()
    }

    /// A program and its arguments, which stay exactly as they are written.
    pub fn command(&self, key: &str) -> Result<Vec<String>> {
        let words = self.texts(key)?;
        match words.first() {
            Some((program, start)) if program.contains(char::is_control) => {
                Err(FileError::Backslash {
                    place: self.source.place(*start),
                })
            }
            Some((program, _)) if !program.trim().is_empty() => {
                Ok(words.iter().map(|(word, _)| (*word).to_owned()).collect())
            }
            _ => Err(self.missing(key)),
        }
    }

    /// A table of texts, which stay exactly as they are written.
    pub fn map(&self, key: &str, header: &str) -> Result<BTreeMap<String, String>> {
        let Some(table) = self.section(key, header)? else {
            return Ok(BTreeMap::new());
        };
        let entry = |name: &str| {
            let text = table.value(name, DeValue::as_str, |place, key| FileError::NotText {
                place,
                key,
            })?;
            Ok((name.to_owned(), text.unwrap_or_default().to_owned()))
        };
        table.keys().into_iter().map(entry).collect()
    }

    /// The sections `[key.ID]`, each with its id.
    pub fn by_id(&self, key: &str, header: &str, known: &[&str]) -> Result<Vec<(&'a str, Self)>> {
        let Some(all) = self.section(key, header)? else {
            return Ok(Vec::new());
        };
        let mut sections = Vec::new();
        for id in all.keys() {
            if let Some(section) = all.section(id, header)? {
                sections.push((id, section.with_keys(known)?));
            }
        }
        Ok(sections)
    }

    /// `header` shows how such a section is written.
    pub fn section(&self, key: &str, header: &str) -> Result<Option<Self>> {
        self.check_size(key)?;
        let section = self.table.get(key).map(|value| self.child(value));
        section
            .map(|section| section.ok_or_else(|| self.not_section(key, header)))
            .transpose()
    }

    pub fn sections(&self, key: &str) -> Result<Vec<Self>> {
        self.check_size(key)?;
        let Some(value) = self.table.get(key) else {
            return Ok(Vec::new());
        };
        let items = value.get_ref().as_array();
        items
            .and_then(|items| items.iter().map(|item| self.child(item)).collect())
            .ok_or_else(|| self.not_section(key, &format!("[[{key}]]")))
    }

    /// The texts of a list, each with its offset.
    fn texts(&self, key: &str) -> Result<Vec<(&'a str, usize)>> {
        self.check_size(key)?;
        let texts = |value: &'a DeValue<'a>| {
            let items = value.as_array()?.iter();
            items
                .map(|item| Some((item.get_ref().as_str()?, item.span().start)))
                .collect()
        };
        let texts = self.value(key, texts, |place, key| FileError::NotList { place, key })?;
        Ok(texts.unwrap_or_default())
    }

    fn check_size(&self, key: &str) -> Result<()> {
        let size = match self.table.get(key).map(Spanned::get_ref) {
            Some(DeValue::Array(items)) => items.len(),
            Some(DeValue::Table(entries)) => entries.len(),
            _ => 0,
        };
        if size <= MAX_ENTRIES as usize {
            return Ok(());
        }
        Err(FileError::TooMany {
            place: self.place(key),
            key: quote(key),
            most: MAX_ENTRIES,
        })
    }

    fn child(&self, value: &'a Spanned<DeValue<'a>>) -> Option<Self> {
        Some(Self {
            source: self.source,
            table: value.get_ref().as_table()?,
            start: value.span().start,
        })
    }

    fn not_section(&self, key: &str, header: &str) -> FileError {
        FileError::NotSection {
            place: self.place(key),
            key: quote(key),
            header: header.to_owned(),
        }
    }

    fn value<T>(
        &self,
        key: &str,
        read: impl FnOnce(&'a DeValue<'a>) -> Option<T>,
        refuse: fn(String, String) -> FileError,
    ) -> Result<Option<T>> {
        let value = self.table.get(key).map(|value| read(value.get_ref()));
        value
            .map(|value| value.ok_or_else(|| refuse(self.place(key), quote(key))))
            .transpose()
    }
}

fn whole(value: &DeValue) -> Option<i64> {
    let digits = value.as_integer()?;
    i64::from_str_radix(digits.as_str(), digits.radix()).ok()
}

fn trimmed(text: &str) -> Option<String> {
    Some(text.trim().replace("\r\n", "\n")).filter(|text| !text.is_empty())
}
