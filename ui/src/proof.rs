//! What the checks show about a change, wherever one is judged: a task, a result or the user's own.

mod changed_tests;
mod remarks;

use convene_protocol::{Conclusion, Proof, ProofVerdict};
use leptos::prelude::*;

pub use self::{
    changed_tests::{changed_tests, count_changed},
    remarks::remarks,
};
use crate::{
    components::{Icon, shortened},
    status::{self, Tone},
    words::{id_of, words},
};

/// Whether the output of a failed check is news. It is not where only known failures are in it.
pub fn fails_a_check(proof: Option<&Proof>) -> bool {
    proof.is_none_or(|proof| proof.conclusion == Conclusion::CheckFailed)
}

/// The line that says what a proof shows. It is green only where that has made the work `verified`.
pub fn headline(proof: &Proof, verified: bool) -> impl IntoView + use<> {
    let (icon, tone) = match proof.verdict() {
        ProofVerdict::Verified if verified => (Icon::Shield, Tone::Ok),
        ProofVerdict::Verified => (Icon::Check, Tone::Neutral),
        ProofVerdict::Unproven => (Icon::Info, Tone::Neutral),
        ProofVerdict::Unchecked => (Icon::Alert, Tone::Warn),
        ProofVerdict::Failed => (Icon::Close, Tone::Bad),
    };
    view! {
        <div class="headline" data-test="headline">
            <span class=tone.class()>{icon.view()}</span>
            <span>{words().headline(proof)}</span>
        </div>
    }
}

/// The verdict and the headline, for where no card's tag has the verdict.
pub fn verdict_line(proof: &Proof, verdict: ProofVerdict) -> impl IntoView + use<> {
    let line = match verdict {
        // Its headline begins with the very words of its tag.
        ProofVerdict::Unproven => headline(proof, false).into_any(),
        _ => view! {
            {status::of_verdict(verdict).tag()}
            <span class="headline" data-test="headline">{words().headline(proof)}</span>
        }
        .into_any(),
    };
    view! { <div class="verdict" data-test="verdict" data-verdict=id_of(verdict)>{line}</div> }
}

/// What the headline rests on: the tests by name, or why they show nothing.
pub fn grounds(proof: &Proof) -> impl IntoView + use<> {
    let grounds = match (proof.conclusion, proof.verdict()) {
        (Conclusion::CheckFailed, _) if !proof.failing_tests.is_empty() => {
            names("failing-tests", &proof.failing_tests).into_any()
        }
        (Conclusion::Unproven { doubt }, ProofVerdict::Unproven) => {
            view! { <small data-test="doubt">{words().doubt(doubt)}</small> }.into_any()
        }
        (_, ProofVerdict::Verified) => {
            let mut lists = [&proof.proving_tests, &proof.proving_checks].into_iter();
            names("proving-tests", lists.find(|list| !list.is_empty())?).into_any()
        }
        _ => return None,
    };
    Some(view! { <div class="grounds">{grounds}</div> })
}

fn names(test: &'static str, names: &[String]) -> impl IntoView + use<> {
    let name = |name: String| view! { <code class="test-name">{name}</code> };
    view! { <div data-test=test>{shortened(names.to_vec(), name)}</div> }
}
