//! The finished work, and the user's say over whether it reaches their folder.

use convene_protocol::{
    Outcome, ResultState, RunView,
    command::{FolderOpen, RunApply, RunDiscard, RunUndo},
};
use leptos::prelude::*;

use super::{
    Chat, Tab,
    edits::TakeEdits,
    known_failures::{self, KnownFailures},
    tools::verbatim,
    update::{BringUpToDate, is_conflict},
};
use crate::{
    bridge::call,
    components::{Button, Confirm, OtherBranch, Problem, line_counts, once},
    operation::Operation,
    proof,
    words::list,
};

fn is_incomplete(run: &RunView) -> bool {
    let stopped_before_checks = !run.team_checks.is_empty() && run.final_checks.is_none();
    run.earlier_incomplete
        || run.is_revision && run.status.outcome != Some(Outcome::Done)
        || !run.tasks.is_empty()
            && (run.status.outcome == Some(Outcome::Incomplete) || stopped_before_checks)
}

fn title(run: &RunView) -> String {
    match run.result {
        ResultState::Ready if run.earlier_incomplete => t!("changes.incomplete"),
        ResultState::Ready if run.tasks.is_empty() && !run.is_revision => t!("changes.earlier"),
        ResultState::Ready if known_failures::are_all_that_fails(run) => t!("changes.only_known"),
        ResultState::Ready if is_incomplete(run) => t!("changes.incomplete"),
        ResultState::Ready => t!("changes.ready"),
        ResultState::Discarded if run.has_applied => t!("changes.part_applied"),
        _ if run.has_applied => t!("changes.applied"),
        _ => t!("changes.earlier_applied"),
    }
}

/// The buttons for a result that stands.
#[component]
pub fn ResultActions(chat: Chat) -> impl IntoView {
    view! {
        <Button label=t!("ship.try") test="try-it" on_press=move || chat.trying.set(true) />
        <Button label=t!("ship.ship") test="ship" on_press=move || chat.shipping.set(true) />
    }
}

