//! Commands that the app ran itself, and how they ended.

mod criteria;

use convene_protocol::{CheckResult, Exit, Proof, ProofVerdict, RunId, TestSummary};
use leptos::{html, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use super::Chat;
use crate::{
    components::{Copyable, Fold, Icon},
    format, proof,
    status::{self, Tone},
    words::{id_of, words},
};

/// Pixels left above the line that an output opens at.
const MARGIN: i32 = 2;

/// A list of checks, each with its output folded.
pub fn checks(results: Vec<CheckResult>) -> impl IntoView {
    listed(results, Failure::Folded)
}

/// The checks on a change. One that is held against it shows its output at once.
pub fn judged_checks(results: Vec<CheckResult>, proof: Option<&Proof>) -> impl IntoView + use<> {
    let failure = match proof::fails_a_check(proof) {
        true => Failure::Open,
        false => Failure::Known,
    };
    listed(results, failure)
}

/// How a check that has failed is shown.
#[derive(Clone, Copy, PartialEq)]
enum Failure {
    Open,
    Folded,
    /// Only by tests that failed before.
    Known,
}

fn listed(results: Vec<CheckResult>, failure: Failure) -> impl IntoView {
    let check = move |result: CheckResult| {
        let passed = result.passed();
        let (counts, ran_nothing) = (words().test_counts(&result), result.tests.ran_nothing());
        let unreached = words().unreached(&result);
        let CheckResult {
            command,
            exit,
            millis,
            output,
            ..
        } = result;
        let (icon, tone) = match (passed, ran_nothing) {
            (true, false) => (Icon::Check, Tone::Neutral),
            (true, true) => (Icon::Alert, Tone::Warn),
            (false, _) if failure == Failure::Known => (Icon::Alert, Tone::Warn),
            (false, _) => (Icon::Close, Tone::Bad),
        };
        let is_counted = matches!(result.tests, TestSummary::Counted { .. });
        let ending = match exit {
            Exit::Code { code } if is_counted => t!("reports.exit", code = code),
            Exit::Code { code } if passed => t!("reports.passed", code = code),
            Exit::Code { code } => t!("reports.exited", code = code),
            Exit::Killed => t!("reports.killed"),
            Exit::TimedOut => t!("reports.timed_out"),
            Exit::OverLimit { resource, most } => words().overrun(resource, most),
        };
        let about = format::caption([
            counts,
            Some(ending),
            unreached,
            Some(format::duration(millis)),
        ]);
        let summary = move || {
            view! {
                <span class=tone.class()>{icon.view()}</span>
                <span>
                    <code>{command.clone()}</code>
                    " "
                    <span class="about">{about.clone()}</span>
                </span>
            }
        };
        let output = format::filled(&output).unwrap_or_else(|| t!("reports.no_output"));
        view! {
            <div class="check" data-test="check" data-passed=passed.to_string()>
                <Fold test="show-output" summary open=failure == Failure::Open && !passed>
                    <Output text=output.clone() failed=!passed />
                </Fold>
            </div>
        }
    };
    results.into_iter().map(check).collect_view()
}

/// A failure opens at its first complaint, since what comes before is mostly what passed.
#[component]
fn Output(text: String, failed: bool) -> impl IntoView {
    let frame = NodeRef::<html::Pre>::new();
    frame.on_load(|frame| {
        request_animation_frame(move || {
            if let Ok(Some(first)) = frame.query_selector("mark") {
                frame.set_scroll_top(first.unchecked_ref::<HtmlElement>().offset_top() - MARGIN);
            }
        });
    });
    let complains = |line: &str| failed && CheckResult::complains(line);
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let passages = lines.chunk_by(|one, next| complains(one) == complains(next));
    let passage = |lines: &[&str]| match lines {
        [first, ..] if complains(first) => view! { <mark>{lines.concat()}</mark> }.into_any(),
        _ => lines.concat().into_any(),
    };
    let passages = passages.map(passage).collect_view();
    view! {
        <Copyable text><pre tabindex="0" data-test="output" node_ref=frame>{passages}</pre></Copyable>
    }
}

/// The checks on a run's combined result.
#[component]
pub fn TeamChecks(
    chat: Chat,
    run: RunId,
    results: Vec<CheckResult>,
    proof: Option<Proof>,
) -> impl IntoView {
    // What the user allows or excuses afterwards is in the run, and not in its message.
    let own = results.clone();
    let current = chat.part(move |latest| {
        let is_same = latest.id == run && latest.final_checks.as_ref() == Some(&own);
        is_same.then(|| latest.proof.clone()).flatten()
    });
    let proof = Memo::new(move |last: Option<&Option<Proof>>| {
        current.get().or_else(|| last.unwrap_or(&proof).clone())
    });
    move || {
        let proof = proof.get();
        let acceptance = proof.as_ref().and_then(|it| it.acceptance.clone());
        let verdict = proof.as_ref().map(Proof::verdict);
        let status = match verdict {
            Some(verdict) => status::of_verdict(verdict),
            None if results.is_empty() => return None,
            None if results.iter().all(CheckResult::passed) => {
                Tone::Neutral.says(t!("reports.all_passed"))
            }
            None => Tone::Bad.says(t!("reports.some_failed")),
        };
        let verified = verdict == Some(ProofVerdict::Verified);
        let conclusion = (proof.as_ref())
            .map(|it| view! { <div>{proof::headline(it, verified)} {proof::grounds(it)}</div> });
        Some(view! {
            <article
                class="card stack tight indented"
                data-test="team-checks"
                data-verdict=verdict.map(id_of)
            >
                <div class="row"><b class="grow">{t!("reports.team_checks")}</b> {status.tag()}</div>
                {conclusion}
                <div>
                    {judged_checks(results.clone(), proof.as_ref())}
                    {proof.as_ref().map(|proof| proof::remarks(proof, false))}
                </div>
                {acceptance.map(criteria::judged)}
            </article>
        })
    }
}
