//! The rules of a run. There is no I/O here, no async and no clock.
//!
//! A [`Run`] is a fold over [`Event`]s. [`Run::handle`] takes what the user or a finished job has
//! to say, and returns the events that it decided on; [`Run::jobs`] says what should be happening
//! now. Folding decides nothing, so an old log keeps its meaning when the rules grow.

mod brief;
mod decide;
mod event;
mod input;
mod job;
mod mention;
mod plan;
pub mod reply;
pub mod role;
mod run;
pub mod scope;
mod setup;
pub mod tampering;

pub use decide::Commit;
pub use event::{Applied, Candidate, Event, Logged, Purpose, Span, Turn};
pub use input::{Input, Output, TurnOutput};
pub use job::{Checked, Job, TurnOrder, WriteGuard};
pub use run::{Driver, Run, Spending};
pub use setup::{Carry, Member, Setup};
