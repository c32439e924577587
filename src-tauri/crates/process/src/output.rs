//! The head and tail of what a command prints, without terminal codes, in bounded memory.

use std::{collections::VecDeque, io, time::Duration};

use tokio::{
    io::{AsyncRead, AsyncReadExt},
    sync::watch,
};

const HEAD_BYTES: usize = 6_000;
/// Test runners put the verdict last.
const TAIL_BYTES: usize = 18_000;
/// Also kept beside each cut until the output is redacted, since a part of a secret is not recognized.
const MARGIN_BYTES: usize = 8_000;
const LAST_BYTES: usize = 4_000;
/// How long output is awaited from something that has slipped away from its process group.
pub(crate) const LAST_WORDS: Duration = Duration::from_secs(1);
const ESCAPE: u8 = 0x1b;
const BELL: u8 = 0x07;
/// Printed just before the command itself begins.
const START_OF_TEXT: u8 = 0x02;

/// What a command has printed, from its beginning.
#[derive(Debug, Default)]
pub struct Transcript {
    pub bytes: Vec<u8>,
    /// It went on past [`Self::MAX_BYTES`].
    pub is_cut: bool,
}

impl Transcript {
    pub const MAX_BYTES: usize = 16 << 20;
    /// A result has no more of it than this.
    pub const SHOWN_BYTES: usize = HEAD_BYTES + TAIL_BYTES;
}

#[derive(Default)]
pub struct Output {
    pub transcript: Option<Transcript>,
    /// Is given all that this is, for a watcher.
    pub echo: Option<watch::Sender<Output>>,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    left_out: u64,
    lines: usize,
    within: EscapeState,
    pub(crate) has_begun: bool,
}

/// How far into a terminal code the stream is.
#[derive(Clone, Copy, Default)]
enum EscapeState {
    #[default]
    Text,
    /// Just after a carriage return.
    Return,
    Escape,
    Sequence,
    Title,
}

impl Output {
    /// A transcript is the output as it was, neither clipped nor redacted.
    pub fn new(with_transcript: bool) -> Self {
        Self {
            transcript: with_transcript.then(Transcript::default),
            ..Self::default()
        }
    }

