use convene_protocol::{
    AgentStatus, BoundMember, BoundTeam, ContextFill, Need, RunId, command::AgentAbort,
};
use leptos::prelude::*;

use crate::{
    app::{App, Page},
    chat::Chat,
    components::{
        Button, Face, Fold, Markdown, Problem, Spent, breakdown, each, meter, plain_text,
    },
    format,
    health::Why,
    operation::Operation,
    status::{self, Tone},
};

#[component]
pub fn Members(chat: Chat, team: Memo<BoundTeam>) -> impl IntoView {
    let members = Memo::new(move |_| team.read().members.clone());
    let card = move |member| view! { <Member chat team member /> };
    view! {
        {each(members, |member| member.id.clone(), card)}
        <RunUsage chat />
    }
}

#[component]
fn RunUsage(chat: Chat) -> impl IntoView {
    let spent = chat.part(|run| (run.usage, run.budget_tokens));
    move || {
        let (usage, budget) = spent.get();
        let text = format::spent(usage, budget)?;
        let unpriced = usage.unpriced && usage.cost.is_some();
        Some(view! {
            <h2>{t!("teams.run_usage")}</h2>
            <div class="card stack tight" data-test="run-usage">
                <span>{text}</span>
                {budget.map(|budget| meter(usage.counted(), budget))}
                {breakdown(usage)}
                {unpriced.then(|| view! { <small>{t!("teams.unpriced")}</small> })}
            </div>
        })
    }
}

fn context_fill(ContextFill { used, size }: ContextFill) -> impl IntoView {
    let amount = format::amount(used);
    let (text, title) = match size {
        Some(size) => (
            t!("teams.context_full", percent = format::percent(used, size)),
            t!(
                "common.tokens_of",
                used = amount,
                budget = format::amount(size)
            ),
        ),
        None => (
            t!("teams.context_used", used = amount),
            t!("teams.context_unknown"),
        ),
    };
    view! {
        <small class="row whole" data-test="context-fill" title=title>
            {size.map(|size| meter(used, size))}
            {text}
        </small>
    }
}

/// Why a member is held up, and the way to stop waiting for it.
#[component]
fn Trouble(chat: Chat, status: AgentStatus, run: Option<RunId>) -> impl IntoView {
    let stopping = Operation::default();
    let can_stop = chat.part(move |view| run.as_ref() == Some(&view.id) && !view.driven_elsewhere);
    view! {
        <div class="row wrap">
            <Why status />
            <Show when=move || can_stop.get()>
                <Button
                    label=t!("agents.stop_run")
                    test="stop-run"
                    class="small"
                    disabled=stopping.busy
                    on_press=move || stopping.send(AgentAbort { run: chat.run_id() })
                />
            </Show>
        </div>
        <Problem error=stopping.error />
    }
}

#[component]
fn Member(chat: Chat, team: Memo<BoundTeam>, member: Memo<BoundMember>) -> impl IntoView {
    let app = App::get();
    let id = StoredValue::new(member.get().id);
    let controls = move || team.read().team.controller_id == *id.read_value();
    let asks = chat.part(|run| {
        matches!(run.status.need, Some(Need::Converge | Need::Approval))
            || run.inquiries.iter().any(|inquiry| inquiry.turn.is_none())
    });
    let status = Memo::new(move |_| {
        let Some(card) = member.get().agent else {
            return Tone::Bad.says(t!("teams.gone"));
        };
        if card.status == AgentStatus::Idle && controls() && asks.get() {
            return status::of_agent(&AgentStatus::WaitingForUser);
        }
        status::of_agent(&card.status)
    });
    let name = Memo::new(move |_| {
        let member = member.get();
        member
            .agent
            .map_or(member.handle.to_string(), |card| card.agent.settings.name)
    });
    let output = Memo::new(move |_| member.get().latest_output.unwrap_or_default());
    let writing = Memo::new(move |_| chat.words_so_far(&id.read_value()));
    let standing = Memo::new(move |_| member.get().agent.map(|card| (card.status, card.run)));
    let trouble = move || match standing.get()? {
        // The chat beside it shows these, with their buttons.
        (AgentStatus::Idle | AgentStatus::Working | AgentStatus::WaitingForUser, _)
        | (AgentStatus::Failed { .. }, Some(_)) => None,
        (status, run) => Some(view! { <Trouble chat status run /> }),
    };
    let usage = chat.part(move |run| {
        let mine = run.members.iter().find(|it| it.id == *id.read_value());
        mine.map(|member| member.usage).unwrap_or_default()
    });
    let fill = Memo::new(move |_| member.read().context.filter(|fill| fill.used > 0));
    let about = move || {
        let member = member.get();
        format::caption([
            Some(format!("@{}", member.handle)),
            member.agent.map(|card| app.describe(&card.agent)),
        ])
    };
    let seat = move || {
        let agent = member.get().agent;
        format::caption([
            controls().then(|| t!("teams.controller")),
            agent.and_then(|card| app.runner_name(&card.agent.settings.runner)),
        ])
    };
    let preview = move || {
        move || {
            let text = format::filled(&plain_text(&writing.get().unwrap_or_else(|| output.get())));
            view! { <span class="preview">{text.unwrap_or_else(|| t!("teams.no_output"))}</span> }
        }
    };
    view! {
        <div
            class="card member"
            data-test="member"
            data-agent=move || member.read().handle.to_string()
            data-session=move || member.read().session.to_string()
        >
            <div class="row">
                {move || view! { <Face agent=id.get_value() name=name.get() small=true /> }}
                <b class="clip">{move || name.get()}</b>
                <small class="grow clip" data-test="seat" title=seat>{seat}</small>
                {move || status.get().tag()}
            </div>
            {trouble}
            <Fold test="show-member" summary=preview>
                <div class="stack tight">
                    <Markdown text=output />
                    <small>{about}</small>
                    {move || breakdown(usage.get())}
                    <Show when=move || member.read().agent.is_some()>
                        <div>
                            <Button
                                label=t!("agents.settings")
                                test="open-agent"
                                class="small"
                                on_press=move || {
                                    app.agent_settings.set(true);
                                    app.go(Page::Agent(id.get_value()));
                                }
                            />
                        </div>
                    </Show>
                </div>
            </Fold>
            <Show when=move || { usage.read().total() > 0 || fill.read().is_some() }>
                <div class="row wrap figures">
                    <Spent usage />
                    {move || fill.get().map(context_fill)}
                </div>
            </Show>
        </div>
    }
}
