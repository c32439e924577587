//! Convene's window: thin commands over the engine, with no rules of its own.

mod assets;
mod commands;
#[cfg(target_os = "linux")]
mod graphics;
mod instance;
mod preferences;
mod subscription;
mod system;

use std::path::{Path, PathBuf};

use convene_engine::Engine;
use convene_i18n::Words;
use convene_protocol::{Error, Result};
use tauri::{AppHandle, Manager, RunEvent, Url, WebviewWindowBuilder, async_runtime};
use tauri_plugin_dialog::{DialogExt, MessageDialogKind};

pub use commands::collection;
use instance::Launch;

pub fn run() -> tauri::Result<()> {
    #[cfg(target_os = "linux")]
    graphics::avoid_blank_window();

    let app = tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .plugin(tauri_plugin_store::Builder::new().build())
        .manage(subscription::Subscription::default())
        .invoke_handler(collection().invoke_handler())
        .setup(|app| {
            match start(app.handle()) {
                Ok(Some(home)) => open_window(app.handle(), &home)?,
                Ok(None) => app.handle().exit(0),
                Err(error) => explain_and_quit(app.handle(), &error),
            }
            Ok(())
        })
        .build(tauri::generate_context!(assets = assets::Embedded))?;

    let handle = app.handle().clone();
    async_runtime::spawn(async move {
        match tokio::signal::ctrl_c().await {
            Ok(()) => handle.exit(0),
            Err(error) => tracing::warn!(%error, "Ctrl-C will not quit in an orderly way"),
        }
    });

    app.run(|app, event| {
        if let (RunEvent::Exit, Some(engine)) = (event, app.try_state::<Engine>()) {
            async_runtime::block_on(engine.shutdown());
        }
    });
    Ok(())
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
            let words = Words::of(system::language());
            eprintln!(
                "{}",
                words.format("desktop.already_open", &[("path", &home.display())])
            );
            return Ok(None);
        }
        // Two windows harm no data, so this is no reason to open none.
        Err(error) => tracing::warn!(%error, "a second launch will open a second window"),
    }
    app.manage(async_runtime::block_on(Engine::open(&home))?);
    app.manage(preferences::PreferenceStore::open(app, &home)?);
    Ok(Some(home))
}

fn open_window(app: &AppHandle, home: &Path) -> tauri::Result<()> {
    for config in &app.config().app.windows {
        WebviewWindowBuilder::from_config(app, config)?
            .data_directory(home.join("webview"))
            .on_navigation(is_own_page)
            .build()?;
    }
    Ok(())
}

/// No link, clicked or dropped, may put another page in the window. Windows has the second form.
fn is_own_page(url: &Url) -> bool {
    url.scheme() == "tauri" || url.host_str() == Some("tauri.localhost")
}

fn explain_and_quit(app: &AppHandle, error: &Error) {
    let words = Words::of(system::language());
    let (title, cause) = (words.text("desktop.cannot_start"), words.error(error));
    eprintln!("{title}: {cause}");
    let handle = app.clone();
    app.dialog()
        .message(cause)
        .title(title)
        .kind(MessageDialogKind::Error)
        .show(move |_| handle.exit(1));
}
