//! What a conversation's boards hold, and how their files are named. The text is not in the log, so
//! that sweeping a board frees it.

pub(crate) mod brief;
mod reading;
mod rules;

use convene_protocol::{BoardFile, Handle, RunId, TaskId, TurnId};
use serde::{Deserialize, Serialize};

/// Agents are asked for about 100.
const MAX_LINES: usize = 150;
const MAX_CHARS: usize = 20_000;
const MAX_TOPIC_CHARS: usize = 40;

/// A file for the engine to put on the run's board, before it stores the events that name it.
#[derive(Clone, Debug, PartialEq)]
pub struct BoardFileText {
    pub name: String,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Board {
    entries: Vec<BoardEntry>,
    /// No number is used twice, also after a sweep.
    last_number: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BoardEntry {
    pub file: BoardFile,
    pub subject: Subject,
    pub number: u32,
    pub revision: u32,
    /// The turn that may still rewrite it.
    pub turn: Option<TurnId>,
}

/// What all revisions of one file have in common.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    /// `None` is the user.
    pub author: Option<Handle>,
    pub task: Option<TaskId>,
    pub role: String,
    pub topic: String,
}

impl Board {
    pub fn files(&self) -> impl DoubleEndedIterator<Item = &BoardFile> {
        self.entries.iter().map(|entry| &entry.file)
    }

    /// The name, number and revision for this subject's next text.
    pub(crate) fn place(&self, subject: &Subject) -> (String, u32, u32) {
        let latest = self.entries.iter().rfind(|entry| entry.subject == *subject);
        let (number, revision) = match latest {
            Some(entry) => (entry.number, entry.revision + u32::from(entry.file.frozen)),
            None => (self.last_number + 1, 1),
        };
        let suffix = match revision {
            1 => String::new(),
            _ => format!("-r{revision}"),
        };
        let Subject { role, topic, .. } = subject;
        let name = format!("{number:02}-{role}-{topic}{suffix}.md");
        (name, number, revision)
    }

    pub(crate) fn put(&mut self, entry: BoardEntry) {
        self.last_number = self.last_number.max(entry.number);
        self.entries
            .retain(|other| other.file.name != entry.file.name);
        self.entries.push(entry);
    }

    /// Freezes the files of the turns that are not `open`.
    pub(crate) fn hand_on(&mut self, is_open: impl Fn(&TurnId) -> bool) {
        for entry in &mut self.entries {
            entry.turn.take_if(|turn| !is_open(turn));
            entry.file.frozen = entry.turn.is_none();
        }
    }

    /// Makes the files this run's own, and forgets those that are gone.
    pub(crate) fn copy_to(
        &mut self,
        run: &RunId,
        read: impl Fn(&BoardFile) -> Option<String>,
    ) -> Vec<BoardFileText> {
        let mut copies = Vec::new();
        self.entries.retain_mut(|BoardEntry { file, .. }| {
            let Some(text) = read(file) else { return false };
            let name = file.name.clone();
            copies.push(BoardFileText { name, text });
            file.run = run.clone();
            true
        });
        copies
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&BoardFile) -> bool) {
        self.entries.retain(|entry| keep(&entry.file));
    }
}

/// Safe in a file's name on every system.
pub(crate) fn slug(topic: &str) -> String {
    let topic = topic.to_lowercase();
    let slug = convene_protocol::text::slug(topic.trim_end_matches(".md"), MAX_TOPIC_CHARS);
    slug.unwrap_or_else(|| "notes".to_owned())
}

/// The refusal is for the model to read.
pub(crate) fn check_length(text: &str) -> Result<(), String> {
    if text.trim().is_empty() {
        Err("Nothing was written: the content is empty.".to_owned())
    } else if text.lines().count() > MAX_LINES || text.chars().count() > MAX_CHARS {
        Err(format!(
            "Nothing was written: keep a file to one topic and about 100 lines ({MAX_LINES} lines and {MAX_CHARS} characters at most). Split it by topic."
        ))
    } else {
        Ok(())
    }
}
