//! Failed turns. One cause is shown once, with one way on.

use convene_protocol::{Error, Message, MessageBody, Need, Speaker, TurnId, command::RunRetry};
use leptos::prelude::*;

use super::{Chat, grouping::alike};
use crate::{
    components::{Button, Note, Problem},
    operation::Operation,
    status::Tone,
    words::{list, words},
};

/// The failure `seq`, and those after it that have its cause.
#[component]
pub fn Failures(chat: Chat, seq: u64, turn: Option<TurnId>, error: Error) -> impl IntoView {
    let others = Memo::new(move |_| {
        let messages = chat.history.messages.read();
        let mut rest = messages.iter().flatten().skip_while(|it| it.seq != seq);
        let first = rest.next();
        let alike = first
            .into_iter()
            .flat_map(|first| alike(first, rest.clone()));
        let who = |it: &Message| match &it.body {
            MessageBody::Failure { speaker, turn, .. } => Some((speaker.clone(), turn.clone())),
            _ => None,
        };
        Vec::from_iter(alike.filter_map(who))
    });
    let turns = Signal::derive(move || {
        Vec::from_iter(
            turn.clone()
                .into_iter()
                .chain(others.get().into_iter().filter_map(|it| it.1)),
        )
    });
    let names = move || {
        let names = Vec::from_iter(
            others
                .get()
                .into_iter()
                .filter_map(|it| it.0)
                .map(|Speaker { name, .. }| name),
        );
        (!names.is_empty()).then(|| view! { <small data-test="also-failed">{t!("chat.also_failed", names = list(names))}</small> })
    };
    view! { <Failed chat turns error test="failure" /> {names} }
}

#[component]
pub fn Failed(
    chat: Chat,
    #[prop(into)] turns: Signal<Vec<TurnId>>,
    error: Error,
    test: &'static str,
) -> impl IntoView {
    let text = words().error(&error);
    let retriable = chat.part(move |run| {
        // What holds up the whole run has its button in the prompt.
        let holds_up =
            matches!(&run.status.need, Some(Need::Retry { error: cause }) if *cause == error);
        let offered = chat.can_act() && !run.driven_elsewhere && !holds_up;
        turns
            .get()
            .into_iter()
            .find(|turn| offered && run.retriable.contains(turn))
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
                <span class="grow typed">{text}</span>
                <Show when=move || retriable.read().is_some()>
                    <Button label=t!("chat.try_again") test="retry-turn" disabled=retrying.busy on_press=retry />
                </Show>
            </div>
        </Note>
        <Problem error=retrying.error />
    }
}
