//! JUnit XML, as Maven, Gradle, nextest and many others write it.

use quick_xml::{
    Reader, XmlVersion,
    events::{BytesStart, Event},
};

use super::{Outcome, ReportBuilder, ReportError, TestId};

const MAX_DEPTH: usize = 256;

/// Whether a file is a report, by its first element or by the name that Maven and Gradle give it.
pub(super) fn is_report(path: &str, head: &str) -> bool {
    let mut reader = Reader::from_str(head);
    loop {
        match reader.read_event() {
            Ok(Event::Start(element) | Event::Empty(element)) => {
                return matches!(
                    element.local_name().into_inner(),
                    "testsuites" | "testsuite"
                );
            }
            Ok(Event::Eof) | Err(_) => {
                let name = path.rsplit('/').next().unwrap_or(path);
                return name.starts_with("TEST-")
                    || name.contains("junit")
                    || head.contains("<testsuite");
            }
            Ok(_) => {}
        }
    }
}

struct Case {
    class: String,
    name: String,
    file: String,
    outcome: Outcome,
    /// It stands for a file or class that could not be loaded.
    is_stand_in: bool,
}

pub(super) fn read(text: &str, builder: &mut ReportBuilder) -> Result<(), ReportError> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let (mut depth, mut has_root, mut case) = (0, false, None);
    loop {
        match reader.read_event().map_err(ReportError::unreadable)? {
            Event::Start(_) if depth == MAX_DEPTH => {
                return Err(ReportError::unreadable("too deep"));
            }
            Event::Start(element) => {
                (depth, has_root) = (depth + 1, true);
                match (element.local_name().into_inner(), &mut case) {
                    ("testcase", _) => case = Some(Case::of(&element)),
                    ("failure" | "error", Some(case)) => {
                        case.outcome = Outcome::Failed;
                        case.is_stand_in |= attribute(&element, "message") == "collection failure";
                    }
                    ("skipped", Some(case)) if case.outcome != Outcome::Failed => {
                        case.outcome = Outcome::Skipped;
                        case.is_stand_in |= attribute(&element, "message") == "collection skipped";
                    }
                    ("error", None) => builder.ran(false),
                    _ => {}
                }
            }
            Event::End(element) => {
                depth -= 1;
                if let Some(case) =
                    case.take_if(|_| element.local_name().into_inner() == "testcase")
                {
                    case.add_to(builder)?;
                }
            }
            Event::Eof if depth > 0 || !has_root => {
                return Err(ReportError::unreadable("cut short"));
            }
            Event::Eof => break,
            _ => {}
        }
    }
    builder.ran(true);
    Ok(())
}

impl Case {
    fn of(element: &BytesStart) -> Self {
        let (class, name) = (attribute(element, "classname"), attribute(element, "name"));
        let is_skipped =
            ["notrun", "skipped", "disabled"].contains(&&*attribute(element, "status"));
        Self {
            is_stand_in: name.is_empty() || name == "initializationError",
            file: attribute(element, "file"),
            outcome: if is_skipped {
                Outcome::Skipped
            } else {
                Outcome::Passed
            },
            class,
            name,
        }
    }

    fn add_to(self, builder: &mut ReportBuilder) -> Result<(), ReportError> {
        if self.is_stand_in {
            builder.ran(self.outcome != Outcome::Failed);
            return Ok(());
        }
        let name = match (self.class.as_str(), self.name.as_str()) {
            (class, name) if class.is_empty() || class == name => name.to_owned(),
            (class, name) if name.contains([' ', ':']) => format!("{class} {name}"),
            (class, name) => format!("{class}.{name}"),
        };
        let plain = self.name.split(['(', '[']).next().unwrap_or_default();
        let function = match plain.contains(' ') || plain.is_empty() {
            true => &self.name,
            false => plain.rsplit("::").next().unwrap_or(plain),
        };
        let id = TestId {
            name,
            function: function.to_owned(),
            file: builder.inside("", &self.file),
        };
        builder.add(id, self.outcome)
    }
}

fn attribute(element: &BytesStart, name: &str) -> String {
    let mut attributes = element.attributes();
    let mut attributes = attributes.with_checks(false).map_while(Result::ok);
    let found = attributes.find(|found| found.key.local_name().into_inner() == name);
    let value = found.and_then(|found| found.normalized_value(XmlVersion::Implicit1_0).ok());
    value.unwrap_or_default().into_owned()
}
