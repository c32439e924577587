//! The rules, tested as data: inputs go in, and events, jobs and views come out.

mod bench;
mod discussion;
mod execution;
mod planning;
mod properties;
mod recovery;
mod replies;
mod result;
mod scopes;
