//! How a result meets its plan's criteria.

use convene_protocol::{Acceptance, BlindState, BlindTest, Criterion, CriterionState};
use leptos::prelude::*;

use super::checks;
use crate::{
    components::Fold,
    status::Tone,
    words::{id_of, list, words},
};

pub fn judged(
    Acceptance {
        criteria,
        tests,
        checks: results,
        joined,
    }: Acceptance,
) -> impl IntoView {
    let criterion = |Criterion { text, state, .. }| {
        let tone = match state {
            CriterionState::Proven => Tone::Ok,
            CriterionState::Unproven => Tone::Neutral,
            CriterionState::Failed => Tone::Bad,
        };
        view! {
            <div class="row top" data-test="criterion" data-state=id_of(state)>
                <span class="grow">{text}</span>
                {tone.says(words().criterion(state)).tag()}
            </div>
        }
    };
    let count = tests.len();
    // What fails is in view, also where it has been set aside.
    let (failing, rest): (Vec<_>, Vec<_>) = tests
        .into_iter()
        .partition(|it| matches!(it.state, BlindState::Fails | BlindState::SetAside));
    let joined = (!joined.is_empty()).then(|| t!("reports.tests_joined", paths = list(joined)));
    view! {
        <div class="inset stack tight" data-test="criteria">
            <b>{words().text("proof.criteria")}</b>
            {criteria.into_iter().map(criterion).collect_view()}
            {failing.iter().map(test).collect_view()}
            {(count > 0).then(|| view! {
                <Fold test="show-blind-tests" summary=move || t!("reports.blind_tests", count = count)>
                    {rest.iter().map(test).collect_view()}
                    {checks(results.clone())}
                </Fold>
            })}
            {joined.map(|text| view! { <small data-test="joined">{text}</small> })}
        </div>
    }
}

fn test(test: &BlindTest) -> impl IntoView + use<> {
    view! {
        <p class="blind-test" data-test="blind-test" data-state=id_of(test.state)>
            <code>{test.name.clone()}</code> " "
            <small class:bad=test.state == BlindState::Fails>{words().blind_test(test)}</small>
        </p>
    }
}
