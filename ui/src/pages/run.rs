//! One run, to read: an earlier one of a team's, or the one that a search has found.

use convene_protocol::{RunId, RunView, command::GetRunView};
use leptos::prelude::*;

use super::runs::result_tag;
use crate::{
    app::{App, Page},
    bridge::call,
    chat::{Chat, Export, Log, Tokens},
    components::{Button, Icon, Note, Problem},
    format,
    panel::Tasks,
    status::{self, Tone},
};

#[component]
pub fn RunPage(run: RunId, at: Option<u64>) -> impl IntoView {
    let app = App::get();
    let first = LocalResource::new(move || call(GetRunView { run: run.clone() }));
    move || {
        Some(match first.get()? {
            Ok(run) => untrack(|| view! { <Reading run at /> }.into_any()),
            Err(error) => view! {
                <header>
                    <h1 class="grow">{t!("runs.run")}</h1>
                    <Button
                        label=t!("runs.to_workspace")
                        test="back"
                        on_press=move || app.go(Page::Workspace)
                    />
                </header>
                <Problem error=Some(error) />
            }
            .into_any(),
        })
    }
}

#[component]
fn Reading(run: RunView, at: Option<u64>) -> impl IntoView {
    let app = App::get();
    let agent = run.members.first().cloned();
    let name = run.team.as_ref().map_or(agent.map(|it| it.name), |team| {
        app.team(team).map(|it| it.name)
    });
    let home = Page::Chat(run.chat.clone());
    let started = format::clock(run.started_at);
    let about = t!("runs.read_only", time = started);
    let chat = Chat::read(run, at);
    let standing = chat.part(|run| Some(run.status.clone()));
    let result = chat.part(|run| Some((run.result, run.status.clone())));
    view! {
        <header>
            <h1 class="clip">{name.unwrap_or_else(|| t!("runs.run"))}</h1>
            <div class="row grow standing">
                {move || status::verdict_tag(standing.read().as_ref())}
                {move || status::of_run(standing.read().as_ref()).tag()}
                {move || result.get().map(|(result, status)| result_tag(result, &status))}
            </div>
            <Tokens chat />
            <div class="row">
                <Export chat />
                <Button
                    label=t!("runs.back")
                    test="back-to-chat"
                    icon=Icon::Back
                    on_press=move || app.go(home.clone())
                />
            </div>
        </header>
        <div class="split reading" data-test="run-page">
            <div class="chat">
                <div class="banners">
                    <Note tone=Tone::Neutral test="read-only">{about}</Note>
                </div>
                <Log chat><p>{t!("runs.no_messages")}</p></Log>
            </div>
            <aside aria-label=t!("teams.timeline")>
                <div class="scroll stack pane" tabindex="0">
                    <Tasks chat shown=true />
                </div>
            </aside>
        </div>
    }
}
