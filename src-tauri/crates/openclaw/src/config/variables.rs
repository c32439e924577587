//! The environment in which OpenClaw's config is read.

use std::{
    collections::HashMap,
    ffi::OsString,
    path::{Path, PathBuf},
};

use convene_protocol::Result;
use serde_json::Value;

use super::file;

#[derive(Clone, Default)]
pub struct Variables {
    user_home: Option<PathBuf>,
    values: HashMap<String, String>,
}

impl Variables {
    pub fn new(user_home: &Path, values: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut variables = Self {
            user_home: Some(user_home.to_owned()),
            values: HashMap::new(),
        };
        for (name, value) in values {
            variables.add(&name, &value);
        }
        variables
    }

    pub fn of_user(user_home: &Path, values: impl Iterator<Item = (OsString, OsString)>) -> Self {
        let values = values
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        Self::new(user_home, values)
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(|value| value.trim())
    }

    /// What OpenClaw takes for the home folder.
    pub(super) fn home(&self) -> Option<PathBuf> {
        let chosen = self.get("OPENCLAW_HOME");
        let chosen = chosen.map(|path| beneath(self.user_home.as_deref(), path));
        chosen.or_else(|| self.user_home.clone())
    }

    pub(super) fn path(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(|path| self.resolve(path))
    }

    pub(super) fn resolve(&self, path: &str) -> PathBuf {
        beneath(self.home().as_deref(), path)
    }

    /// Replaces each `${NAME}`; `$${NAME}` stands for that text itself. `None` where one is not set.
    pub(super) fn fill(&self, mut text: &str) -> Option<String> {
        let mut filled = String::new();
        while let Some((before, after)) = text.split_once("${") {
            let named = after.split_once('}').filter(|(name, _)| is_name(name));
            let (parts, rest) = match (named, before.strip_suffix('$')) {
                (Some((name, rest)), None) => ([before, self.get(name)?], rest),
                (Some(_), Some(before)) => ([before, "${"], after),
                (None, _) => ([before, "${"], after),
            };
            filled.extend(parts);
            text = rest;
        }
        Some(filled + text)
    }

    /// Those of a `.env` file, if there is one.
    pub(super) fn add_file(&mut self, path: &Path) -> Result<()> {
        if path.exists() {
            // Within the file, the last of a name counts.
            for (name, value) in file::text(path)?
                .rsplit(['\n', '\r'])
                .filter_map(assignment)
            {
                self.add(name, value);
            }
        }
        Ok(())
    }

    /// Those of the config's own `env`.
    pub(super) fn add_block(&mut self, block: &Value) {
        for (name, value) in block.as_object().into_iter().flatten() {
            self.add(name, crate::text(value));
        }
    }

    /// What is set already stays, and what is blank is not set.
    fn add(&mut self, name: &str, value: &str) {
        if !value.trim().is_empty() && !self.values.contains_key(name) {
            self.values.insert(name.to_owned(), value.to_owned());
        }
    }
}

pub(super) fn is_name(text: &str) -> bool {
    let is_part = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_';
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_part)
}

fn assignment(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let (name, value) = line
        .strip_prefix("export ")
        .unwrap_or(line)
        .split_once('=')?;
    let (name, value) = (name.trim(), value.trim());
    let quoted = ['"', '\'', '`']
        .into_iter()
        .find_map(|quote| Some(value.strip_prefix(quote)?.split_once(quote)?.0));
    let value = quoted.or(value.split('#').next())?;
    is_name(name).then_some((name, value))
}

fn beneath(home: Option<&Path>, path: &str) -> PathBuf {
    let path = Path::new(path);
    match (home, path.strip_prefix("~")) {
        (Some(home), Ok(rest)) => home.join(rest),
        _ => std::path::absolute(path).unwrap_or_else(|_| path.to_owned()),
    }
}
