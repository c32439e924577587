use convene_protocol::{
    Message, MessageBody, Proposal, Speaker, TaskId, Timestamp, ToolState, ToolUse, TurnId, Usage,
};
use leptos::prelude::*;

use super::{
    Chat,
    attachments::attached,
    checks::TeamChecks,
    inquiry::Answers,
    plan::PlanCard,
    recovery::Recovered,
    report::{Report, found},
    roundtable::view_card,
    teammates::{Aside, LineUp},
};
use crate::{
    components::{Face, Fold, Icon, Markdown, Note, Spent, bullets, points},
    format,
    status::Tone,
    words::words,
};

/// Whether `card` is the plan or report that `reply` introduces, so that one name does for both.
pub fn leads_to(reply: &Message, card: &Message) -> bool {
    let MessageBody::Reply {
        speaker,
        task,
        text,
        ..
    } = &reply.body
    else {
        return false;
    };
    let same_subject = match &card.body {
        MessageBody::Plan { .. } => task.is_none(),
        MessageBody::Report { checked, .. } => task.as_ref() == Some(&checked.report.task_id),
        _ => false,
    };
    same_subject && card.body.speaker() == Some(speaker) && !text.trim().is_empty()
}

/// A reply that was all object has nothing to show.
pub fn is_blank(message: &Message) -> bool {
    matches!(&message.body, MessageBody::Reply { text, tools, .. } if text.trim().is_empty() && tools.is_empty())
}

#[component]
pub fn StoredMessage(chat: Chat, message: Message, joined: bool) -> impl IntoView {
    let Message { run, at, body, .. } = message;
    match body {
        MessageBody::User {
            text, attachments, ..
        } => view! {
            <article class="mine typed" data-test="user-message" title=format::clock(at)>
                {text}
                {attached(attachments)}
            </article>
        }
        .into_any(),
        MessageBody::Reply {
            turn,
            speaker,
            task,
            text,
            tools,
            usage,
            ..
        } => view! {
            <Said speaker at task usage test="reply">
                <Markdown text />
                <Tools turn tools />
            </Said>
        }
        .into_any(),
        MessageBody::Proposal {
            turn,
            speaker,
            text,
            tools,
            usage,
            proposal,
        } => view! { <Proposed turn speaker text tools usage proposal /> }.into_any(),
        MessageBody::Plan { speaker, draft } => view! {
            <Said speaker at task=None joined test="plan-message">
                <PlanCard chat run draft />
            </Said>
        }
        .into_any(),
        MessageBody::Report { speaker, checked } => view! {
            <Said speaker at task=None joined test="report-message">
                <Report chat checked=*checked />
            </Said>
        }
        .into_any(),
        MessageBody::Recovery {
            speaker,
            task,
            recovery,
        } => view! {
            <Said speaker at task=Some(task) test="recovery">
                <Recovered recovery />
            </Said>
        }
        .into_any(),
        MessageBody::Answers { inquiry, answers } => {
            view! { <Answers inquiry answers /> }.into_any()
        }
        MessageBody::Checks { results } => view! { <TeamChecks results /> }.into_any(),
        MessageBody::Failure {
            speaker,
            task,
            error,
        } => {
            let note = view! {
                <Note tone=Tone::Bad test="failure">
                    <span class="typed">{words().error(&error)}</span>
                </Note>
            };
            match speaker {
                Some(speaker) => view! {
                    <Said speaker at task test="failure-message">{note}</Said>
                }
                .into_any(),
                None => view! { <div class="indented">{note}</div> }.into_any(),
            }
        }
        MessageBody::Warning { speaker, error } => view! {
            <Said speaker at task=None test="warning-message">
                <Note tone=Tone::Warn test="warning">
                    <span class="typed">{words().error(&error)}</span>
                </Note>
            </Said>
        }
        .into_any(),
        body @ MessageBody::View { .. } => view_card(body).into_any(),
        MessageBody::Aside {
            speaker,
            to,
            kind,
            text,
            ..
        } => view! { <Aside speaker to kind text /> }.into_any(),
        MessageBody::Findings { speaker, findings } => {
            let findings = found(&speaker.name, findings);
            view! {
                <Said speaker at task=None test="findings">
                    <div class="card">{findings}</div>
                </Said>
            }
            .into_any()
        }
        MessageBody::LineUp { speaker, members } => view! {
            <Said speaker at task=None test="line-up-message">
                <LineUp chat run members />
            </Said>
        }
        .into_any(),
        MessageBody::Notice { notice } => view! {
            <p class="notice" data-test="notice">{words().notice(&notice)}</p>
        }
        .into_any(),
    }
}

