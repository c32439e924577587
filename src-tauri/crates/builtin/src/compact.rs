//! When and how a model is asked to sum up a history that outgrows its context.

use convene_agent::{Message, step::Answer, tokens_in};
use convene_protocol::text::clip;
use serde_json::Value;

use crate::think::ThinkFilter;

pub const SYSTEM: &str = "You write notes for yourself, to go on with a conversation that is \
                          about to be forgotten.";
const BRIEF: &str = "Write your notes on the conversation above, in its language and in at most \
                     400 words: what was asked and decided, what you found, which files you \
                     changed, and what is left to do. Give the notes alone.";
/// Characters of a tool's arguments or output. The files are still there to be read again.
const TOOL_TEXT: usize = 600;
/// In fewer bytes than this, too little of a history is left to sum up.
const LEAST_ROOM: usize = 1000;
/// For a repair turn's last reply, where the size of the context is not known.
const REPLY_ROOM: usize = 4000;
/// For notes of the length that is asked for.
const NOTES_ROOM: usize = 3000;

/// How a session stands to its model's context.
pub struct Load {
    pub size: Option<u64>,
    /// Bytes of the next request.
    pub bytes: usize,
    /// Bytes of it that compacting would leave.
    pub lasting: usize,
    /// The same without notes, which new ones replace.
    pub kept: usize,
    /// Tokens, going by the provider's last count.
    pub measured: Option<u64>,
}

impl Load {
    /// Whether the context is four fifths full, which leaves room for an answer. It has to free a fifth, or a long
    /// brief would have the history compacted at every step.
    pub fn is_due(&self) -> bool {
        let used = self.measured.unwrap_or(0).max(tokens_in(self.bytes));
        let lasting = tokens_in(self.lasting);
        self.bytes > self.lasting
            && self.size.is_some_and(|size| {
                lasting < size && used >= size - size / 5 && used - lasting >= size / 5
            })
    }

    /// Bytes that can be spared for the notes and the latest work. A size by which the refused
    /// request should have fitted is wrong, and counts as unknown.
    pub fn spare(&self, repair: bool) -> usize {
        match self.size.filter(|_| self.is_due()) {
            Some(size) => safe_bytes(size).saturating_sub(self.kept),
            None if repair => REPLY_ROOM,
            None => 0,
        }
    }
}

/// Bytes: a quarter of the context, or down to a sixteenth where more would not outlast a
/// compaction, which leaves `kept` bytes and the notes.
pub fn room_for_results(size: u64, kept: usize) -> usize {
    let quarter = safe_bytes(size) / 2;
    let spare = safe_bytes(size).saturating_sub(kept + NOTES_ROOM);
    spare.clamp(quarter / 4, quarter)
}

/// Half of a context in prose, and still under three quarters in dense code.
fn safe_bytes(size: u64) -> usize {
    usize::try_from(size * 2).unwrap_or(usize::MAX)
}

/// How many bytes of a history are shown to the model that sums it up.
#[derive(Clone, Copy)]
pub struct HistoryBudget(usize);

impl HistoryBudget {
    pub fn for_history(messages: &[Message], size: Option<u64>) -> Self {
        let whole = transcript(messages, TOOL_TEXT).len();
        Self(size.map_or(whole, |size| whole.min(safe_bytes(size))))
    }

    /// The same with half the room, for when that did not fit either.
    pub fn halved(self) -> Option<Self> {
        (self.0 > LEAST_ROOM).then_some(Self(self.0 / 2))
    }
}

/// What is over `room` goes from the middle: the start holds earlier notes, the end the latest work.
pub fn brief(messages: &[Message], HistoryBudget(room): HistoryBudget) -> String {
    let mut text = transcript(messages, TOOL_TEXT);
    if text.len() > room {
        let start = text.floor_char_boundary(room / 3);
        let end = text.ceil_char_boundary(text.len() - room * 2 / 3);
        text.replace_range(start..end, "\n[…]\n");
    }
    format!("[turn: compact]\n<conversation>\n{text}</conversation>\n\n{BRIEF}")
}

/// Something has been answered since the last notes, and new ones could be shorter.
pub fn is_worthwhile(history: &[Message]) -> bool {
    history.iter().any(Message::is_answer)
        && history.iter().map(Message::bytes).sum::<usize>() > LEAST_ROOM
}

/// Like [`notes`], but between turns, where no work is under way.
pub fn notes_on_request(answer: &Answer) -> Option<String> {
    let notes = said(answer);
    (!notes.is_empty())
        .then(|| format!("These notes of yours replace all that went before.\n\n{notes}"))
}

fn said(answer: &Answer) -> String {
    let mut filter = ThinkFilter::default();
    filter.push(&answer.text()) + &filter.finish()
}

/// The message that takes the history's place, unless the model said nothing.
pub fn notes(answer: &Answer, history: &[Message], spare: usize) -> Option<String> {
    let notes = said(answer);
    let latest = latest(history).filter(|latest| notes.len() + latest.len() <= spare);
    let latest = latest.unwrap_or_default();
    (!notes.is_empty()).then(|| {
        format!(
            "Your context was full, so these notes of yours replace all that went before, and any \
             work that you have done on the message above. Go on from them, and read less at \
             once.\n\n{notes}{latest}"
        )
    })
}

/// The last answer and what its calls returned: a repair is about the one, and the model has not
/// yet seen the other.
fn latest(history: &[Message]) -> Option<String> {
    let at = history.iter().rposition(Message::is_answer)?;
    let is_result = |message: &&Message| matches!(message, Message::Result { .. });
    let results = history[at + 1..].iter().take_while(is_result).count();
    let text = transcript(&history[at..=at + results], usize::MAX);
    Some(format!("\n\nYour last step, word for word:\n{text}"))
}

fn transcript(messages: &[Message], tool_text: usize) -> String {
    let mut lines = String::new();
    let mut add = |who: &str, text: &str| {
        if !text.is_empty() {
            lines.extend([who, ": ", text, "\n"]);
        }
    };
    for message in messages {
        match message {
            Message::User(text) => add("User", text),
            Message::Answer(answer) => add("You", &answer.text()),
            Message::Result { call, text, .. } => {
                let arguments = Value::from(call.arguments.clone()).to_string();
                add(&call.tool, &clip(&arguments, tool_text));
                add("Result", &clip(text, tool_text));
            }
        }
    }
    lines
}
