//! Hides the `<think>…</think>` with which some models begin, however it is split into pieces.

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";

#[derive(Default)]
pub struct ThinkFilter {
    state: State,
    /// What may yet turn out to be a tag.
    held: String,
    /// What has been hidden since it was last taken.
    thought: String,
}

#[derive(Default, PartialEq)]
enum State {
    #[default]
    Start,
    Thinking,
    /// A tag from here on is part of the answer.
    Answering,
}

impl ThinkFilter {
    /// Returns what can be shown now.
    pub fn push(&mut self, piece: &str) -> String {
        self.held.push_str(piece);
        loop {
            match self.state {
                State::Answering => return std::mem::take(&mut self.held),
                State::Start => {
                    self.held = self.held.trim_start().to_owned();
                    if self.held.starts_with(OPEN) {
                        self.held.drain(..OPEN.len());
                        self.state = State::Thinking;
                    } else if OPEN.starts_with(&self.held) {
                        return String::new();
                    } else {
                        self.state = State::Answering;
                    }
                }
                State::Thinking => {
                    let Some(at) = self.held.find(CLOSE) else {
                        let keep = self.held.len().saturating_sub(CLOSE.len());
                        self.thought
                            .extend(self.held.drain(..self.held.floor_char_boundary(keep)));
                        return String::new();
                    };
                    self.thought += &self.held[..at];
                    self.held.drain(..at + CLOSE.len());
                    self.state = State::Start;
                }
            }
        }
    }

    pub fn take_thought(&mut self) -> String {
        std::mem::take(&mut self.thought)
    }

    pub fn finish(self) -> String {
        match self.state {
            State::Thinking => String::new(),
            _ => self.held,
        }
    }
}
