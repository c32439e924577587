//! Commands that the app ran itself, and how they ended.

use convene_protocol::{CheckResult, Exit};
use leptos::{html, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use crate::{
    components::{Copyable, Fold, Icon},
    format,
    status::Tone,
};

/// Pixels left above the line that an output opens at.
const MARGIN: i32 = 2;

/// A failed check shows its output at once when `open_failed`.
pub fn checks(results: Vec<CheckResult>, open_failed: bool) -> impl IntoView {
    let check = move |result: CheckResult| {
        let passed = result.passed();
        let CheckResult {
            command,
            exit,
            millis,
            output,
        } = result;
        let (icon, tone) = if passed {
            (Icon::Check, Tone::Ok)
        } else {
            (Icon::Close, Tone::Bad)
        };
        let ending = match exit {
            Exit::Code { code } if passed => t!("reports.passed", code = code),
            Exit::Code { code } => t!("reports.exited", code = code),
            Exit::Killed => t!("reports.killed"),
            Exit::TimedOut => t!("reports.timed_out"),
        };
        let about = format::caption([Some(ending), Some(format::duration(millis))]);
        let summary = move || {
            view! {
                <span class=tone.class()>{icon.view()}</span>
                <span>
                    <code>{command.clone()}</code>
                    " "
                    <span class="whole">{about.clone()}</span>
                </span>
            }
        };
        let output = format::filled(&output).unwrap_or_else(|| t!("reports.no_output"));
        view! {
            <div class="check" data-test="check" data-passed=passed.to_string()>
                <Fold test="show-output" summary open=open_failed && !passed>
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

#[component]
pub fn TeamChecks(results: Vec<CheckResult>) -> impl IntoView {
    let status = if results.iter().all(CheckResult::passed) {
        Tone::Ok.says(t!("reports.all_passed"))
    } else {
        Tone::Bad.says(t!("reports.some_failed"))
    };
    view! {
        <article class="card stack tight indented" data-test="team-checks">
            <div class="row"><b class="grow">{t!("reports.team_checks")}</b> {status.tag()}</div>
            {checks(results, true)}
        </article>
    }
}
