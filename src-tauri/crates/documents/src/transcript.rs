//! The text of a document as it is gathered, bounded in size.

const MAX_BYTES: usize = 8 << 20;
/// A longer paragraph or row is broken, since ranges are in lines.
const MAX_LINE_BYTES: usize = 4_000;

#[derive(Default)]
pub(crate) struct Transcript {
    text: String,
    line_start: usize,
}

impl Transcript {
    /// Nothing more is taken, so a reader may stop.
    pub fn is_full(&self) -> bool {
        self.text.len() >= MAX_BYTES
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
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

    pub fn finish(mut self) -> String {
        if self.is_full() {
            self.text += "\n[The document goes on, but is too long to read further.]\n";
        }
        self.end_line();
        self.text
    }
}
