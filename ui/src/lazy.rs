//! Views whose code is fetched when they are first shown, so that a start reads only the home page's.
//!
//! The window's build script cuts the module where these say.

use convene_protocol::AppError;
use futures::{FutureExt, future::LocalBoxFuture};
use leptos::{prelude::*, task::spawn_local, wasm_split::SplitLoaderError};

use crate::components::{Problem, afresh, enter_page_again};

/// A view whose code is in the named part. The closure's arguments name the variables that it takes.
macro_rules! lazy {
    ($part:ident, || $view:expr) => { lazy!($part, | | $view) };
    ($part:ident, |$($name:ident: $type:ty),*| $view:expr) => {{
        #[leptos::wasm_split::wasm_split($part, fallible, wasm_split_path = leptos::wasm_split)]
        fn load() -> $crate::lazy::Loaded<fn($($type),*) -> AnyView> {
            Ok(|$($name),*| $view.into_any())
        }
        $crate::lazy::when_loaded(Box::pin(async move {
            let draw = load().await?;
            Ok(Box::new(move || draw($($name),*)) as $crate::lazy::Draw)
        }))
    }};
}

pub type Loaded<T> = Result<T, SplitLoaderError>;

pub type Draw = Box<dyn FnOnce() -> AnyView>;

/// Draws at once if it has been drawn before, and else nothing until its code is there.
pub fn when_loaded(mut load: LocalBoxFuture<'static, Loaded<Draw>>) -> AnyView {
    if let Some(loaded) = load.as_mut().now_or_never() {
        return draw(loaded);
    }
    let (loaded, is_loaded) = (StoredValue::new_local(None), RwSignal::new(false));
    spawn_local(async move {
        loaded.try_set_value(Some(load.await));
        if is_loaded.try_set(true).is_none() {
            enter_page_again();
        }
    });
    afresh(
        move || is_loaded.get(),
        move |_| loaded.write_value().take().map(draw),
    )
    .into_any()
}

fn draw(loaded: Loaded<Draw>) -> AnyView {
    match loaded {
        Ok(draw) => draw(),
        Err(error) => {
            let cause = error.to_string();
            view! { <Problem error=Some(AppError::Internal { cause }.into()) /> }.into_any()
        }
    }
}
