//! The MCP servers and skills in Settings.

use convene_protocol::{
    FoundTools, Result, ServerCard, ServerSettings, Skill,
    command::{ServerDelete, ServerSave, ToolsFind},
};
use leptos::prelude::*;

use super::{connection::ConnectionRow, server_form::ServerDialog};
use crate::{
    app::App,
    bridge::call,
    components::{Button, Confirm, Icon, Problem, Refused, Section, each, server},
    operation::Operation,
};

/// What the home folder and the teams' projects hold. A server that is accepted leaves it.
pub fn find(app: App) -> Memo<Option<Result<FoundTools>>> {
    let found = LocalResource::new(move || {
        app.servers.track();
        call(ToolsFind { folder: None })
    });
    Memo::new(move |_| found.get())
}

#[component]
pub fn Tools() -> impl IntoView {
    let app = App::get();
    let adding = RwSignal::new(false);
    let servers = Memo::new(move |_| app.servers.get());
    let search = find(app);
    let found = Memo::new(move |_| search.get().and_then(Result::ok).unwrap_or_default());
    let refused = Signal::derive(move || match search.get() {
        Some(Err(error)) => vec![error],
        _ => found.get().refused,
    });
    view! {
        <Section title=t!("settings.servers") hint=t!("settings.servers_hint")>
            {each(servers, |card| card.server.id.clone(), |card| view! { <ServerRow card /> })}
            <For
                each=move || found.get().servers
                key=|settings| format!("{settings:?}")
                let:settings
            >
                <FoundServer settings />
            </For>
            <div>
                <Button
                    label=t!("settings.add_server")
                    test="add-server"
                    icon=Icon::Plus
                    on_press=move || adding.set(true)
                />
            </div>
            <ServerDialog open=adding />
        </Section>
        <Section title=t!("settings.skills") hint=t!("settings.skills_hint")>
            <div class="stack tight long-list">
                {move || found.get().skills.into_iter().map(skill).collect_view()}
            </div>
            <Show when=move || search.read().is_some() && found.read().skills.is_empty()>
                <p class="empty">{t!("settings.no_skills")}</p>
            </Show>
            <Refused errors=refused />
        </Section>
    }
}

fn skill(skill: Skill) -> impl IntoView {
    view! {
        <div class="card lines" data-test="skill">
            <b class="clip">{skill.name}</b>
            <span class="brief-text">{skill.description}</span>
            <small class="typed">{skill.path}</small>
        </div>
    }
}

#[component]
fn ServerRow(card: Memo<ServerCard>) -> impl IntoView {
    let app = App::get();
    let (editing, deleting) = (RwSignal::new(false), RwSignal::new(false));
    let server = Memo::new(move |_| card.get().server);
    view! {
        <div class="card stack" data-test="server">
            <ConnectionRow
                name=Signal::derive(move || server.get().settings.name)
                about=Signal::derive(move || server::target(&server.read().settings.transport))
                editing
                deleting
                tests=["edit-server", "delete-server"]
            />
            <Problem error=Signal::derive(move || card.get().failure) />
        </div>
        <ServerDialog open=editing server />
        <Confirm
            open=deleting
            title=t!("settings.delete_server_title")
            text=t!("settings.delete_server_text")
            action=t!("common.delete")
            work=move || app.change(ServerDelete { id: server.get().id })
        />
    }
}

#[component]
fn FoundServer(settings: ServerSettings) -> impl IntoView {
    let accepting = Operation::default();
    let request = ServerSave {
        id: None,
        settings: settings.clone(),
        key: None,
    };
    // The card stays until the search has run again, and must not be accepted twice.
    let accepted = RwSignal::new(false);
    let accept = move || {
        let request = request.clone();
        accepting.run(async move {
            call(request).await?;
            accepted.try_set(true);
            Ok(())
        });
    };
    view! {
        <div class="card offer stack tight" data-test="found-server">
            <div class="row">
                <div class="grow lines">
                    <b class="clip">{settings.name}</b>
                    <small>{t!("settings.found_server")}</small>
                </div>
                <Button
                    label=t!("settings.accept_server")
                    test="accept-server"
                    disabled=Signal::derive(move || accepting.busy.get() || accepted.get())
                    on_press=accept
                />
            </div>
            {server::in_full(&settings.transport)}
            <Problem error=accepting.error />
        </div>
    }
}
