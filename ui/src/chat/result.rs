//! The finished work, and the user's say over whether it reaches their folder.

use convene_protocol::{
    BoundTeam, Outcome, ResultState, RunView,
    command::{FolderOpen, RunApply, RunDiscard, RunUndo},
};
use leptos::prelude::*;

use super::Chat;
use crate::{
    bridge::call,
    components::{Button, Confirm, Problem, line_counts, once},
    operation::Operation,
    panel::Tab,
};

fn is_incomplete(run: &RunView) -> bool {
    let stopped_before_checks = !run.team_checks.is_empty() && run.final_checks.is_none();
    !run.tasks.is_empty()
        && (run.status.outcome == Some(Outcome::Incomplete) || stopped_before_checks)
}

fn title(run: &RunView) -> String {
    if run.result != ResultState::Ready {
        t!("changes.applied")
    } else if run.tasks.is_empty() {
        t!("changes.earlier")
    } else if is_incomplete(run) {
        t!("changes.incomplete")
    } else {
        t!("changes.ready")
    }
}

#[component]
pub fn ResultBar(chat: Chat, team: Memo<BoundTeam>) -> impl IntoView {
    let ready = chat.part(|run| run.result == ResultState::Ready);
    let can_undo = chat.part(|run| run.can_undo);
    let title = chat.part(title);
    let changes = chat.part(|run| run.changes.clone());
    let acting = Operation::default();
    let discarding = RwSignal::new(false);
    let incomplete = chat.part(is_incomplete);
    // A refusal is about the result as it was then.
    let version = chat.part(|run| (run.id.clone(), Some(run.result)));
    Effect::watch(
        move || version.track(),
        move |_, _, _| acting.error.set(None),
        false,
    );

    let about = move || {
        if !ready.get() {
            return view! { <code class="clip">{team.read().folder.clone()}</code> }.into_any();
        }
        let folder = if can_undo.get() {
            t!("changes.partly_applied")
        } else {
            t!("changes.untouched")
        };
        let files = changes.read();
        view! {
            <span>
                {t!("changes.file_count", count = files.len())}
                " "
                {line_counts(&files)}
                " · "
                {folder}
            </span>
        }
        .into_any()
    };
    let apply = move || {
        acting.send(RunApply {
            run: chat.run_id(),
            paths: None,
        })
    };
    let apply_label = move || {
        if incomplete.get() {
            t!("changes.apply_anyway")
        } else {
            t!("changes.apply")
        }
    };
    let open_folder = move || {
        acting.send(FolderOpen {
            folder: team.get().folder,
        })
    };

    view! {
        <Show when=move || ready.get() || can_undo.get()>
            <section
                class="card stack result"
                class:ask=move || ready.get()
                data-test="result"
                data-state=move || if ready.get() { "ready" } else { "applied" }
            >
                <div class="row wrap">
                    <div class="grow lines" role="status">
                        <b>{title}</b>
                        <small class="lines">{about}</small>
                    </div>
                    <div class="actions">
                        <Show when=move || can_undo.get()>
                            <Button
                                label=t!("changes.undo")
                                test="undo"
                                disabled=acting.busy
                                on_press=move || acting.send(RunUndo { run: chat.run_id() })
                            />
                        </Show>
                        <Show
                            when=move || ready.get()
                            fallback=move || view! {
                                <Button
                                    label=t!("common.open_folder")
                                    test="open-folder"
                                    on_press=open_folder
                                />
                            }
                        >
                            <Button
                                label=t!("changes.discard")
                                test="discard"
                                disabled=acting.busy
                                on_press=move || discarding.set(true)
                            />
                            <Button
                                label=t!("changes.view")
                                test="view-changes"
                                on_press=move || chat.tab.set(Tab::Changes)
                            />
                            <button
                                class:primary=move || !incomplete.get()
                                data-test="apply"
                                disabled=move || acting.busy.get()
                                on:click=once(apply)
                            >
                                {apply_label}
                            </button>
                        </Show>
                    </div>
                </div>
                <Problem error=acting.error />
            </section>
        </Show>
        <Confirm
            open=discarding
            title=t!("changes.discard_title")
            text=t!("changes.discard_text")
            action=t!("changes.discard")
            work=move || call(RunDiscard { run: chat.run_id() })
        />
    }
}
