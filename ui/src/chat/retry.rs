//! A failed turn, and taking it again where it stands.

use convene_protocol::{Error, TurnId, command::RunRetry};
use leptos::prelude::*;

use super::Chat;
use crate::{
    components::{Button, Note, Problem},
    operation::Operation,
    status::Tone,
    words::words,
};

#[component]
pub fn Failed(chat: Chat, turn: Option<TurnId>, error: Error, test: &'static str) -> impl IntoView {
    let retriable = chat.part(move |run| {
        let offered = chat.can_act() && !run.driven_elsewhere;
        turn.clone()
            .filter(|turn| offered && run.retriable.contains(turn))
    });
    let retrying = Operation::default();
    let retry = move || {
        if let Some(turn) = retriable.get() {
            chat.following.set(true);
            retrying.send(RunRetry {
                run: chat.run_id(),
                turn,
            });
        }
    };
    view! {
        <Note tone=Tone::Bad test>
            <div class="row wrap">
                <span class="grow typed">{words().error(&error)}</span>
                <Show when=move || retriable.read().is_some()>
                    <Button
                        label=t!("chat.retry_turn")
                        test="retry-turn"
                        disabled=retrying.busy
                        on_press=retry
                    />
                </Show>
            </div>
        </Note>
        <Problem error=retrying.error />
    }
}
