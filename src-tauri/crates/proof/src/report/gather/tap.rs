//! The Test Anything Protocol, among whatever else a check prints. A subtest is a part of its test.

use super::{MAX_TESTS, Outcome, ReportBuilder, ReportError, TestId};

/// What one program has printed.
#[derive(Default)]
struct Stream<'a> {
    has_version: bool,
    plan: Option<usize>,
    /// The plan came after the tests, and so ended them.
    is_closed: bool,
    has_bailed: bool,
    tests: Vec<(&'a str, Outcome)>,
}

pub(super) fn read(text: &str, builder: &mut ReportBuilder) -> Result<(), ReportError> {
    let mut stream = Stream::default();
    for line in text.lines().map(str::trim_end) {
        let is_version = line.starts_with("TAP version ");
        let (plan, test) = (plan(line), test(line));
        if is_version
            || (plan.is_some() && stream.plan.is_some())
            || (test.is_some() && stream.is_closed)
        {
            std::mem::take(&mut stream).add_to(builder)?;
        }
        if stream.tests.len() > MAX_TESTS {
            return Err(ReportError::TooLarge);
        }
        stream.has_version |= is_version;
        stream.has_bailed |= line.starts_with("Bail out!");
        stream.is_closed |= plan.is_some() && !stream.tests.is_empty();
        stream.plan = plan.or(stream.plan);
        stream.tests.extend(test);
    }
    stream.add_to(builder)
}

fn plan(line: &str) -> Option<usize> {
    let count = line.strip_prefix("1..")?.split('#').next()?;
    count.trim_end().parse().ok()
}

fn test(line: &str) -> Option<(&str, Outcome)> {
    let (rest, outcome) = match line.strip_prefix("not ok") {
        Some(rest) => (rest, Outcome::Failed),
        None => (line.strip_prefix("ok")?, Outcome::Passed),
    };
    // Go begins the line for a package with "ok" too, and then a tab.
    if !(rest.is_empty() || rest.starts_with(' ')) || rest.starts_with("  \t") {
        return None;
    }
    let rest = rest.trim_start();
    let rest = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    for (at, _) in rest
        .match_indices('#')
        .filter(|it| !rest[..it.0].ends_with('\\'))
    {
        let directive = rest[at + 1..].trim_start().get(..4).unwrap_or_default();
        match directive.to_ascii_lowercase().as_str() {
            "skip" | "todo" => return Some((&rest[..at], Outcome::Skipped)),
            "time" => return Some((&rest[..at], outcome)),
            _ => {}
        }
    }
    Some((rest, outcome))
}

impl Stream<'_> {
    fn add_to(self, builder: &mut ReportBuilder) -> Result<(), ReportError> {
        // A line that happens to begin with "ok" is not yet TAP.
        let has_body = !self.tests.is_empty() || self.has_bailed;
        if !(self.has_version || self.plan.is_some_and(|plan| plan == 0 || has_body)) {
            return Ok(());
        }
        builder.ran(!self.has_bailed && self.plan.is_some_and(|it| it <= self.tests.len()));
        for (index, (title, outcome)) in self.tests.into_iter().enumerate() {
            let title = title.trim();
            let name = match title.strip_prefix('-').unwrap_or(title).trim_start() {
                "" => format!("test {}", index + 1),
                title => title.replace(r"\#", "#").replace(r"\\", r"\"),
            };
            let (function, file) = (name.clone(), None);
            builder.add(
                TestId {
                    name,
                    function,
                    file,
                },
                outcome,
            )?;
        }
        Ok(())
    }
}
