//! Taking in what the user has edited in the opened result.

use convene_protocol::{AppError, Error, ResultState, command::RunTakeEdits};
use leptos::{prelude::*, task::spawn_local};

use super::Chat;
use crate::{bridge::call, components::Button, operation::Operation, words::language};

fn request(chat: Chat) -> RunTakeEdits {
    RunTakeEdits {
        run: chat.run_id(),
        language: language(),
    }
}

/// Takes in the user's edits when they come back to the window, and when there is a new result.
pub fn follow(chat: Chat) {
    let standing = chat.part(|run| {
        let stands = matches!(run.result, ResultState::Ready | ResultState::Applied)
            && !run.driven_elsewhere;
        stands.then(|| run.id.clone())
    });
    let take = move || {
        if standing.get().is_some() {
            let request = request(chat);
            // Nobody has asked. Applying or shipping fails for the same cause, and then says so.
            spawn_local(async {
                drop(call(request).await.inspect_err(|error| {
                    leptos::logging::warn!("edits are not taken in: {error:?}")
                }))
            });
        }
    };
    Effect::new(take);
    let returned = window_event_listener(leptos::ev::focus, move |_| untrack(take));
    on_cleanup(move || returned.remove());
}

/// Shown once `operation` has been refused for edits that wait.
#[component]
pub fn TakeEdits(chat: Chat, operation: Operation) -> impl IntoView {
    let take = move || {
        let request = request(chat);
        operation.run(async move {
            call(request).await?;
            for open in [chat.shipping, chat.trying] {
                open.try_set(false);
            }
            Ok(())
        });
    };
    view! {
        <Show when=move || matches!(*operation.error.read(), Some(Error::App(AppError::EditsWaiting { .. })))>
            <div class="actions">
                <Button label=t!("ship.take_edits") test="take-edits" class="primary" on_press=take />
            </div>
        </Show>
    }
}
