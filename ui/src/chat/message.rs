use convene_protocol::{
    Message, MessageBody, Proposal, Speaker, TaskId, Timestamp, ToolUse, TurnId, TurnKind, Usage,
};
use leptos::prelude::*;

use super::{
    Chat,
    attachments::attached,
    checks::TeamChecks,
    going_back::MessageActions,
    inquiry::Answers,
    notes::ProposedNotes,
    plan::PlanCard,
    race::RaceCard,
    recovery::Recovered,
    report::{Report, found},
    retry::Failures,
    take_back::take_back,
    teammates::{Aside, LineUp},
    tools::Tools,
    turn::{TurnLink, Wanted},
    view_card::view_card,
};
use crate::{
    components::{CopyButton, Face, Fold, Markdown, Note, Spent, bullets, points},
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
        MessageBody::Plan { edited, .. } => task.is_none() && !edited,
        MessageBody::Report { checked, .. } => task.as_ref() == Some(&checked.report.task_id),
        _ => false,
    };
    same_subject && card.body.speaker() == Some(speaker) && !text.trim().is_empty()
}

/// The turn that a message came of.
fn origin(Message { at, body, .. }: &Message) -> Option<Wanted> {
    use TurnKind::{Execute, Fix, Merge, Recover, Repair, Review, Steer};
    let (task, kinds): (_, &[_]) = match body {
        MessageBody::Failure {
            turn: Some(turn), ..
        } => return Some(Wanted::Turn(turn.clone())),
        MessageBody::Plan { .. } => (None, &[Merge, Steer, Repair]),
        MessageBody::Report { checked, .. } => {
            (Some(&checked.report.task_id), &[Execute, Fix, Repair])
        }
        MessageBody::Recovery { task, .. } => (Some(task), &[Recover, Repair]),
        MessageBody::Findings { .. } => (None, &[Review, Repair]),
        MessageBody::LineUp { .. } => (None, &[Steer, Repair]),
        MessageBody::Failure { task, .. } => (task.as_ref(), &[]),
        _ => (None, &[]),
    };
    let agent = match body {
        MessageBody::Warning { speaker, .. } => speaker,
        _ => body.speaker()?,
    };
    Some(match body.turn() {
        Some(turn) => Wanted::Turn(turn.clone()),
        None => Wanted::Behind {
            agent: agent.id.clone(),
            task: task.cloned(),
            kinds,
            at: *at,
        },
    })
}

pub fn turn_link(chat: Chat, message: &Message) -> Option<TurnLink> {
    origin(message).map(|wanted| TurnLink::new(chat, Some(message.run.clone()), wanted))
}

#[component]
pub fn StoredMessage(chat: Chat, message: Message, joined: bool) -> impl IntoView {
    let link = turn_link(chat, &message);
    let Message { seq, run, at, body } = message;
    let marked = chat.marked == Some(seq);
    match body {
        MessageBody::User {
            text, attachments, ..
        } => view! {
            <article class="mine typed" data-test="user-message" title=format::clock(at)>
                {text.clone()}
                {attached(attachments)}
            </article>
            <MessageActions chat seq text />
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
            <Said speaker at task usage link copy=text.clone() test="reply">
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
        } => view! { <Proposed turn speaker text tools usage proposal link open=marked /> }.into_any(),
        MessageBody::Plan { draft, edited: true, .. } => view! {
            <article class="stack tight indented" data-test="plan-message" data-edited="true">
                <div class="byline"><b>{t!("plan.edited_by_you")}</b> <small>{format::clock(at)}</small></div>
                <PlanCard chat run draft />
            </article>
        }
        .into_any(),
        MessageBody::Plan { speaker, draft, .. } => view! {
            <Said speaker at task=None joined link test="plan-message">
                <PlanCard chat run draft />
            </Said>
        }
        .into_any(),
        MessageBody::Report { speaker, checked } => view! {
            <Said speaker at task=None joined link test="report-message">
                <Report chat checked=*checked />
            </Said>
        }
        .into_any(),
        MessageBody::Recovery {
            speaker,
            task,
            recovery,
        } => view! {
            <Said speaker at task=Some(task) link test="recovery">
                <Recovered recovery />
            </Said>
        }
        .into_any(),
        MessageBody::Answers { inquiry, answers } => {
            view! { <Answers inquiry answers /> }.into_any()
        }
        MessageBody::Race { race } => view! { <RaceCard chat run race /> }.into_any(),
MessageBody::Notes { notes } => view! { <ProposedNotes chat notes /> }.into_any(),
MessageBody::Checks { results, proof } => {
            view! { <TeamChecks chat run results proof=proof.map(|proof| *proof) /> }.into_any()
        }
        MessageBody::Failure {
            speaker,
            task,
            error,
            turn,
        } => {
            let note = view! { <Failures chat seq turn error /> };
            match speaker {
                Some(speaker) => view! {
                    <Said speaker at task link test="failure-message">{note}</Said>
                }
                .into_any(),
                None => view! { <div class="indented">{note}</div> }.into_any(),
            }
        }
        MessageBody::Warning { speaker, error } => view! {
            <Said speaker at task=None link test="warning-message">
                <Note tone=Tone::Warn test="warning">
                    <span class="typed">{words().error(&error)}</span>
                    {take_back(run, error)}
                </Note>
            </Said>
        }
        .into_any(),
        body @ MessageBody::View { .. } => view_card(chat, body, link).into_any(),
        MessageBody::Aside {
            speaker,
            to,
            kind,
            text,
            ..
        } => view! { <Aside speaker to kind text link open=marked /> }.into_any(),
        MessageBody::Findings { speaker, findings, subject } => {
        let read = subject.map(|it| view! { <small data-test="review-subject">{words().review_subject(&it)}</small> });
            let findings = found(&speaker.name, findings);
            view! {
                <Said speaker at task=None link test="findings">
                    <div class="card">{read}{findings}</div>
                </Said>
            }
            .into_any()
        }
        MessageBody::LineUp { speaker, members } => view! {
            <Said speaker at task=None link test="line-up-message">
                <LineUp chat run members />
            </Said>
        }
        .into_any(),
        MessageBody::Notice { notice } => view! {
            <p class="notice" class:marked=marked tabindex=marked.then_some("-1") data-test="notice">
                {words().notice(&notice)}
            </p>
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
    #[prop(into)] link: Option<TurnLink>,
    /// Its whole text, where that can be copied.
    #[prop(optional)]
    copy: Option<String>,
    test: &'static str,
    children: Children,
) -> impl IntoView {
    let about = format::caption([Some(format::clock(at)), task.map(|task| task.to_string())]);
    let details = link.map(|link| link.button(&speaker.name));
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
                    <span class="grow" />
                    <Spent usage />
                    {details}
                    {copy.filter(|it| !it.is_empty()).map(|text| view! { <CopyButton text /> })}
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
    link: Option<TurnLink>,
    open: bool,
) -> impl IntoView {
    let details = link.map(|link| link.button(&speaker.name));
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
            <Fold test="show-proposal" summary open>
                <div class="card stack">
                    <Markdown text=text.clone() />
                    {bullets(&proposal.steps)}
                    {points(t!("reports.risks"), &proposal.risks)}
                    <Tools turn=turn.clone() tools=tools.clone() />
                    <Spent usage />
                </div>
            </Fold>
            {details}
        </article>
    }
}
