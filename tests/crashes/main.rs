//! The real `convene` program, killed, starved of disk space and given damaged data.
#![cfg(target_os = "linux")]

// Public, because the other tests use the parts that these do not.
#[path = "../support"]
pub mod support {
    pub mod process;
    pub mod script;
    pub mod stage;
}
#[path = "../engine/desk.rs"]
#[allow(hidden_glob_reexports, reason = "public for the same reason")]
pub mod desk;

mod children;
mod damage;
mod formats;
mod full_disk;
mod pending;
mod project;
mod record;
mod seeded;