/// Something from an agent, under its face and name.
#[component]
pub fn Said(
    speaker: Speaker,
    at: Timestamp,
    task: Option<TaskId>,
    #[prop(optional)] joined: bool,
    #[prop(optional, into)] usage: Signal<Usage>,
    test: &'static str,
    children: Children,
) -> impl IntoView {
    let about = format::caption([Some(format::clock(at)), task.map(|task| task.to_string())]);
    view! {
        <article
            class="said"
            class:joined=joined
            data-test=test
            data-agent=speaker.handle.to_string()
        >
            <Face agent=speaker.id name=speaker.name.clone() />
            <div class="grow">
                <div class="byline">
                    <b>{speaker.name}</b>
                    <small>{about}</small>
                    {speaker.scripted.then(|| view! {
                        <small class="scripted" data-test="scripted">{t!("chat.scripted")}</small>
                    })}
                    <Spent usage />
                </div>
                {children()}
            </div>
        </article>
    }
}

#[component]
fn Proposed(
    turn: TurnId,
    speaker: Speaker,
    text: String,
    tools: Vec<ToolUse>,
    usage: Usage,
    proposal: Proposal,
) -> impl IntoView {
    let title = t!(
        "plan.proposed",
        name = speaker.name,
        count = proposal.steps.len()
    );
    let summary = move || {
        view! {
            <Face agent=speaker.id.clone() name=speaker.name.clone() small=true />
            <span>{title.clone()}</span>
        }
    };
    view! {
        <article class="proposal indented" data-test="proposal">
            <Fold test="show-proposal" summary>
                <div class="card stack">
                    <Markdown text=text.clone() />
                    {bullets(&proposal.steps)}
                    {points(t!("reports.risks"), &proposal.risks)}
                    <Tools turn=turn.clone() tools=tools.clone() />
                    <Spent usage />
                </div>
            </Fold>
        </article>
    }
}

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
                <pre tabindex="0">{move || tool.get().map(|tool| tool.output)}</pre>
            </Fold>
        }
    };
    view! {
        <Show when=move || { count.get() > 0 }>
            <Fold test="tools" id=turn.get_value().to_string() summary>
                <For each=move || 0..count.get() key=|index| *index children=call />
            </Fold>
        </Show>
    }
}

pub fn tool_line(tool: ToolUse) -> impl IntoView {
    let (icon, tone, state) = match tool.state {
        ToolState::Running => (Icon::Spinner, Tone::Live, t!("chat.tool_running")),
        ToolState::Done => (Icon::Check, Tone::Ok, t!("chat.tool_done")),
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
    match tool.tool.as_str() {
        "read_file" => t!("chat.read_file"),
        "list_files" => t!("chat.list_files"),
        "search" => t!("chat.search"),
        "write_file" => t!("chat.write_file"),
        "edit_file" => t!("chat.edit_file"),
        "run_command" => t!("chat.run_command"),
        "fetch_url" => t!("chat.fetch_url"),
        "ask_user" => t!("chat.ask_user"),
        "ask_agent" => t!("chat.ask_agent"),
        "message_send" => t!("chat.message_send"),
        "board_write" => t!("chat.board_write"),
        "board_read" => t!("chat.board_read"),
        "web_search" => t!("chat.web_search"),
        other => other.to_owned(),
    }
}
