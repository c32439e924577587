//! What one run of a check says about each test.

use std::{collections::BTreeMap, fmt};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TestReport {
    pub tests: BTreeMap<TestId, Outcome>,
    /// Some tests could not be built, imported or collected, or the runner ended before it had run
    /// them all. They are missing from `tests`, and no stand-in for their file is there either.
    pub load_failed: bool,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    Failed,
    /// Also one that is ignored, still to do, or expected to fail.
    Skipped,
}
