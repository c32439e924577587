//! A project's page: its conversations, and its settings.

mod access;
mod notes;

use convene_protocol::{
    ChatFilter, ChatOwner, ProjectCard, Suggestions,
    command::{FolderOpen, FolderSuggest, GetProject, ProjectDelete},
};
use leptos::prelude::*;

use self::{access::Access, notes::Notes};
use super::{conversations::ConversationList, project_fields::ProjectFields};
use crate::{
    app::{App, Page, project_name},
    bridge::call,
    components::{Button, Confirm, Form, Icon, Problem, Section, Submit, TextField, Unsaved},
    operation::Operation,
};

#[component]
pub fn ProjectPage(folder: String) -> impl IntoView {
    let first = LocalResource::new(move || {
        call(GetProject {
            folder: folder.clone(),
        })
    });
    move || {
        Some(match first.get()? {
            Ok(project) => untrack(|| view! { <Opened project /> }.into_any()),
            Err(error) => view! { <Problem error=Some(error) /> }.into_any(),
        })
    }
}

#[component]
fn Opened(project: ProjectCard) -> impl IntoView {
    let app = App::get();
    Unsaved::guard_page();
    let folder = StoredValue::new(project.folder.clone());
    let first_name = project_name(&project);
    let title = move || {
        app.project_name(&folder.read_value())
            .unwrap_or_else(|| first_name.clone())
    };
    let start = move || {
        if let Some(id) = app.usual_team() {
            app.start_chat(ChatOwner::Team { id }, Some(folder.get_value()));
        }
    };
    let open = move || {
        app.in_background(call(FolderOpen {
            folder: folder.get_value(),
        }))
    };
    view! {
        <header>
            <h1 class="clip">{title}</h1>
            <code class="grow clip muted" title=folder.get_value()>{folder.get_value()}</code>
            <Button label=t!("eval.title") test="open-evals" on_press=move || app.go(Page::Evals(folder.get_value())) />
            <Button label=t!("common.open_folder") test="open-folder" on_press=open />
            <Button
                label=t!("teams.new_conversation")
                test="new-conversation"
                class="primary"
                disabled=Signal::derive(move || app.usual_team().is_none())
                on_press=start
            />
        </header>
        <div class="scroll" data-test="project">
            <div class="columns">
                <section class="stack" aria-label=t!("teams.conversations")>
                    <ConversationList filter=ChatFilter::Project { folder: folder.get_value() } />
                </section>
                <section class="form" aria-label=t!("projects.settings")>
                    <ProjectForm project />
                    <div class="section"><Notes folder=folder.get_value() /></div>
                    <div class="section"><Access folder=folder.get_value() /></div>
                </section>
            </div>
        </div>
    }
}

#[component]
fn ProjectForm(project: ProjectCard) -> impl IntoView {
    let (app, fields) = (App::get(), ProjectFields::default());
    let folder = StoredValue::new(project.folder);
    let name = RwSignal::new(project.name.clone());
    fields.load(project.settings);
    let (suggestions, looking) = (RwSignal::new(Suggestions::default()), Operation::default());
    let request = FolderSuggest {
        folder: folder.get_value(),
    };
    looking.run(async move {
        suggestions.try_set(call(request).await?);
        Ok(())
    });
    let saving = Operation::default();
    let saved_name = StoredValue::new(project.name);
    let has_saved = RwSignal::new(false);
    let save = move || {
        let renamed = Some(name.get()).filter(|it| *it != *saved_name.read_value());
        let saved = fields.save(app, folder.get_value(), renamed);
        saving.run(async move {
            saved_name.try_set_value(saved.await?.name);
            has_saved.try_set(true);
            Ok(())
        });
    };
    let removing = RwSignal::new(false);
    let remove = move || {
        let request = ProjectDelete {
            folder: folder.get_value(),
        };
        async move {
            app.change(request).await?;
            app.leave_for(Page::Workspace);
            Ok(())
        }
    };
    view! {
        <Form test="project-form" operation=saving on_submit=save>
            <Section title=t!("projects.settings") hint=t!("projects.settings_hint")>
                <Problem error=looking.error />
                <TextField name="name" label=t!("common.name") value=name />
                {fields.view(suggestions)}
            </Section>
            <Problem error=saving.error />
            <div class="actions">
                <Button
                    label=t!("projects.remove")
                    test="remove-project"
                    class="quiet"
                    on_press=move || removing.set(true)
                />
                <span class="grow" />
                <Show when=move || has_saved.get() && !app.unsaved.get()>
                    <span class="row ok" role="status" data-test="saved">{Icon::Check.view()} {t!("common.saved")}</span>
                </Show>
                <Submit label=t!("common.save") test="save-project" disabled=saving.busy />
            </div>
        </Form>
        <Confirm
            open=removing
            title=t!("projects.remove")
            text=t!("projects.remove_text")
            action=t!("common.remove")
            work=remove
        />
    }
}
