mod coding_agent;
mod grants;
mod models;
mod runner;
mod template;
mod tuning;

use convene_protocol::{
    Access, Agent, AgentSettings, Permissions, Role, ServerId,
    command::{AgentCreate, AgentDelete, AgentUpdate},
};
use leptos::prelude::*;

use self::tuning::{TuningFields, TuningInputs};
pub use self::{coding_agent::Setup, runner::confinement, template::TemplateForm};
use self::{
    grants::Grants,
    models::Models,
    runner::{RunnerFields, RunnerInputs},
};
use super::model_picker::ModelFields;
use crate::{
    app::{App, Page},
    components::{
        Button, Confirm, Field, Fold, Form, Icon, Problem, Section, Select, Submit, TextArea,
        TextField, VariantSelect, choice, variant,
    },
    format,
    operation::Operation,
    words::{id_of, named},
};

/// An agent as its role ships it, under a name that none of the user's other agents has.
pub fn of_role(app: App, role: Role) -> AgentSettings {
    let mut agents = app.agents();
    agents.retain(|card| !app.is_scripted(&card.agent));
    let title = named("agents.role_", role);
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
    let permissions = app.defaults(role).map_or(ask, |role| role.permissions);
    AgentSettings::new(name.unwrap_or_default(), role, permissions)
}

#[derive(Clone, Copy)]
struct Fields {
    name: RwSignal<String>,
    role: RwSignal<Role>,
    prompt: RwSignal<String>,
    prompt_append: RwSignal<String>,
    runner: RunnerFields,
    models: RwSignal<Vec<ModelFields>>,
    tuning: TuningFields,
    servers: RwSignal<Vec<ServerId>>,
    skills: RwSignal<Vec<String>>,
    /// Read, write, commands, web and questions.
    access: [RwSignal<Access>; 5],
}

fn access(
    Permissions {
        read,
        write,
        commands,
        web,
        questions,
    }: Permissions,
) -> [Access; 5] {
    [read, write, commands, web, questions]
}

fn role_prompt(app: App, role: Role) -> String {
    app.defaults(role)
        .map(|defaults| defaults.prompt)
        .unwrap_or_default()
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
        Self {
            name: RwSignal::new(settings.name),
            role: RwSignal::new(settings.role),
            prompt: RwSignal::new(
                settings
                    .prompt
                    .unwrap_or_else(|| role_prompt(app, settings.role)),
            ),
            prompt_append: RwSignal::new(settings.prompt_append.unwrap_or_default()),
            runner: RunnerFields::new(settings.runner),
            models: RwSignal::new(models),
            tuning: TuningFields::new(settings.tuning),
            servers: RwSignal::new(settings.servers),
            skills: RwSignal::new(settings.skills),
            access: access(settings.permissions).map(RwSignal::new),
        }
    }

    /// What the user has left as the old role had it follows the new one.
    fn change_role(self, app: App, old: Role, new: Role) {
        if *self.prompt.read() == role_prompt(app, old) {
            self.prompt.set(role_prompt(app, new));
        }
        let (old, new) = (of_role(app, old), of_role(app, new));
        if *self.name.read() == old.name {
            self.name.set(new.name);
        }
        let defaults = access(old.permissions)
            .into_iter()
            .zip(access(new.permissions));
        for (field, (old, new)) in self.access.into_iter().zip(defaults) {
            if field.get() == old {
                field.set(new);
            }
        }
    }

    fn read(self, app: App) -> AgentSettings {
        let role = self.role.get();
        let [read, write, commands, web, questions] = self.access.map(|field| field.get());
        let prompt = format::filled(&self.prompt.read());
        let permissions = Permissions {
            read,
            write,
            commands,
            web,
            questions,
        };
        let mut settings = AgentSettings {
            prompt: prompt.filter(|prompt| prompt != role_prompt(app, role).trim()),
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
    let is_new = id.is_none();
    let id = StoredValue::new(id);
    let fields = Fields::new(app, settings.unwrap_or_else(|| of_role(app, Role::Lead)));
    Effect::watch(
        move || fields.role.get(),
        move |&new, old, _| untrack(|| fields.change_role(app, old.copied().unwrap_or(new), new)),
        false,
    );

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
                app.go(Page::Workspace);
            }
            Ok(())
        });
    };
    let deleting = RwSignal::new(false);
    let delete = move || {
        let id = id.get_value().unwrap_or_default();
        async move {
            app.change(AgentDelete { id }).await?;
            app.go(Page::Workspace);
            Ok(())
        }
    };
    let default_prompt = Memo::new(move |_| role_prompt(app, fields.role.get()));
    let [read, write, commands, web, questions] = fields.access;
    // To ask leave to ask is to ask.
    let may_ask = move || match questions.get() {
        Access::Allow | Access::Ask => Access::Allow,
        Access::Deny => Access::Deny,
    };
    let allow_or_deny = || {
        let offered = [Access::Allow, Access::Deny];
        offered
            .map(|access| choice("agents.access_", access))
            .into()
    };

    view! {
        <Form test="agent-form" operation=saving on_submit=save>
            <div class="stack tight">
                <div class="pair">
                    <TextField name="name" label=t!("common.name") value=fields.name />
                    <Field label=t!("agents.role")>
                        <VariantSelect name="role" prefix="agents.role_" value=fields.role />
                    </Field>
                </div>
                <small>{move || named("agents.duty_", fields.role.get())}</small>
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
                <div class="pair">
                    <Field label=t!("agents.read")>
                        <VariantSelect name="read" prefix="agents.access_" value=read />
                    </Field>
                    <Field label=t!("agents.write")>
                        <VariantSelect name="write" prefix="agents.access_" value=write />
                    </Field>
                    <Field label=t!("agents.commands")>
                        <VariantSelect name="commands" prefix="agents.access_" value=commands />
                    </Field>
                    <Field label=t!("agents.web")>
                        <VariantSelect name="web" prefix="agents.access_" value=web />
                    </Field>
                    <Field label=t!("agents.questions")>
                        <Select
                            name="questions"
                            choices=allow_or_deny
                            chosen=move || id_of(may_ask()).to_owned()
                            on_choose=move |id| questions.set(variant(&id).unwrap_or(Access::Allow))
                        />
                    </Field>
                </div>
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
                            on_press=move || app.go(Page::Workspace)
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
