//! What a proof has found besides its conclusion. Each finding is one line, which opens.

use convene_protocol::{HunkProof, HunkState, NotTried, Proof};
use leptos::prelude::*;
use strum::IntoEnumIterator;

use super::{changed_tests, count_changed, names};
use crate::{
    components::{Fold, Icon, shortened},
    status::Tone,
    words::words,
};

/// Changed tests that nobody has allowed are open at once when `open_disputed`.
pub fn remarks(proof: &Proof, open_disputed: bool) -> impl IntoView + use<> {
    let of_names = |test, tone, tests: Vec<String>, title: fn(usize) -> String| {
        (!tests.is_empty()).then(|| {
            let title = title(tests.len());
            remark(test, tone, title, move || names("names", &tests).into_any())
        })
    };
    let known = |excused: bool| {
        let failures = proof.known_failures.iter();
        let failures = failures.filter(|failure| failure.excused == excused);
        failures.map(|failure| failure.test.clone()).collect()
    };

    let (allowed, disputed): (Vec<_>, Vec<_>) =
        (proof.changed_tests.iter().cloned()).partition(|test| test.allowed);
    let disputed = (!disputed.is_empty()).then(|| {
        view! { <div data-test="disputed-tests">{changed_tests(disputed, open_disputed)}</div> }
    });
    let allowed = (!allowed.is_empty()).then(|| {
        let count = count_changed(&allowed);
        let title = t!("reports.allowed_tests", count = count);
        remark("allowed-tests", Tone::Neutral, title, move || {
            changed_tests(allowed.clone(), true).into_any()
        })
    });
    let unnoticed: Vec<_> = proof.unnoticed_hunks().cloned().collect();
    let unnoticed = (!unnoticed.is_empty()).then(|| {
        let title = t!("reports.unnoticed", count = unnoticed.len());
        remark("unnoticed", Tone::Warn, title, move || {
            shortened(unnoticed.clone(), unnoticed_hunk).into_any()
        })
    });
    view! {
        {disputed}
        {allowed}
        {of_names("known-failures", Tone::Warn, known(false), |count| {
            t!("reports.known_failures", count = count)
        })}
        {of_names("excused-failures", Tone::Neutral, known(true), |count| {
            t!("reports.excused_failures", count = count)
        })}
        {of_names("flaky", Tone::Warn, proof.flaky.clone(), |count| {
            t!("reports.flaky", count = count)
        })}
        {unnoticed}
        {NotTried::iter().map(|why| not_tried(proof, why)).collect_view()}
    }
}

fn remark(
    test: &'static str,
    tone: Tone,
    title: String,
    details: impl Fn() -> AnyView + Send + Sync + 'static,
) -> AnyView {
    let icon = match tone {
        Tone::Neutral => Icon::Info,
        _ => Icon::Alert,
    };
    let summary = move || {
        view! {
            <span class=tone.class()>{icon.view()}</span>
            <span>{title.clone()}</span>
        }
    };
    view! {
        <div class="remark" data-test=test>
            <Fold test="show-remark" summary>{details()}</Fold>
        </div>
    }
    .into_any()
}

fn place(hunk: &HunkProof) -> String {
    match (hunk.first_line, hunk.last_line) {
        (0, _) => hunk.path.clone(),
        (first, last) if first == last => format!("{}:{first}", hunk.path),
        (first, last) => format!("{}:{first}–{last}", hunk.path),
    }
}

fn unnoticed_hunk(hunk: HunkProof) -> impl IntoView {
    view! { <p class="typed"><code>{place(&hunk)}</code> " " {words().hunk_state(&hunk)}</p> }
}

fn not_tried(proof: &Proof, why: NotTried) -> Option<AnyView> {
    let is_so = |hunk: &&HunkProof| hunk.state == HunkState::NotTried { why };
    let hunks: Vec<_> = proof.hunks.iter().filter(is_so).collect();
    let title = words().hunk_state(hunks.first()?);
    let places: Vec<_> = hunks.into_iter().map(place).collect();
    Some(remark("not-tried", Tone::Neutral, title, move || {
        names("places", &places).into_any()
    }))
}
