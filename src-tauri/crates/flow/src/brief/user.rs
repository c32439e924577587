//! What comes with a user's message: a thread, files, images, and what a command asks for.

use convene_protocol::Handle;
use convene_protocol::text::fenced;

use super::{Brief, clip};
use crate::{
    Attached, Purpose, Run, Thread,
    event::{Inspected, Stage},
};

const QUOTE_CHARS: usize = 1_500;
/// Of a file that is whole on the board, and of one for an agent that has no board to read.
const EXCERPT_CHARS: usize = 6_000;
const WITHOUT_BOARD_CHARS: usize = 100_000;

pub(super) const DESCRIBE: &str = "Describe the attached image for teammates who cannot see it, so that they can \
work on the goal from your words alone. Copy all text in it exactly.";

const INSPECT: &str = "Review this for the user. Your copy of the project holds it. Keep critical and major for what \
would hurt a user. With nothing to say, give an empty list.";

pub(crate) const RUN_TESTS: &str =
    "Run the project's tests. Report what passes, what fails, and why.";

pub(crate) fn in_thread(thread: &Thread, text: &str) -> String {
    let author = thread
        .author
        .as_ref()
        .map_or("this".to_owned(), |it| format!("@{it}"));
    let quote = clip(&thread.quote, QUOTE_CHARS).replace('\n', "\n> ");
    format!("In reply to {author}:\n> {quote}\n\n{text}")
}

pub(crate) fn attached(Attached { attachment, text }: &Attached, on_board: Option<&str>) -> String {
    let (limit, place) = match on_board {
        Some(name) => (
            EXCERPT_CHARS,
            format!(", which is whole on the board as {name}"),
        ),
        None => (WITHOUT_BOARD_CHARS, String::new()),
    };
    format!(
        "The user attached {}{place}:\n{}",
        attachment.name,
        fenced(&clip(text, limit))
    )
}

pub(super) fn pictures(brief: &mut Brief, run: &Run, agent: &Handle, purpose: &Purpose) {
    let sees = run
        .setup
        .member(agent)
        .is_some_and(|member| member.sees_images);
    let notes = if purpose.takes_inbox() {
        run.inbox(agent)
    } else {
        &[]
    };
    for picture in run
        .pictures_for(purpose, notes)
        .into_iter()
        .filter_map(|at| run.memory.pictures.get(at))
    {
        let title = format!("The user's image {}", picture.image.name);
        match &picture.description {
            _ if sees => brief.section(&title, "It is attached."),
            Some(words) => {
                brief.section(&format!("{title}, as the interpreter describes it"), words)
            }
            None => brief.section(&title, "You cannot see it. Say so if that matters."),
        }
    }
}

pub(super) fn inspection(brief: &mut Brief, run: &Run) {
    match &run.stage {
        Stage::Inspect {
            subject: Some(Inspected::Patch(patch)),
            ..
        } => {
            brief.section(
                "The uncommitted changes in the user's folder",
                &fenced(patch),
            );
        }
        Stage::Inspect {
            subject: Some(Inspected::Request(text)),
            ..
        } => brief.section("The user wants reviewed", text),
        _ => {}
    }
    brief.section("Now", INSPECT);
}
