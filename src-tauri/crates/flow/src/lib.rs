//! The rules of a run. There is no I/O here, no async and no clock.
//!
//! A [`Run`] is a fold over [`Event`]s. [`Run::handle`] takes what the user or a finished job has
//! to say, and returns the events that it decided on; [`Run::jobs`] says what should be happening
//! now. Folding decides nothing, so an old log keeps its meaning when the rules grow.
//!
//! Each feature is a module. Its own file has its state, and knows nothing of the run; its children
//! have its rules and its briefs.

mod acceptance;
mod baseline;
mod board;
mod brief;
mod conversation;
mod discussion;
mod event;
pub mod guide;
mod input;
mod job;
mod links;
mod message;
mod notes;
mod plan;
mod proof;
pub mod query;
pub mod reply;
mod request;
mod result;
pub mod review;
mod review_progress;
pub mod role;
mod roundtable;
mod rules;
mod run;
pub mod scope;
mod setup;
pub mod shipment;
mod stage;
mod summary;
mod talk;
mod task;
mod turn;

use convene_protocol::FileChange;

pub use acceptance::{BlindTrial, Joined, TestRun};
pub use board::BoardFileText;
pub use conversation::{Conversation, Footprint, Handback};
pub use event::{Event, Logged};
pub use input::{
    Attached, Input, InputKind, Merged, Output, ResultAction, Thread, TurnOutput, UserMessage,
};
pub use job::{BlindJob, Checked, Escalation, Job, Limit, TurnOrder, WriteGuard};
pub use notes::check_note;
pub use plan::design;
pub use result::{Applied, Span, ToApply};
pub use review_progress::ReviewProgress;
pub use rules::Commit;
pub use run::{Driver, Run, Spending};
pub use setup::{Member, Reserve, Setup, check_settings};
pub use task::{Candidate, TaskEvent};
pub use turn::{Purpose, Turn};

/// Appends those items that the list does not have.
fn add_new(list: &mut Vec<String>, more: impl IntoIterator<Item = String>) {
    for item in more {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

fn paths_of<'a>(files: impl IntoIterator<Item = &'a FileChange>) -> Vec<String> {
    files.into_iter().map(|file| file.path.clone()).collect()
}
