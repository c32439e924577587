//! A team's runs, with how each ended.

use convene_protocol::{
    Change, Outcome, ResultState, RunCard, RunStatus, TeamId, command::TeamRuns,
};
use leptos::prelude::*;

use crate::{
    app::{App, Page},
    bridge::call,
    components::{Button, Dialog, Icon, IconButton, Problem, afresh, each},
    format,
    status::{self, Tone},
    updates::watch,
};

/// Runs shown at a time.
const PAGE: u32 = 30;

#[component]
pub fn Runs(team: TeamId) -> impl IntoView {
    let open = RwSignal::new(false);
    view! {
        <IconButton icon=Icon::Clock label=t!("runs.title") test="runs" on_press=move || open.set(true) />
        <Dialog open title=t!("runs.title") test="run-list"><List team=team.clone() /></Dialog>
    }
}

#[component]
fn List(team: TeamId) -> impl IntoView {
    let app = App::get();
    let (wanted, read) = (RwSignal::new(PAGE), RwSignal::new(None::<Vec<RunCard>>));
    let has_more = RwSignal::new(false);
    let follow = move |count: u32| {
        let team = team.clone();
        let error = watch(
            |change| *change == Change::Workspace,
            async move || {
                // One more than is shown tells whether there are more.
                let mut cards = call(TeamRuns {
                    id: team.clone(),
                    skip: 0,
                    limit: count + 1,
                })
                .await?;
                if wanted.try_get_untracked() == Some(count) {
                    has_more.set(cards.len() > count as usize);
                    cards.truncate(count as usize);
                    read.set(Some(cards));
                }
                Ok(())
            },
        );
        view! { <Problem error /> }
    };
    let cards = Memo::new(move |_| read.get().unwrap_or_default());
    let row = move |card: Memo<RunCard>| {
        let open = move |_| {
            app.go(Page::Run {
                run: card.get().run,
                at: None,
            })
        };
        view! {
            <li>
                <button class="card tile stack tight" data-test="run" on:click=open>
                    {move || about(card.get())}
                </button>
            </li>
        }
    };
    view! {
        {afresh(move || wanted.get(), follow)}
        <Show when=move || read.read().as_ref().is_some_and(Vec::is_empty)>
            <p class="empty">{t!("runs.none")}</p>
        </Show>
        <ul class="stack tight conversations">{each(cards, |card| card.run.clone(), row)}</ul>
        <Show when=move || has_more.get()>
            <Button
                label=t!("runs.more")
                test="more-runs"
                class="small centred"
                on_press=move || *wanted.write() += PAGE
            />
        </Show>
    }
}

fn about(card: RunCard) -> impl IntoView {
    let RunCard {
        title,
        status,
        result,
        usage,
        started_at,
        ..
    } = card;
    let (done, total) = (status.tasks_succeeded, status.tasks_total);
    let figures = format::caption([
        Some(format::clock(started_at)),
        (total > 0).then(|| t!("runs.progress", done = done, total = total)),
        format::spent(usage, None),
    ]);
    view! {
        <b class="clip">{format::filled(&title).unwrap_or_else(|| t!("runs.run"))}</b>
        <span class="row wrap">
            {status::verdict_tag(Some(&status))}
            {status::of_run(Some(&status)).tag()}
            {result_tag(result, &status)}
            <small>{figures}</small>
        </span>
    }
}

/// Nothing where the status says it.
pub fn result_tag(result: ResultState, status: &RunStatus) -> impl IntoView + use<> {
    let status = match result {
        ResultState::None => return None,
        ResultState::Ready
            if status.need.is_none() && status.outcome != Some(Outcome::Incomplete) =>
        {
            return None;
        }
        ResultState::Ready => Tone::Warn.says(t!("teams.unapplied")),
        ResultState::Applied => Tone::Neutral.says(t!("runs.applied")),
        ResultState::Discarded => Tone::Neutral.says(t!("runs.discarded")),
    };
    Some(status.tag())
}
