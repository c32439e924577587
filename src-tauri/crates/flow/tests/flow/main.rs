//! The rules, tested as data: inputs go in, and events, jobs and views come out.

mod acceptance;
mod addressing;
mod amendments;
mod attention;
mod bench;
mod board;
mod discussion;
mod execution;
mod limits;
mod moving_up;
mod notes;
mod planning;
mod proof;
mod properties;
mod race;
mod recovery;
mod replies;
mod result;
mod retrying;
mod roundtable;
mod routing;
mod scopes;
mod talk;
mod thrift;
mod timeline;
