//! The head of a team's conversation: what it is about, where it works, and how far it has got.

use convene_protocol::{BoundTeam, ConversationCard, Phase};
use leptos::prelude::*;
use strum::IntoEnumIterator;

use crate::{
    app::{App, Page, project_name},
    chat::{Chat, Export, Tokens},
    components::{Button, Icon, IconButton},
    pages::{chat_actions::ChatTitle, runs::Runs, verify::Verifier},
    status,
    words::{id_of, named},
};

#[component]
pub fn Header(
    chat: Chat,
    card: Memo<ConversationCard>,
    team: Memo<BoundTeam>,
    verifier: Verifier,
) -> impl IntoView {
    let app = App::get();
    let id = move || team.read().team.id.clone();
    let project = Memo::new(move |_| team.read().project.clone());
    let branch = Memo::new(move |_| team.read().branch.clone());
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
    view! {
        <header class="two-rows">
            <div class="row">
                <ChatTitle card />
                <span class="visually-hidden" role="status">{standing}</span>
                <span class="grow" />
                <Show when=move || !project.read().is_scratch>{verifier.button()}</Show>
                <Runs team=id() />
                <Export chat />
                <IconButton
                    icon=Icon::Sliders
                    label=t!("teams.settings")
                    test="team-settings"
                    on_press=move || app.go(Page::TeamSettings(id()))
                />
                <button
                    class="quiet square"
                    data-test="toggle-panel"
                    title=t!("runs.panel")
                    aria-label=t!("runs.panel")
                    aria-expanded=move || (!app.preferences.read().panel_closed).to_string()
                    on:click=move |_| app.prefer(|it| it.panel_closed = !it.panel_closed)
                >
                    {Icon::Panel.view()}
                </button>
                <Button
                    label=t!("teams.new_conversation")
                    test="new-conversation"
                    disabled=Signal::derive(move || current.get().is_none())
                    on_press=move || app.start_chat(card.get().owner, Some(project.get().folder))
                />
            </div>
            <div class="row loose place">
                <button
                    class="quiet"
                    data-test="chat-project"
                    title=move || project.get().folder
                    on:click=move |_| app.go(Page::Project(project.get().folder))
                >
                    {Icon::Folder.view()}
                    <span class="clip">{move || project_name(&project.read())}</span>
                </button>
                {move || branch.get().map(|branch| view! {
                    <small class="row" data-test="chat-branch" title=t!("projects.branch", name = branch)>
                        {Icon::Branch.view()}
                        <span class="clip">{branch.clone()}</span>
                    </small>
                })}
                <small class="row" data-test="chat-owner">
                    {Icon::People.view()}
                    <span class="clip">{move || team.read().team.name.clone()}</span>
                </small>
                <ol class="phases" data-test="phases" aria-label=t!("teams.phases")>
                    {Phase::iter().map(phase).collect_view()}
                </ol>
                <Tokens chat />
            </div>
        </header>
    }
}
