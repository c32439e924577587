//! What the runtimes of outside agents share: their record, and our rules for what they may do.

mod journal;
mod policy;

pub use journal::Journal;
pub use policy::Policy;

pub use crate::model::tokens_in;
