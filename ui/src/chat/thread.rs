//! Threads. Their messages stay where they were written, at the end of the chat, under a line that
//! names the first message and opens the whole thread.

use std::collections::BTreeMap;

use convene_protocol::{Message, MessageBody};
use leptos::prelude::*;

use super::{Chat, grouping::is_blank, message::StoredMessage};
use crate::{
    components::{Button, Dialog, Icon, IconButton, Problem, plain_text},
    operation::Operation,
    words::words,
};

/// Characters of a message that stand for it.
const EXCERPT: usize = 160;

/// The first message of the thread that this one answers in.
pub fn root_of(message: &Message) -> Option<u64> {
    match message.body {
        MessageBody::User { thread, .. } | MessageBody::Reply { thread, .. } => thread,
        _ => None,
    }
}

fn excerpt(message: &Message) -> String {
    let text = match &message.body {
        MessageBody::User {
            text, attachments, ..
        } => match attachments.first() {
            Some(file) if text.is_empty() => file.name.clone(),
            _ => text.clone(),
        },
        MessageBody::Reply { text, .. }
        | MessageBody::View { text, .. }
        | MessageBody::Aside { text, .. } => plain_text(text),
        MessageBody::Proposal { proposal, .. } => proposal.steps.join(" · "),
        MessageBody::Plan { draft, .. } => t!("plan.title", count = draft.plan.tasks.len()),
        MessageBody::Report { checked, .. } => checked.title.clone(),
        MessageBody::Findings { findings, .. } => findings
            .first()
            .map(|it| it.text.clone())
            .unwrap_or_default(),
        MessageBody::LineUp { .. } => t!("chat.line_up"),
        MessageBody::Race { .. } => t!("reports.race"),
        MessageBody::Notes { notes } => notes.join(" · "),
        MessageBody::Recovery { task, .. } => task.to_string(),
        MessageBody::Answers { answers, .. } => answers.join(" · "),
        MessageBody::Checks { .. } => t!("reports.team_checks"),
        MessageBody::Failure { error, .. } | MessageBody::Warning { error, .. } => {
            words().error(error)
        }
        MessageBody::Notice { notice } => words().notice(notice),
    };
    let text: String = text.trim().chars().take(EXCERPT).collect();
    match message.body.speaker() {
        Some(speaker) => t!("chat.quote", name = speaker.name, text = text),
        None => text,
    }
}

/// One line of a message, which is read if the chat has not been paged back to it.
#[component]
fn Quote(chat: Chat, seq: u64) -> impl IntoView {
    let text = RwSignal::new(None);
    let reading = Operation::default();
    reading.run(async move {
        text.try_set(chat.history.find(seq).await?.as_ref().map(excerpt));
        Ok(())
    });
    let failure = move || reading.error.get().map(|error| words().error(&error));
    view! { <span class="clip">{move || text.get().or_else(failure)}</span> }
}

fn answer(chat: Chat, seq: u64) {
    chat.unsent.get_value().thread.set(Some(seq));
    chat.focus_input();
}

fn show(chat: Chat, root: u64) {
    chat.thread.set(root);
    chat.showing_thread.set(true);
}

/// A message with what ties it to a thread.
#[component]
pub fn Threaded(chat: Chat, seq: u64, root: Option<u64>, children: Children) -> impl IntoView {
    let count = Memo::new(move |_| {
        let all = chat.history.messages.read();
        all.iter()
            .flatten()
            .filter(|it| root_of(it) == Some(seq))
            .count()
    });
    let answers = move || {
        let count = Some(count.get()).filter(|count| *count > 0)?;
        Some(view! {
            <button class="thread-link" data-test="thread-answers" on:click=move |_| show(chat, seq)>
                {t!("chat.thread_answers", count = count)}
            </button>
        })
    };
    let marked = chat.marked == Some(seq);
    view! {
        <div class="entry" class:threaded=root.is_some() class:marked=marked tabindex=marked.then_some("-1")>
            {root.map(|root| view! {
                <button class="thread-link" data-test="thread-root" on:click=move |_| show(chat, root)>
                    <span class="whole">{t!("chat.in_thread")}</span>
                    <Quote chat seq=root />
                </button>
            })}
            {children()}
            {answers}
            {chat.can_act().then(|| view! {
                <button
                    class="answer"
                    data-test="answer-in-thread"
                    title=t!("chat.answer_in_thread")
                    aria-label=t!("chat.answer_in_thread")
                    on:click=move |_| answer(chat, seq)
                >
                    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
                        <path d="M6 3L2.5 6.5 6 10M2.5 6.5H9a4.5 4.5 0 014.5 4.5v2" />
                    </svg>
                </button>
            })}
        </div>
    }
}

/// What the composer's message will answer.
#[component]
pub fn InThread(chat: Chat) -> impl IntoView {
    let thread = RwSignal::from(chat.unsent.get_value().thread);
    move || {
        let seq = thread.get()?;
        Some(view! {
            <div class="row answering" data-test="answering">
                <b class="whole">{t!("chat.answering")}</b>
                <Quote chat seq />
                <IconButton
                    icon=Icon::Close
                    label=t!("chat.leave_thread")
                    test="leave-thread"
                    on_press=move || thread.set(None)
                />
            </div>
        })
    }
}

#[component]
pub fn ThreadDialog(chat: Chat) -> impl IntoView {
    view! {
        <Dialog open=chat.showing_thread title=t!("chat.thread") test="thread" class="large">
            <Thread chat root=chat.thread.get_untracked() />
        </Dialog>
    }
}

#[component]
fn Thread(chat: Chat, root: u64) -> impl IntoView {
    let belongs =
        move |it: &Message| (it.seq == root || root_of(it) == Some(root)) && !is_blank(it);
    // The thread can reach past either end of what the log holds.
    let stored = RwSignal::new(Vec::new());
    let paging = Operation::default();
    paging.run(async move {
        stored.try_set(chat.history.collect(root, belongs).await?);
        Ok(())
    });
    let messages = Memo::new(move |_| {
        let (stored, held) = (stored.read(), chat.history.messages.read());
        let all = stored
            .iter()
            .chain(held.iter().flatten())
            .filter(|it| belongs(it));
        let by_seq: BTreeMap<_, _> = all.map(|it| (it.seq, it)).collect();
        Vec::from_iter(by_seq.into_values().cloned())
    });
    let go_on = move || {
        chat.showing_thread.set(false);
        chat.unsent.get_value().thread.set(Some(root));
        // The dialog gives the focus back as it closes.
        request_animation_frame(move || chat.focus_input());
    };
    view! {
        <div class="messages">
            <For each=move || messages.get() key=|message| message.seq let:message>
                <StoredMessage chat message joined=false />
            </For>
        </div>
        <Problem error=paging.error />
        {chat.can_act().then(|| view! {
            <div class="actions">
                <Button label=t!("chat.answer_in_thread") test="go-on" class="primary" on_press=go_on />
            </div>
        })}
    }
}
