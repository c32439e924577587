//! One file's card. Its lines are drawn only while it is near the view, and it keeps their room meanwhile.

use convene_protocol::{DiffFile, DocumentPlace, FileDiff, Result, Viewed, command::RunDiff};
use leptos::{html, prelude::*, task::spawn_local};

use super::{diff::Diff, reading::Reading};
use crate::{
    app::App,
    bridge::call,
    chat::observe::{on_approach, on_resize},
    components::{Problem, line_counts},
    panel::preview::{Preview, can_preview},
    status::Tone,
    words::named,
};

/// A file with more changed lines starts folded.
const LARGE: u32 = 1_000;
const LINE_PIXELS: u32 = 19;
/// What a diff has besides its changed lines, at a guess.
const OTHER_LINES: u32 = 5;

#[component]
pub fn File(reading: Reading, file: Memo<DiffFile>) -> impl IntoView {
    let (first, chat) = (file.get(), reading.chat);
    let path = StoredValue::new(first.change.path.clone());
    let size = first.change.added + first.change.removed;
    let folds = App::get().folds;
    let fold = StoredValue::new(format!("{}/{}", first.change.path, first.version));
    let was_open = folds.read_value().get(&*fold.read_value()).copied();
    let open = RwSignal::new(was_open.unwrap_or(first.viewed != Viewed::Yes && size <= LARGE));
    let card = NodeRef::<html::Div>::new();
    let set_open = move |is_open: bool| {
        open.set(is_open);
        folds.write_value().insert(fold.get_value(), is_open);
        // Folding it from its sticky head would otherwise leave the view somewhere further down.
        if let (Some(card), Some(scroller), false) = (
            card.get_untracked(),
            reading.scroller.get_untracked(),
            is_open,
        ) && card.offset_top() < scroller.scroll_top()
        {
            scroller.set_scroll_top(card.offset_top());
        }
    };
    let near = RwSignal::new(false);
    Effect::new(move || {
        if let (Some(card), Some(scroller)) = (card.get(), reading.scroller.get()) {
            on_approach(&card, &scroller, move |is_near| _ = near.try_set(is_near));
        }
    });
    Effect::new(move || {
        if reading
            .wanted
            .read()
            .as_ref()
            .is_some_and(|it| it.path == *path.read_value())
            && let (Some(card), Some(scroller)) =
                (card.get_untracked(), reading.scroller.get_untracked())
        {
            open.set(true);
            if !near.get_untracked()
                || reading
                    .wanted
                    .read_untracked()
                    .as_ref()
                    .is_some_and(|it| it.old.or(it.new).is_none())
            {
                scroller.set_scroll_top(card.offset_top());
            }
        }
    });

    let diff = RwSignal::new(None::<Result<FileDiff>>);
    let is_drawn = Memo::new(move |_| open.get() && near.get());
    Effect::new(move |was_asked: Option<bool>| {
        let shown = reading
            .identity
            .get_untracked()
            .filter(|_| was_asked != Some(true) && is_drawn.get());
        let Some(shown) = shown else {
            return was_asked == Some(true);
        };
        let request = RunDiff {
            run: shown.run,
            scope: shown.scope,
            path: path.get_value(),
            from: file.get_untracked().from,
        };
        spawn_local(async move { drop(diff.try_set(Some(call(request).await))) });
        true
    });
    let height = StoredValue::new((size + OTHER_LINES) * LINE_PIXELS);
    let lines = move || match diff.get().filter(|_| is_drawn.get()) {
        None => view! { <div style=format!("height: {}px", height.get_value()) /> }.into_any(),
        Some(Err(error)) => view! { <Problem error=Some(error) /> }.into_any(),
        Some(Ok(diff)) => {
            let whole = NodeRef::<html::Div>::new();
            Effect::new(move || {
                if let (Some(whole), Some(scroller)) =
                    (whole.get(), reading.scroller.get_untracked())
                {
                    keep_place(whole.into(), scroller.into(), card, height);
                }
            });
            view! { <div node_ref=whole><Diff reading diff /></div> }.into_any()
        }
    };

    let choose = move |event| {
        let mut left = reading.left_files.write();
        for path in file.read().paths() {
            match event_target_checked(&event) {
                true => left.remove(path),
                false => left.insert(path.clone()),
            };
        }
    };
    let view_it = move |event| {
        reading.mark(&file.get(), event_target_checked(&event));
        set_open(!event_target_checked(&event));
    };
    let can_preview = chat.part(move |run| {
        run.changes
            .iter()
            .any(|it| it.path == *path.read_value() && can_preview(run, it))
    });
    let marks = move || {
        let unnoticed = reading
            .unnoticed
            .read()
            .iter()
            .filter(|it| it.path == *path.read_value())
            .count();
        let findings = reading
            .findings
            .read()
            .iter()
            .filter(|it| it.file.as_ref() == Some(&path.read_value()))
            .count();
        let marks = [
            (findings > 0).then(|| Tone::Bad.says(t!("changes.findings", count = findings))),
            (unnoticed > 0).then(|| Tone::Warn.says(t!("changes.unnoticed", count = unnoticed))),
            (file.read().viewed == Viewed::Outdated)
                .then(|| Tone::Live.says(t!("changes.changed_since"))),
        ];
        marks
            .into_iter()
            .flatten()
            .map(|it| it.tag())
            .collect_view()
    };
    let (name, kind) = match &first.from {
        Some(from) => (
            format!("{from} → {}", first.change.path),
            t!("changes.renamed"),
        ),
        None => (
            first.change.path.clone(),
            named("changes.kind_", first.change.kind),
        ),
    };
    view! {
        <div class="card file" class:near=move || near.get() data-test="file" data-path=path.get_value() node_ref=card>
            <div class="row file-head">
                <Show when=move || reading.is_choosing.get()>
                    <input
                        type="checkbox"
                        name="apply"
                        value=path.get_value()
                        aria-label=t!("changes.include", path = path.get_value())
                        prop:checked=move || !reading.left_files.read().contains(&*path.read_value())
                        on:change=choose
                    />
                </Show>
                <button
                    type="button"
                    class="summary grow"
                    data-test="show-diff"
                    aria-expanded=move || open.get().to_string()
                    on:click=move |_| set_open(!open.get())
                >
                    <code class="grow">{name}</code>
                    {marks}
                    <span class="whole">{kind}</span>
                    {line_counts(std::slice::from_ref(&first.change))}
                </button>
                <Show when=move || reading.identity.read().as_ref().is_some_and(|it| it.scope == convene_protocol::DiffScope::Run)>
                    <label class="row viewed">
                        <input type="checkbox" name="viewed" prop:checked=move || file.read().viewed == Viewed::Yes on:change=view_it />
                        {t!("changes.viewed")}
                    </label>
                </Show>
            </div>
            <Show when=move || open.get()>
                <Show when=move || can_preview.get()>
                    <div class="aside-line">
                        <Preview place=DocumentPlace::Result run=chat.run_id() name=path.get_value() />
                    </div>
                </Show>
                {lines}
            </Show>
        </div>
    }
}

/// Notes the real height of a file's lines. WebKit does not hold the view still when something above it grows.
fn keep_place(
    lines: web_sys::HtmlElement,
    scroller: web_sys::Element,
    card: NodeRef<html::Div>,
    height: StoredValue<u32>,
) {
    on_resize(&[&lines.clone()], move || {
        let (Some(Some(card)), now @ 1..) = (card.try_get_untracked(), lines.offset_height())
        else {
            return;
        };
        let growth = now - height.get_value().cast_signed();
        height.set_value(now.unsigned_abs());
        if card.offset_top() + card.offset_height() - growth <= scroller.scroll_top() {
            scroller.set_scroll_top(scroller.scroll_top() + growth);
        }
    });
}
