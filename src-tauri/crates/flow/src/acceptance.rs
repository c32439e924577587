//! Tests that the tester writes from a plan's criteria, without sight of the work.

pub(crate) mod brief;
mod rules;
mod standing;

use std::collections::BTreeMap;

use convene_protocol::{CheckResult, CommitId, FileChange};
use serde::{Deserialize, Serialize};

use crate::result::Span;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Blind {
    pub step: BlindStep,
    /// The tester's copy as its latest turn left it, and that as a diff.
    pub work: Option<(CommitId, String)>,
    pub suite: Suite,
    /// Why the tester has been asked again.
    pub objection: Option<String>,
    pub passed_before: Vec<String>,
    /// The latest, on the combined result.
    pub trial: Option<BlindTrial>,
    pub is_triaged: bool,
    /// With the controller's reasons.
    pub set_aside: BTreeMap<String, String>,
    /// The failures that the controller has found right.
    pub standing: Vec<String>,
    /// How often failures have gone back to a task.
    pub returns: u32,
    pub joined: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum BlindStep {
    #[default]
    Writing,
    /// They are run on the starting point.
    Vetting,
    Ready,
    GivenUp,
}

/// What a TESTS object says.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Suite {
    pub checks: Vec<String>,
    /// The place of a criterion, and the name of a test for it.
    pub covers: Vec<(usize, String)>,
}

/// The tester's commands on one commit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BlindTrial {
    pub on: CommitId,
    pub results: Vec<CheckResult>,
    pub tests: Vec<TestRun>,
    /// `None` on the starting point.
    pub joined: Option<Joined>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestRun {
    pub name: String,
    /// The place of its command.
    pub check: usize,
    /// `None` where two runs have disagreed, and where it is skipped on the starting point.
    pub passes: Option<bool>,
}

/// The result as it would be with the tests that pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Joined {
    pub span: Span,
    pub changes: Vec<FileChange>,
    pub paths: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum BlindEvent {
    Captured {
        commit: CommitId,
        patch: String,
    },
    Written {
        suite: Suite,
    },
    Refused {
        objection: String,
    },
    Vetted {
        passed_before: Vec<String>,
    },
    GivenUp,
    Tried {
        trial: Box<BlindTrial>,
    },
    Triaged {
        set_aside: BTreeMap<String, String>,
        standing: Vec<String>,
    },
    Returned,
    Joined {
        paths: Vec<String>,
    },
    /// The user has them tried, judged and mended afresh.
    Reset,
}

impl Blind {
    pub fn apply(&mut self, event: BlindEvent) {
        match event {
            BlindEvent::Captured { commit, patch } => self.work = Some((commit, patch)),
            BlindEvent::Written { suite } => (self.step, self.suite) = (BlindStep::Vetting, suite),
            BlindEvent::Refused { objection } => {
                (self.step, self.objection) = (BlindStep::Writing, Some(objection))
            }
            BlindEvent::Vetted { passed_before } => {
                (self.step, self.passed_before) = (BlindStep::Ready, passed_before)
            }
            BlindEvent::GivenUp => self.step = BlindStep::GivenUp,
            BlindEvent::Tried { trial } => (self.trial, self.is_triaged) = (Some(*trial), false),
            BlindEvent::Triaged {
                set_aside,
                standing,
            } => {
                self.set_aside.extend(set_aside);
                (self.standing, self.is_triaged) = (standing, true);
            }
            BlindEvent::Returned => self.returns += 1,
            BlindEvent::Joined { paths } => self.joined = paths,
            BlindEvent::Reset => (self.trial, self.returns) = (None, 0),
        }
    }

    /// The results of the latest trial's commands.
    pub fn results(&self) -> impl Iterator<Item = &CheckResult> {
        self.trial.iter().flat_map(|trial| &trial.results)
    }

    /// The tests that fail in the latest trial, but for those that are set aside.
    pub fn failures(&self) -> impl Iterator<Item = &TestRun> {
        let tests = self.trial.iter().flat_map(|trial| &trial.tests);
        tests.filter(|test| test.passes == Some(false) && !self.set_aside.contains_key(&test.name))
    }
}

/// The tests that a model means by `given`, which is often a function or title where the runner has a longer name.
/// The closest kind of match that finds any decides, so that `adds` is not taken for `adds negative` too.
fn called<'a>(tests: &'a [TestRun], given: &str) -> Vec<&'a TestRun> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let ends_with = |name: &str| {
        let rest = name.strip_suffix(given);
        rest.is_some_and(|it| it.ends_with(" > ") || it.ends_with([':', '.', '/']))
    };
    let holds = |name: &str| {
        name.match_indices(given).any(|(at, _)| {
            !name[..at].ends_with(is_word) && !name[at + given.len()..].starts_with(is_word)
        })
    };
    let matches: [&dyn Fn(&str) -> bool; 4] = [
        &|name| name == given,
        &ends_with,
        &|name| title(name) == title(given),
        &holds,
    ];
    let mut found = matches
        .iter()
        .map(|fits| Vec::from_iter(tests.iter().filter(|it| fits(&it.name))));
    found.find(|it| !it.is_empty()).unwrap_or_default()
}

/// A test's name without its file, class or suite.
fn title(name: &str) -> &str {
    let last = name.rsplit(" > ").next().unwrap_or(name);
    let is_path = last.contains([' ', '/']) && !last.contains("::");
    let title = last.rsplit([':', '.']).next();
    let title = title.filter(|it| !is_path && it.to_lowercase().starts_with("test"));
    title.or(last.rsplit("::").next()).unwrap_or(last)
}
