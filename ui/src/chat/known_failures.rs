//! Tests that failed before the run began, which only the user can excuse.

use std::collections::HashSet;

use convene_protocol::{
    Conclusion, KnownFailure, Outcome, RunView,
    command::{RunExcuse, RunPlanRepair},
};
use leptos::prelude::*;

use super::{Chat, is_open};
use crate::{
    components::{Button, Fold, Icon, Problem, once, shortened},
    operation::Operation,
    proof,
    words::language,
};

/// Those that the combined result still has.
pub fn of_result(run: &RunView) -> Vec<KnownFailure> {
    let proofs = run.proof.iter();
    proofs.flat_map(|it| it.known_failures.clone()).collect()
}

/// Whether excusing them is all that the run lacks to be done.
pub fn are_all_that_fails(run: &RunView) -> bool {
    let only_they_fail = run.proof.as_ref().is_some_and(|proof| {
        proof.conclusion != Conclusion::CheckFailed
            && proof.disputed_tests().next().is_none()
            && proof.unexcused_failures().next().is_some()
    });
    only_they_fail
        && run.status.outcome == Some(Outcome::Incomplete)
        && run.status.tasks_succeeded == run.status.tasks_total
        && run.off_limits_changes.is_empty()
}

#[component]
pub fn KnownFailures(
    chat: Chat,
    failures: Memo<Vec<KnownFailure>>,
    #[prop(optional)] open: bool,
) -> impl IntoView {
    let names = Memo::new(move |_| Vec::from_iter(failures.get().into_iter().map(|it| it.test)));
    let unexcused = Memo::new(move |_| {
        let failures = failures.get().into_iter().filter(|it| !it.excused);
        failures.map(|it| it.test).collect::<HashSet<_>>()
    });
    let acting = Operation::default();
    let toggle = move |test: &'static str, class: &'static str, tests: Signal<Vec<String>>| {
        let excuses = Memo::new(move |_| {
            let unexcused = unexcused.read();
            tests.read().iter().any(|test| unexcused.contains(test))
        });
        let label = move || match (excuses.get(), tests.read().len()) {
            (true, count) => t!("plan.excuse", count = count),
            (false, _) => t!("plan.unexcuse"),
        };
        let send = move || {
            acting.send(RunExcuse {
                run: chat.run_id(),
                tests: tests.get(),
                excused: excuses.get(),
            })
        };
        view! {
            <button
                type="button"
                class=class
                data-test=test
                title=t!("plan.excuse_hint")
                disabled=move || acting.busy.get()
                on:click=once(send)
            >
                {label}
            </button>
        }
    };
    let can_repair =
        chat.part(|run| offers_repair(run) && !proof::fails_a_check(run.proof.as_ref()));
    let repair = move || {
        acting.send(RunPlanRepair {
            run: chat.run_id(),
            language: language(),
        })
    };
    let summary = move || {
        let all_excused = move || unexcused.read().is_empty();
        let title = move || match all_excused() {
            true => t!("reports.excused_failures", count = names.read().len()),
            false => t!("reports.known_failures", count = unexcused.read().len()),
        };
        view! {
            <span class:warn=move || !all_excused()>
                {move || if all_excused() { Icon::Info } else { Icon::Alert }.view()}
            </span>
            <span>{title}</span>
        }
    };
    let list = move || {
        let names = names.get();
        let is_one_of_several = names.len() > 1;
        shortened(names, move |name: String| {
            let own = Signal::stored(vec![name.clone()]);
            view! {
                <div class="row" data-test="known-failure">
                    <code class="test-name">{name}</code>
                    {is_one_of_several.then(|| toggle("excuse-one", "quiet small", own))}
                </div>
            }
        })
    };
    view! {
        <Show when=move || !names.read().is_empty()>
            <div class="row top known" data-test="known">
                <div class="grow remark">
                    <Fold test="show-known" summary open>
                        {list}
                        <small>{t!("plan.known_text")}</small>
                    </Fold>
                </div>
                <Show when=move || can_repair.get()>
                    <Button
                        label=t!("chat.repair")
                        test="plan-repair"
                        class="small"
                        disabled=acting.busy
                        on_press=repair
                    />
                </Show>
                {toggle("excuse", "small", names.into())}
            </div>
            <Problem error=acting.error />
        </Show>
    }
}

pub fn offers_repair(run: &RunView) -> bool {
    run.can_plan_repair && run.status.outcome == Some(Outcome::Incomplete) && is_open(run)
}
