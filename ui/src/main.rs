//! Convene's front end. It shows what the engine says and asks it to act, with no rules of its own.

#[macro_use]
mod lazy;
#[macro_use]
mod words;

mod app;
mod bridge;
mod chat;
mod command_line;
mod components;
mod dom;
mod format;
mod frame;
mod health;
mod operation;
mod pages;
mod panel;
mod proof;
mod shortcut;
mod status;
mod updates;

fn main() {
    std::panic::set_hook(Box::new(|panic| leptos::logging::error!("{panic}")));
    leptos::mount::mount_to_body(frame::Window);
}
