//! One file's hunks, and the unchanged lines between them.

use convene_protocol::{DiffLine, FileDiff, Gap, Hunk, command::RunLines};
use leptos::{ev::KeyboardEvent, html, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use super::{
    line::{Lines, Marked},
    reading::Reading,
};
use crate::{
    bridge::call,
    components::{Icon, IconButton, focus},
    dom::select_all,
    operation::Operation,
};

/// How many lines of a gap one press shows.
const MORE_LINES: u32 = 20;

/// A diff is one stop for Tab, and the arrows go from line to line.
fn move_by_arrows(key: KeyboardEvent) {
    let gutter = event_target::<HtmlElement>(&key);
    let Ok(Some(diff)) = gutter.closest(".diff") else {
        return;
    };
    let all = select_all(&diff, ".gutter");
    let at = all.iter().position(|it| *it == *gutter);
    let next = match key.key().as_str() {
        "ArrowDown" => at.map(|at| at + 1),
        "ArrowUp" => at.and_then(|at| at.checked_sub(1)),
        _ => None,
    };
    if let Some(next) = next
        .and_then(|at| all.get(at))
        .map(JsCast::unchecked_ref::<HtmlElement>)
    {
        key.prevent_default();
        gutter.set_tab_index(-1);
        next.set_tab_index(0);
        focus(next);
    }
}

#[component]
pub fn Diff(reading: Reading, diff: FileDiff) -> impl IntoView {
    let FileDiff {
        file,
        hunks,
        after,
        clipped,
    } = diff;
    let remark = if file.binary {
        Some(t!("changes.binary"))
    } else if clipped {
        Some(t!("changes.clipped"))
    } else {
        hunks.is_empty().then(|| t!("changes.no_lines"))
    };
    let lines = Lines::new(reading, file.path, &hunks);
    let whole = NodeRef::<html::Div>::new();
    Effect::new(move || {
        let (Some(whole), Some(scroller)) = (whole.get(), reading.scroller.get_untracked()) else {
            return;
        };
        let wanted = reading
            .wanted
            .get()
            .filter(|it| it.path == *lines.path.read_value());
        reading.is_split.with(|_| ());
        select_all(&whole, ".found")
            .iter()
            .for_each(|it| drop(it.class_list().remove_1("found")));
        let place = wanted.map(|it| format!("[data-at='{}']", Lines::place(it.old, it.new)));
        if let Some(line) = place.and_then(|it| select_all(&whole, &it).pop()) {
            drop(line.class_list().add_1("found"));
            let below =
                line.get_bounding_client_rect().top() - scroller.get_bounding_client_rect().top();
            // A file that comes near while the user scrolls must not pull the view to an earlier find.
            if std::mem::take(&mut *reading.is_on_the_way.write_value()) {
                scroller.set_scroll_top(
                    scroller.scroll_top() + below as i32 - scroller.client_height() / 2,
                );
            }
        }
    });
    let hunk = move |(
        Hunk {
            before,
            header,
            lines: own,
            words,
        },
        place,
    ): (Hunk, u32)| {
        let is_left = Memo::new(move |_| {
            let left = reading.left_hunks.read();
            reading.is_choosing.get()
                && left
                    .get(&*lines.path.read_value())
                    .is_some_and(|it| it.contains(&place))
        });
        let toggle = move |_| {
            let mut left = reading.left_hunks.write();
            let places = left.entry(lines.path.get_value()).or_default();
            if !places.remove(&place) {
                places.insert(place);
            }
        };
        let own = Vec::from_iter(own.into_iter().zip(words));
        view! {
            <Between lines gap=before side=Side::Above>
                <span class="grow clip">{header}</span>
                <Show when=move || reading.is_choosing.get()>
                    <button type="button" class="quiet small" data-test="leave-out-hunk" on:click=toggle>
                        {move || if is_left.get() { t!("changes.put_back") } else { t!("changes.leave_out") }}
                    </button>
                </Show>
            </Between>
            <div class:left-out=is_left>{move || lines.draw(&own)}</div>
        }
    };
    view! {
        <div class="diff" data-test="diff" node_ref=whole on:keydown=move_by_arrows>
            {hunks.into_iter().zip(0..).map(hunk).collect_view()}
            {(after.count > 0).then(|| view! { <Between lines gap=after side=Side::Below /> })}
            {move || lines.elsewhere()}
        </div>
        {remark.map(|remark| view! { <p class="aside-line">{remark}</p> })}
    }
}

/// The side on which a gap lies, seen from the nearest hunk.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Above,
    Below,
}

/// A bar in the place of unchanged lines, which are shown from either end.
#[component]
fn Between(
    lines: Lines,
    gap: Gap,
    side: Side,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    let rest = RwSignal::new(gap);
    let [top, bottom] = [(); 2].map(|()| RwSignal::new(Vec::<Marked>::new()));
    let reading = Operation::toasting();
    let more = move |from_top: bool| {
        let (Some(shown), gap) = (lines.reading.identity.get(), rest.get()) else {
            return;
        };
        let count = gap.count.min(MORE_LINES);
        let skipped = if from_top { 0 } else { gap.count - count };
        let request = RunLines {
            run: shown.run,
            scope: shown.scope,
            path: lines.path.get_value(),
            first: gap.new + skipped,
            count,
        };
        reading.run(async move {
            let line = |(text, at): (String, u32)| {
                (
                    DiffLine {
                        old: Some(gap.old + at),
                        new: Some(gap.new + at),
                        text,
                    },
                    Vec::new(),
                )
            };
            let read = Vec::from_iter(call(request).await?.into_iter().zip(skipped..).map(line));
            let passed = if from_top { count } else { 0 };
            match from_top {
                true => top.try_update(|it| it.extend(read)),
                false => bottom.try_update(|it| drop(it.splice(..0, read))),
            };
            rest.try_set(Gap {
                old: gap.old + passed,
                new: gap.new + passed,
                count: gap.count - count,
            });
            Ok(())
        });
    };
    view! {
        {move || lines.draw(&top.read())}
        <div class="hunk row" hidden=move || side == Side::Below && rest.get().count == 0>
            <Show when=move || { rest.get().count > 0 }>
                {(gap.new > 1 || side == Side::Below).then(|| view! {
                    <IconButton icon=Icon::Down label=t!("changes.more_below") test="more-below" on_press=move || more(true) />
                })}
                {(side == Side::Above).then(|| view! {
                    <IconButton icon=Icon::Up label=t!("changes.more_above") test="more-above" on_press=move || more(false) />
                })}
            </Show>
            {children.map(|it| it())}
        </div>
        {move || lines.draw(&bottom.read())}
    }
}
