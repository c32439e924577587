//! The real `convene` program, against a scripted model server.

// Public, because the window's tests use the parts that these do not.
#[path = "../support"]
pub mod support {
    pub mod calc;
    pub mod gitea;
    pub mod process;
    pub mod real;
    pub mod runners;
    pub mod script;
    pub mod stage;
}

#[cfg(target_os = "linux")]
mod access;
mod advice;
mod agent_files;
mod arguments;
mod cost;
mod eval;
mod export;
mod export_properties;
mod fixture;
mod folders;
#[cfg(unix)]
mod forges;
mod import;
#[cfg(unix)]
mod login_shell;
mod notes;
mod outcomes;
mod progress;
mod proof;
#[path = "../support/proxy.rs"]
mod proxy;
mod race;
mod real;
mod results;
mod resuming;
mod reviewing;
mod systems;
mod team_file;
mod team_file_properties;
#[cfg(target_os = "linux")]
mod terminal;
mod text_calls;
mod together;
mod trouble;
mod verify;
#[cfg(target_os = "linux")]
mod workbench;
