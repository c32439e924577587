//! What the user does with the result that they have read.

use convene_protocol::{
    ResultState,
    command::{RunApply, RunLeaveOut},
};
use leptos::prelude::*;

use super::{comments, reading::Reading};
use crate::{
    bridge::call,
    chat::{BringUpToDate, ResultActions, TakeEdits},
    components::{Button, OtherBranch, Problem, once},
    operation::Operation,
    words::language,
};

#[component]
pub fn Take(reading: Reading) -> impl IntoView {
    let chat = reading.chat;
    let stands = chat.part(|run| matches!(run.result, ResultState::Ready | ResultState::Applied));
    let ready = chat.part(|run| run.result == ResultState::Ready);
    let total = chat.part(|run| run.changes.len());
    let chosen = chat.part(move |run| {
        let paths = run.changes.iter().map(|file| file.path.clone());
        Vec::from_iter(paths.filter(|path| !reading.left_files.read().contains(path)))
    });
    let hunks = Memo::new(move |_| {
        reading
            .left_hunks
            .read()
            .values()
            .map(|it| it.len())
            .sum::<usize>()
    });
    let is_whole =
        Memo::new(move |_| !ready.get() || hunks.get() == 0 && chosen.read().len() == total.get());
    // A renamed file has two paths.
    let renamed = move || {
        reading
            .files
            .read()
            .iter()
            .filter_map(|it| it.from.as_ref())
            .filter(|it| chosen.read().contains(it))
            .count()
    };
    let acting = Operation::default();
    let apply = move |on_branch| {
        let paths = Some(chosen.get()).filter(|paths| paths.len() < total.get());
        let request = RunApply {
            run: chat.run_id(),
            paths,
            on_branch,
        };
        acting.run(async move {
            call(request).await?;
            chat.leave_changes();
            Ok(())
        });
    };
    let leave_out = move || {
        let Some(shown) = reading.identity.get() else {
            return;
        };
        let request = RunLeaveOut {
            run: shown.run,
            head: shown.head,
            files: reading.left_out(),
            language: language(),
        };
        chat.following.set(true);
        acting.run(async move {
            call(request).await?;
            reading.left_files.try_set(Default::default());
            chat.leave_changes();
            Ok(())
        });
    };
    view! {
        <Show when=move || stands.get()>
            <Problem error=acting.error />
            <OtherBranch operation=acting again=move |branch| apply(Some(branch)) />
            <BringUpToDate chat operation=acting />
            <TakeEdits chat operation=acting />
            <div class="actions">
                // Trying and shipping take all of the result.
                <Show when=move || is_whole.get() fallback=move || view! {
                    <Button
                        label=t!("changes.prove_rest")
                        test="prove-rest"
                        disabled=Signal::derive(move || acting.busy.get() || !reading.is_choosing.get())
                        on_press=leave_out
                    />
                    <small class="grow">
                        {move || if hunks.get() > 0 { t!("changes.hunks_left", count = hunks.get()) } else { t!("changes.files_left") }}
                    </small>
                }>
                    <ResultActions chat />
                    <span class="grow" />
                </Show>
                <Show when=move || ready.get() && hunks.get() == 0>
                    <button
                        class:primary=move || comments::of(chat).read().is_empty()
                        data-test="apply-chosen"
                        disabled=move || acting.busy.get() || chosen.read().is_empty()
                        on:click=once(move || apply(None))
                    >
                        {move || t!("changes.apply_chosen", count = chosen.read().len().saturating_sub(renamed()))}
                    </button>
                </Show>
            </div>
        </Show>
    }
}
