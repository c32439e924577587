//! Where each value of a team file stands, so that serde's errors and ours get a line and a code.

use convene_documents::text_file::TextFile;
use convene_protocol::FileError;
use serde::de::{DeserializeOwned, IntoDeserializer};
use toml::{Spanned, de::DeValue};

use super::{Result, quote::quote};

/// A value, or the place where one is missing.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    file: &'a TextFile,
    /// An item has the key of its list.
    pub key: &'a str,
    value: Option<&'a Spanned<DeValue<'a>>>,
    offset: usize,
}

impl<'a> Node<'a> {
    pub fn top(file: &'a TextFile, value: &'a Spanned<DeValue<'a>>) -> Self {
        Self {
            file,
            key: "",
            value: Some(value),
            offset: 0,
        }
    }

    /// The entries of a table or the items of a list, in the order of the file.
    pub fn children(self) -> Vec<Self> {
        let child = |key, value, offset| Self {
            key,
            value: Some(value),
            offset,
            ..self
        };
        let mut children = match self.value.map(Spanned::get_ref) {
            Some(DeValue::Table(table)) => {
                let entries = table.iter();
                Vec::from_iter(entries.map(|(key, it)| child(key.get_ref(), it, key.span().start)))
            }
            Some(DeValue::Array(items)) => {
                Vec::from_iter(items.iter().map(|it| child(self.key, it, it.span().start)))
            }
            _ => Vec::new(),
        };
        children.sort_by_key(|it| it.offset);
        children
    }

    /// The first node within it for which `wanted` holds, with its parent. Inner ones come first.
    pub fn find(self, wanted: &impl Fn(Self) -> bool) -> Option<(Self, Self)> {
        let mut children = self.children().into_iter();
        children.find_map(|it| it.find(wanted).or_else(|| wanted(it).then_some((it, self))))
    }

    pub fn get(self, key: &'a str) -> Self {
        let mut entries = self.children().into_iter();
        let found = entries.find(|it| it.key == key);
        found.unwrap_or(Self {
            key,
            value: None,
            ..self
        })
    }

    pub fn exists(self) -> bool {
        self.value.is_some()
    }

    pub fn place(self) -> String {
        self.file.place(self.offset)
    }

    pub fn read<T: DeserializeOwned>(self) -> Result<Option<T>> {
        let read = |value: &Spanned<DeValue>| T::deserialize(value.clone().into_deserializer());
        self.value.map(read).transpose().map_err(|error| {
            let at = error.span().map(|span| span.start);
            let is_at =
                |it: Self| at == Some(it.offset) || at == it.value.map(|it| it.span().start);
            let is_list = |it: Self| it.value.is_some_and(|it| it.get_ref().is_array());
            match self.find(&is_at) {
                Some((node, parent)) => node.fault(error.message(), is_list(parent)),
                None => self.fault(error.message(), false),
            }
        })
    }

    /// serde alone would also fill a struct from a list, by position. `header` shows how it is written.
    pub fn section<T: DeserializeOwned + Default>(self, header: &str) -> Result<T> {
        drop(self.entries(header)?);
        Ok(self.read()?.unwrap_or_default())
    }

    /// serde's message is English, and repeats the value, which may be a key. Only its end is used.
    fn fault(self, message: &str, is_in_list: bool) -> FileError {
        let (place, key) = (self.place(), quote(self.key));
        match message.rsplit_once(", expected ").unwrap_or_default().1 {
            names if message.starts_with("unknown field") => {
                self.unknown(names.split('`').skip(1).step_by(2))
            }
            "a boolean" => FileError::NotFlag { place, key },
            "a string" if !is_in_list => FileError::NotText { place, key },
            "a string" | "a sequence" => FileError::NotList { place, key },
            "f64" => FileError::NotPrice { place, key },
            _ => FileError::NotLimit { place, key },
        }
    }

    /// The entries of a table whose keys are the user's own. `header` shows how one is written.
    pub fn entries(self, header: &str) -> Result<std::vec::IntoIter<Self>> {
        match self.value.is_none_or(|it| it.get_ref().is_table()) {
            true => Ok(self.children().into_iter()),
            false => Err(self.not_section(header)),
        }
    }

    /// Blank text counts as left out.
    pub fn text(self) -> Result<Option<String>> {
        self.read().map(filled)
    }

    /// The texts of this list that are not blank, each with its place.
    pub fn items(self) -> Result<impl Iterator<Item = (String, Self)>> {
        let texts: Vec<String> = self.read()?.unwrap_or_default();
        let items = texts.into_iter().zip(self.children());
        Ok(items.filter_map(|(text, node)| Some((filled(Some(text))?, node))))
    }

    pub fn require<T>(self, value: Option<T>) -> Result<T> {
        value.ok_or_else(|| FileError::MissingKey {
            place: self.place(),
            key: self.key.to_owned(),
        })
    }

    /// Refuses those of its `keys` that mean nothing beside `other`.
    pub fn exclude(self, keys: &[&'a str], other: &str) -> Result<()> {
        let found = keys.iter().map(|key| self.get(key)).find(|it| it.exists());
        found.map_or(Ok(()), |it| {
            Err(FileError::Excluded {
                place: it.place(),
                key: it.key.to_owned(),
                other: other.to_owned(),
            })
        })
    }

    /// Reads a path or a glob. In `"src\tests"` TOML sees a tab, and a pattern with one would silently match nothing.
    pub fn path(self) -> Result<Option<String>> {
        let text = self.read::<String>()?;
        let is_escaped = |it: &str| it.trim_end_matches(['\r', '\n']).contains(char::is_control);
        match text.as_deref().is_some_and(is_escaped) {
            true => Err(FileError::Backslash {
                place: self.place(),
            }),
            false => Ok(filled(text)),
        }
    }

    /// A program and its arguments, which stay exactly as they are written.
    pub fn command(self) -> Result<Vec<String>> {
        let program = self.children().first().map(|it| it.path()).transpose()?;
        self.require(program.flatten().and(self.read()?))
    }

    /// The option that it names, in any letter case.
    pub fn choose<'n, T>(
        self,
        options: impl IntoIterator<Item = (&'n str, T)>,
    ) -> Result<Option<T>> {
        let Some(name) = self.text()? else {
            return Ok(None);
        };
        let (known, options): (Vec<_>, Vec<_>) = options.into_iter().unzip();
        let place = known.iter().position(|it| it.eq_ignore_ascii_case(&name));
        let place = place.ok_or_else(|| FileError::UnknownValue {
            place: self.place(),
            key: quote(self.key),
            value: quote(&name),
            known: known.into_iter().map(str::to_owned).collect(),
        })?;
        Ok(options.into_iter().nth(place))
    }

    pub fn unknown<'k>(self, known: impl Iterator<Item = &'k str>) -> FileError {
        FileError::UnknownKey {
            place: self.place(),
            key: quote(self.key),
            known: known.map(str::to_owned).collect(),
        }
    }

    pub fn not_section(self, header: &str) -> FileError {
        FileError::NotSection {
            place: self.place(),
            key: quote(self.key),
            header: header.to_owned(),
        }
    }

    pub fn wrong_form(self, example: &str) -> FileError {
        FileError::WrongForm {
            place: self.place(),
            key: self.key.to_owned(),
            example: format!("{} = {example}", self.key),
        }
    }
}

/// Blank text counts as left out.
pub fn filled(text: Option<String>) -> Option<String> {
    Some(text?.trim().replace("\r\n", "\n")).filter(|text| !text.is_empty())
}
