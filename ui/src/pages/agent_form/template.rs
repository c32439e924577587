//! A new team from a template, whose agents are all run alike.

use convene_protocol::{Role, Template, command::TeamFromTemplate};
use leptos::prelude::*;

use super::{Fields, Models, RunnerInputs, of_role};
use crate::{
    app::{App, Page},
    components::{Button, Field, Form, Problem, Submit, TextField, VariantSelect},
    format,
    operation::Operation,
    pages::folder_field::Folder,
    words::{language, list, named},
};

#[component]
pub fn TemplateForm(open: RwSignal<bool>) -> impl IntoView {
    let app = App::get();
    let like = untrack(|| Fields::new(app, of_role(app, Role::Lead)));
    let owner = StoredValue::new(Owner::current().unwrap_or_default());
    let template = RwSignal::new(Template::BuildAndReview);
    let (name, folder) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
    let title = Signal::derive(move || named("teams.template_", template.get()));
    let roles = move || {
        list(
            template
                .get()
                .roles()
                .iter()
                .map(|&role| named("agents.role_", role)),
        )
    };
    let saving = Operation::default();
    let save = move || {
        let request = TeamFromTemplate {
            template: template.get(),
            name: format::filled(&name.read()).unwrap_or_else(|| title.get()),
            folder: format::filled(&folder.read()),
            like: like.read(app),
            language: language(),
        };
        saving.run(async move {
            app.leave_for(Page::Team(app.change(request).await?.id));
            Ok(())
        });
    };
    view! {
        <Form test="template-form" operation=saving on_submit=save>
            <Field label=t!("teams.template")>
                <VariantSelect name="template" prefix="teams.template_" value=template />
                <small>{roles}</small>
            </Field>
            <TextField name="name" label=t!("common.name") value=name placeholder=title />
            <Folder folder suggestions=RwSignal::default() />
            <RunnerInputs fields=like.runner />
            <Show when=move || like.runner.is_built_in()>
                <Models models=like.models owner />
            </Show>
            <small>{t!("teams.from_template_hint")}</small>
            <Problem error=saving.error />
            <div class="actions">
                <Button label=t!("common.cancel") test="cancel" on_press=move || open.set(false) />
                <Submit label=t!("teams.create") test="create-from-template" disabled=saving.busy />
            </div>
        </Form>
    }
}
