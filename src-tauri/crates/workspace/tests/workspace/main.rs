//! Real git, real commands and the real sandbox, on folders that each test makes for itself.

mod apply;
#[cfg(target_os = "linux")]
mod background;
mod branch;
#[cfg(target_os = "linux")]
mod browser;
mod commands;
mod dependencies;
mod documents;
mod editing;
#[cfg(unix)]
mod effort;
mod encodings;
mod git;
#[cfg(target_os = "linux")]
mod home;
mod installs;
#[cfg(target_os = "linux")]
mod landlock;
mod left_out;
#[cfg(target_os = "linux")]
mod limits;
mod lock_files;
mod merge;
mod moves;
#[cfg(target_os = "linux")]
mod network;
mod pool;
mod programs;
mod prune;
mod reading;
mod revisions;
mod rules;
#[cfg(target_os = "linux")]
mod sandbox;
mod secrets;
mod snapshot;
mod suggest;
mod support;
mod tools;
mod visits;
