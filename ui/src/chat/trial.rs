//! Trying the result: running the project's own command on it, and opening it in another program.

use std::time::Duration;

use convene_protocol::{
    Exit, Opener, Reach, Trial, TrialState,
    command::{
        ChatStopTrial, ChatTrial, FolderOpen, GetOpeners, LinkOpen, RunCheckout, RunOpen,
        RunTrialCommands, RunTry,
    },
};
use leptos::{html, prelude::*};

use super::{Chat, edits::TakeEdits};
use crate::{
    bridge::call,
    components::{Button, Dialog, Icon, Note, Problem, Section, TextField, TextKind},
    operation::Operation,
    status::Tone,
    words::{list, words},
};

const PAUSE: Duration = Duration::from_millis(500);

fn stop(chat: Chat) {
    let request = ChatStopTrial { chat: chat.id() };
    Operation::toasting()
        .run(async move { call(request).await.map(|()| drop(chat.trial.try_set(None))) });
}

/// Stays in view for as long as the command runs.
#[component]
pub fn TrialBar(chat: Chat) -> impl IntoView {
    let (trial, reading) = (chat.trial, Operation::toasting());
    let read = move || {
        let request = ChatTrial { chat: chat.id() };
        reading.run(async move { call(request).await.map(|found| drop(trial.try_set(found))) });
    };
    let runs = Memo::new(move |_| {
        trial
            .read()
            .as_ref()
            .is_some_and(|it| it.state == TrialState::Running)
    });
    read();
    Effect::new(move || {
        if runs.get() {
            match set_interval_with_handle(read, PAUSE) {
                Ok(polling) => on_cleanup(move || polling.clear()),
                Err(error) => leptos::logging::error!("cannot follow the command: {error:?}"),
            }
        }
    });
    view! {
    <Show when=move || runs.get()>
        <div class="card row result" data-test="trial-bar">
            <code class="grow clip">{move || trial.get().map(|it| it.command)}</code>
            {Tone::Live.says(t!("ship.running")).tag()}
            <Button label=t!("ship.output") test="show-trial" class="small" disabled=chat.awaits_run() on_press=move || chat.trying.set(true) />
            <Button label=t!("ship.stop") test="stop-trial" class="small" on_press=move || stop(chat) />
        </div>
    </Show>
    }
}

#[component]
pub fn TrialDialog(chat: Chat) -> impl IntoView {
    view! {
                <Dialog open=chat.trying title=t!("ship.try_title") test="trial-dialog" class="large">
                    <Running chat />
                    <Opening chat />
                </Dialog>
    }
}

