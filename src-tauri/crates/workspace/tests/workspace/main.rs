//! Real git, real commands and the real sandbox, on folders that each test makes for itself.
#![cfg(unix)]

mod apply;
mod branch;
mod commands;
mod dependencies;
mod documents;
mod editing;
mod effort;
mod encodings;
#[cfg(target_os = "linux")]
mod home;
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
#[cfg(target_os = "linux")]
mod sandbox;
mod secrets;
mod snapshot;
mod suggest;
mod support;
mod tools;
mod visits;
