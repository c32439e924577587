use std::{
    env,
    ffi::{c_int, c_void},
    mem,
    os::unix::process::CommandExt,
    path::Path,
    process::Command,
    ptr::null_mut,
};

use libloading::Library;
use notify_rust::{Hint, Notification, error::Result};

use super::Alert;

/// Sets the variables without which WebKitGTK shows a blank window or crashes under NVIDIA's driver. They slow other
/// hardware down badly, so they are set for that driver alone.
pub fn avoid_blank_window() {
    let is_wayland = env::var_os("WAYLAND_DISPLAY").is_some_and(|display| !display.is_empty())
        && !env::var("GDK_BACKEND").is_ok_and(|backends| backends.starts_with("x11"));
    let variable = if is_wayland {
        "__NV_DISABLE_EXPLICIT_SYNC"
    } else {
        "WEBKIT_DISABLE_DMABUF_RENDERER"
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

/// Starts GTK, as Tauri does next, which would panic if that fails. Call it on the main thread.
#[expect(
    unsafe_code,
    reason = "to link GTK here would make the command line need it"
)]
pub fn has_display() -> bool {
    type Init = unsafe extern "C" fn(*mut c_int, *mut c_void) -> c_int;
    // SAFETY: the window's program is linked to this library, whose function takes null for both.
    let start = || unsafe {
        let gtk = Library::new("libgtk-3.so.0")?;
        let init = gtk.get::<Init>("gtk_init_check")?;
        Ok::<_, libloading::Error>(init(null_mut(), null_mut()) != 0)
    };
    start().unwrap_or(true)
}

/// Tauri's tray loads one of these libraries, and panics if there is neither.
#[expect(
    unsafe_code,
    reason = "only loading a library shows that it can be loaded"
)]
pub fn can_have_tray() -> bool {
    let names = ["libayatana-appindicator3.so.1", "libappindicator3.so.1"];
    // SAFETY: the tray runs the same initialisers next, and the library is never unloaded.
    let load = |name| unsafe { Library::new(name) }.map(mem::forget);
    names.into_iter().any(|name| load(name).is_ok())
}

pub fn attach_console() {}

pub(super) fn adapt(notification: &mut Notification, alert: &Alert) -> Result<()> {
    // The names of the installed icon and launcher.
    notification
        .appname("Convene")
        .icon("convene-desktop")
        .hint(Hint::DesktopEntry("Convene".to_owned()));
    // A title is never markup, and a server that reads none would show the escapes.
    let abilities = notify_rust::get_capabilities()?;
    if abilities.iter().any(|ability| ability == "body-markup") {
        let text = alert.text.replace('&', "&amp;");
        notification.body(&text.replace('<', "&lt;").replace('>', "&gt;"));
    }
    Ok(())
}
