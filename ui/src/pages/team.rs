//! A team's chat, with its side panel.

mod beginning;
mod header;

use convene_protocol::{
    AgentId, BoundMember, BoundTeam, Change, ConversationCard, Team, TeamDraft, TeamOrigin,
    command::{ChatBind, TeamUpdate},
};
use leptos::prelude::*;

use self::{beginning::Beginning, header::Header};
use super::verify::Verifier;
use crate::{
    app::App,
    bridge::call,
    chat::{
        Chat, Composer, Log, Overlaps, PlanEditor, PullCard, Recipient, ResultBar, ShipDialog, Tab,
        TermsEditor, TrialBar, TrialDialog,
    },
    components::{Button, Icon, Note, Problem, Select, afresh, each},
    operation::Operation,
    panel::Panel,
    status::Tone,
    updates::watch,
};

#[component]
pub fn TeamPage(card: Memo<ConversationCard>) -> impl IntoView {
    let bound = RwSignal::new(None::<BoundTeam>);
    let id = StoredValue::new(card.get_untracked().chat);
    let read = async move || {
        if let Some(chat) = id.try_get_value() {
            bound.try_set(Some(call(ChatBind { chat }).await?));
        }
        Ok(())
    };
    let error = watch(
        move |change| {
            *change == Change::Workspace
                || *change
                    == Change::Chat {
                        chat: id.get_value(),
                    }
        },
        read,
    );
    // The user may have switched branches in another window.
    let operation = Operation::toasting();
    let returned = window_event_listener(leptos::ev::focus, move |_| {
        operation.run(async move { read().await })
    });
    on_cleanup(move || returned.remove());
    let conversation = move |_| {
        let first = bound.get()?;
        let team = Memo::new(move |_| bound.get().unwrap_or_else(|| first.clone()));
        Some(view! { <Conversation card team /> })
    };
    view! {
        <Problem error />
        {afresh(move || bound.read().is_some(), conversation)}
    }
}

#[component]
fn Conversation(card: Memo<ConversationCard>, team: Memo<BoundTeam>) -> impl IntoView {
    let chat = Chat::open(team.get().chat, Recipient::Team(team));
    let gone = Memo::new(move |_| {
        let members = team.get().members.into_iter();
        members.filter(|member| member.agent.is_none()).collect()
    });
    let sample_goal = match team.get().team.origin {
        TeamOrigin::Sample { goal } => Some(goal),
        TeamOrigin::Window | TeamOrigin::File { .. } => None,
    };
    let is_sample = sample_goal.is_some();
    let verifier = Verifier::new(chat.id());
    view! {
        <Header chat card team verifier />
        <div
            class="split"
            class:reviewing=move || chat.shows(Tab::Changes)
            data-test="team-page"
        >
            <div class="chat">
                {is_sample.then(|| view! { <SampleNote /> })}
                <Overlaps chat />
                <Log chat>
                    <h2>{t!("chat.empty_title")}</h2>
                    <p>{t!("chat.empty_text")}</p>
                    {(!is_sample).then(|| view! { <Beginning team /> })}
                    <code>{move || team.read().project.folder.clone()}</code>
                    {sample_goal.clone().map(|goal| view! {
                        <SampleGoal chat goal />
                    })}
                    <Show when=move || !team.read().project.is_scratch && !is_sample>
                        <Button
                            label=t!("changes.verify")
                            test="verify-first"
                            icon=Icon::Shield
                            on_press=move || verifier.show()
                        />
                    </Show>
                </Log>
                <div class="dock">
                    {each(gone, |member: &BoundMember| member.id.clone(), move |member| view! {
                        <EmptySeat team member=member.get() />
                    })}
                    <TrialBar chat />
                    <PullCard chat />
                    <ResultBar chat />
                    <Composer chat />
                </div>
            </div>
            <Panel chat team />
        </div>
        <PlanEditor chat />
        <ShipDialog chat />
        <TrialDialog chat />
        <TermsEditor chat />
        {verifier.dialog()}
    }
}

#[component]
fn SampleNote() -> impl IntoView {
    let app = App::get();
    view! {
        <div class="banners">
            <Note tone=Tone::Neutral test="sample-note">{t!("chat.sample")}</Note>
            <Show when=move || app.machine.read().as_ref().is_some_and(|machine| !machine.node)>
                <Note tone=Tone::Warn test="no-node">{t!("chat.sample_no_node")}</Note>
            </Show>
        </div>
    }
}

#[component]
fn SampleGoal(chat: Chat, goal: String) -> impl IntoView {
    let sending = Operation::default();
    let request = chat.message(goal.clone());
    view! {
        <blockquote>{goal}</blockquote>
        <Button
            label=t!("chat.send_sample_goal")
            test="sample-goal"
            class="primary"
            disabled=sending.busy
            on_press=move || sending.send(request.clone())
        />
        <Problem error=sending.error />
    }
}

#[component]
fn EmptySeat(team: Memo<BoundTeam>, member: BoundMember) -> impl IntoView {
    let app = App::get();
    let saving = Operation::default();
    let seat = StoredValue::new(member.id);
    let fill = move |agent: Option<AgentId>| {
        let team = team.get().team;
        let id = team.id.clone();
        let draft = reseat(team, &seat.read_value(), agent);
        saving.run(async move { app.change(TeamUpdate { id, draft }).await.map(drop) });
    };
    let candidates = Memo::new(move |_| {
        let agents = app.agents().into_iter().map(|card| card.agent);
        let free = agents.filter(|agent| {
            !team.read().team.member_ids.contains(&agent.id) && !app.is_scripted(agent)
        });
        free.map(|agent| (agent.id.to_string(), agent.settings.name))
            .collect::<Vec<_>>()
    });
    let picked = RwSignal::new(None);
    let chosen = move || {
        picked
            .get()
            .or_else(|| Some(candidates.read().first()?.0.clone()))
    };
    view! {
        <Note tone=Tone::Warn test="gone-member">
            <div class="row wrap">
                <span class="grow">{t!("teams.member_gone", handle = member.handle)}</span>
                <Show when=move || !candidates.read().is_empty()>
                    <Select
                        name="replacement"
                        label=t!("teams.replacement")
                        choices=move || candidates.get()
                        chosen=move || chosen().unwrap_or_default()
                        on_choose=move |id| picked.set(Some(id))
                    />
                    <Button
                        label=t!("teams.replace")
                        test="replace-member"
                        disabled=saving.busy
                        on_press=move || fill(chosen().map(AgentId::from))
                    />
                </Show>
                <Button
                    label=t!("common.remove")
                    test="remove-member"
                    disabled=saving.busy
                    on_press=move || fill(None)
                />
            </div>
        </Note>
        <Problem error=saving.error />
    }
}

/// The team with `seat` given to `agent`, or with none, taken away.
fn reseat(team: Team, seat: &AgentId, agent: Option<AgentId>) -> TeamDraft {
    let swap = |id: AgentId| if id == *seat { agent.clone() } else { Some(id) };
    let member_ids: Vec<_> = team.member_ids.into_iter().filter_map(swap).collect();
    let controller = swap(team.controller_id).or_else(|| member_ids.first().cloned());
    TeamDraft {
        name: team.name,
        controller_id: controller.unwrap_or_default(),
        member_ids,
        settings: team.settings,
    }
}
