//! One file's diff, read when it comes into use.

use convene_protocol::{DiffLine, FileDiff, Hunk, HunkProof, HunkState, command::RunDiff};
use leptos::{ev::KeyboardEvent, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};

use super::comments::{self, CommentBox};
use crate::{
    bridge::call,
    chat::{Chat, Comment},
    components::{Icon, Problem, Syntax, focus},
    words::words,
};

#[component]
pub fn Diff(chat: Chat, request: RunDiff, unnoticed: Memo<Vec<HunkProof>>) -> impl IntoView {
    let diff = LocalResource::new(move || call(request.clone()));
    move || match diff.get() {
        None => view! { <p class="aside-line">{Icon::Spinner.view()}</p> }.into_any(),
        Some(Err(error)) => view! { <Problem error=Some(error) /> }.into_any(),
        Some(Ok(diff)) => view! { <Hunks chat diff unnoticed=unnoticed.get() /> }.into_any(),
    }
}

/// A diff is one stop for Tab, and the arrows go from line to line.
fn move_by_arrows(key: KeyboardEvent) {
    let step = match key.key().as_str() {
        "ArrowDown" => Element::next_element_sibling,
        "ArrowUp" => Element::previous_element_sibling,
        _ => return,
    };
    let gutter = event_target::<HtmlElement>(&key);
    let line = gutter
        .parent_element()
        .filter(|_| gutter.matches(".gutter") == Ok(true));
    let mut others = std::iter::successors(line, step).skip(1);
    if let Some(next) = others.find_map(|line| line.query_selector(".gutter").ok()?) {
        key.prevent_default();
        let next = next.unchecked_into::<HtmlElement>();
        gutter.set_tab_index(-1);
        next.set_tab_index(0);
        focus(&next);
    }
}

/// The line of the new file that was broken on purpose.
fn broken_line(hunk: &HunkProof) -> u32 {
    match hunk.state {
        HunkState::Unnoticed { line, .. } => line,
        HunkState::Noticed | HunkState::NotTried { .. } => hunk.last_line,
    }
}

fn what_was_tried(hunk: &HunkProof) -> impl IntoView + use<> {
    view! {
        <div class="fact tried" data-test="tried">
            <span class="warn">{Icon::Alert.view()}</span>
            <span class="typed">{words().hunk_state(hunk)}</span>
        </div>
    }
}

#[component]
fn Hunks(chat: Chat, diff: FileDiff, unnoticed: Vec<HunkProof>) -> impl IntoView {
    let FileDiff {
        file,
        hunks,
        clipped,
    } = diff;
    let remark = if file.binary {
        Some(t!("changes.binary"))
    } else if clipped {
        Some(t!("changes.clipped"))
    } else {
        hunks.is_empty().then(|| t!("changes.no_lines"))
    };
    let is_shown = |number| {
        let mut lines = hunks.iter().flat_map(|hunk| &hunk.lines);
        lines.any(|line| line.new == Some(number))
    };
    let out_of_sight = unnoticed.iter().filter(|it| !is_shown(broken_line(it)));
    let out_of_sight = out_of_sight.map(what_was_tried).collect_view();
    let unnoticed = &unnoticed;
    let syntax = Syntax::of(&file.path);
    let path = StoredValue::new(file.path);
    let is_first = StoredValue::new(true);
    let line = move |line: DiffLine| {
        let is_stop = std::mem::take(&mut *is_first.write_value());
        let (class, sign) = match (line.old, line.new) {
            (None, _) => ("line added", "+"),
            (_, None) => ("line removed", "−"),
            _ => ("line", ""),
        };
        let code = Syntax::colour(syntax, line.text.trim_end_matches(['\r', '\n']));
        let (old, new) = (line.old, line.new);
        let covers = |hunk: &HunkProof| {
            new.is_some_and(|it| (hunk.first_line..=hunk.last_line).contains(&it))
        };
        let is_unnoticed = unnoticed.iter().any(covers);
        let tried = unnoticed.iter().filter(|it| new == Some(broken_line(it)));
        let tried = tried.map(what_was_tried).collect_view();
        let line = StoredValue::new(line);
        let comment = Memo::new(move |_| {
            let is_here = |comment: &&Comment| {
                comment.path == *path.read_value() && comment.line == *line.read_value()
            };
            comments::of(chat).read().iter().find(is_here).cloned()
        });
        let add = move |_| {
            if comment.get().is_none() {
                let new = Comment {
                    path: path.get_value(),
                    line: line.get_value(),
                    text: ArcRwSignal::default(),
                };
                comments::of(chat).write().push(new);
            }
        };
        let label = t!(
            "changes.comment_line",
            line = new.or(old).unwrap_or_default()
        );
        view! {
            <div class=class class:unnoticed=is_unnoticed data-test="diff-line">
                <button
                    class="gutter"
                    tabindex=if is_stop { "0" } else { "-1" }
                    data-test="comment-line"
                    title=label.clone()
                    aria-label=label
                    on:click=add
                >
                    // The button is named by one number, so a second is only drawn.
                    <span data-drawn=new.and(old)>{old.filter(|_| new.is_none())}</span>
                    <span>{new}</span>
                </button>
                <span class="sign">{sign}</span>
                <code>{code}</code>
            </div>
            {tried}
            {move || comment.get().map(|comment| view! { <CommentBox chat comment /> })}
        }
    };
    let hunk = move |Hunk { header, lines }| {
        view! {
            <div class="hunk clip">{header}</div>
            {lines.into_iter().map(line).collect_view()}
        }
    };
    let hunks = hunks.into_iter().map(hunk).collect_view();
    view! {
        <div class="diff" data-test="diff" on:keydown=move_by_arrows>
            {hunks}
            {out_of_sight}
        </div>
        {remark.map(|remark| view! { <p class="aside-line">{remark}</p> })}
    }
}
