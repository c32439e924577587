//! Everything that waits for the user, in all conversations.

use convene_protocol::{Attention, ChatOwner, NeedCard, RunId, command::NeedDismiss};
use leptos::prelude::*;

use crate::{
    app::{App, Page},
    chat::{AnswerPull, asks, feedback_summary, subject},
    components::{Button, Decisions, Empty, Icon, Problem, bullets, each, enter_page},
    format,
    operation::Operation,
    status::{self, Status, Tone},
    words::{id_of, words},
};

fn identity(card: &NeedCard) -> (RunId, String) {
    (card.run.clone(), card.key.clone())
}

#[component]
pub fn NeedsPage() -> impl IntoView {
    let app = App::get();
    // What comes while the page is open goes last, and so slides no "Allow" under the pointer.
    let needs = Memo::new(move |shown: Option<&Vec<NeedCard>>| {
        let shown: Vec<_> = shown.into_iter().flatten().map(identity).collect();
        let mut needs = app.needs.get().unwrap_or_default();
        needs.sort_by_cached_key(|card| {
            let own = identity(card);
            shown
                .iter()
                .position(|other| *other == own)
                .unwrap_or(usize::MAX)
        });
        needs
    });
    view! {
        <header><h1>{t!("needs.title")}</h1></header>
        <div class="scroll" data-test="needs">
            <div class="sheet list stack">
                <Problem error=app.needs_error />
                {each(needs, identity, |card| view! { <Need card /> })}
                <Show when=move || app.needs.read().as_ref().is_some_and(Vec::is_empty)>
                    <Empty
                        icon=Icon::Check
                        title=t!("needs.none")
                        text=t!("needs.none_text")
                        test="no-needs"
                    >
                        <Button
                            label=t!("needs.to_teams")
                            test="to-teams"
                            on_press=move || app.go(Page::Workspace)
                        />
                    </Empty>
                </Show>
            </div>
        </div>
    }
}

/// What it is, and why it waits.
fn explain(what: &Attention) -> (Status, String) {
    let waits = |text| Tone::Warn.says(text);
    match what {
        Attention::Permission { agent, request } => {
            let task = request
                .task
                .as_ref()
                .filter(|_| request.action.is_about_work());
            let text = format::caption([Some(asks(agent, request)), task.map(ToString::to_string)]);
            (waits(t!("teams.needs_permission")), text)
        }
        Attention::Question { agent, .. } => (
            waits(t!("teams.needs_answer")),
            t!("needs.question", name = agent),
        ),
        Attention::Converge => (waits(t!("teams.needs_converge")), t!("needs.converge")),
        Attention::LineUp => (waits(t!("teams.needs_approval")), t!("needs.line_up")),
        Attention::Approval { tasks, .. } => (
            waits(t!("teams.needs_approval")),
            t!("needs.approval", count = tasks),
        ),
        Attention::Access { error } => (waits(t!("teams.needs_access")), words().error(error)),
        Attention::Budget => (waits(t!("teams.needs_budget")), t!("needs.budget")),
        Attention::Interrupted => (waits(t!("teams.needs_resume")), t!("workspace.interrupted")),
        Attention::Failure { error } => (
            Tone::Bad.says(t!("teams.needs_retry")),
            words().error(error),
        ),
        Attention::Turn { agent, error } => (
            Tone::Bad.says(t!("needs.turn_failed")),
            t!("needs.turn", name = agent, error = words().error(error)),
        ),
        Attention::Task { task, title, state } => (
            status::of_state(*state),
            t!("needs.task", task = task, title = title),
        ),
        Attention::Checks => (
            Tone::Bad.says(t!("needs.checks_failed")),
            t!("needs.checks"),
        ),
        Attention::KnownFailures { tests } => (
            waits(t!("needs.known_failures")),
            t!("needs.known", count = tests),
        ),
        Attention::Feedback {
            number,
            checks,
            comments,
        } => (
            if *checks > 0 { Tone::Bad } else { Tone::Warn }.says(t!("ship.pull", number = number)),
            feedback_summary(*checks, *comments),
        ),
        Attention::Forge { error } => (
            Tone::Bad.says(t!("ship.not_followed")),
            words().error(error),
        ),
        Attention::Result { files } => (
            waits(t!("needs.result_ready")),
            t!("needs.result", count = files),
        ),
    }
}

#[component]
fn Need(card: Memo<NeedCard>) -> impl IntoView {
    let app = App::get();
    let NeedCard {
        key,
        chat,
        place,
        run,
        what,
        ..
    } = card.get();
    let explained = Memo::new(move |_| explain(&card.read().what));
    let in_team = matches!(place, ChatOwner::Team { .. });
    let page = Page::Chat(chat.clone());
    let dismissing = Operation::default();
    let dismissal = NeedDismiss {
        run: run.clone(),
        key,
    };
    let dismiss = what.can_be_dismissed().then(|| {
        view! {
            <Button
                label=t!("needs.dismiss")
                test="dismiss-need"
                class="quiet"
                disabled=dismissing.busy
                on_press=move || dismissing.send(dismissal.clone())
            />
        }
    });
    let kind = id_of(&what);
    let detail = match what {
        Attention::Permission { request, .. } => Some(
            view! {
                {subject(&request)}
                <Decisions run request in_team />
            }
            .into_any(),
        ),
        Attention::Feedback { .. } => Some(
            view! { <div class="actions"><AnswerPull chat operation=dismissing /></div> }
                .into_any(),
        ),
        Attention::Question { inquiry, .. } => {
            let questions: Vec<_> = inquiry.questions.into_iter().map(|it| it.text).collect();
            Some(bullets(&questions).into_any())
        }
        _ => None,
    };
    // The focus would go with the card, from the button that settled it.
    let pressed = StoredValue::new(false);
    on_cleanup(move || {
        if pressed.try_get_value() == Some(true) {
            enter_page();
        }
    });
    let when = move || format::ago(card.read().at, app.now.get());
    let name = move || format::title(&card.read().title);
    view! {
        <article
            class="card stack"
            data-test="need"
            data-need=kind
            aria-label=name
            on:click:capture=move |_| pressed.set_value(true)
        >
            <div class="row loose">
                <div class="grow lines">
                    <div class="row">
                        <h2 class="clip name">{name}</h2>
                        {move || explained.get().0.tag()}
                        <small class="whole">{when}</small>
                    </div>
                    <small class="clip">{move || format::caption([card.get().project, Some(card.get().name)])}</small>
                </div>
                <div class="row">
                    {dismiss}
                    <Button
                        label=t!("agents.open_chat")
                        test="open-need"
                        on_press=move || app.go(page.clone())
                    />
                </div>
            </div>
            <p class="typed">{move || explained.get().1}</p>
            {detail}
            <Problem error=dismissing.error />
        </article>
    }
}
