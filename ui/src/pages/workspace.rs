//! Home: every team and agent at a glance.

use convene_protocol::{
    AgentCard, AgentStatus, AppError, Need, Result, RunId, TeamCard, TeamId,
    command::{AgentAbort, GetChatView, GetRunView, RunResume, SampleStart, TeamBind},
};
use leptos::prelude::*;

use super::{provider_form::ProviderDialog, team_file::ImportTeam};
use crate::{
    app::{App, Page, is_sample},
    bridge::call,
    components::{Button, Face, Icon, Problem, each},
    format,
    health::Why,
    operation::Operation,
    status,
    words::{self, named},
};

/// More than these would crowd out the words beside them.
const MOST_FACES: usize = 6;

#[component]
pub fn WorkspacePage() -> impl IntoView {
    let app = App::get();
    let teams = Memo::new(move |_| app.teams());
    let agents = Memo::new(move |_| {
        let mut agents = app.agents();
        agents.sort_by_cached_key(|card| app.is_scripted(&card.agent));
        agents
    });
    // The way on from the sample stays in sight until the user has a team of their own.
    let is_new = Memo::new(move |_| teams.read().iter().all(|card| is_sample(&card.team)));
    view! {
        <header>
            <h1 class="grow">{t!("workspace.title")}</h1>
            <Button
                label=t!("workspace.new_team")
                test="new-team"
                class="primary"
                on_press=move || app.go(Page::NewTeam)
            />
        </header>
        <div class="scroll" data-test="workspace">
            <Show when=move || is_new.get()>
                <Welcome />
            </Show>
            <div class="columns">
                <section class="stack">
                    <div class="row heading">
                        <h2 class="grow">{t!("workspace.teams")}</h2>
                        <Show when=move || !is_new.get()>
                            <TrySample class="quiet small" />
                        </Show>
                        <ImportTeam />
                    </div>
                    {each(teams, |card| card.team.id.clone(), |card| view! { <TeamTile card /> })}
                    <Show when=move || teams.read().is_empty()>
                        <p class="empty">{t!("workspace.no_teams")}</p>
                    </Show>
                </section>
                <section class="stack">
                    <div class="row heading">
                        <h2 class="grow">{t!("workspace.agents")}</h2>
                        <Button
                            label=t!("common.import")
                            test="import-agents"
                            class="quiet small"
                            on_press=move || app.go(Page::ImportAgents)
                        />
                        <Button
                            label=t!("agents.add")
                            test="new-agent"
                            class="quiet small"
                            icon=Icon::Plus
                            on_press=move || app.go(Page::NewAgent)
                        />
                    </div>
                    {each(agents, |card| card.agent.id.clone(), |card| view! {
                        <AgentTile card />
                    })}
                    <Show when=move || agents.read().is_empty()>
                        <p class="empty">{t!("workspace.no_agents")}</p>
                    </Show>
                </section>
            </div>
        </div>
    }
}

#[component]
fn Welcome() -> impl IntoView {
    let app = App::get();
    let connecting = RwSignal::new(false);
    let connected = Memo::new(move |_| {
        let is_outside = |card: &AgentCard| card.agent.settings.runner.is_outside();
        !app.providers.read().is_empty() || app.agents().iter().any(is_outside)
    });
    let next_step = move || {
        if connected.get() {
            view! {
                <b>{t!("workspace.form_title")}</b>
                <p class="grow muted">{t!("workspace.form_text")}</p>
                <Button
                    label=t!("workspace.form")
                    test="first-team"
                    on_press=move || app.go(Page::NewTeam)
                />
            }
            .into_any()
        } else {
            view! {
                <b>{t!("workspace.connect_title")}</b>
                <p class="grow muted">{t!("workspace.connect_text")}</p>
                <div class="row wrap">
                    <Button
                        label=t!("settings.connect")
                        test="connect-model"
                        on_press=move || connecting.set(true)
                    />
                    <Button
                        label=t!("workspace.bring_agent")
                        test="bring-agent"
                        class="quiet"
                        on_press=move || app.go(Page::NewAgent)
                    />
                </div>
            }
            .into_any()
        }
    };
    view! {
        <section class="welcome" data-test="welcome">
            <h2>{t!("workspace.welcome")}</h2>
            <p class="muted">{t!("workspace.welcome_text")}</p>
            <div class="ways">
                <div class="card stack">
                    <b>{t!("workspace.sample_title")}</b>
                    <p class="grow muted">{t!("workspace.sample_text")}</p>
                    <TrySample class="primary" />
                </div>
                <div class="card stack">{next_step}</div>
            </div>
            <ProviderDialog open=connecting />
        </section>
    }
}

#[component]
fn TrySample(class: &'static str) -> impl IntoView {
    let app = App::get();
    let mut starting = Operation::default();
    // There is no room for an error beside this button.
    starting.error = app.problem;
    let start = move || {
        starting.run(async move {
            let language = words::language();
            app.go(Page::Team(app.change(SampleStart { language }).await?.id));
            Ok(())
        });
    };
    view! {
        <Button
            label=t!("workspace.try_sample")
            test="try-sample"
            class
            disabled=starting.busy
            on_press=start
        />
    }
}

