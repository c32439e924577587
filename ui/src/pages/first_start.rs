//! From nothing to a team in three steps: a model, a folder and a template.

mod model_step;
mod source;

use convene_protocol::{
    ProjectSettings, Result, Role, Suggestions, Template,
    command::{GetProject, ProjectSave, SampleStart, TeamFromTemplate},
};
use leptos::prelude::*;
use strum::IntoEnumIterator;

use self::model_step::{ModelChoice, ModelStep};
use super::{agent_form::of_role, folder_field::Folder};
use crate::{
    app::{App, Page},
    bridge::call,
    components::{Button, Icon, Problem, TextField, Tick},
    format,
    operation::Operation,
    words::{id_of, language, list, named},
};

#[component]
pub fn FirstStart() -> impl IntoView {
    view! {
        <section class="welcome stack" data-test="welcome">
            <div class="intro">
                <div>
                    <h2>{t!("workspace.welcome")}</h2>
                    <p class="muted">{t!("workspace.welcome_text")}</p>
                </div>
                <div class="inset row loose">
                    <div class="grow lines">
                        <b>{t!("workspace.sample_title")}</b>
                        <small>{t!("workspace.sample_text")}</small>
                    </div>
                    <TrySample class="" />
                </div>
            </div>
            <Steps />
        </section>
    }
}

#[component]
pub fn TrySample(class: &'static str) -> impl IntoView {
    let app = App::get();
    let starting = Operation::toasting();
    let start = move || {
        starting.run(async move {
            let language = language();
            app.go(Page::Team(app.change(SampleStart { language }).await?.id));
            Ok(())
        });
    };
    view! {
        <Button
            label=t!("workspace.try_sample")
            test="try-sample"
            class
            disabled=starting.busy
            on_press=start
        />
    }
}

#[component]
fn Steps() -> impl IntoView {
    let app = App::get();
    let model = ModelChoice::default();
    let (folder, name) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
    let suggestions = RwSignal::new(Suggestions::default());
    let checks = RwSignal::new(Vec::new());
    Effect::new(move || checks.set(suggestions.get().checks));
    let template = RwSignal::new(Template::BuildAndReview);
    let title = Signal::derive(move || named("teams.template_", template.get()));
    let has_model = Signal::derive(move || model.read().is_some());
    let has_folder = Signal::derive(move || !folder.read().trim().is_empty());

    let creating = Operation::default();
    let create = move || {
        let Some((source, model)) = model.read() else {
            return;
        };
        let like = of_role(app, Role::Lead);
        let name = format::filled(&name.read()).unwrap_or_else(|| title.get());
        let (template, folder, checks) =
            (template.get(), format::filled(&folder.read()), checks.get());
        creating.run(async move {
            let like = source.connect(app, model, like).await?;
            let language = language();
            let team = app
                .change(TeamFromTemplate {
                    template,
                    name,
                    folder,
                    like,
                    language,
                })
                .await?;
            let checked = give_checks(app, team.settings.folder, checks).await;
            app.go(Page::Team(team.id));
            checked
        });
    };
    let offered_checks = move || {
        let check = |check: String| {
            view! {
                <Tick name="first_check" item=check.clone() list=checks><code>{check}</code></Tick>
            }
        };
        let offered = suggestions.get().checks;
        (!offered.is_empty()).then(|| {
            view! {
                <div class="row wrap offered-checks" role="group" aria-label=t!("teams.checks")>
                    <small>{t!("start.checks")}</small>
                    {offered.into_iter().map(check).collect_view()}
                </div>
            }
        })
    };
    let templates = Template::iter().map(move |each| view! { <TemplateTile each template /> });
    view! {
        <ol class="steps card" aria-label=t!("start.title")>
            <Step number=1 title=t!("start.model") hint=t!("start.model_hint") done=has_model>
                <ModelStep choice=model />
            </Step>
            <Step number=2 title=t!("start.folder") hint=t!("start.folder_hint") done=has_folder>
                <Folder folder suggestions />
                {offered_checks}
            </Step>
            <Step number=3 title=t!("start.template") hint=t!("start.template_hint") done=false>
                <div class="presets" role="radiogroup" aria-label=t!("teams.template")>
                    {templates.collect_view()}
                </div>
                <div class="row bottom">
                    <div class="grow">
                        <TextField
                            name="team_name"
                            label=t!("start.name")
                            value=name
                            placeholder=title
                        />
                    </div>
                    <Button
                        label=t!("teams.create")
                        test="first-team"
                        class="primary"
                        disabled=Signal::derive(move || creating.busy.get() || !has_model.get())
                        on_press=create
                    />
                </div>
                <Show when=move || !has_model.get()>
                    <small class="at-end" data-test="model-first">{t!("start.model_first")}</small>
                </Show>
                <Problem error=creating.error />
            </Step>
        </ol>
    }
}

/// A project that is known already keeps its own.
async fn give_checks(app: App, folder: Option<String>, checks: Vec<String>) -> Result<()> {
    let Some(folder) = folder else { return Ok(()) };
    let settings = call(GetProject {
        folder: folder.clone(),
    })
    .await?
    .settings;
    if settings.checks.is_empty() {
        app.change(ProjectSave {
            folder,
            name: None,
            settings: ProjectSettings { checks, ..settings },
        })
        .await?;
    }
    Ok(())
}

#[component]
fn Step(
    number: u8,
    title: String,
    hint: String,
    #[prop(into)] done: Signal<bool>,
    children: Children,
) -> impl IntoView {
    view! {
        <li class:done=move || done.get()>
            <div class="row top loose">
                <span class="number" aria-hidden="true">
                    <Show when=move || done.get() fallback=move || number>
                        {Icon::Check.view()}
                    </Show>
                </span>
                <div class="grow"><h3>{title}</h3><small>{hint}</small></div>
            </div>
            <div class="stack">{children()}</div>
        </li>
    }
}

#[component]
fn TemplateTile(each: Template, template: RwSignal<Template>) -> impl IntoView {
    let roles = list(each.roles().iter().map(|&role| named("agents.role_", role)));
    view! {
        <label class="card row" title=roles.clone()>
            <input
                type="radio"
                name="first_template"
                value=id_of(each)
                prop:checked=move || template.get() == each
                on:change=move |_| template.set(each)
            />
            <span class="grow lines">
                <b>{named("teams.template_", each)}</b>
                <small class="clip" title=roles.clone()>{roles.clone()}</small>
            </span>
        </label>
    }
}
