//! With NVIDIA's driver, WebKitGTK shows a blank window or crashes unless a variable is set.
//! The same variables slow other hardware down badly, so they are set for that driver alone.

use std::{env, os::unix::process::CommandExt, path::Path, process::Command};

pub fn avoid_blank_window() {
    let variable = match env::var_os("WAYLAND_DISPLAY") {
        Some(_) => "__NV_DISABLE_EXPLICIT_SYNC",
        None => "WEBKIT_DISABLE_DMABUF_RENDERER",
    };
    if env::var_os(variable).is_some() || !Path::new("/sys/module/nvidia").exists() {
        return;
    }
    // Starting over is the safe way for a process to change its own environment.
    let error = match env::current_exe() {
        Ok(program) => Command::new(program)
            .args(env::args_os().skip(1))
            .env(variable, "1")
            .exec(),
        Err(error) => error,
    };
    eprintln!("{variable}=1: {error}");
}
