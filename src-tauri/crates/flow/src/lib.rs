//! The rules of a run. There is no I/O here, no async and no clock.
//!
//! A [`Run`] is a fold over [`Event`]s. [`Run::handle`] takes what the user or a finished job has
//! to say, and returns the events that it decided on; [`Run::jobs`] says what should be happening
//! now. Folding decides nothing, so an old log keeps its meaning when the rules grow.

mod board;
mod brief;
mod command;
mod decide;
pub mod design;
mod event;
pub mod guide;
mod input;
mod job;
mod links;
mod mention;
mod plan;
pub mod query;
pub mod reply;
pub mod role;
mod roundtable;
mod run;
pub mod scope;
mod setup;
mod talk;
mod turn;

pub use board::BoardFileText;
pub use decide::Commit;
pub use event::{Applied, Candidate, Event, Logged, Span};
pub use input::{Attached, Input, InputKind, Output, Said, Thread, TurnOutput};
pub use job::{Checked, Job, Lift, Limit, TurnOrder, WriteGuard};
pub use run::{Driver, Run, Spending, ToApply};
pub use setup::{Carry, Member, Reserve, Setup};
pub use turn::{Purpose, Turn};
