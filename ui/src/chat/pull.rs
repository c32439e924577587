//! The conversation's branch or pull request, and what has been said about it.

use convene_protocol::{
    Change, ChatId, Feedback, FeedbackSource, Pull, PullChecks, PullState, ShipView,
    command::{ChatAnswerPull, ChatRefreshPull, ChatShipment, LinkOpen},
    text::one_line,
};
use leptos::prelude::*;

use super::Chat;
use crate::{
    bridge::call,
    components::{Button, Fold, Icon, IconButton, Problem},
    format,
    operation::Operation,
    status::Tone,
    updates::watch,
    words::{language, named},
};

pub fn feedback_summary(checks: u32, comments: u32) -> String {
    format::caption([
        (checks > 0).then(|| t!("ship.failed_checks", count = checks)),
        (comments > 0).then(|| t!("ship.comments", count = comments)),
    ])
}

#[component]
pub fn AnswerPull(
    chat: ChatId,
    operation: Operation,
    #[prop(optional, into)] disabled: Signal<bool>,
) -> impl IntoView {
    view! {
        <Button
            label=t!("ship.answer")
            test="answer-pull"
            class="primary"
            disabled=Signal::derive(move || operation.busy.get() || disabled.get())
            on_press=move || operation.send(ChatAnswerPull { chat: chat.clone(), language: language() })
        />
    }
}

#[component]
pub fn PullCard(chat: Chat) -> impl IntoView {
    let id = chat.id();
    let own = Change::Chat { chat: id.clone() };
    let read = async move || {
        call(ChatShipment { chat: id.clone() })
            .await
            .map(|found| drop(chat.shipment.try_set(found)))
    };
    let error = watch(move |change| *change == own, read);
    let shipment = Memo::new(move |_| chat.shipment.get());
    let acting = Operation::default();
    let is_at_work = chat.part(|run| run.status.outcome.is_none());

    let card = move |ShipView {
                         branch,
                         pushed_to,
                         compare,
                         pull,
                         is_behind,
                     }| {
        let title = match (&pull, pushed_to) {
            (Some(pull), _) => t!("ship.pull", number = pull.number),
            (None, Some(remote)) => t!("ship.pushed", branch = branch, remote = remote),
            (None, None) => t!("changes.branched", name = branch),
        };
        let link = pull
            .as_ref()
            .map(|it| (t!("ship.view"), it.url.clone()))
            .or(compare.map(|url| (t!("ship.by_hand"), url)));
        let is_open = pull.as_ref().is_some_and(|it| it.state == PullState::Open);
        let (feedback, problem) = pull
            .clone()
            .map(|it| (it.feedback, it.problem))
            .unwrap_or_default();
        let has_feedback = !feedback.is_empty();
        let is_behind = is_behind && (is_open || pull.is_none());
        view! {
            <section class="card stack tight result" class:ask=has_feedback data-test="shipment">
                <div class="row wrap">
                    {Icon::Branch.view()}
                    <b role="status" data-test="branched">{title}</b>
                    {pull.as_ref().map(tags)}
                    <div class="actions">
                        {is_open.then(|| view! {
                            <IconButton icon=Icon::Repeat label=t!("ship.refresh") test="refresh-pull" disabled=acting.busy on_press=move || acting.send(ChatRefreshPull { chat: chat.id() }) />
                        })}
                        {link.map(|(label, url)| view! { <Button label test="view-pull" on_press=move || acting.send(LinkOpen { url: url.clone() }) /> })}
                        {is_behind.then(|| view! { <Button label=t!("ship.add_changes") test="ship-more" class="primary" disabled=chat.awaits_run() on_press=move || chat.shipping.set(true) /> })}
                        {has_feedback.then(|| view! { <AnswerPull chat=chat.id() operation=acting disabled=is_at_work /> })}
                    </div>
                </div>
                {has_feedback.then(|| listing(feedback))}
                <Problem error=problem />
                <Problem error=acting.error />
            </section>
        }
    };
    view! {
        <Problem error />
        {move || shipment.get().map(card)}
    }
}

fn tags(pull: &Pull) -> impl IntoView + use<> {
    let state = match pull.state {
        PullState::Merged => Tone::Ok,
        PullState::Open | PullState::Closed => Tone::Neutral,
    };
    let checks = match pull.checks {
        PullChecks::None => None,
        PullChecks::Passed => Some(Tone::Ok),
        PullChecks::Running => Some(Tone::Live),
        PullChecks::Failed => Some(Tone::Bad),
    };
    (
        state.says(named("ship.state_", pull.state)).tag(),
        checks.map(|it| it.says(named("ship.checks_", pull.checks)).tag()),
    )
}

/// Other people wrote it, so it is shown as plain text.
fn listing(feedback: Vec<Feedback>) -> impl IntoView {
    let checks = feedback
        .iter()
        .filter(|it| matches!(it.source, FeedbackSource::Check { .. }))
        .count();
    let summary = feedback_summary(checks as u32, (feedback.len() - checks) as u32);
    let item = |Feedback { source, text, .. }: Feedback| {
        let from = match source {
            FeedbackSource::Check { name, .. } => name,
            FeedbackSource::Comment { author, path, line } => format::caption([
                Some(author),
                path.map(|path| line.map_or(path.clone(), |line| format!("{path}:{line}"))),
            ]),
        };
        view! { <p class="typed" data-test="feedback"><b>{one_line(&from)}</b> " " {text}</p> }
    };
    view! {
        <Fold test="show-feedback" id="pull-feedback" summary=move || summary.clone()>
            <div class="stack tight feedback" tabindex="0">{feedback.iter().cloned().map(item).collect_view()}</div>
        </Fold>
    }
}
