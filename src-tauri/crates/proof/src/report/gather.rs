//! Puts together one report from all that a check has left.

mod cargo;
mod go;
mod junit;
mod tap;

use std::{
    collections::HashMap,
    io::{self, Read},
    path::Path,
};

use convene_workspace::{Folder, Observed};
use serde::Deserialize;

use super::{
    MAX_REPORT_BYTES, MAX_TESTS, Outcome, PYTEST_FALLBACK, RECORDS, ReportError, TestId, TestReport,
};

/// Longer names are cut, and then told apart by their suffix.
const MAX_NAME_BYTES: usize = 500;
/// How much of a file tells whether it is a report.
const HEAD_BYTES: u64 = 4 << 10;
/// Where Maven and Gradle put theirs.
const JVM_REPORTS: [&str; 3] = [
    "surefire-reports/",
    "failsafe-reports/",
    "build/test-results/",
];

pub(super) struct ReportBuilder<'a> {
    pub observed: &'a Observed,
    report: TestReport,
    /// How many tests have had each name.
    names: HashMap<String, usize>,
    /// A known runner took part.
    is_known: bool,
    bytes_left: u64,
}

/// A line of what the Python and Node scripts write.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    Test {
        name: String,
        function: String,
        file: Option<String>,
        outcome: Outcome,
    },
    Complete,
}

/// `None` if no known runner took part.
///
/// What a runner has recorded is all there is to know of it. Reports in the tree and in the output
/// count only without such records, since tests may well write or print them.
pub(crate) fn gather(observed: &Observed) -> Result<Option<TestReport>, ReportError> {
    let mut builder = ReportBuilder {
        observed,
        report: TestReport::default(),
        names: HashMap::new(),
        is_known: false,
        bytes_left: MAX_REPORT_BYTES,
    };
    let output = String::from_utf8_lossy(&observed.transcript.bytes);
    builder.records(&output)?;
    let is_of_jvm = |path: &&String| JVM_REPORTS.iter().any(|folder| path.contains(folder));
    for path in observed.written.iter().filter(is_of_jvm) {
        builder.file(&observed.tree, path)?;
    }
    if !builder.is_known && observed.probe.has_file(PYTEST_FALLBACK) {
        builder.file(&observed.probe, PYTEST_FALLBACK)?;
    }
    // A runner may write both.
    for ending in [".xml", ".tap"] {
        let is_needed = !builder.is_known;
        for path in (observed.written.iter()).filter(|it| is_needed && it.ends_with(ending)) {
            builder.file(&observed.tree, path)?;
        }
    }
    if !builder.is_known {
        cargo::read_output(&output, &mut builder)?;
        tap::read(&output, &mut builder)?;
        if builder.is_known && observed.transcript.is_cut {
            return Err(ReportError::TooLarge);
        }
    }
    Ok(builder.is_known.then_some(builder.report))
}

impl ReportBuilder<'_> {
    pub fn add(&mut self, id: TestId, outcome: Outcome) -> Result<(), ReportError> {
        if self.report.tests.len() == MAX_TESTS {
            return Err(ReportError::TooLarge);
        }
        let plain = self.portable(&id.name);
        let mut name = plain.clone();
        while self.names.contains_key(&name) {
            let count = self.names.entry(plain.clone()).or_default();
            *count += 1;
            name = format!("{plain} #{count}");
        }
        self.names.insert(name.clone(), 1);
        let id = TestId {
            name,
            function: self.portable(&id.function),
            file: id.file.filter(|file| self.observed.tree.has_file(file)),
        };
        self.report.tests.insert(id, outcome);
        self.is_known = true;
        Ok(())
    }

    /// Notes that a known runner took part, and whether it came to all of its tests.
    pub fn ran(&mut self, is_complete: bool) {
        self.is_known = true;
        self.report.load_failed |= !is_complete;
    }

    /// A path as the check saw it, from the project's root. `folder` is where a relative one begins.
    pub fn inside(&self, folder: &str, path: &str) -> Option<String> {
        let full = self.observed.root.join(folder).join(path);
        let mut parts = Vec::new();
        for part in full.strip_prefix(&self.observed.root).ok()? {
            match part.to_str()? {
                ".." => drop(parts.pop()?),
                "." => {}
                part => parts.push(part),
            }
        }
        Some(parts.join("/"))
    }

    /// The beginning of a file.
    pub fn head(folder: &Folder, path: &str) -> io::Result<String> {
        let mut bytes = Vec::new();
        folder
            .open(path)?
            .0
            .take(HEAD_BYTES)
            .read_to_end(&mut bytes)?;
        Ok(decoded(&bytes))
    }

    /// A name without the places at which this one copy lies.
    fn portable(&self, name: &str) -> String {
        let without = |name: &str, place: &Path, instead| {
            let place = place.to_string_lossy();
            name.replace(&format!("{place}{}", std::path::MAIN_SEPARATOR), instead)
        };
        let name = without(name, &self.observed.root, "");
        let mut name = without(&name, &self.observed.temp, "/tmp/");
        name.truncate(name.floor_char_boundary(MAX_NAME_BYTES));
        name
    }

    fn text(&mut self, folder: &Folder, path: &str) -> Result<String, ReportError> {
        let (mut file, size) = folder.open(path)?;
        self.bytes_left = self
            .bytes_left
            .checked_sub(size)
            .ok_or(ReportError::TooLarge)?;
        let mut bytes = Vec::with_capacity(size as usize);
        file.read_to_end(&mut bytes)?;
        Ok(decoded(&bytes))
    }

    fn file(&mut self, folder: &Folder, path: &str) -> Result<(), ReportError> {
        if path.ends_with(".tap") {
            tap::read(&self.text(folder, path)?, self)
        } else if junit::is_report(path, &Self::head(folder, path)?) {
            junit::read(&self.text(folder, path)?, self)
        } else {
            Ok(())
        }
    }

    fn records(&mut self, output: &str) -> Result<(), ReportError> {
        let probe = &self.observed.probe;
        let mut go = go::Runs::default();
        for name in probe.names(RECORDS)? {
            let path = format!("{RECORDS}/{name}");
            match name.rsplit('.').next().unwrap_or_default() {
                "jsonl" => self.text(probe, &path).and_then(|it| self.lines(&it))?,
                "cargo" => cargo::read_record(&self.text(probe, &path)?, self)?,
                "go" => go.package(&self.text(probe, &path)?, self)?,
                "go-status" => go.status(&self.text(probe, &path)?),
                "xml" => self.file(probe, &path)?,
                _ => {}
            }
        }
        go.finish(output, self);
        Ok(())
    }

    fn lines(&mut self, record: &str) -> Result<(), ReportError> {
        let mut is_complete = false;
        // A runner that was killed may have left half a line.
        for line in record.split_inclusive('\n').filter(|it| it.ends_with('\n')) {
            match serde_json::from_str(line).map_err(ReportError::unreadable)? {
                Line::Complete => is_complete = true,
                Line::Test {
                    name,
                    function,
                    file,
                    outcome,
                } => self.add(
                    TestId {
                        name,
                        function,
                        file,
                    },
                    outcome,
                )?,
            }
        }
        self.ran(is_complete);
        Ok(())
    }
}

/// UTF-8, or what a byte order mark says.
fn decoded(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}
