//! The real window and engine under WebDriver, against a scripted model server.
#![cfg(target_os = "linux")]

// Public, because the command line's tests use the parts that these do not.
#[path = "../support"]
pub mod support {
    pub mod process;
    pub mod real;
    pub mod script;
    pub mod stage;
}

#[path = "../agents"]
pub mod agents {
    pub mod programs;
}

mod board;
mod chat;
mod checked_work;
mod desktop;
mod follow_up;
mod going_back;
mod importing;
mod late_replies;
mod launching;
mod limits;
mod outside;
mod page;
mod real;
mod settings;
mod steps;
mod together;
mod tools;
mod whole_path;
