//! Home: every team and agent at a glance.

mod agent_tile;
mod team_tile;

use convene_protocol::{AgentCard, AgentStatus, TeamCard};
use leptos::prelude::*;

use self::{
    agent_tile::AgentTile,
    team_tile::{ArchivedTeam, TeamTile},
};
use super::{
    add_project::AddProject,
    first_start::{FirstStart, TrySample},
    team_file::ImportTeam,
};
use crate::{
    app::{App, Page, is_sample},
    components::{Button, Fold, Icon, each},
};

/// Cards of each kind that are drawn at first: more than a window shows.
const FIRST_CARDS: usize = 12;
const MORE_CARDS: usize = 50;

#[component]
pub fn WorkspacePage() -> impl IntoView {
    let app = App::get();
    // The way on from the sample stays in sight until the user has a team of their own.
    let is_new = Memo::new(move |_| {
        let workspace = app.workspace.read();
        let mut teams = workspace.iter().flat_map(|all| &all.teams);
        teams.all(|card| is_sample(&card.team))
    });
    view! {
        <header>
            <h1 class="grow">{t!("workspace.title")}</h1>
            <Show when=move || !is_new.get()><AddProject /></Show>
            <Button
                label=t!("workspace.new_team")
                test="new-team"
                class="primary"
                on_press=move || app.go(Page::NewTeam)
            />
        </header>
        <div class="scroll" class:new=move || is_new.get() data-test="workspace">
            <Show when=move || is_new.get()>
                {lazy!(forms, || view! { <FirstStart /> })}
            </Show>
            <div class="columns">
                <Teams is_new />
                <Agents />
            </div>
        </div>
    }
}

/// The start of a long list, and the way to more of it.
struct PagedList<T: Send + Sync + 'static> {
    cards: Memo<Vec<T>>,
    limit: RwSignal<usize>,
    has_more: Memo<bool>,
}

impl<T: Clone + PartialEq + Send + Sync> PagedList<T> {
    /// `first` gives up to so many cards.
    fn new(first: impl Fn(usize) -> Vec<T> + Send + Sync + 'static) -> Self {
        let limit = RwSignal::new(FIRST_CARDS);
        let and_one = Memo::new(move |_| first(limit.get() + 1));
        Self {
            cards: Memo::new(move |_| and_one.read().iter().take(limit.get()).cloned().collect()),
            limit,
            has_more: Memo::new(move |_| and_one.read().len() > limit.get()),
        }
    }

    fn more(self, test: &'static str) -> impl IntoView {
        let Self {
            limit, has_more, ..
        } = self;
        view! {
            <Show when=move || has_more.get()>
                <Button
                    label=t!("common.show_more")
                    test
                    on_press=move || *limit.write() += MORE_CARDS
                />
            </Show>
        }
    }
}

#[component]
fn Teams(is_new: Memo<bool>) -> impl IntoView {
    let app = App::get();
    let first = move |archived: bool, most: usize| {
        let workspace = app.workspace.read();
        let teams = workspace.iter().flat_map(|all| &all.teams);
        teams
            .filter(|card| card.archived == archived)
            .take(most)
            .cloned()
            .collect::<Vec<_>>()
    };
    let list = PagedList::new(move |most| first(false, most));
    let teams = list.cards;
    let archived = Memo::new(move |_| first(true, usize::MAX));
    let id = |card: &TeamCard| card.team.id.clone();
    let summary = move || {
        view! { <span>{move || t!("workspace.archived", count = archived.read().len())}</span> }
    };
    view! {
        <section class="stack" aria-label=t!("workspace.teams")>
            <div class="row heading">
                <h2 class="grow">{t!("workspace.teams")}</h2>
                <Show when=move || !is_new.get()>
                    <TrySample class="quiet small" />
                </Show>
                <ImportTeam />
            </div>
            {each(teams, id, |card| view! { <TeamTile card /> })}
            {list.more("more-teams")}
            <Show when=move || teams.read().is_empty()>
                <p class="empty">
                    {move || match is_new.get() {
                        true => t!("workspace.no_teams"),
                        false => t!("workspace.all_archived"),
                    }}
                </p>
            </Show>
            <Show when=move || !archived.read().is_empty()>
                <Fold test="archived" id="archived-teams" summary>
                    <div class="stack tight">
                        {each(archived, id, |card| view! { <ArchivedTeam card /> })}
                    </div>
                </Fold>
            </Show>
        </section>
    }
}

#[component]
fn Agents() -> impl IntoView {
    let app = App::get();
    let list = PagedList::new(move |most| first_agents(app, most));
    let agents = list.cards;
    view! {
        <section class="stack" aria-label=t!("workspace.agents")>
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
            {each(agents, |card| card.agent.id.clone(), |card| view! { <AgentTile card /> })}
            {list.more("more-agents")}
            <Show when=move || agents.read().is_empty()>
                <p class="empty">{t!("workspace.no_agents")}</p>
            </Show>
        </section>
    }
}

/// The sample's come last. Where not all are shown, the idle ones are left out first.
fn first_agents(app: App, most: usize) -> Vec<AgentCard> {
    let workspace = app.workspace.read();
    let mut agents: Vec<_> = workspace.iter().flat_map(|all| &all.agents).collect();
    let is_cut = agents.len() >= most;
    agents.sort_by_cached_key(|card| {
        (
            is_cut && card.status == AgentStatus::Idle,
            app.is_scripted(&card.agent),
        )
    });
    agents.into_iter().take(most).cloned().collect()
}
