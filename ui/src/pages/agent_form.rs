mod coding_agent;
mod grants;
mod models;
mod role;
mod runner;
mod template;
mod tuning;

use convene_protocol::{
    Access, Agent, AgentSettings, Permissions, Role, ServerId,
    command::{AgentCreate, AgentDelete, AgentUpdate},
};
use leptos::prelude::*;

use self::{
    grants::Grants,
    models::Models,
    runner::{RunnerFields, RunnerInputs},
    tuning::{TuningFields, TuningInputs},
};
use super::model_picker::ModelFields;
use crate::{
    app::{App, Page},
    components::{
        Button, Confirm, Field, Fold, Form, Icon, Problem, Section, Select, Submit, TextArea,
        TextField, Unsaved,
    },
    format,
    operation::Operation,
};

pub use self::{
    coding_agent::Setup,
    role::{PermissionFields, RoleChoice},
    runner::confinement,
    template::TemplateForm,
};

pub fn of_role(app: App, role: Role) -> AgentSettings {
    of_choice(app, &RoleChoice::BuiltIn(role))
}

/// An agent as its role ships it, under a name that none of the user's other agents has.
pub fn of_choice(app: App, choice: &RoleChoice) -> AgentSettings {
    let mut agents = app.agents();
    agents.retain(|card| !app.is_scripted(&card.agent));
    let title = choice.name();
    let numbered = (2..).map(|number| format!("{title} {number}"));
    let mut names = std::iter::once(title.clone()).chain(numbered);
    let name = names.find(|name| agents.iter().all(|card| card.agent.settings.name != *name));
    let ask = Permissions {
        read: Access::Ask,
        write: Access::Ask,
        commands: Access::Ask,
        web: Access::Ask,
        questions: Access::Ask,
    };
    let name = name.unwrap_or_default();
    match choice {
        RoleChoice::BuiltIn(role) => AgentSettings::new(
            name,
            *role,
            app.defaults(*role).map_or(ask, |it| it.permissions),
        ),
        RoleChoice::Custom(role) => {
            let mut settings = AgentSettings::new(name, role.works_as, role.permissions);
            settings.take_role(role, None);
            settings
        }
    }
}

#[derive(Clone, Copy)]
struct Fields {
    name: RwSignal<String>,
    role: RwSignal<RoleChoice>,
    prompt: RwSignal<String>,
    prompt_append: RwSignal<String>,
    runner: RunnerFields,
    models: RwSignal<Vec<ModelFields>>,
    tuning: TuningFields,
    servers: RwSignal<Vec<ServerId>>,
    skills: RwSignal<Vec<String>>,
    permissions: PermissionFields,
}

impl Fields {
    fn new(app: App, settings: AgentSettings) -> Self {
        let mut models: Vec<_> = settings
            .models
            .into_iter()
            .map(Some)
            .map(ModelFields::new)
            .collect();
        if models.is_empty() {
            models.push(ModelFields::likely(app));
        }
        let custom = app
            .custom_roles
            .get()
            .into_iter()
            .find(|it| Some(&it.name) == settings.custom_role.as_ref());
        Self {
            name: RwSignal::new(settings.name),
            role: RwSignal::new(
                custom.map_or(RoleChoice::BuiltIn(settings.role), RoleChoice::Custom),
            ),
            prompt: RwSignal::new(
                settings
                    .prompt
                    .unwrap_or_else(|| RoleChoice::BuiltIn(settings.role).prompt(app)),
            ),
            prompt_append: RwSignal::new(settings.prompt_append.unwrap_or_default()),
            runner: RunnerFields::new(settings.runner),
            models: RwSignal::new(models),
            tuning: TuningFields::new(settings.tuning),
            servers: RwSignal::new(settings.servers),
            skills: RwSignal::new(settings.skills),
            permissions: PermissionFields::new(settings.permissions),
        }
    }

    /// What the user has left as the old role had it follows the new one.
    fn change_role(self, app: App, new: RoleChoice) {
        let old = self.role.get();
        if *self.prompt.read() == old.prompt(app) {
            self.prompt.set(new.prompt(app));
        }
        let (before, after) = (of_choice(app, &old), of_choice(app, &new));
        if *self.name.read() == before.name {
            self.name.set(after.name);
        }
        self.permissions
            .follow(before.permissions, after.permissions);
        self.role.set(new);
    }

    fn read(self, app: App) -> AgentSettings {
        let (role, custom_role) = match self.role.get() {
            RoleChoice::BuiltIn(role) => (role, None),
            RoleChoice::Custom(role) => (role.works_as, Some(role.name)),
        };
        let prompt =
            format::filled(&self.prompt.read()).unwrap_or_else(|| self.role.read().prompt(app));
        let permissions = self.permissions.read();
        let mut settings = AgentSettings {
            custom_role,
            prompt: Some(prompt)
                .filter(|prompt| prompt != RoleChoice::BuiltIn(role).prompt(app).trim()),
            prompt_append: format::filled(&self.prompt_append.read()),
            runner: self.runner.read(app),
            tuning: self.tuning.read(app),
            ..AgentSettings::new(self.name.read().trim().to_owned(), role, permissions)
        };
        if self.runner.is_built_in() {
            let (models, accepted) = (self.models.read(), app.servers.read());
            settings.models = models.iter().filter_map(|it| it.read(app)).collect();
            settings.skills = self.skills.get();
            settings.servers = self.servers.get();
            let is_accepted = |id: &ServerId| accepted.iter().any(|card| card.server.id == *id);
            settings.servers.retain(is_accepted);
        }
        settings
    }
}

