//! The user's own roles, in Settings.

use convene_protocol::{
    CustomRole, Role,
    command::{RoleDelete, RoleSave},
    text::one_line,
};
use leptos::prelude::*;

use super::{
    agent_form::{PermissionFields, of_role},
    connection::ConnectionRow,
};
use crate::{
    app::App,
    components::{
        Button, Confirm, Dialog, Field, Form, Icon, Problem, Section, Submit, TextArea, TextField,
        VariantSelect, each,
    },
    operation::Operation,
    words::named,
};

#[component]
pub fn Roles() -> impl IntoView {
    let (app, adding) = (App::get(), RwSignal::new(false));
    let roles = Memo::new(move |_| app.custom_roles.get());
    view! {
        <Section title=t!("settings.roles") hint=t!("settings.roles_hint")>
            {each(roles, |role| role.name.clone(), |role| view! { <RoleRow role /> })}
            <div>
                <Button label=t!("settings.add_role") test="add-role" icon=Icon::Plus on_press=move || adding.set(true) />
            </div>
            <Dialog open=adding title=t!("settings.add_role") test="role-dialog">
                <RoleForm open=adding role=None />
            </Dialog>
        </Section>
    }
}

#[component]
fn RoleRow(role: Memo<CustomRole>) -> impl IntoView {
    let app = App::get();
    let (editing, deleting) = (RwSignal::new(false), RwSignal::new(false));
    view! {
        <div class="card" data-test="custom-role">
            <ConnectionRow
                name=Signal::derive(move || role.get().name)
                about=Signal::derive(move || one_line(&role.read().prompt))
                editing
                deleting
                tests=["edit-role", "delete-role"]
            />
        </div>
        <Dialog open=editing title=t!("settings.edit_role") test="role-dialog">
            <RoleForm open=editing role=Some(role.get_untracked()) />
        </Dialog>
        <Confirm
            open=deleting
            title=t!("settings.delete_role_title")
            text=t!("settings.delete_role_text")
            action=t!("common.delete")
            work=move || app.change(RoleDelete { name: role.get().name })
        />
    }
}

#[component]
fn RoleForm(open: RwSignal<bool>, role: Option<CustomRole>) -> impl IntoView {
    let app = App::get();
    let earlier = role.as_ref().map(|role| role.name.clone());
    let usual = move |role| untrack(|| of_role(app, role)).permissions;
    let role = role.unwrap_or_else(|| CustomRole {
        name: String::new(),
        works_as: Role::Implementer,
        prompt: String::new(),
        permissions: usual(Role::Implementer),
    });
    let name = RwSignal::new(role.name);
    let prompt = RwSignal::new(role.prompt);
    let works_as = RwSignal::new(role.works_as);
    let permissions = PermissionFields::new(role.permissions);
    Effect::watch(
        move || works_as.get(),
        move |&new, old, _| {
            untrack(|| permissions.follow(usual(old.copied().unwrap_or(new)), usual(new)))
        },
        false,
    );
    let saving = Operation::default();
    let save = move || {
        let role = CustomRole {
            name: name.get(),
            works_as: works_as.get(),
            prompt: prompt.get(),
            permissions: permissions.read(),
        };
        let request = RoleSave {
            name: earlier.clone(),
            role,
        };
        saving.run(async move {
            app.change(request).await?;
            open.try_set(false);
            Ok(())
        });
    };
    view! {
        <Form test="role-form" operation=saving on_submit=save>
            <div class="pair">
                <TextField name="name" label=t!("common.name") value=name />
                <Field label=t!("settings.works_as")>
                    <VariantSelect name="works_as" prefix="agents.role_" value=works_as />
                </Field>
            </div>
            <small>{move || named("agents.duty_", works_as.get())}</small>
            <TextArea name="prompt" label=t!("agents.prompt") value=prompt rows=4 />
            {permissions.view()}
            <Problem error=saving.error />
            <div class="actions">
                <Button label=t!("common.cancel") test="cancel" on_press=move || open.set(false) />
                <Submit label=t!("common.save") test="save-role" disabled=saving.busy />
            </div>
        </Form>
    }
}
