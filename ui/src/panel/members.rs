use convene_protocol::{AgentStatus, BoundMember, BoundTeam, LiveState, Need};
use leptos::prelude::*;

use crate::{
    app::{App, Page},
    chat::Chat,
    components::{Button, Face, Fold, Markdown, each, plain_text},
    format,
    status::{self, Tone},
    words::words,
};

#[component]
pub fn Members(chat: Chat, team: Memo<BoundTeam>) -> impl IntoView {
    let members = Memo::new(move |_| team.read().members.clone());
    each(
        members,
        |member| member.id.clone(),
        move |member| view! { <Member chat team member /> },
    )
}

#[component]
fn Member(chat: Chat, team: Memo<BoundTeam>, member: Memo<BoundMember>) -> impl IntoView {
    let app = App::get();
    let id = StoredValue::new(member.get().id);
    let controls = move || team.read().team.controller_id == *id.read_value();
    let asks = chat.part(|run| matches!(run.status.need, Some(Need::Converge | Need::Approval)));
    let status = Memo::new(move |_| {
        let Some(card) = member.get().agent else {
            return Tone::Bad.says(t!("teams.gone"));
        };
        if card.status == AgentStatus::Idle && controls() && asks.get() {
            return status::of_agent(&AgentStatus::WaitingForUser);
        }
        let held_up = chat.live.find(|turn| match turn.state {
            _ if turn.speaker.id != card.agent.id => None,
            LiveState::Queued => Some(t!("agents.queued")),
            LiveState::Retrying { .. } => Some(t!("agents.retrying")),
            LiveState::Working => None,
        });
        held_up.map_or_else(
            || status::of_agent(&card.status),
            |text| Tone::Warn.says(text),
        )
    });
    let name = Memo::new(move |_| {
        let member = member.get();
        member
            .agent
            .map_or(member.handle.to_string(), |card| card.agent.settings.name)
    });
    let output = Memo::new(move |_| member.get().latest_output.unwrap_or_default());
    let failure = move || match member.get().agent?.status {
        AgentStatus::Failed { error } => {
            Some(view! { <small class="bad typed">{words().error(&error)}</small> })
        }
        _ => None,
    };
    let about = move || {
        let member = member.get();
        format::caption([
            Some(format!("@{}", member.handle)),
            member.agent.map(|card| app.describe(&card.agent)),
        ])
    };
    let preview = move || {
        move || {
            let text = format::filled(&plain_text(&output.read()));
            view! { <span class="preview">{text.unwrap_or_else(|| t!("teams.no_output"))}</span> }
        }
    };
    view! {
        <div
            class="card member"
            data-test="member"
            data-agent=move || member.read().handle.to_string()
        >
            <div class="row">
                {move || view! { <Face agent=id.get_value() name=name.get() small=true /> }}
                <b class="clip">{move || name.get()}</b>
                <small class="grow clip">
                    {move || controls().then(|| t!("teams.controller"))}
                </small>
                {move || status.get().tag()}
            </div>
            {failure}
            <Fold test="show-member" summary=preview>
                <div class="stack tight">
                    <Markdown text=output />
                    <small>{about}</small>
                    <small>
                        {t!("teams.session")}
                        " "
                        <code data-test="session">{move || member.read().session.to_string()}</code>
                    </small>
                    <Show when=move || member.read().agent.is_some()>
                        <div>
                            <Button
                                label=t!("agents.settings")
                                test="open-agent"
                                class="small"
                                on_press=move || app.go(Page::Agent(id.get_value()))
                            />
                        </div>
                    </Show>
                </div>
            </Fold>
        </div>
    }
}
