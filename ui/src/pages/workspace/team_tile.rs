//! A team's card on the workspace page.

use convene_protocol::{
    AppError, Need, Outcome, Result, TeamCard, TeamId,
    command::{GetChatView, RunResume, TeamBind},
};
use leptos::prelude::*;

use crate::{
    app::{App, Page},
    bridge::call,
    components::{Button, Face, Problem},
    format,
    operation::Operation,
    pages::team_actions::TeamActions,
    status,
    words::named,
};

/// More than these would crowd out the words beside them.
const MOST_FACES: usize = 6;

#[component]
pub fn TeamTile(card: Memo<TeamCard>) -> impl IntoView {
    let app = App::get();
    let id = StoredValue::new(card.read().team.id.clone());
    let active = Memo::new(move |_| app.is_active(&id.read_value()));
    let members = Memo::new(move |_| {
        let ids = card.read().team.member_ids.clone();
        let member = |id| (app.name(&id).unwrap_or_default(), id);
        ids.into_iter()
            .take(MOST_FACES)
            .map(member)
            .collect::<Vec<_>>()
    });
    let under_way = Memo::new(move |_| app.under_way(&id.read_value()).len());
    let content = move || {
        let TeamCard {
            team,
            status,
            last_active,
            ..
        } = card.get();
        let faces = members.get().into_iter();
        let faces = faces.map(|(name, agent)| view! { <Face agent name small=true /> });
        let about = format::caption([
            Some(t!("teams.member_count", count = team.member_ids.len())),
            match under_way.get() {
                count @ 2.. => Some(t!("projects.under_way", count = count)),
                _ => status
                    .as_ref()
                    .map(|status| named("teams.phase_", status.phase)),
            },
        ]);
        let goal = status
            .as_ref()
            .and_then(|status| format::filled(&status.goal));
        // The name needs the room more than "Done" does.
        let verdict_says_all = (status.as_ref()).is_some_and(|it| {
            it.verdict.is_some() && it.outcome == Some(Outcome::Done) && !it.unapplied
        });
        view! {
            <span class="row">
                {status::verdict_tag(status.as_ref())}
                <b class="clip">{team.name}</b>
                {active.get().then(|| view! {
                    <small class="whole accent">{t!("workspace.current")}</small>
                })}
                <span class="grow" />
                {(!verdict_says_all).then(|| status::of_run(status.as_ref()).tag())}
            </span>
            <span class="clip muted">{goal.unwrap_or_else(|| t!("workspace.no_goal"))}</span>
            <span class="row beside-menu">
                <span class="faces">{faces.collect_view()}</span>
                <small class="grow clip">{about}</small>
                <small class="whole">{format::ago(last_active, app.now.get())}</small>
            </span>
        }
    };
    let stopped =
        Memo::new(move |_| card.get().status.and_then(|status| status.need) == Some(Need::Resume));
    let resuming = Operation::default();
    let actions = TeamActions::new(card);
    view! {
        <div class="tiled" data-test="team" data-name=move || card.read().team.name.clone()>
            <div class="with-menu">
                <button
                    class="card tile stack tight"
                    data-test="team-card"
                    aria-current=move || active.get().then_some("true")
                    on:click=move |_| app.go(Page::Team(id.get_value()))
                >
                    {content}
                </button>
                {actions.menu()}
            </div>
            {actions.question()}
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
pub fn ArchivedTeam(card: Memo<TeamCard>) -> impl IntoView {
    let app = App::get();
    let actions = TeamActions::new(card);
    view! {
        <div class="card row archived" data-test="archived-team">
            <button class="quiet grow" on:click=move |_| app.go(Page::Team(card.get().team.id))>
                <b class="clip">{move || card.read().team.name.clone()}</b>
                <small class="whole">
                    {move || format::ago(card.read().last_active, app.now.get())}
                </small>
            </button>
            <Button
                label=t!("teams.restore")
                test="restore-team"
                class="small"
                on_press=move || actions.archive(false)
            />
            {actions.menu()}
            {actions.question()}
        </div>
    }
}
