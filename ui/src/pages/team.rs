//! A team's chat, with its side panel.

use convene_protocol::{
    AgentId, BoundMember, BoundTeam, Change, Outcome, Phase, ResultState, Team, TeamDraft, TeamId,
    TeamOrigin,
    command::{TeamBind, TeamNewConversation, TeamSend, TeamUpdate},
};
use leptos::prelude::*;
use strum::IntoEnumIterator;

use super::{conversations::Conversations, runs::Runs, verify::Verifier};
use crate::{
    app::{App, Page},
    bridge::call,
    chat::{
        Chat, Composer, Export, Log, PlanEditor, Recipient, ResultBar, Tab, TermsEditor, Tokens,
    },
    components::{Button, Confirm, Icon, Note, Problem, Select, afresh, each},
    operation::Operation,
    panel::Panel,
    status::{self, Tone},
    updates::watch,
    words::{id_of, named},
};

#[component]
pub fn TeamPage(id: TeamId) -> impl IntoView {
    let bound = RwSignal::new(None::<BoundTeam>);
    let error = watch(
        move |change| match change {
            Change::Workspace => true,
            Change::Chat { chat } => {
                bound.with_untracked(|bound| bound.as_ref().is_none_or(|bound| bound.chat == *chat))
            }
            _ => false,
        },
        async move || {
            bound.try_set(Some(call(TeamBind { id: id.clone() }).await?));
            Ok(())
        },
    );
    let conversation = move |_| {
        let first = bound.get()?;
        let team = Memo::new(move |_| bound.get().unwrap_or_else(|| first.clone()));
        Some(view! { <Conversation team /> })
    };
    view! {
        <Problem error />
        {afresh(move || bound.read().as_ref().map(|bound| bound.chat.clone()), conversation)}
    }
}

#[component]
fn Conversation(team: Memo<BoundTeam>) -> impl IntoView {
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
    let verifier = Verifier::new(team.get().team.id);
    view! {
        <Header chat team verifier />
        <div
            class="split"
            class:reviewing=move || chat.tab.get() == Tab::Changes
            data-test="team-page"
        >
            <div class="chat">
                {is_sample.then(|| view! { <SampleNote /> })}
                <Log chat>
                    <h2>{t!("chat.empty_title")}</h2>
                    <p>{t!("chat.empty_text")}</p>
                    <code>{move || team.read().folder.clone()}</code>
                    {sample_goal.clone().map(|goal| view! {
                        <SampleGoal id=team.get().team.id goal />
                    })}
                    <Show when=move || has_project(team) && !is_sample>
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
                    <ResultBar chat />
                    <Composer chat />
                </div>
            </div>
            <Panel chat team />
        </div>
        <PlanEditor chat />
        <TermsEditor chat />
        {verifier.dialog()}
    }
}

fn has_project(team: Memo<BoundTeam>) -> bool {
    team.read().team.settings.folder.is_some()
}

#[component]
fn Header(chat: Chat, team: Memo<BoundTeam>, verifier: Verifier) -> impl IntoView {
    let app = App::get();
    let id = move || team.read().team.id.clone();
    let current = chat.part(|run| Some(run.status.phase));
    let standing = chat.part(|run| status::of_run(Some(&run.status)).text);
    let phase = move |phase: Phase| {
        view! {
            <li
                class:passed=move || { current.get() > Some(phase) }
                aria-current=move || (current.get() == Some(phase)).then_some("step")
                data-phase=id_of(phase)
            >
                {named("teams.phase_", phase)}
            </li>
        }
    };

    let unapplied = chat.part(|run| match run.result {
        ResultState::Ready => true,
        ResultState::None => !run.changes.is_empty(),
        ResultState::Applied | ResultState::Discarded => false,
    });
    let unfinished = chat.part(|run| matches!(run.status.outcome, None | Some(Outcome::Waiting)));
    let (leaving_result, leaving_run) = (RwSignal::new(false), RwSignal::new(false));
    let starting = Operation::default();
    let start_afresh = move || {
        let request = TeamNewConversation { id: id() };
        async { call(request).await.map(drop) }
    };
    let ask = move || {
        if unapplied.get() {
            leaving_result.set(true);
        } else if unfinished.get() {
            leaving_run.set(true);
        } else {
            starting.run(start_afresh());
        }
    };
    Effect::new(move || {
        if app.starting_afresh.get() == Some(id()) && current.get().is_some() {
            app.starting_afresh.set(None);
            untrack(ask);
        }
    });
    view! {
        <header>
            <h1 class="clip">{move || team.read().team.name.clone()}</h1>
            <ol class="phases" data-test="phases" aria-label=t!("teams.phases")>
                {Phase::iter().map(phase).collect_view()}
            </ol>
            <span class="visually-hidden" role="status">{standing}</span>
            <Tokens chat />
            <div class="row">
                <Export chat />
                <Conversations chat team=id() />
                <Show when=move || has_project(team)>{verifier.button()}</Show>
                <Runs team=id() />
                <Button
                    label=t!("teams.new_conversation")
                    test="new-conversation"
                    disabled=Signal::derive(move || starting.busy.get() || current.get().is_none())
                    on_press=ask
                />
                <Button
                    label=t!("teams.settings")
                    test="team-settings"
                    on_press=move || app.go(Page::TeamSettings(id()))
                />
            </div>
        </header>
        <Problem error=starting.error />
        <Confirm
            open=leaving_run
            title=t!("teams.leave_run_title")
            text=t!("teams.leave_run_text")
            action=t!("teams.new_conversation")
            work=start_afresh
        />
        <Confirm
            open=leaving_result
            title=t!("teams.leave_title")
            text=t!("teams.leave_text")
            action=t!("teams.new_conversation")
            work=start_afresh
        />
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
fn SampleGoal(id: TeamId, goal: String) -> impl IntoView {
    let sending = Operation::default();
    let request = TeamSend {
        id,
        message: goal.clone(),
    };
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
