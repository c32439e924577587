//! Runs checks on exactly one commit, and reads what they say.

use std::time::Duration;

use convene_protocol::{CheckResult, CommitId};
use convene_workspace::{Environment, Project, Purpose, Result};

use crate::report::TestReport;

/// One leased copy of a project, in which one list of checks runs at a time.
#[derive(Clone, Debug)]
pub struct Lab {
    pub project: Project,
    /// The lease's name. Whoever makes the lab releases it.
    pub owner: String,
    pub environment: Environment,
}

/// One run of one check.
#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    /// Its `tests` sums up `report`, or says why there is none.
    pub result: CheckResult,
    /// `None` where the exit status is all there is.
    pub report: Option<TestReport>,
}

impl Trial {
    /// Whether it failed because the file at `path` does not compile, load, type-check or lint,
    /// rather than for what its code does.
    pub fn failed_to_build(&self, _path: &str) -> bool {
        unimplemented!()
    }
}

impl Lab {
    /// Runs every command in turn, whatever the earlier ones did, on a copy that holds nothing but
    /// `at`, the dependencies, what the set-up makes and build caches that cannot go stale. A
    /// command sees the files that those before it added. With no commands, only the set-up runs.
    ///
    /// `limit` is for each command. `purpose` decides whether they can reach the network.
    pub async fn run(
        &self,
        _at: &CommitId,
        _commands: &[String],
        _purpose: Purpose,
        _limit: Duration,
    ) -> Result<Vec<Trial>> {
        unimplemented!()
    }
}