    /// Reads to the end. Nothing is lost if this is cancelled and called again.
    pub(crate) async fn read(&mut self, pipe: &mut (impl AsyncRead + Unpin)) -> io::Result<()> {
        let mut buffer = vec![0; 16 << 10];
        loop {
            match pipe.read(&mut buffer).await? {
                0 => return Ok(()),
                count => self.push(&buffer[..count]),
            }
            // A command that never stops printing must not keep its time-out from being seen.
            tokio::task::yield_now().await;
        }
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|byte| self.take(*byte));
        if let Some(echo) = &self.echo {
            echo.send_modify(|output| output.push(bytes));
        }
    }

    fn take(&mut self, byte: u8) {
        self.has_begun |= byte == START_OF_TEXT;
        self.within = match (self.within, byte) {
            (_, ESCAPE) => EscapeState::Escape,
            (_, b'\n') => self.keep(byte),
            (EscapeState::Escape, b'[') => EscapeState::Sequence,
            (EscapeState::Escape, b']') => EscapeState::Title,
            (EscapeState::Escape, 0x20..=0x2f) => EscapeState::Escape,
            (EscapeState::Escape, _)
            | (EscapeState::Sequence, 0x40..=0x7e)
            | (EscapeState::Title, BELL) => EscapeState::Text,
            (EscapeState::Sequence | EscapeState::Title, _) => self.within,
            (_, b'\r') => EscapeState::Return,
            (_, 0..=8 | 11..=31) => self.within,
            (EscapeState::Return, _) => {
                self.keep(b'\n');
                self.keep(byte)
            }
            (EscapeState::Text, _) => self.keep(byte),
        };
    }

    fn keep(&mut self, byte: u8) -> EscapeState {
        self.lines += usize::from(byte == b'\n');
        match &mut self.transcript {
            Some(all) if all.bytes.len() < Transcript::MAX_BYTES => all.bytes.push(byte),
            Some(all) => all.is_cut = true,
            None => {}
        }
        if self.head.len() < HEAD_BYTES + MARGIN_BYTES {
            self.head.push(byte);
        } else {
            if self.tail.len() == TAIL_BYTES + MARGIN_BYTES {
                self.tail.pop_front();
                self.left_out += 1;
            }
            self.tail.push_back(byte);
        }
        EscapeState::Text
    }

    /// The very end, short enough for an error message.
    pub fn last_words(&self) -> String {
        let kept = self.head.iter().chain(&self.tail);
        let earlier = (self.head.len() + self.tail.len()).saturating_sub(LAST_BYTES);
        // Half a character at the cut would have its line read in another encoding.
        let is_continuation = |byte: &&u8| earlier > 0 && **byte & 0xc0 == 0x80;
        let last = Vec::from_iter(kept.skip(earlier).skip_while(is_continuation).copied());
        convene_documents::decode_lines(&last).trim().to_owned()
    }

    /// How many lines have ended.
    pub fn lines(&self) -> usize {
        self.lines
    }

    /// A copy without the line that is still being printed, which could hold half a secret.
    pub fn whole_lines(&self) -> Self {
        let mut copy = self.copy();
        let mut backwards = self.head.iter().chain(&self.tail).rev();
        let kept = self.head.len() + self.tail.len();
        let unfinished = backwards.position(|byte| *byte == b'\n').unwrap_or(kept);
        copy.tail
            .truncate(self.tail.len().saturating_sub(unfinished));
        if self.left_out == 0 {
            copy.head.truncate(kept - unfinished);
        }
        copy
    }

    pub(crate) fn copy(&self) -> Self {
        Self {
            head: self.head.clone(),
            tail: self.tail.clone(),
            left_out: self.left_out,
            lines: self.lines,
            ..Self::default()
        }
    }

    /// The text after the first `seen` lines, and how many lines there are.
    pub fn text_after(self, seen: usize, text_of: impl Fn(&[u8]) -> String) -> (String, usize) {
        let last = self.tail.back().or(self.head.last());
        let lines = self.lines + usize::from(last.is_some_and(|byte| *byte != b'\n'));
        let text = self.text(text_of);
        let new = text
            .split_inclusive('\n')
            .rev()
            .take(lines.saturating_sub(seen));
        // Where lines were left out, counting from the end would reach into those that were seen.
        let old = text
            .split_inclusive('\n')
            .take(seen)
            .take_while(|it| !it.starts_with("[… "));
        let start = (text.len() - new.map(str::len).sum::<usize>()).max(old.map(str::len).sum());
        (text[start..].to_owned(), lines)
    }

    pub fn text(mut self, text_of: impl Fn(&[u8]) -> String) -> String {
        let (head, tail, margin) = if self.left_out == 0 {
            self.head.extend(self.tail);
            let mut head = text_of(&self.head);
            if head.len() <= HEAD_BYTES + TAIL_BYTES {
                return head;
            }
            let tail = head.split_off(head.floor_char_boundary(HEAD_BYTES));
            (head, tail, 0)
        } else {
            // The rest of a character that was cut would pass for another encoding. It is in the margin.
            let is_cut = |byte: &&mut u8| (0x80..0xc0).contains(&**byte);
            (self.tail.iter_mut().take(3).take_while(is_cut)).for_each(|byte| *byte = b' ');
            let tail = text_of(self.tail.make_contiguous());
            (text_of(&self.head), tail, MARGIN_BYTES)
        };
        let end = head.floor_char_boundary(head.len().saturating_sub(margin).min(HEAD_BYTES));
        let start = tail.ceil_char_boundary(tail.len().saturating_sub(TAIL_BYTES).max(margin));
        let left_out = self.left_out + (head.len() - end + start) as u64;
        let (head, tail) = (&head[..end], &tail[start..]);
        format!("{head}\n[… {left_out} bytes left out …]\n{tail}")
    }
}
