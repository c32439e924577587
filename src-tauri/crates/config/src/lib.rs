//! The files in which people describe teams, agents and skills.
//!
//! Reading one runs nothing that it names. A fault is reported with its file, line and cause.

pub mod agent_file;
pub mod skills;
pub mod team_file;
