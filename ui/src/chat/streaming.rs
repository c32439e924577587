//! A turn while it is being written.

use convene_protocol::{LiveState, LiveTurn, ToolUse, TurnKind, text::one_line};
use leptos::{html, prelude::*};

use super::{
    Chat,
    message::Said,
    observe::on_sight,
    tools::Tools,
    turn::{TurnLink, Wanted},
};
use crate::{
    components::{Fold, Icon, Markdown, Unfinished, plain_text},
    health,
    status::Tone,
    words::named,
};

#[component]
pub fn Streaming(chat: Chat, turn: RwSignal<LiveTurn>, crowded: Memo<bool>) -> impl IntoView {
    let LiveTurn {
        turn: id,
        speaker,
        kind,
        task,
        started_at,
        ..
    } = turn.get_untracked();
    let text = Memo::new(move |_| match kind {
        // Its whole reply is the object.
        TurnKind::Repair => String::new(),
        _ => without_object(&turn.read().text).to_owned(),
    });
    provide_context(Unfinished);
    let reasoning = Memo::new(move |_| turn.read().reasoning.trim().to_owned());
    let has_reasoning = Memo::new(move |_| !reasoning.read().is_empty());
    let tools = Memo::<Vec<ToolUse>>::new(move |_| turn.read().tools.clone());
    let state = Memo::new(move |_| turn.read().state.clone());
    let usage = Memo::new(move |_| turn.read().usage);
    let asks = chat.part({
        let id = id.clone();
        move |run| {
            let mut inquiries = run.inquiries.iter();
            if run.requests.iter().any(|request| request.turn == id) {
                Some(t!("chat.asking"))
            } else {
                let asks = inquiries.any(|inquiry| inquiry.turn.as_ref() == Some(&id));
                asks.then(|| t!("chat.awaiting_answer"))
            }
        }
    });
    let doing = move || {
        let (icon, tone, text) = match (asks.get(), state.get()) {
            (Some(text), _) => (Icon::Bell, Tone::Warn, text.into_any()),
            (_, LiveState::Queued) => (Icon::Spinner, Tone::Neutral, t!("chat.queued").into_any()),
            (_, LiveState::Working) => (
                Icon::Spinner,
                Tone::Neutral,
                named("turns.doing_", kind).into_any(),
            ),
            (_, LiveState::Silent { since }) => {
                (Icon::Alert, Tone::Bad, health::silence(since).into_any())
            }
            (_, LiveState::Retrying { error, at }) => (
                Icon::Spinner,
                Tone::Warn,
                health::countdown(error, at).into_any(),
            ),
        };
        view! {
            <div class=format!("doing {}", tone.class()) data-test="doing">
                {icon.view()}
                <span>{text}</span>
            </div>
        }
    };
    let (fold, id) = (format!("{id}/words"), StoredValue::new(id));
    let whole = RwSignal::new(false);
    let has_text = Memo::new(move |_| !text.read().is_empty());
    let last_lines = move || {
        view! {
            <Show when=move || has_text.get()>
                <button
                    class="summary last-lines"
                    data-test="last-lines"
                    title=t!("chat.so_far")
                    aria-expanded="false"
                    on:click=move |_| whole.set(true)
                >
                    <span><span>{move || plain_text(end_of(&text.read()))}</span></span>
                </button>
            </Show>
        }
    };
    let words = move || {
        view! {
            <Show when=move || whole.get() || !crowded.get() fallback=last_lines>
                <Markdown text />
            </Show>
            <Tools turn=id.get_value() tools />
        }
    };
    let words = match kind.is_for_user() {
        false => view! {
            <Fold test="show-live" id=fold summary=|| t!("chat.so_far")>{words()}</Fold>
        }
        .into_any(),
        true => words().into_any(),
    };
    let thought = move || {
        let latest = move || {
            const CHARS: usize = 70;
            let reasoning = reasoning.read();
            let start = reasoning
                .char_indices()
                .rev()
                .nth(CHARS)
                .map_or(0, |(at, _)| at);
            one_line(&reasoning[start..])
        };
        view! { <span class="whole">{t!("chat.reasoning")}</span> <span class="clip">{latest}</span> }
    };
    let frame = NodeRef::<html::Div>::new();
    Effect::new(move || {
        if let Some(frame) = frame.get() {
            on_sight(&frame, move |seen| {
                chat.live.set_seen(&id.read_value(), seen)
            });
        }
    });
    let link = TurnLink::new(chat, None, Wanted::Turn(id.get_value()));
    view! {
        <div class="streaming" node_ref=frame>
            <Said speaker at=started_at task usage link test="live-turn">
                <Show when=move || has_reasoning.get()>
                    <Fold test="show-reasoning" id=format!("{}/reasoning", *id.read_value()) summary=thought>
                        <p class="muted typed reasoning" data-test="reasoning">{reasoning}</p>
                    </Fold>
                </Show>
                {words}
                {doing}
            </Said>
        </div>
    }
}

/// Enough to fill a few lines. Its start moves in leaps, so that the lines seldom break anew.
fn end_of(text: &str) -> &str {
    const LEAP: usize = 400;
    let start = text.len().saturating_sub(LEAP) / LEAP * LEAP;
    (start..).find_map(|at| text.get(at..)).unwrap_or(text)
}

/// A reply so far, up to the object that ends it or the first letters of that object's marker.
pub fn without_object(text: &str) -> &str {
    const MARKERS: [&str; 7] = [
        "POSITION", "NEXT", "PLAN", "TASKS", "REPORT", "REVIEW", "RECOVER",
    ];
    let is_dressing = |c: char| c.is_whitespace() || matches!(c, '*' | '#' | '`' | '>');

    let opens_object = |&(at, marker): &(usize, &str)| {
        let after = text[at + marker.len()..].trim_start_matches(is_dressing);
        let Some(after) = after.strip_prefix([':', '：']) else {
            return after.is_empty();
        };
        let after = after.trim_start_matches(is_dressing);
        "json".starts_with(after)
            || after
                .trim_start_matches("json")
                .trim_start()
                .chars()
                .next()
                .is_none_or(|c| c == '{')
    };
    let found = MARKERS.iter().flat_map(|marker| text.match_indices(marker));
    let object = found.filter(opens_object).map(|(at, _)| at).min();
    let begun = || {
        let line = text.rsplit('\n').next()?.trim_start_matches(is_dressing);
        let begun = !line.is_empty() && MARKERS.iter().any(|marker| marker.starts_with(line));
        begun.then(|| text.len() - line.len())
    };
    match object.or_else(begun) {
        Some(at) => {
            let words = text[..at].trim_end_matches(['*', '#', '>', ' ']).trim_end();
            words.strip_suffix("```json").unwrap_or(words)
        }
        None => text,
    }
}
