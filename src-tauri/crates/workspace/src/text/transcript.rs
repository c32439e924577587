//! The text of a document as it is gathered, bounded in size and in time.

use std::time::Instant;

use super::Unreadable;

const MAX_BYTES: usize = 8 << 20;
/// A longer paragraph or row is broken, since ranges are in lines.
const MAX_LINE_BYTES: usize = 4_000;

pub(super) struct Transcript {
    text: String,
    line_start: usize,
    pub deadline: Instant,
}

impl Transcript {
    pub fn new(deadline: Instant) -> Self {
        Self {
            text: String::new(),
            line_start: 0,
            deadline,
        }
    }

    /// A reader asks this at every step, and stops when it fails.
    pub fn go_on(&self) -> Result<(), Unreadable> {
        if self.is_full() || Instant::now() >= self.deadline {
            return Err(Unreadable::TooLarge);
        }
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.text.len() >= MAX_BYTES
    }

    pub fn push(&mut self, text: &str) {
        for c in text.chars() {
            if self.is_full() {
                return;
            }
            let length = self.text.len() - self.line_start;
            if c == '\n' || length >= MAX_LINE_BYTES {
                self.text.push('\n');
                self.line_start = self.text.len();
            }
            if !c.is_control() || c == '\t' {
                self.text.push(c);
            }
        }
    }

    pub fn last(&self) -> Option<char> {
        self.text.chars().next_back()
    }

    pub fn end_line(&mut self) {
        if self.line_start < self.text.len() {
            self.push("\n");
        }
    }

    /// A line of ours among the document's.
    pub fn note(&mut self, note: &str) {
        self.end_line();
        self.push(&format!("[{note}]\n"));
    }

    pub fn finish(mut self, outcome: Result<(), Unreadable>) -> Result<String, Unreadable> {
        if self.is_full() {
            self.text += "\n[The document goes on, but is too long to read further.]\n";
            return Ok(self.text);
        }
        self.end_line();
        outcome.map(|()| self.text)
    }
}
