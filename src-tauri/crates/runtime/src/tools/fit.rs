//! Shortens a tool's result to what a model's context has room for.

use super::catalog::{Job, Tool, Work};
use crate::step::{Call, Outcome};

/// Less than this would tell a model nothing.
const LEAST_ROOM: usize = 500;

/// `room` is in bytes. The user's answers stay whole.
pub fn fit(outcome: &mut Outcome, call: &Call, room: usize) {
    let room = room.max(LEAST_ROOM);
    if outcome.from_user || outcome.text.len() <= room {
        return;
    }
    let reads = call.tool == Tool::ReadFile.name() && !outcome.failed;
    outcome.text = match Tool::ReadFile.read(&call.arguments) {
        Ok(Job::Work(Work::Read { first, .. })) if reads => {
            first_lines(&outcome.text, first.unwrap_or(1).max(1), room)
        }
        _ => both_ends(&outcome.text, room),
    };
}

fn first_lines(text: &str, first: usize, room: usize) -> String {
    let start = &text[..text.floor_char_boundary(room)];
    let (shown, what) = match start.rsplit_once('\n') {
        Some((lines, _)) => (lines, "Cut"),
        None => (start, "This line was cut"),
    };
    let next = first.saturating_add(shown.split('\n').count());
    format!(
        "{shown}\n[{what} to fit your context. To read on, call read_file with first_line {next}.]"
    )
}

/// A command's verdict comes last.
fn both_ends(text: &str, room: usize) -> String {
    let start = text.floor_char_boundary(room / 2);
    let end = text.ceil_char_boundary(text.len() - room / 2);
    format!(
        "{}\n[{} bytes were left out to fit your context. To see them, ask for less: a narrower \
         path or pattern, or a command that filters its output.]\n{}",
        &text[..start],
        end - start,
        &text[end..]
    )
}
