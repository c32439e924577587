//! What the user has seen of a conversation's results.

use std::collections::BTreeMap;

use convene_protocol::Viewed;
use serde::{Deserialize, Serialize};

use crate::Span;

/// How far the user has come in reading a result, as it is stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReviewProgress {
    latest: Option<Span>,
    before: Option<Span>,
    /// The version of each file's changes that was marked as viewed.
    viewed: BTreeMap<String, String>,
}

impl ReviewProgress {
    pub fn note(&mut self, result: &Span) {
        if self.latest.as_ref() != Some(result) {
            self.before = self.latest.replace(result.clone());
        }
    }

    /// The last result that the user looked at, other than this one.
    pub fn earlier_than(&self, result: &Span) -> Option<&Span> {
        let mut seen = self.latest.iter().chain(&self.before);
        seen.find(|it| *it != result)
    }

    pub fn mark(&mut self, path: String, version: Option<String>) {
        match version {
            Some(version) => self.viewed.insert(path, version),
            None => self.viewed.remove(&path),
        };
    }

    pub fn viewed(&self, path: &str, version: &str) -> Viewed {
        match self.viewed.get(path) {
            None => Viewed::No,
            Some(marked) if marked == version => Viewed::Yes,
            Some(_) => Viewed::Outdated,
        }
    }
}
