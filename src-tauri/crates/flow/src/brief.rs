//! The text that agents are sent, as paragraphs and sections. Each feature writes its own part.

use convene_protocol::TaskId;

use crate::{Member, Run, reply::Marker, task::TaskRun};

/// The greatest length of one member's words, as another is told them.
pub const MAX_NOTE_CHARS: usize = 8_000;

pub const SHOW_FINDINGS: &str = "A finding may have a \"command\": a shell line that fails because of the fault. The app runs it \
in a clean copy, without your files.";

/// Paragraphs under a first line that names the turn.
pub struct Brief(pub Vec<String>);

impl Brief {
    pub fn new(kind: &str, task: Option<&TaskId>) -> Self {
        Self(vec![match task {
            Some(task) => format!("[turn: {kind} {}]", task.planned()),
            None => format!("[turn: {kind}]"),
        }])
    }

    pub fn say(&mut self, text: impl Into<String>) {
        self.0.push(text.into());
    }

    pub fn section(&mut self, title: &str, text: &str) {
        if !text.is_empty() {
            self.say(format!("## {title}\n{text}"));
        }
    }

    pub fn list<T: AsRef<str>>(&mut self, title: &str, items: impl IntoIterator<Item = T>) {
        self.section(title, &bullets(items));
    }

    pub fn end(mut self, marker: Option<Marker>) -> String {
        if let Some(marker) = marker {
            self.say(format!(
                "End your reply with this marker and one JSON object:\n{marker}: {}",
                marker.shape()
            ));
        }
        self.0.join("\n\n")
    }
}

pub fn progress(brief: &mut Brief, run: &Run) {
    let line = |task: &TaskRun| format!("{}: {}", task.heading(), <&str>::from(task.state()));
    brief.list("Tasks", run.tasks.iter().map(line));
}

pub fn describe(member: &Member) -> String {
    let access = if member.can_write() {
        "writes"
    } else {
        "reads only"
    };
    format!("{}: {}, {access}", member.handle, member.role_name())
}

pub fn bullets<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let lines = items.into_iter().map(|item| format!("- {}", item.as_ref()));
    Vec::from_iter(lines).join("\n")
}

/// A model is told plainly that there was more.
pub(crate) fn clip(text: &str, limit: usize) -> String {
    convene_protocol::text::clip_with(text, limit, " [cut]")
}

/// The items with commas between them, cut at `limit`.
pub(crate) fn listed(items: &[String], limit: usize) -> String {
    clip(&items.join(", "), limit)
}
