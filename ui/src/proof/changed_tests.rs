//! An existing test that a change has touched, as its old text beside its new.

use std::collections::HashSet;

use convene_protocol::ChangedTest;
use leptos::prelude::*;

use crate::{
    components::{Fold, shortened},
    words::{list, words},
};

/// The most that are named of the tests that share one changed file. The rest are counted.
const MOST_NAMED: usize = 3;

/// One entry can stand for several tests, or for a file whose tests are not known.
pub fn count_changed(tests: &[ChangedTest]) -> usize {
    tests.iter().map(|test| test.tests.len().max(1)).sum()
}

pub fn changed_tests(tests: Vec<ChangedTest>, open: bool) -> impl IntoView {
    shortened(tests, move |test| changed_test(test, open))
}

fn changed_test(test: ChangedTest, open: bool) -> impl IntoView {
    let ChangedTest {
        path,
        tests,
        how,
        old,
        new,
        ..
    } = test;
    let more = tests.len().saturating_sub(MOST_NAMED);
    let more = (more > 0).then(|| t!("common.more_items", count = more));
    let named = list(tests.into_iter().take(MOST_NAMED).chain(more));
    // A runner's name for a test often begins with its file.
    let path = Some(path).filter(|path| !named.contains(path));
    let summary = move || {
        view! {
            <span class="tag warn">{words().test_change(how)}</span>
            <span>
                <code>{named.clone()}</code>
                " "
                <code class="muted">{path.clone()}</code>
            </span>
        }
    };
    view! {
        <div class="changed-test" data-test="changed-test">
            <Fold test="show-test" summary open>
                <div class="versions">
                    {version("old", t!("reports.test_before"), &old, &new)}
                    {version("new", t!("reports.test_after"), &new, &old)}
                </div>
            </Fold>
        </div>
    }
}

/// The lines that the `other` version lacks are marked.
fn version(test: &'static str, label: String, text: &str, other: &str) -> impl IntoView + use<> {
    let shared: HashSet<_> = other.lines().map(str::trim).collect();
    let line = |line: &str| match shared.contains(line.trim()) || shared.is_empty() {
        true => line.to_owned().into_any(),
        false => view! { <mark>{line.to_owned()}</mark> }.into_any(),
    };
    let lines = match text.trim() {
        "" => view! { <span class="muted">{t!("reports.test_absent")}</span> }.into_any(),
        _ => (text.split_inclusive('\n').map(line).collect_view()).into_any(),
    };
    view! {
        <div>
            <small>{label}</small>
            <pre tabindex="0" data-test=test>{lines}</pre>
        </div>
    }
}
