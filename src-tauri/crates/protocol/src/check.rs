//! A command that the app has run as a check, and how it ended.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Reach, Resource};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct CheckResult {
    pub command: String,
    pub exit: Exit,
    pub millis: u64,
    /// Standard output and error together, clipped to head and tail.
    pub output: String,
    #[serde(default)]
    pub tests: TestSummary,
    /// What the sandbox kept it from, if it failed.
    #[serde(default)]
    pub unreached: Vec<Reach>,
}

impl CheckResult {
    pub fn passed(&self) -> bool {
        self.exit == Exit::Code { code: 0 }
    }

    /// Whether a line of a check's output reads as telling of a fault.
    pub fn complains(line: &str) -> bool {
        const WORDS: [&str; 8] = [
            "fail",
            "error",
            "panic",
            "assert",
            "not ok",
            "traceback",
            "✖",
            "✗",
        ];
        let line = line.trim_start().to_lowercase();
        let passes = line.starts_with(['✓', '✔'])
            || line.starts_with("ok ")
            || line.starts_with("# subtest")
            || line.ends_with(" ok");
        !passes && WORDS.iter().any(|word| line.contains(word))
    }
}

#[derive(Copy, Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Exit {
    Code {
        code: i32,
    },
    Killed,
    TimedOut,
    /// It was ended for using more than `most` megabytes, or that many processes.
    OverLimit {
        resource: Resource,
        most: u32,
    },
}

impl Exit {
    /// Convene ended it, because it ran away.
    pub fn is_runaway(self) -> bool {
        matches!(self, Self::TimedOut | Self::OverLimit { .. })
    }
}

/// What is known of the tests that one check ran.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum TestSummary {
    /// No known runner took part, so the exit status is all there is.
    #[default]
    Unknown,
    /// The runner's report could not be read, so the exit status is all there is.
    Unreadable,
    /// The same for a report past the limit on its size.
    TooLarge,
    Counted {
        passed: u32,
        failed: Vec<String>,
        skipped: u32,
        /// Some tests could not be built or loaded, and are not counted.
        #[serde(rename = "loadFailed")]
        load_failed: bool,
    },
}

impl TestSummary {
    pub fn failed(&self) -> &[String] {
        match self {
            Self::Counted { failed, .. } => failed,
            _ => &[],
        }
    }

    /// A known runner took part, and found nothing to run.
    pub fn ran_nothing(&self) -> bool {
        matches!(self, Self::Counted { passed: 0, failed, load_failed: false, .. } if failed.is_empty())
    }
}
