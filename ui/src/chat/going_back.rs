//! Going back to a message of the user's: to edit it, send it again, rewind or fork.

use convene_protocol::{GoingBack, MessageBody, Result, command::ChatGoBack};
use leptos::prelude::*;

use super::Chat;
use crate::{
    app::Page,
    bridge::call,
    components::{Button, CopyButton, Dialog, Form, Icon, IconButton, Problem, Submit, TextArea},
    operation::Operation,
};

#[derive(Clone)]
pub struct Wanted {
    seq: u64,
    how: GoingBack,
    is_edit: bool,
}

async fn go_back(chat: Chat, request: ChatGoBack) -> Result<()> {
    chat.app.go(Page::Chat(call(request).await?));
    Ok(())
}

/// Asks first where it sets aside work that is under way or waits.
fn begin(chat: Chat, operation: Operation, wanted: Wanted) {
    let status = chat
        .run
        .with_untracked(|run| run.as_ref().map(|run| run.status.clone()));
    let holds_work =
        status.is_some_and(|it| it.outcome.is_none() || it.unapplied || it.tasks_total > 0);
    if wanted.is_edit || holds_work && wanted.how != GoingBack::Fork {
        chat.wanted_back.set_value(Some(wanted));
        chat.going_back.set(true);
    } else {
        operation.run(go_back(
            chat,
            ChatGoBack {
                chat: chat.id(),
                seq: wanted.seq,
                how: wanted.how,
            },
        ));
    }
}

/// Beneath a message of the user's.
#[component]
pub fn MessageActions(chat: Chat, seq: u64, text: String) -> impl IntoView {
    let operation = Operation::toasting();
    let resend = || GoingBack::Resend {
        message: text.clone(),
    };
    let actions = [
        (
            Icon::Edit,
            t!("chat.edit_message"),
            "edit-message",
            resend(),
            true,
        ),
        (
            Icon::Rewind,
            t!("chat.rewind"),
            "rewind",
            GoingBack::Rewind,
            false,
        ),
        (
            Icon::Branch,
            t!("chat.fork"),
            "fork",
            GoingBack::Fork,
            false,
        ),
    ];
    let button = move |(icon, label, test, how, is_edit)| {
        let wanted = Wanted { seq, how, is_edit };
        view! { <IconButton icon label test disabled=operation.busy on_press=move || begin(chat, operation, wanted.clone()) /> }
    };
    view! { <div class="message-actions"><CopyButton text /> {chat.can_act().then(|| actions.map(button))}</div> }
}

/// Has the user's latest message answered anew, once it has been answered.
#[component]
pub fn Regenerate(chat: Chat) -> impl IntoView {
    let is_answered = chat.part(|run| {
        run.status.outcome.is_some()
            && run.tasks.is_empty()
            && run.draft.is_none()
            && !run.driven_elsewhere
    });
    let latest = Memo::new(move |_| {
        let messages = chat.history.messages.read();
        let mut is_replied_to = false;
        messages
            .iter()
            .flatten()
            .rev()
            .find_map(|message| match &message.body {
                MessageBody::User { text, .. } => {
                    Some(is_replied_to.then(|| (message.seq, text.clone())))
                }
                // What came before is another conversation's.
                MessageBody::Notice { .. } if !is_replied_to => Some(None),
                body => {
                    is_replied_to |= matches!(
                        body,
                        MessageBody::Reply { .. } | MessageBody::Findings { .. }
                    );
                    None
                }
            })?
    });
    let operation = Operation::toasting();
    let again = move || {
        if let Some((seq, message)) = latest.get() {
            begin(
                chat,
                operation,
                Wanted {
                    seq,
                    how: GoingBack::Resend { message },
                    is_edit: false,
                },
            );
        }
    };
    view! {
        <Show when=move || is_answered.get() && latest.read().is_some() && !chat.history.has_later.get()>
            <Button
                label=t!("chat.regenerate")
                test="regenerate"
                class="quiet small regenerate"
                icon=Icon::Repeat
                disabled=operation.busy
                on_press=again
            />
        </Show>
    }
}

#[component]
pub fn GoBackDialog(chat: Chat) -> impl IntoView {
    view! {
        <Dialog open=chat.going_back title=t!("chat.go_back_title") test="go-back" class="large">
            {chat.wanted_back.get_value().map(|wanted| view! { <GoBackForm chat wanted /> })}
        </Dialog>
    }
}

#[component]
fn GoBackForm(chat: Chat, wanted: Wanted) -> impl IntoView {
    let (seq, going) = (wanted.seq, Operation::default());
    let text = match wanted.how {
        GoingBack::Resend { message } => Some(RwSignal::new(message)),
        GoingBack::Fork | GoingBack::Rewind => None,
    };
    let go = move || {
        let how = text.map_or(GoingBack::Rewind, |text| GoingBack::Resend {
            message: text.get(),
        });
        going.run(go_back(
            chat,
            ChatGoBack {
                chat: chat.id(),
                seq,
                how,
            },
        ));
    };
    view! {
        <Form test="go-back-form" operation=going on_submit=go>
            {text.map(|value| view! { <TextArea name="edited" label=t!("chat.your_message") value rows=4 /> })}
            <p class="muted">{t!("chat.go_back_text")}</p>
            <Problem error=going.error />
            <div class="actions">
                <Button label=t!("common.cancel") test="cancel" on_press=move || chat.going_back.set(false) />
                <Submit
                    label=if text.is_some() { t!("chat.resend") } else { t!("chat.rewind") }
                    test="confirm-go-back"
                    disabled=going.busy
                />
            </div>
        </Form>
    }
}