#[component]
fn Running(chat: Chat) -> impl IntoView {
    let trial = chat.trial;
    let command = RwSignal::new(trial.get().map(|it| it.command).unwrap_or_default());
    let suggested = RwSignal::new(Vec::new());
    let suggesting = Operation::toasting();
    let starting = Operation::default();
    let request = RunTrialCommands { run: chat.run_id() };
    // While the team works there is no result to read them from.
    if trial.read().is_none() {
        suggesting.run(async move {
            let commands = call(request).await?;
            command.try_update(|typed| {
                commands
                    .first()
                    .filter(|_| typed.is_empty())
                    .map(|it| typed.clone_from(it))
            });
            suggested.try_set(commands);
            Ok(())
        });
    }
    let start = move || {
        let request = RunTry {
            run: chat.run_id(),
            command: command.get(),
        };
        let shown = ChatTrial { chat: chat.id() };
        starting.run(async move {
            call(request).await?;
            call(shown).await.map(|found| drop(trial.try_set(found)))
        });
    };
    let part = move |pick: fn(Trial) -> Vec<String>| {
        Memo::new(move |_| trial.get().map(pick).unwrap_or_default())
    };
    let (pages, output) = (part(|it| it.pages), part(|it| vec![it.output]));
    let state = Memo::new(move |_| trial.get().map(|it| (it.state, it.outdated)));
    let runs = move || matches!(state.get(), Some((TrialState::Running, _)));
    let printed = NodeRef::<html::Pre>::new();
    Effect::new(move |was_at: Option<i32>| {
        output.with(|_| ());
        let Some(printed) = printed.get() else {
            return 0;
        };
        // It follows the end, unless the user has scrolled back.
        if printed.scroll_top() >= was_at.unwrap_or_default() {
            printed.set_scroll_top(printed.scroll_height());
            return printed.scroll_top();
        }
        was_at.unwrap_or_default()
    });
    let page = move |url: String| {
        let (label, opening) = (url.clone(), Operation::toasting());
        view! { <Button label test="trial-page" class="primary" on_press=move || opening.send(LinkOpen { url: url.clone() }) /> }
    };
    let other = move |it: String| view! { <Button label=it.clone() test="suggested-command" class="small" on_press=move || command.set(it.clone()) /> };
    view! {
        <Section title=t!("ship.run_title") hint=t!("ship.run_hint")>
            <form class="row trial" on:submit=move |event| { event.prevent_default(); start(); }>
                <TextField name="trial_command" label=t!("ship.command") value=command kind=TextKind::Code />
                <button type="submit" class:primary=move || !runs() data-test="start-trial" disabled=move || starting.busy.get()>
                    {move || if runs() { t!("ship.restart") } else { t!("ship.run") }}
                </button>
                <Show when=runs><Button label=t!("ship.stop") test="stop" on_press=move || stop(chat) /></Show>
            </form>
            <Show when=move || { suggested.read().len() > 1 }>
                <div class="row wrap">{move || suggested.get().into_iter().map(other).collect_view()}</div>
            </Show>
            <Problem error=starting.error />
            <TakeEdits chat operation=starting />
            <Show when=move || !pages.read().is_empty()>
                <div class="row wrap">{move || pages.get().into_iter().map(page).collect_view()}</div>
            </Show>
            <Show when=move || state.read().is_some()>
                <pre class="trial-output" tabindex="0" data-test="trial-output" node_ref=printed>{move || output.get().concat()}</pre>
            </Show>
            {move || state.get().map(standing)}
        </Section>
    }
}

fn standing((state, outdated): (TrialState, bool)) -> AnyView {
    match state {
        TrialState::Running if outdated => view! { <Note tone=Tone::Warn test="trial-state">{t!("ship.outdated")}</Note> }.into_any(),
        TrialState::Running => view! { <small class="row" data-test="trial-state">{Icon::Spinner.view()} {t!("ship.running")}</small> }.into_any(),
        TrialState::Failed { error } => view! { <Problem error=Some(error) /> }.into_any(),
        TrialState::Ended { exit, unreached } => {
            let ending = match exit {
                Exit::Code { code } => t!("ship.ended", code = code),
                Exit::Killed => t!("reports.killed"),
                Exit::TimedOut => t!("reports.timed_out"),
                Exit::OverLimit { resource, most } => words().overrun(resource, most),
            };
            let kept = (!unreached.is_empty()).then(|| t!("ship.kept_from", items = list(unreached.iter().map(Reach::as_str))));
            view! { <Note tone=Tone::Neutral test="trial-state">{ending} " " {kept}</Note> }.into_any()
        }
    }
}

#[component]
fn Opening(chat: Chat) -> impl IntoView {
    let (openers, opening) = (RwSignal::new(Vec::new()), Operation::default());
    opening.run(async move {
        call(GetOpeners {})
            .await
            .map(|found| drop(openers.try_set(found)))
    });
    let button = move |opener: Opener| {
        let (label, test) = match &opener {
            Opener::Editor { name } => (name.clone(), "open-editor"),
            Opener::Terminal => (t!("ship.terminal"), "open-terminal"),
        };
        let open = move || {
            opening.send(RunOpen {
                run: chat.run_id(),
                opener: opener.clone(),
            })
        };
        view! { <Button label test disabled=opening.busy on_press=open /> }
    };
    let show = move || {
        let run = chat.run_id();
        opening.run(async move {
            call(FolderOpen {
                folder: call(RunCheckout { run }).await?,
            })
            .await
        });
    };
    view! {
        <Section title=t!("ship.open_title") hint=t!("ship.open_hint")>
            <div class="row wrap">
                {move || openers.get().into_iter().map(button).collect_view()}
                <Button label=t!("changes.show_in_folder") test="open-result" disabled=opening.busy on_press=show />
            </div>
            <Problem error=opening.error />
        </Section>
    }
}
