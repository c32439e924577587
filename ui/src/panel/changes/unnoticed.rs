//! The changed code that no test notices, and asking the team to cover it.

use convene_protocol::{HunkProof, Proof, ResultState, RunView, TaskId, command::RunCover};
use leptos::prelude::*;

use crate::{
    bridge::call,
    chat::Chat,
    components::{Button, Note, Problem},
    operation::Operation,
    status::Tone,
    words::language,
};

/// The unnoticed hunks in the latest attempt at one task, or in the whole result.
pub fn hunks(run: &RunView, task: Option<&TaskId>) -> Vec<HunkProof> {
    let proof = match task {
        None => run.proof_of_result(),
        Some(id) => (run.tasks.iter().find(|view| view.task.id == *id))
            .and_then(|view| view.reports.last()?.evidence.proof.as_ref()),
    };
    let hunks = proof.into_iter().flat_map(Proof::unnoticed_hunks);
    hunks.cloned().collect()
}

/// The team is asked about the whole result, and so only once there is one.
#[component]
pub fn Cover(chat: Chat, count: Memo<usize>) -> impl IntoView {
    let can_ask = chat.part(|run| {
        matches!(run.result, ResultState::Ready | ResultState::Applied)
            && !run.driven_elsewhere
            && run.proof.is_some()
            && !hunks(run, None).is_empty()
    });
    let asking = Operation::default();
    let ask = move || {
        let request = RunCover {
            run: chat.run_id(),
            language: language(),
        };
        asking.run(async move {
            call(request).await?;
            chat.leave_changes();
            chat.following.try_set(true);
            Ok(())
        });
    };
    view! {
        <Show when=move || { count.get() > 0 }>
            <Note tone=Tone::Warn test="uncovered">
                <div class="row wrap">
                    <span class="grow">{move || t!("reports.unnoticed", count = count.get())}</span>
                    <Show when=move || can_ask.get()>
                        <Button
                            label=t!("changes.cover")
                            test="cover"
                            disabled=asking.busy
                            on_press=ask
                        />
                    </Show>
                </div>
            </Note>
            <Problem error=asking.error />
        </Show>
    }
}
