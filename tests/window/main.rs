//! The real window and engine under WebDriver, against a scripted model server.
#![cfg(target_os = "linux")]

// Public, because the command line's tests use the parts that these do not.
#[path = "../support"]
pub mod support {
    pub mod calc;
    pub mod gitea;
    pub mod process;
    pub mod real;
    pub mod script;
    pub mod stage;
}

#[path = "../agents"]
pub mod agents {
    pub mod programs;
}

mod access;
mod amending;
mod attaching;
mod board;
mod bus;
mod calc;
mod changes;
mod chat;
mod checked_work;
mod closing;
mod composer;
mod correcting;
mod desktop;
mod documents;
mod drafts;
mod eval;
mod every_page;
mod evidence;
mod finding;
mod first_start;
mod follow_up;
mod forges;
mod going_back;
mod importing;
mod keeping;
mod keyboard;
mod late_replies;
mod launching;
mod limits;
mod long_chats;
mod looking_back;
mod needs;
mod notifying;
mod outside;
mod page;
mod parts;
mod real;
mod settings;
mod side_by_side;
mod steps;
mod together;
mod tools;
mod trying;
mod turns;
mod verdicts;
mod verifying;
mod whole_path;
mod workbench;
