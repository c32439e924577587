//! What Linux, macOS and Windows do differently.
//!
//! Code that compiles on only some of them belongs here, because this crate is small enough for
//! `scripts/check-platforms` to type-check for all three on any one. Other crates use `cfg!`.

mod blocking;
#[cfg(feature = "desktop")]
pub mod clipboard;
#[cfg(feature = "desktop")]
pub mod desktop;
pub mod files;
pub mod namespace;
pub mod process;
pub mod restrict;
pub mod signals;
pub mod token;

pub use blocking::block_in_place;
