//! Making agents from the definition files of Claude Code and OpenCode.

use convene_protocol::{
    FoundAgent,
    command::{AgentsImport, AgentsPreview, FilePick, FolderPick},
};
use leptos::prelude::*;

use super::model_picker::{ConnectFirst, ModelFields, ModelPicker};
use crate::{
    app::{App, Page},
    bridge::call,
    components::{Button, Form, Icon, Problem, Refused, Section, Submit, Tick, codes},
    format,
    operation::Operation,
    words::{list, named},
};

#[component]
pub fn ImportAgentsPage() -> impl IntoView {
    let app = App::get();
    let source = RwSignal::new(None::<String>);
    // A preview names its source, so that one of another is never shown or imported.
    let read = LocalResource::new(move || {
        let source = source.get();
        let paths = source.iter().cloned().collect();
        async { (source, call(AgentsPreview { paths }).await) }
    });
    let preview = Memo::new(move |_| {
        let (of, preview) = read.get()?;
        (of == source.get()).then_some(preview)
    });
    let files = Memo::new(move |_| preview.get().and_then(Result::ok).unwrap_or_default());
    let ticked = RwSignal::new(Vec::new());
    Effect::new(move || ticked.set((0..files.read().agents.len()).collect()));
    let chosen = Memo::new(move |_| {
        let agents = files.get().agents.into_iter().enumerate();
        let chosen = agents.filter(|(place, _)| ticked.read().contains(place));
        chosen.map(|(_, agent)| agent).collect::<Vec<_>>()
    });

    let model = ModelFields::likely(app);
    let importing = Operation::default();
    let import = move || {
        let mut agents = chosen.get();
        for agent in agents.iter_mut().filter(|agent| lacks_model(agent)) {
            agent.settings.models.extend(model.read(app));
        }
        importing.run(async move {
            app.change(AgentsImport { agents }).await?;
            app.go(Page::Workspace);
            Ok(())
        });
    };
    let rows = move || match preview.get() {
        None => view! { <p class="muted">{Icon::Spinner.view()}</p> }.into_any(),
        Some(Err(error)) => view! { <Problem error=Some(error) /> }.into_any(),
        Some(Ok(files)) if files.agents.is_empty() => {
            view! { <p class="empty">{t!("agents.none_found")}</p> }.into_any()
        }
        Some(Ok(files)) => {
            let row = |(place, agent)| {
                view! { <Tick name="agent" item=place list=ticked>{about(agent)}</Tick> }
            };
            let rows = files.agents.into_iter().enumerate().map(row);
            rows.collect_view().into_any()
        }
    };
    view! {
        <header><h1>{t!("agents.import_title")}</h1></header>
        <div class="scroll">
            <div class="sheet">
                <Form test="import-form" operation=importing on_submit=import>
                    <Section title=t!("agents.import_from") hint=t!("agents.import_hint")>
                        <Sources source />
                    </Section>
                    <Refused errors=Signal::derive(move || files.get().refused) />
                    <div class="stack tight roster" data-test="found-agents">{rows}</div>
                    <Show when=move || chosen.read().iter().any(lacks_model)>
                        <Section title=t!("agents.model") hint=t!("agents.import_model_hint")>
                            <ConnectFirst />
                            <Show when=move || !app.providers.read().is_empty()>
                                <ModelPicker fields=model />
                            </Show>
                        </Section>
                    </Show>
                    <div class="footer">
                        <Problem error=importing.error />
                        <div class="actions">
                            <small class="grow">
                                {move || t!("agents.chosen", count = chosen.read().len())}
                            </small>
                            <Button
                                label=t!("common.cancel")
                                test="cancel"
                                on_press=move || app.go(Page::Workspace)
                            />
                            <Submit
                                label=t!("common.import")
                                test="import"
                                disabled=Signal::derive(move || {
                                    importing.busy.get() || chosen.read().is_empty()
                                })
                            />
                        </div>
                    </div>
                </Form>
            </div>
        </div>
    }
}

fn lacks_model(agent: &FoundAgent) -> bool {
    agent.settings.models.is_empty() && !agent.settings.runner.is_outside()
}

/// The choice of a source, where none stands for the home folder and every project.
#[component]
fn Sources(source: RwSignal<Option<String>>) -> impl IntoView {
    let app = App::get();
    let picking = Operation::default();
    let pick = move |is_folder: bool| {
        let title = t!("agents.import_title");
        picking.run(async move {
            let picked = if is_folder {
                call(FolderPick { title }).await?
            } else {
                let save_as = None;
                call(FilePick { title, save_as }).await?
            };
            if picked.is_some() {
                source.try_set(picked);
            }
            Ok(())
        });
    };
    let chip = move |label: String, folder: Option<String>| {
        let wanted = folder.clone();
        view! {
            <button
                type="button"
                class="chip"
                data-test="source"
                aria-pressed=move || (*source.read() == folder).to_string()
                on:click=move |_| source.set(wanted.clone())
            >
                {label}
            </button>
        }
    };
    let projects = untrack(|| app.projects())
        .into_iter()
        .filter(|it| !it.is_scratch);
    let projects = projects.map(|it| chip(it.name, Some(it.folder)));
    let projects = projects.collect_view();
    view! {
        <div class="row wrap chips">
            {chip(t!("agents.import_everywhere"), None)}
            {projects}
            <Button
                label=t!("agents.import_folder")
                test="choose-folder"
                class="chip"
                disabled=picking.busy
                on_press=move || pick(true)
            />
            <Button
                label=t!("agents.import_file")
                test="choose-file"
                class="chip"
                disabled=picking.busy
                on_press=move || pick(false)
            />
        </div>
        {move || source.get().map(|path| view! { <code class="muted">{path}</code> })}
        <Problem error=picking.error />
    }
}

fn about(agent: FoundAgent) -> impl IntoView {
    let model = agent.settings.models.first().map(|it| it.model.clone());
    let role = named("agents.role_", agent.settings.role);
    let left_out = (!agent.left_out.is_empty()).then(|| {
        view! { <small class="warn">{t!("agents.left_out", keys = list(&agent.left_out))}</small> }
    });
    let added = (!agent.added.is_empty()).then(|| {
        view! { <small class="warn">{t!("agents.tools_added", tools = list(&agent.added))}</small> }
    });
    view! {
        <span class="row">
            <b class="clip">{agent.settings.name}</b>
            <small class="whole">{format::caption([Some(role), model])}</small>
        </span>
        <span class="brief-text">{agent.description}</span>
        <span class="muted">{codes(&agent.tools)}</span>
        {added}
        {left_out}
        <small class="typed">{agent.path}</small>
    }
}
