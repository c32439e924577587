//! What an agent is told of a teammate's question or message.

use convene_protocol::RequestId;

use super::Letter;
use crate::{
    Run,
    brief::{Brief, progress},
};

const ANSWER: &str = "Answer your teammate, who is waiting. You can read the project as the finished tasks \
have left it, but not your teammate's unfinished work, and you cannot change it.";

const WAKE: &str = "Read what your teammates have written. Only if one needs something from you, answer with \
message_send; never just to agree or to thank. Then say in a line what you did. You cannot change the project in this turn.";

pub(crate) fn question(brief: &mut Brief, run: &Run, call: &RequestId) {
    if let Some(asked) = run.talk.consultation(call) {
        brief.section(&format!("@{} asks", asked.from), &asked.question);
    }
    brief.section("Now", ANSWER);
}

pub fn wake(brief: &mut Brief, run: &Run) {
    progress(brief, run);
    brief.section("Now", WAKE);
}

pub(crate) fn letter(letter: &Letter) -> String {
    let (from, text) = (&letter.from, &letter.text);
    let thread = letter.thread.as_ref().map(|id| format!(", in thread {id}"));
    let thread = thread.unwrap_or_default();
    format!("## Message from @{from}{thread} (a teammate, not the user)\n{text}")
}