#[component]
fn TeamTile(card: Memo<TeamCard>) -> impl IntoView {
    let app = App::get();
    let id = StoredValue::new(card.read().team.id.clone());
    let active = Memo::new(move |_| app.is_active(&id.read_value()));
    let content = move || {
        let TeamCard {
            team,
            status,
            last_active,
        } = card.get();
        let faces = team.member_ids.iter().take(MOST_FACES).map(|id| {
            let name = app.agent(id).map(|card| card.agent.settings.name);
            view! { <Face agent=id.clone() name=name.unwrap_or_default() small=true /> }
        });
        let about = format::caption([
            Some(t!("teams.member_count", count = team.member_ids.len())),
            status
                .as_ref()
                .map(|status| named("teams.phase_", status.phase)),
        ]);
        let goal = status
            .as_ref()
            .and_then(|status| format::filled(&status.goal));
        view! {
            <span class="row">
                <b class="clip">{team.name}</b>
                {active.get().then(|| view! {
                    <small class="whole accent">{t!("workspace.current")}</small>
                })}
                <span class="grow" />
                {status::of_run(status.as_ref()).tag()}
            </span>
            <span class="clip muted">{goal.unwrap_or_else(|| t!("workspace.no_goal"))}</span>
            <span class="row">
                <span class="faces">{faces.collect_view()}</span>
                <small class="grow clip">{about}</small>
                <small class="whole">{format::ago(last_active, app.now.get())}</small>
            </span>
        }
    };
    let stopped =
        Memo::new(move |_| card.get().status.and_then(|status| status.need) == Some(Need::Resume));
    let resuming = Operation::default();
    view! {
        <div class="tiled">
            <button
                class="card tile stack tight"
                data-test="team-card"
                aria-current=move || active.get().then_some("true")
                on:click=move |_| app.go(Page::Team(id.get_value()))
            >
                {content}
            </button>
            <Show when=move || stopped.get()>
                <div class="under stack tight" data-test="interrupted">
                    <div class="row">
                        <small class="grow">{t!("workspace.interrupted")}</small>
                        <Button
                            label=t!("chat.resume")
                            test="resume-team"
                            class="primary small"
                            disabled=resuming.busy
                            on_press=move || resuming.run(resume(app, id.get_value()))
                        />
                    </div>
                    <Problem error=resuming.error />
                </div>
            </Show>
        </div>
    }
}

/// Goes on with the team's latest run, and shows it.
async fn resume(app: App, team: TeamId) -> Result<()> {
    let chat = call(TeamBind { id: team.clone() }).await?.chat;
    let run = call(GetChatView { chat }).await?.run;
    call(RunResume {
        run: run.ok_or(AppError::NotNow)?.id,
        budget_tokens: None,
    })
    .await?;
    app.go(Page::Team(team));
    Ok(())
}

#[component]
fn AgentTile(card: Memo<AgentCard>) -> impl IntoView {
    let app = App::get();
    let content = move || {
        let AgentCard {
            agent,
            status,
            last_active,
            ..
        } = card.get();
        let about = app.describe(&agent);
        let settings = agent.settings;
        let when = last_active.map(|at| format::ago(at, app.now.get()));
        view! {
            <Face agent=agent.id name=settings.name.clone() />
            <span class="grow lines">
                <b class="clip">{settings.name}</b>
                <small class="clip">{about}</small>
            </span>
            <span class="lines end">
                {status::of_agent(&status).tag()}
                <small class="whole">{when.unwrap_or_else(|| t!("agents.never_active"))}</small>
            </span>
        }
    };
    let standing = Memo::new(move |_| (card.get().status, card.get().run));
    let acting = Operation::default();
    let open = move |run: RunId| {
        let agent = card.get().agent.id;
        acting.run(async move {
            let team = call(GetRunView { run }).await?.team;
            app.go(team.map_or(Page::Agent(agent), Page::Team));
            Ok(())
        });
    };
    let health = move || {
        let (status, run) = standing.get();
        let at_work = !matches!(
            status,
            AgentStatus::WaitingForUser | AgentStatus::Failed { .. }
        );
        let stop = run.clone().filter(|_| at_work).map(|run| {
            view! {
                <Button
                    label=t!("agents.stop_run")
                    test="stop-run"
                    class="small"
                    disabled=acting.busy
                    on_press=move || acting.send(AgentAbort { run: run.clone() })
                />
            }
        });
        let open = run.map(|run| {
            view! {
                <Button
                    label=t!("agents.open_chat")
                    test="open-chat"
                    class="small"
                    on_press=move || open(run.clone())
                />
            }
        });
        (status != AgentStatus::Idle).then(|| {
            view! {
                <div class="under stack tight" data-test="health">
                    <div class="row wrap"><Why status /> {open} {stop}</div>
                    <Problem error=acting.error />
                </div>
            }
        })
    };
    view! {
        <div class="tiled">
            <button
                class="card tile row loose"
                data-test="agent-card"
                on:click=move |_| app.go(Page::Agent(card.get().agent.id))
            >
                {content}
            </button>
            {health}
        </div>
    }
}
