//! The checks on the project before any task's work.

use std::collections::BTreeSet;

use convene_protocol::{CheckResult, Timestamp};

use crate::add_new;

pub(crate) mod rules;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Baseline {
    pub results: Vec<CheckResult>,
    pub known_failures: Vec<String>,
    /// With or without a result. It is `None` until the set-up has been tried.
    pub tried: Option<BTreeSet<String>>,
    /// When the stage began, until it has waited long enough.
    pub awaited_since: Option<Timestamp>,
}

impl Baseline {
    pub fn add(&mut self, commands: Vec<String>, results: Vec<CheckResult>, known: Vec<String>) {
        let tried = self.tried.get_or_insert_default();
        tried.extend(commands);
        for result in results {
            tried.insert(result.command.clone());
            if !self.results.iter().any(|it| it.command == result.command) {
                self.results.push(result);
            }
        }
        add_new(&mut self.known_failures, known);
    }

    pub fn lacks(&self, commands: &[String]) -> bool {
        let tried = self.tried.as_ref();
        tried.is_none_or(|tried| commands.iter().any(|command| !tried.contains(command)))
    }
}
