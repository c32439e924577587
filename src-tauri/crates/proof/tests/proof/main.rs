//! Real projects, real test runners and the real sandbox.

mod build_failures;
mod cargo;
mod clean;
mod go;
mod javascript;
mod lines;
mod python;
mod reports;
#[path = "../../../../../tests/support/runners.rs"]
mod runners;
mod support;
mod verdicts;
