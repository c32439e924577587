//! Asks a model to sum up a history that no longer fits in its context.

use serde_json::Value;

use crate::{clip, model::Message, step::Answer, think::ThinkFilter};

pub const SYSTEM: &str = "You write notes for yourself, to go on with a conversation that is \
                          about to be forgotten.";
const BRIEF: &str = "Write your notes on the conversation above, in its language and in at most \
                     400 words: what was asked and decided, what you found, which files you \
                     changed, and what is left to do. Give the notes alone.";
/// Characters of a tool's arguments or output. The files are still there to be read again.
const TOOL_TEXT: usize = 600;
/// In fewer bytes than this, too little of a history is left to sum up.
const LEAST_ROOM: usize = 1000;

/// How many bytes of a history are shown to the model that sums it up.
#[derive(Clone, Copy)]
pub struct Room(usize);

impl Room {
    pub fn for_history(messages: &[Message]) -> Self {
        Self(transcript(messages).len())
    }

    /// For when that did not fit either.
    pub fn halved(self) -> Option<Self> {
        (self.0 > LEAST_ROOM).then_some(Self(self.0 / 2))
    }
}

/// What is over `room` goes from the middle: the start holds earlier notes, the end the latest work.
pub fn brief(messages: &[Message], Room(room): Room) -> String {
    let mut text = transcript(messages);
    if text.len() > room {
        let start = text.floor_char_boundary(room / 3);
        let end = text.ceil_char_boundary(text.len() - room * 2 / 3);
        text.replace_range(start..end, "\n[…]\n");
    }
    format!("[turn: compact]\n<conversation>\n{text}</conversation>\n\n{BRIEF}")
}

/// The message that takes the history's place, unless the model said nothing.
pub fn notes(answer: &Answer) -> Option<String> {
    let mut filter = ThinkFilter::default();
    let notes = filter.push(&answer.text()) + &filter.finish();
    (!notes.is_empty()).then(|| {
        format!(
            "Your context was full, so these notes of yours replace all that went before, and any \
             work that you have done on the message above. Go on from them, and read less at \
             once.\n\n{notes}"
        )
    })
}

fn transcript(messages: &[Message]) -> String {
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
                add(&call.tool, &clip(&arguments, TOOL_TEXT));
                add("Result", &clip(text, TOOL_TEXT));
            }
        }
    }
    lines
}
