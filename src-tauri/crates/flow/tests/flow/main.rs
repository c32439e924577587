//! The rules, tested as data: inputs go in, and events, jobs and views come out.

mod addressing;
mod amendments;
mod attention;
mod bench;
mod board;
mod discussion;
mod execution;
mod limits;
mod planning;
mod proof;
mod properties;
mod recovery;
mod replies;
mod result;
mod retrying;
mod roundtable;
mod routing;
mod scopes;
mod talk;
mod timeline;