#[component]
pub fn ResultBar(chat: Chat) -> impl IntoView {
    let ready = chat.part(|run| run.result == ResultState::Ready);
    let can_undo = chat.part(|run| run.can_undo);
    let has_applied = chat.part(|run| run.has_applied);
    let title = chat.part(title);
    let to_install = chat.part(|run| run.to_install.clone());
    let folder = chat.part(|run| run.folder.clone().unwrap_or_default());
    let withheld = chat.part(|run| run.off_limits_changes.clone());
    let changes = chat.part(|run| run.changes.clone());
    let secrets = chat.part(|run| {
        let files = run.changes.iter().filter(|file| file.adds_secret);
        Vec::from_iter(files.map(|file| file.path.clone()))
    });
    // A bar that only offers to undo an earlier run's apply is not about this run's diff.
    let proof = chat.part(|run| {
        let is_own = run.result == ResultState::Ready || run.has_applied;
        run.proof_of_result().filter(|_| is_own).cloned()
    });
    let known = chat.part(|run| match run.result {
        ResultState::Ready if !run.driven_elsewhere => known_failures::of_result(run),
        _ => Vec::new(),
    });
    let acting = Operation::default();
    super::edits::follow(chat);
    let discarding = RwSignal::new(false);
    let incomplete = chat.part(is_incomplete);
    // A refusal is about the result as it was then.
    let version = chat.part(|run| (run.id.clone(), Some(run.result)));
    Effect::watch(
        move || version.get(),
        move |_, _, _| acting.error.set(None),
        false,
    );

    let about = move || {
        if !ready.get() {
            return match has_applied.get() {
                true => view! { <code class="clip">{folder.get()}</code> }.into_any(),
                false => t!("changes.earlier_applied_text").into_any(),
            };
        }
        let standing = if has_applied.get() {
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
                {standing}
            </span>
            <code class="clip">{folder.get()}</code>
        }
        .into_any()
    };
    let has_pull = move || {
        chat.shipment
            .read()
            .as_ref()
            .is_some_and(|it| it.pull.is_some())
    };
    let was_undo = StoredValue::new(false);
    let act = move |is_undo: bool, on_branch| {
        let (run, paths) = (chat.run_id(), None);
        was_undo.set_value(is_undo);
        match is_undo {
            true => acting.send(RunUndo { run, on_branch }),
            false => acting.send(RunApply {
                run,
                paths,
                on_branch,
            }),
        }
    };
    let again = move |branch| act(was_undo.get_value(), Some(branch));
    let apply_label = move || {
        if incomplete.get() {
            t!("changes.apply_anyway")
        } else {
            t!("changes.apply")
        }
    };
    let undo_label = move || {
        if has_applied.get() {
            t!("changes.undo")
        } else {
            t!("changes.undo_earlier")
        }
    };
    let state = move || match (ready.get(), has_applied.get()) {
        (true, _) => "ready",
        (false, true) => "applied",
        (false, false) => "earlier",
    };
    let open_folder = move || {
        acting.send(FolderOpen {
            folder: folder.get(),
        })
    };

    view! {
        <Show when=move || ready.get() || can_undo.get()>
            <section
                class="card stack tight result"
                class:ask=move || ready.get()
                data-test="result"
                data-state=state
            >
                {move || proof.read().as_ref().map(|it| proof::verdict_line(it, it.verdict()))}
                <div class="row wrap">
                    <div class="grow lines" role="status">
                        <b class:warn=move || ready.get() && incomplete.get()>{title}</b>
                        <small class="lines">{about}</small>
                    </div>
                    <div class="actions">
                        <Show when=move || can_undo.get()>
                            <button
                                data-test="undo"
                                disabled=move || acting.busy.get()
                                on:click=once(move || act(true, None))
                            >
                                {undo_label}
                            </button>
                        </Show>
                        <Show when=move || has_applied.get() && !ready.get()>
                            <Button
                                label=t!("common.open_folder")
                                test="open-folder"
                                on_press=open_folder
                            />
                        </Show>
                        <Show when=move || ready.get()>
                            <Button
                                label=t!("changes.discard")
                                test="discard"
                                disabled=acting.busy
                                on_press=move || discarding.set(true)
                            />
                            </Show>
                        // The open diff has an Apply of its own.
                        <Show when=move || ready.get() && !chat.shows(Tab::Changes)>
                            <ResultActions chat />
                            <Button
                                label=t!("changes.view")
                                test="view-changes"
                                on_press=move || chat.open_tab(Tab::Changes)
                            />
                            <Show when=move || withheld.read().is_empty()>
                                <button
                                    class:primary=move || !incomplete.get() && !is_conflict(acting) && !has_pull()
                                    data-test="apply"
                                    disabled=move || acting.busy.get()
                                    on:click=once(move || act(false, None))
                                >
                                    {apply_label}
                                </button>
                            </Show>
                        </Show>
                    </div>
                </div>
                {move || to_install.get().map(|command| view! {
                    <small class="warn">{t!("changes.to_install")}</small>
                    {verbatim(command, "to-install")}
                })}
                <KnownFailures chat failures=known />
                <Show when=move || ready.get() && !withheld.read().is_empty()>
                    <small class="warn typed" data-test="withheld">
                        {move || t!("changes.withheld", paths = list(withheld.get()))}
                    </small>
                </Show>
                <Show when=move || ready.get() && !secrets.read().is_empty()>
                    <small class="warn typed" data-test="new-secrets">
                        {move || t!("changes.new_secrets", paths = list(secrets.get()))}
                    </small>
                </Show>
                <Problem error=acting.error />
                <OtherBranch operation=acting again />
                <BringUpToDate chat operation=acting />
                <TakeEdits chat operation=acting />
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
