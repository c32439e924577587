//! A failure that holds up the whole run, and the one button that leads to its remedy.

use convene_protocol::{
    AgentStatus, AppError, Error, ModelError, Need, Provider, command::RunResume,
};
use leptos::prelude::*;

use super::{
    Chat,
    grouping::{cause, is_in_try},
};
use crate::{
    components::Problem,
    operation::Operation,
    pages::{FieldToFix, ProviderDialog},
    words::words,
};

#[derive(Clone, PartialEq)]
enum Remedy {
    Mend(Provider, FieldToFix),
    Model,
    TryAgain,
}

fn remedy(chat: Chat, error: &Error) -> Remedy {
    let agents = chat.agents();
    // An agent stops showing a failure once it or its provider has been edited.
    let has_it = |id| {
        chat.app
            .agent(id)
            .is_some_and(|it| matches!(it.status, AgentStatus::Failed { .. }))
    };
    let provider = |name: &str| {
        let is_called = |it: &Provider| {
            agents
                .iter()
                .flat_map(|it| &it.settings.models)
                .any(|model| model.provider == it.id)
        };
        chat.app
            .providers
            .get()
            .into_iter()
            .find(|it| it.settings.name == name && is_called(it))
    };
    let found = match (error, error.wants_key_of()) {
        _ if !agents.iter().any(|it| has_it(&it.id)) => None,
        (_, Some(name)) => provider(name).map(|it| Remedy::Mend(it, FieldToFix::Key)),
        (
            Error::Model(
                ModelError::BadAddress { provider: name }
                | ModelError::WrongService { provider: name, .. },
            ),
            _,
        ) => provider(name).map(|it| Remedy::Mend(it, FieldToFix::Address)),
        (
            Error::Model(ModelError::UnknownModel { .. } | ModelError::NoModel)
            | Error::App(AppError::NoModel { .. } | AppError::ProviderGone { .. }),
            _,
        ) => Some(Remedy::Model),
        _ => None,
    };
    found.unwrap_or(Remedy::TryAgain)
}

#[component]
pub fn Halted(chat: Chat) -> impl IntoView {
    let error = chat.part(|run| match &run.status.need {
        Some(Need::Retry { error }) => Some(error.clone()),
        _ => None,
    });
    let remedy = Memo::new(move |_| {
        error
            .read()
            .as_ref()
            .map_or(Remedy::TryAgain, |error| remedy(chat, error))
    });
    let text = move || {
        let (messages, error) = (chat.history.messages.read(), error.get()?);
        let mut latest = messages
            .iter()
            .flatten()
            .rev()
            .take_while(|it| is_in_try(it));
        Some(match latest.any(|it| cause(it) == Some(&error)) {
            true => t!("chat.retry_text"),
            false => words().error(&error),
        })
    };
    let resuming = Operation::default();
    let resume = move || {
        resuming.send(RunResume {
            run: chat.run_id(),
            budget_tokens: None,
        })
    };
    let (editing, edited) = (RwSignal::new(false), RwSignal::new(None));
    let act = move || match remedy.get() {
        Remedy::Mend(provider, to_fix) => {
            edited.set(Some((provider, to_fix)));
            editing.set(true);
        }
        Remedy::Model => chat.switching_model.set(true),
        Remedy::TryAgain => resume(),
    };
    let button = Memo::new(move |_| match remedy.get() {
        Remedy::Mend(_, FieldToFix::Key) => (t!("chat.enter_key"), "enter-key"),
        Remedy::Mend(_, FieldToFix::Address) => (t!("chat.change_address"), "change-address"),
        Remedy::Model => (t!("chat.choose_model"), "choose-model"),
        Remedy::TryAgain => (t!("chat.try_again"), "try-again"),
    });
    let dialog = move || {
        let (provider, to_fix) = edited.get()?;
        let provider = Memo::new(move |_| provider.clone());
        Some(
            view! { <ProviderDialog open=editing provider to_fix on_saved=Callback::new(move |_| resume()) /> },
        )
    };
    view! {
        <section class="card ask stack indented" data-test="prompt">
            <div class="row loose">
                <div class="grow lines" role="status">
                    <b>{t!("chat.retry_title")}</b>
                    <span class="muted typed">{text}</span>
                </div>
                <button
                    class="primary"
                    data-test=move || button.get().1
                    disabled=move || resuming.busy.get()
                    on:click=crate::components::once(act)
                >
                    {move || button.get().0}
                </button>
            </div>
            <Problem error=resuming.error />
        </section>
        {dialog}
    }
}
