//! What one run of a check says about each test.

mod gather;

use std::{collections::BTreeMap, fmt, io};

use convene_protocol::TestSummary;
use serde::Deserialize;

pub(crate) use self::gather::gather;

/// The most that is read of one check's reports together.
pub const MAX_REPORT_BYTES: u64 = 32 << 20;
pub const MAX_TESTS: usize = 100_000;
/// In the probe's folder.
pub(crate) const RECORDS: &str = "records";
pub(crate) const PYTEST_FALLBACK: &str = "pytest.xml";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TestReport {
    pub tests: BTreeMap<TestId, Outcome>,
    /// Some tests could not be built, imported or collected, or the runner ended before it had run
    /// them all. They are missing from `tests`, and no stand-in for their file is there either.
    pub load_failed: bool,
}

impl TestReport {
    pub fn summary(&self) -> TestSummary {
        let with = |wanted| self.tests.iter().filter(move |test| *test.1 == wanted);
        TestSummary::Counted {
            passed: with(Outcome::Passed).count() as u32,
            failed: (with(Outcome::Failed).map(|test| test.0.name.clone())).collect(),
            skipped: with(Outcome::Skipped).count() as u32,
            load_failed: self.load_failed,
        }
    }
}

/// The same for the same test in every copy and run: it holds no full path, hash, time or line.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TestId {
    /// As its runner's users know it, such as `tests/test_calc.py::test_add[2-3]`. No other test of
    /// the same check has it.
    pub name: String,
    /// The function's name or the title as the source has it, without classes, modules, suites,
    /// parameters or subtests: `test_add`.
    pub function: String,
    /// From the project's root, where the runner tells it.
    pub file: Option<String>,
}

impl fmt::Display for TestId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Failed,
    /// Also one that is ignored, still to do, or expected to fail.
    Skipped,
}

/// Why a check has no report, though a known runner took part.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ReportError {
    Unreadable,
    TooLarge,
}

impl ReportError {
    fn unreadable(cause: impl fmt::Display) -> Self {
        tracing::warn!(%cause, "a test report cannot be read");
        Self::Unreadable
    }
}

impl From<io::Error> for ReportError {
    fn from(error: io::Error) -> Self {
        Self::unreadable(error)
    }
}
