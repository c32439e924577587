//! Convene's words, for the window and the CLI alike.
//!
//! A key is `<namespace>.<name>`, where the namespace is a JSON file in `i18n/`.
//! Text names its arguments as `{name}`. When the argument `count` is 1, `<key>_one` is preferred.
//! Keys are looked up at run time because errors and notices arrive as codes.

pub mod plain;
mod proof;

use std::{collections::HashMap, fmt::Display, sync::LazyLock};

use convene_protocol::{Error, Language, Notice};
use serde::Serialize;
use serde_json::Value;

/// Gives the words of each language.
pub type Translations = fn(Language) -> &'static Words;

macro_rules! english {
    ($($namespace:literal),*) => {
        [$(($namespace, include_str!(concat!("../../../../i18n/errors/en/", $namespace, ".json")))),*]
    };
}

/// An error as a model or the log is told it.
pub fn in_english(error: impl Into<Error>) -> String {
    static ERRORS: LazyLock<Words> = LazyLock::new(|| {
        Words::parse(english!(
            "acp-errors",
            "app-errors",
            "document-errors",
            "eval-errors",
            "file-errors",
            "folder-errors",
            "forge-errors",
            "gateway-errors",
            "model-errors",
            "plan-errors",
            "tool-errors"
        ))
    });
    ERRORS.error(&error.into())
}

/// All the text of one language.
#[derive(Debug)]
pub struct Words(HashMap<String, String>);

impl Words {
    /// Reads the texts from the namespace and the content of each file.
    pub fn parse<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let entries = files.into_iter().flat_map(|(namespace, json)| {
            let names: HashMap<String, String> =
                serde_json::from_str(json).expect("the tests read every embedded file");
            names
                .into_iter()
                .map(move |(name, text)| (format!("{namespace}.{name}"), text))
        });
        Self(entries.collect())
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0
            .iter()
            .map(|(key, text)| (key.as_str(), text.as_str()))
    }

    /// A missing key shows as itself.
    pub fn text(&self, key: &str) -> String {
        self.format(key, &[])
    }

    pub fn format(&self, key: &str, args: &[(&str, &dyn Display)]) -> String {
        self.fill(key, |name| {
            args.iter()
                .find(|arg| arg.0 == name)
                .map(|arg| arg.1.to_string())
        })
    }

    pub fn error(&self, error: &Error) -> String {
        match error {
            Error::Acp(error) => self.coded("acp-errors", error),
            Error::Eval(error) => self.coded("eval-errors", error),
            Error::Forge(error) => self.coded("forge-errors", error),
            Error::Gateway(error) => self.coded("gateway-errors", error),
            Error::Tool(error) => self.coded("tool-errors", error),
            Error::App(error) => self.coded("app-errors", error),
            Error::Document(error) => self.coded("document-errors", error),
            Error::File(error) => self.coded("file-errors", error),
            Error::Folder(error) => self.coded("folder-errors", error),
            Error::Model(error) => self.coded("model-errors", error),
            Error::Plan(error) => self.coded("plan-errors", error),
        }
    }

    pub fn notice(&self, notice: &Notice) -> String {
        self.coded("notices", notice)
    }

    /// Words an enum that serializes as `{code, args}`.
    fn coded(&self, namespace: &str, value: &impl Serialize) -> String {
        let value = serde_json::to_value(value).expect("codes and their arguments are plain data");
        let key = format!("{namespace}.{}", spelt(&value["code"]));
        self.fill(&key, |name| value["args"].get(name).map(spelt))
    }

    /// One pass over the template, so that braces inside an argument stay as they are.
    fn fill(&self, key: &str, arg: impl Fn(&str) -> Option<String>) -> String {
        let singular = (arg("count").as_deref() == Some("1")).then(|| format!("{key}_one"));
        let template = singular
            .and_then(|key| self.get(&key))
            .or_else(|| self.get(key));
        let mut parts = template.unwrap_or(key).split('{');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            match part
                .split_once('}')
                .and_then(|(name, rest)| Some((arg(name)?, rest)))
            {
                Some((value, rest)) => text.extend([&value, rest]),
                None => text.extend(["{", part]),
            }
        }
        text
    }
}

fn spelt(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(spelt).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}
