//! What `go-exec.sh` records of each package's tests, and the shim of `go test` as a whole.

use std::collections::{HashMap, HashSet};

use super::{Outcome, ReportBuilder, ReportError, TestId};

/// How Go says that what was named is not there.
const MISSING: [&str; 5] = [
    "directory not found",
    "no such file or directory",
    "no Go files in",
    "matched no packages",
    "no packages to test",
];

#[derive(Default)]
pub(super) struct Runs {
    packages: usize,
    has_failed_package: bool,
    /// `None` if no shim was on the way.
    has_failed: Option<bool>,
}

impl Runs {
    pub fn package(
        &mut self,
        record: &str,
        builder: &mut ReportBuilder,
    ) -> Result<(), ReportError> {
        let (mut folder, mut files, mut running) = (String::new(), HashMap::new(), HashSet::new());
        let (mut has_ended, mut has_passed, mut is_failing_fast, mut count) =
            (false, false, false, 0);
        for line in record.lines().map(str::trim_start) {
            if let Some(path) = line.strip_prefix("folder ") {
                folder = builder.inside("", path).unwrap_or_default();
            } else if let Some(name) = line.strip_prefix("=== RUN") {
                // A benchmark is no test, and has no result.
                running.extend(Some(name.trim()).filter(|it| !it.starts_with("Benchmark")));
            } else if let Some((name, outcome)) = result(line) {
                let function = name.split('/').next().unwrap_or(name);
                let id = TestId {
                    name: match folder.as_str() {
                        "" => name.to_owned(),
                        folder => format!("{folder}.{name}"),
                    },
                    function: function.to_owned(),
                    file: (files.get(function))
                        .and_then(|file: &&str| builder.inside(&folder, file)),
                };
                if running.remove(name) {
                    builder.add(id, outcome)?;
                    count += 1;
                }
            } else if let Some((file, function)) = line.split_once(":func ") {
                files.insert(function.split('(').next().unwrap_or_default(), file);
            }
            has_ended |= matches!(line, "PASS" | "FAIL");
            has_passed |= line == "exit 0";
            is_failing_fast |= line == "failfast";
        }
        let has_stopped = !running.is_empty() || (is_failing_fast && !has_passed);
        builder.ran((has_ended || (has_passed && count == 0)) && !has_stopped);
        self.packages += 1;
        self.has_failed_package |= !has_passed;
        Ok(())
    }

    pub fn status(&mut self, status: &str) {
        self.has_failed = Some(self.has_failed == Some(true) || status.trim() != "0");
    }

    /// A package that does not build leaves no record.
    pub fn finish(self, output: &str, builder: &mut ReportBuilder) {
        // Tests have run, but not through the launcher.
        let has_unseen = output.lines().any(|line| line.starts_with("ok  \t"));
        if self.packages == 0 && (self.has_failed.is_none() || has_unseen) {
            return;
        }
        let says = |end| (output.lines()).any(|it| it.starts_with("FAIL\t") && it.ends_with(end));
        let is_unexplained = self.has_failed == Some(true) && !self.has_failed_package;
        let is_missing = MISSING.iter().any(|words| output.contains(words));
        let is_broken =
            says("[build failed]") || (!is_missing && (is_unexplained || says("[setup failed]")));
        builder.ran(self.has_failed == Some(false) || !is_broken);
    }
}

fn result(line: &str) -> Option<(&str, Outcome)> {
    let (word, rest) = line.strip_prefix("--- ")?.split_once(": ")?;
    let outcome = match word {
        "PASS" => Outcome::Passed,
        "FAIL" => Outcome::Failed,
        "SKIP" => Outcome::Skipped,
        _ => return None,
    };
    Some((rest.split(' ').next()?, outcome))
}
