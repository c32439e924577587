//! Convene's window: thin commands over the engine, with no rules of its own.

mod alerts;
mod assets;
mod commands;
mod figures;
mod files;
mod instance;
mod preferences;
mod size;
mod subscription;
mod system;
mod window;

use std::{env, fmt::Display, path::PathBuf, time::Duration};

use convene_engine::Engine;
use convene_platform::{desktop, signals::Signals};
use convene_protocol::{Error, Language, Result};
use tauri::{AppHandle, Manager, RunEvent, async_runtime};
use tauri_plugin_dialog::{DialogExt, MessageDialogKind};

use crate::window::menu;
use instance::Launch;

pub use commands::collection;
pub use figures::draw_if_child;

/// Between two readings of the open pull requests.
const PULL_PAUSE: Duration = Duration::from_mins(1);

pub fn run() -> tauri::Result<()> {
    if let Some(answer) = env::args_os().skip(1).find_map(|it| answer(it.to_str()?)) {
        desktop::attach_console();
        println!("{answer}");
        return Ok(());
    }
    desktop::avoid_blank_window();
    if !desktop::has_display() {
        eprintln!(
            "{}",
            convene_translations::words(system_language()).text("desktop.no_display")
        );
        std::process::exit(1);
    }

    let app = tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .plugin(tauri_plugin_store::Builder::new().build())
        .manage(subscription::Subscription::default())
        .manage(files::Dropped::default())
        .enable_macos_default_menu(false)
        .on_menu_event(menu::chosen)
        .invoke_handler(collection().invoke_handler())
        .setup(|app| {
            let app = app.handle();
            match start(app) {
                Ok(Some(home)) => {
                    window::open(app, &home)?;
                    menu::refresh(app);
                }
                Ok(None) => app.exit(0),
                Err(error) => explain_and_quit(app, &error),
            }
            Ok(())
        })
        .build(tauri::generate_context!(assets = assets::Embedded))?;

    let handle = app.handle().clone();
    async_runtime::spawn(async move {
        match Signals::listen() {
            Ok(mut signals) => {
                signals.next().await;
                handle.exit(0);
            }
            Err(error) => tracing::warn!(%error, "Ctrl-C will not quit in an orderly way"),
        }
    });

    app.run(|app, event| match event {
        RunEvent::Exit => finish(app),
        #[cfg(target_os = "macos")]
        RunEvent::Reopen { .. } => window::come_forward(app),
        _ => {}
    });
    Ok(())
}

/// What is printed in place of opening a window. Launchers pass other arguments of their own.
fn answer(argument: &str) -> Option<String> {
    match argument {
        "-h" | "--help" => {
            Some(convene_translations::words(system_language()).text("desktop.help"))
        }
        "-V" | "--version" => Some(concat!("convene-desktop ", env!("CARGO_PKG_VERSION")).into()),
        _ => None,
    }
}

/// Opens all that the commands need, and returns the data folder, unless it already has a window.
fn start(app: &AppHandle) -> Result<Option<PathBuf>> {
    let home = convene_engine::home()?;
    convene_engine::start_log(&home)?;
    match instance::launch(app, &home) {
        Ok(Launch::First(instance)) => {
            app.manage(instance);
        }
        Ok(Launch::Later) => {
            let words = convene_translations::words(system_language());
            eprintln!(
                "{}",
                words.format("desktop.already_open", &[("path", &home.display())])
            );
            return Ok(None);
        }
        // Two windows harm no data, so this is no reason to open none.
        Err(error) => tracing::warn!(%error, "a second launch will open a second window"),
    }
    app.manage(async_runtime::block_on(Engine::open(
        &home,
        convene_translations::words,
    ))?);
    let engine = app.state::<Engine>().inner().clone();
    async_runtime::spawn(async move { engine.follow_pulls(PULL_PAUSE).await });
    app.manage(preferences::PreferenceStore::open(app, &home)?);
    app.manage(alerts::Alerts::start(app));
    Ok(Some(home))
}

/// Shuts the app down, also when the start got only part of the way.
fn finish(app: &AppHandle) {
    if let Some(size) = app.try_state::<size::Memory>() {
        log_failure(size.save(), "the window's size was not saved");
    }
    // The runs that are about to be interrupted are no news.
    if let Some(alerts) = app.try_state::<alerts::Alerts>() {
        alerts.stop();
    }
    if let Some(engine) = app.try_state::<Engine>() {
        async_runtime::block_on(engine.shutdown());
    }
}

fn explain_and_quit(app: &AppHandle, error: &Error) {
    let words = convene_translations::words(system_language());
    let (title, cause) = (words.text("desktop.cannot_start"), words.error(error));
    eprintln!("{title}: {cause}");
    let handle = app.clone();
    app.dialog()
        .message(cause)
        .title(title)
        .kind(MessageDialogKind::Error)
        .show(move |_| handle.exit(1));
}

/// Logs the failure of what the desktop may refuse, and the app can do without.
fn log_failure(result: std::result::Result<(), impl Display>, consequence: &str) {
    if let Err(error) = result {
        tracing::warn!(%error, "{consequence}");
    }
}

fn system_language() -> Language {
    Language::of_locale(&sys_locale::get_locale().unwrap_or_default())
}