#[component]
pub fn AgentForm(agent: Option<Agent>) -> impl IntoView {
    let app = App::get();
    let (id, settings) = agent.map(|agent| (agent.id, agent.settings)).unzip();
    Unsaved::guard_page();
    on_cleanup(move || app.unsaved.set(false));
    let is_new = id.is_none();
    let id = StoredValue::new(id);
    let fields = Fields::new(app, settings.unwrap_or_else(|| of_role(app, Role::Lead)));
    let choose_role = move |id: String| {
        let chosen = RoleChoice::all(app).into_iter().find(|it| it.id() == id);
        chosen
            .into_iter()
            .for_each(|role| fields.change_role(app, role));
    };

    // A model that is added outlives its section, which goes while another runner is chosen.
    let owner = StoredValue::new(Owner::current().unwrap_or_default());
    let saving = Operation::default();
    let saved = RwSignal::new(None);
    let save = move || {
        let (id, settings) = (id.get_value(), fields.read(app));
        saving.run(async move {
            if let Some(id) = id {
                app.change(AgentUpdate {
                    id,
                    settings: settings.clone(),
                })
                .await?;
                saved.try_set(Some(settings));
            } else {
                app.change(AgentCreate { settings }).await?;
                app.leave_for(Page::Workspace);
            }
            Ok(())
        });
    };
    let deleting = RwSignal::new(false);
    let delete = move || {
        let id = id.get_value().unwrap_or_default();
        async move {
            app.change(AgentDelete { id }).await?;
            app.leave_for(Page::Workspace);
            Ok(())
        }
    };
    let default_prompt = Memo::new(move |_| fields.role.read().prompt(app));

    view! {
        <Form test="agent-form" operation=saving on_submit=save>
            <div class="stack tight">
                <div class="pair">
                    <TextField name="name" label=t!("common.name") value=fields.name />
                    <Field label=t!("agents.role")>
                        <Select
                            name="role"
                            choices=move || RoleChoice::all(app).iter().map(|it| (it.id(), it.name())).collect()
                            chosen=move || fields.role.read().id()
                            on_choose=choose_role
                        />
                    </Field>
                </div>
                <small>{move || fields.role.read().duty()}</small>
            </div>
            <RunnerInputs fields=fields.runner />
            <Show when=move || fields.runner.is_built_in()>
                <Section title=t!("agents.models") hint=t!("agents.models_hint")>
                    <Models models=fields.models owner />
                    <Fold test="tuning" summary=|| t!("agents.tuning")>
                        <TuningInputs fields=fields.tuning models=fields.models />
                    </Fold>
                </Section>
            </Show>
            <Section title=t!("agents.permissions") hint=t!("agents.permissions_hint")>
                {fields.permissions.view()}
            </Section>
            <Show when=move || fields.runner.is_built_in()>
                <Grants servers=fields.servers skills=fields.skills />
            </Show>
            <Section title=t!("agents.instructions")>
                <TextArea
                    name="prompt"
                    label=t!("agents.prompt")
                    value=fields.prompt
                    placeholder=default_prompt
                    rows=7
                />
                <Show when=move || *fields.prompt.read() != *default_prompt.read()>
                    <div>
                        <Button
                            label=t!("agents.reset_prompt")
                            test="reset-prompt"
                            class="small"
                            on_press=move || fields.prompt.set(default_prompt.get())
                        />
                    </div>
                </Show>
                <TextArea
                    name="prompt_append"
                    label=t!("agents.prompt_append")
                    value=fields.prompt_append
                />
            </Section>
            <div class="footer">
                <Problem error=saving.error />
                <div class="actions">
                    {(!is_new).then(|| view! {
                        <Button
                            label=t!("agents.delete")
                            test="delete-agent"
                            class="danger"
                            on_press=move || deleting.set(true)
                        />
                    })}
                    <span class="grow" />
                    <Show when=move || saved.get() == Some(fields.read(app))>
                        <span class="row ok" role="status" data-test="saved">
                            {Icon::Check.view()}
                            {t!("common.saved")}
                        </span>
                    </Show>
                    {is_new.then(|| view! {
                        <Button
                            label=t!("common.cancel")
                            test="cancel"
                            on_press=move || app.leave_for(Page::Workspace)
                        />
                    })}
                    <Submit
                        label=if is_new { t!("agents.create") } else { t!("common.save") }
                        test="save-agent"
                        disabled=saving.busy
                    />
                </div>
            </div>
        </Form>
        <Confirm
            open=deleting
            title=t!("agents.delete_title")
            text=t!("agents.delete_text")
            action=t!("agents.delete")
            work=delete
        />
    }
}
