//! Real git, real commands and the real sandbox, on folders that each test makes for itself.
#![cfg(unix)]

mod apply;
mod branch;
mod commands;
mod dependencies;
mod documents;
mod effort;
mod encodings;
mod merge;
mod pool;
mod programs;
mod reading;
#[cfg(target_os = "linux")]
mod sandbox;
mod snapshot;
mod suggest;
mod support;
mod tools;
mod visits;
