//! A turn's tool calls.

use convene_protocol::{ToolState, ToolUse, TurnId};
use leptos::prelude::*;

use crate::{
    components::{Copyable, Fold, Icon, Syntax},
    format,
    status::Tone,
};

/// How many lines are shown of the command that is running.
const PRINTING_LINES: usize = 6;

/// A turn's tool calls, folded under the one that is running or their number.
#[component]
pub fn Tools(turn: TurnId, #[prop(into)] tools: Signal<Vec<ToolUse>>) -> impl IntoView {
    let turn = StoredValue::new(turn);
    let count = Memo::new(move |_| tools.read().len());
    let summary = move || {
        move || {
            let tools = tools.read();
            let failed = tools
                .iter()
                .filter(|tool| tool.state == ToolState::Failed)
                .count();
            let running = tools.iter().rfind(|tool| tool.state == ToolState::Running);
            let text = format::caption([
                Some(t!("chat.tool_calls", count = tools.len())),
                (failed > 0).then(|| t!("chat.tools_failed", count = failed)),
                running.map(|tool| format!("{} {}", verb(tool), tool.subject)),
            ]);
            view! { <span class="clip">{text}</span> }
        }
    };
    let call = move |index: usize| {
        let tool = Memo::new(move |_| tools.read().get(index).cloned());
        let summary = move || move || tool.get().map(tool_line);
        view! {
            <Fold test="tool" id=format!("{}/{index}", *turn.read_value()) summary>
                {move || tool.get().map(|tool| (edit(&tool), verbatim(tool.output, "tool-output")))}
            </Fold>
        }
    };
    let printing = Memo::new(move |_| {
        let tools = tools.read();
        let running = tools.last().filter(|tool| tool.state == ToolState::Running);
        let lines = Vec::from_iter(running.into_iter().flat_map(|tool| tool.output.lines()));
        lines[lines.len().saturating_sub(PRINTING_LINES)..].join("\n")
    });
    view! {
        <Show when=move || { count.get() > 0 }>
            <Fold test="tools" id=turn.get_value().to_string() summary>
                <For each=move || 0..count.get() key=|index| *index children=call />
            </Fold>
        </Show>
        <Show when=move || !printing.read().is_empty()>
            <pre class="printing" data-test="printing" tabindex="0" role="group" aria-label=t!("chat.tool_output")>
                {printing}
            </pre>
        </Show>
    }
}

/// What a call that changes a file has asked for, or nothing.
pub fn edit(tool: &ToolUse) -> Option<impl IntoView + use<>> {
    diff_lines(&tool.subject, &tool.diff)
}

/// Draws a diff whose lines each begin with `+`, `-` or a space.
pub fn diff_lines(path: &str, diff: &str) -> Option<impl IntoView + use<>> {
    let syntax = Syntax::of(path);
    let line = |line: &str| {
        let (class, sign, code) = match line.split_at_checked(1) {
            Some(("+", code)) => ("line added", "+", code),
            Some(("-", code)) => ("line removed", "−", code),
            Some((" ", code)) => ("line", "", code),
            _ => ("line", "", line),
        };
        view! { <div class=class><span class="sign">{sign}</span> <code>{Syntax::colour(syntax, code)}</code></div> }
    };
    let lines = Some(diff)
        .filter(|it| !it.is_empty())?
        .lines()
        .map(line)
        .collect_view();
    Some(
        view! { <div class="edit" role="group" tabindex="0" aria-label=path.to_owned() data-test="edit">{lines}</div> },
    )
}

pub fn tool_line(tool: ToolUse) -> impl IntoView {
    let (icon, tone, state) = match tool.state {
        ToolState::Running => (Icon::Spinner, Tone::Live, t!("chat.tool_running")),
        ToolState::Done => (Icon::Check, Tone::Neutral, t!("chat.tool_done")),
        ToolState::Failed => (Icon::Close, Tone::Bad, t!("chat.tool_failed")),
    };
    view! {
        <span class=tone.class() role="img" aria-label=state>{icon.view()}</span>
        <span class="whole">{verb(&tool)}</span>
        <code class="clip" title=tool.subject.clone()>{tool.subject.clone()}</code>
    }
}

/// A tool that the app has no word for goes by its own name.
fn verb(tool: &ToolUse) -> String {
    let label = crate::words::words().get(&format!("tools.{}", tool.tool));
    label.unwrap_or(&tool.tool).to_owned()
}

pub fn verbatim(text: String, test: &'static str) -> impl IntoView {
    view! { <Copyable text=text.clone()><pre tabindex="0" data-test=test>{text}</pre></Copyable> }
}
