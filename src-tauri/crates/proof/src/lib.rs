//! Finds out whether a change's checks could have failed. It needs no team and no model.

pub mod lab;
pub mod mutants;
pub mod report;
pub mod source;
mod syntax;
