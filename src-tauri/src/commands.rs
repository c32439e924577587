//! Every command that the page can call: those of the engine, and the window's own.

use convene_engine::Engine;
use convene_protocol::{
    Result,
    command::{self, Command},
};
use tauri::{State, Wry};
use tauri_specta::{Builder, collect_commands};

use crate::{preferences, subscription, system};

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
                preferences::preferences_save,
                subscription::subscribe,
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
