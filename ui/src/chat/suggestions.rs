//! Tools that might unblock a task. Nothing is started or granted before the user's click.

use convene_protocol::{
    AgentId, AppError, Remedy, Server, ServerSettings, TaskId, ToolSuggestion,
    command::{AgentUpdate, RunRemedy, RunSuggestTools, ServerSave},
};
use leptos::prelude::*;

use super::Chat;
use crate::{
    app::App,
    bridge::call,
    components::{Button, Icon, Problem, server},
    operation::Operation,
    pages::{ServerDialog, needs_key},
};

#[component]
pub fn Suggestions(chat: Chat, task: TaskId, agent: AgentId, mending: Operation) -> impl IntoView {
    let app = App::get();
    let task = StoredValue::new(task);
    let ask = move |registry| RunSuggestTools {
        run: chat.run_id(),
        task: task.get_value(),
        registry,
    };
    let at_hand = LocalResource::new(move || call(ask(false)));
    let searched = RwSignal::new(None);
    let searching = Operation::default();
    let search = move || {
        let request = ask(true);
        searching.run(async move {
            searched.try_set(Some(call(request).await?));
            Ok(())
        });
    };
    let suggestions = Memo::new(move |_| {
        let shown = searched.get().or_else(|| at_hand.get()?.ok());
        shown.unwrap_or_default()
    });

    let grant = Callback::new(move |suggestion| {
        let agent = agent.clone();
        let retry = RunRemedy {
            run: chat.run_id(),
            task: task.get_value(),
            remedy: Remedy::Retry,
        };
        mending.run(async move {
            grant(app, agent, suggestion).await?;
            call(retry).await
        });
    });
    let row = move |suggestion| view! { <Suggestion suggestion grant busy=mending.busy /> };
    view! {
        <div class="stack tight" data-test="suggestions">
            <Show when=move || !suggestions.read().is_empty()>
                <h3>{t!("chat.suggestions")}</h3>
            </Show>
            <For each=move || suggestions.get() key=|each| format!("{each:?}") children=row />
            <Problem error=Signal::derive(move || at_hand.get()?.err()) />
            <Problem error=searching.error />
            <Show when=move || searched.read().is_none()>
                <div class="row wrap">
                    <Button
                        label=t!("chat.search_registry")
                        test="search-registry"
                        class="small"
                        disabled=searching.busy
                        on_press=search
                    />
                    {move || searching.busy.get().then(|| Icon::Spinner.view())}
                    <small class="grow">{t!("chat.search_registry_hint")}</small>
                </div>
            </Show>
            <Show when=move || searched.read().is_some() && !suggestions.read().iter().any(is_listed)>
                <small>{t!("chat.registry_empty")}</small>
            </Show>
        </div>
    }
}

fn is_listed(suggestion: &ToolSuggestion) -> bool {
    matches!(suggestion, ToolSuggestion::Listed { .. })
}

async fn grant(app: App, id: AgentId, suggestion: ToolSuggestion) -> convene_protocol::Result<()> {
    let gone = AppError::AgentNotFound {
        agent: id.to_string(),
    };
    let mut agent = untrack(|| app.agent(&id)).ok_or(gone)?.agent.settings;
    match suggestion {
        ToolSuggestion::Skill { skill } => add(&mut agent.skills, skill.name),
        ToolSuggestion::Server { server } => add(&mut agent.servers, server.id),
        ToolSuggestion::Found { settings } | ToolSuggestion::Listed { settings, .. } => {
            add(&mut agent.servers, accept(app, settings).await?.id);
        }
    }
    let settings = agent;
    app.change(AgentUpdate { id, settings }).await.map(drop)
}

fn add<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

/// Another task's card, or an earlier click, may have accepted it already.
async fn accept(app: App, settings: ServerSettings) -> convene_protocol::Result<Server> {
    let mut known = app.servers.get_untracked().into_iter();
    if let Some(card) = known.find(|card| card.server.settings == settings) {
        return Ok(card.server);
    }
    let (id, key) = (None, None);
    app.change(ServerSave { id, settings, key }).await
}

#[component]
fn Suggestion(
    suggestion: ToolSuggestion,
    grant: Callback<ToolSuggestion>,
    busy: RwSignal<bool>,
) -> impl IntoView {
    let of_server = |it: &ServerSettings| (it.name.clone(), Some(server::in_full(&it.transport)));
    let ((name, command), origin, description) = match &suggestion {
        ToolSuggestion::Server { server } => {
            (of_server(&server.settings), t!("chat.your_server"), None)
        }
        ToolSuggestion::Found { settings } => {
            (of_server(settings), t!("chat.project_server"), None)
        }
        ToolSuggestion::Listed {
            settings,
            description,
        } => (
            of_server(settings),
            t!("chat.listed_server"),
            Some(description.clone()),
        ),
        ToolSuggestion::Skill { skill } => (
            (skill.name.clone(), None),
            t!("chat.skill"),
            Some(skill.description.clone()),
        ),
    };
    let keying = RwSignal::new(false);
    let on_saved = Callback::new(move |server| grant.run(ToolSuggestion::Server { server }));
    let dialog = match &suggestion {
        // A project's server brings its key from the file.
        ToolSuggestion::Listed { settings, .. } if needs_key(settings) => {
            let found = settings.clone();
            Some(view! { <ServerDialog open=keying found on_saved /> })
        }
        _ => None,
    };
    let asks_for_key = dialog.is_some();
    let press = move || {
        if asks_for_key {
            keying.set(true);
        } else {
            grant.run(suggestion.clone());
        }
    };
    view! {
        <div class="card offer stack tight" data-test="tool-suggestion">
            <div class="row">
                <div class="grow lines">
                    <b class="clip">{name}</b>
                    <small>{origin}</small>
                </div>
                <Button label=t!("chat.grant") test="grant-tool" disabled=busy on_press=press />
            </div>
            {description.map(|text| view! { <span class="brief-text">{text}</span> })}
            {command}
            {dialog}
        </div>
    }
}
