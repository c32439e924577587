//! Every command that the page can call: those of the engine, and the window's own.

use convene_engine::Engine;
use convene_protocol::{
    Result,
    command::{self, Command, PreferencesSave},
};
use tauri::{AppHandle, Manager, State, Wry};
use tauri_specta::{Builder, collect_commands};

use crate::{
    figures, files,
    preferences::{self, PreferenceStore},
    subscription, system,
    window::menu,
};

macro_rules! commands {
    (
        engine { $($(#[$doc:meta])* $name:ident: $request:ident $fields:tt -> $reply:ty;)* }
        window $own:tt
    ) => {
        $(
            #[tauri::command]
            #[specta::specta]
            async fn $name(
                engine: State<'_, Engine>,
                request: command::$request,
            ) -> Result<<command::$request as Command>::Reply> {
                engine.$name(request).await
            }
        )*

        pub fn collection() -> Builder<Wry> {
            Builder::new().commands(collect_commands![
                $($name,)*
                preferences::preferences,
                preferences_save,
                subscription::subscribe,
                figures::figures_draw,
                files::files_dropped,
                files::files_pasted,
                system::system_language,
                system::folder_pick,
                system::file_pick,
                system::folder_open,
                system::link_open,
            ])
        }
    };
}

convene_protocol::with_commands!(commands);

/// Saves the preferences. It is not async, so that two quick changes are saved in the order they were made.
#[tauri::command]
#[specta::specta]
fn preferences_save(app: AppHandle, request: PreferencesSave) -> Result<()> {
    let written = app.state::<PreferenceStore>().write(&request.preferences);
    menu::refresh(&app);
    written
}
