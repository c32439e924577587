//! Switching the model and the effort from the composer, for the whole team or one member.

use convene_protocol::{Agent, AgentSettings, Effort, ModelChange, command::AgentsTune};
use leptos::prelude::*;
use strum::IntoEnumIterator;

use super::Chat;
use crate::{
    components::{Button, Dialog, Field, Form, Problem, Select, Submit, choice, variant},
    format,
    operation::Operation,
    pages::{ConnectFirst, ModelFields, ModelPicker},
    words::{id_of, named},
};

/// The value of the effort's field while it is left as each agent has it.
const MIXED: &str = "mixed";

/// What all the agents have, if they have the same.
fn common<T: PartialEq>(agents: &[Agent], pick: impl Fn(&AgentSettings) -> T) -> Option<T> {
    let mut values = agents.iter().map(|agent| pick(&agent.settings));
    values
        .next()
        .filter(|first| values.all(|other| other == *first))
}

fn effort(AgentSettings { models, tuning, .. }: &AgentSettings) -> Option<Effort> {
    let own = tuning
        .model_efforts
        .iter()
        .find(|it| Some(&it.0) == models.first());
    own.map(|it| it.1).or(tuning.effort)
}

/// Nothing where no agent calls a model through Convene.
#[component]
pub fn ModelSwitch(chat: Chat) -> impl IntoView {
    let agents = Memo::new(move |_| {
        let mut agents = chat.agents();
        agents.retain(|it| !it.settings.runner.is_outside() && !chat.app.is_scripted(it));
        agents
    });
    let label = move || {
        let agents = agents.read();
        let model = match common(&agents, |it| it.models.first().cloned()) {
            Some(Some(model)) => model.model,
            Some(None) => t!("agents.no_model"),
            None => t!("chat.several_models"),
        };
        format::caption([
            Some(model),
            common(&agents, effort)
                .flatten()
                .map(|it| named("agents.effort_", it)),
        ])
    };
    view! {
        <Show when=move || !agents.read().is_empty()>
            <button
                class="quiet small model"
                data-test="switch-model"
                title=t!("chat.switch_model")
                aria-haspopup="dialog"
                on:click=move |_| chat.switching_model.set(true)
            >
                <span class="clip">{label}</span>
            </button>
        </Show>
        <Dialog open=chat.switching_model title=t!("chat.switch_model") test="model-switch" class="roomy">
            <Choices chat agents=agents.get_untracked() />
        </Dialog>
    }
}

#[component]
fn Choices(chat: Chat, agents: Vec<Agent>) -> impl IntoView {
    let whom = RwSignal::new(String::new());
    let members = agents
        .iter()
        .map(|it| (it.id.to_string(), it.settings.name.clone()));
    let choices = Vec::from_iter(
        [(String::new(), t!("chat.whole_team"))]
            .into_iter()
            .chain(members),
    );
    let for_whom = (agents.len() > 1).then(|| {
        view! {
            <Field label=t!("chat.for_whom")>
                <Select name="whom" choices=move || choices.clone() chosen=move || whom.get() on_choose=move |id| whom.set(id) />
            </Field>
        }
    });
    let form = move |whom: String| {
        let meant = agents
            .iter()
            .filter(|it| whom.is_empty() || it.id.as_str() == whom);
        view! { <SwitchForm chat agents=meant.cloned().collect() /> }
    };
    view! { {for_whom} {crate::components::afresh(move || whom.get(), form)} }
}

#[component]
fn SwitchForm(chat: Chat, agents: Vec<Agent>) -> impl IntoView {
    let app = chat.app;
    let shared = common(&agents, |it| it.models.first().cloned()).flatten();
    let model = match &shared {
        Some(_) => ModelFields::new(shared.clone()),
        None => ModelFields::blank(),
    };
    let first_effort =
        common(&agents, effort).map_or(MIXED, |it| it.map(id_of).unwrap_or_default());
    let level = RwSignal::new(first_effort.to_owned());
    let levels = move || {
        let mixed = (first_effort == MIXED).then(|| (MIXED.to_owned(), t!("chat.as_each_has")));
        let levels = Effort::iter().map(|effort| choice("agents.effort_", effort));
        mixed
            .into_iter()
            .chain([(String::new(), t!("agents.unset"))])
            .chain(levels)
            .collect()
    };
    let saving = Operation::default();
    let save = move || {
        let model = model.read(app).map(|model| ModelChange::Model { model });
        let effort = (*level.read() != MIXED).then(|| ModelChange::Effort {
            effort: variant(&level.read()),
        });
        let request = AgentsTune {
            ids: agents.iter().map(|it| it.id.clone()).collect(),
            changes: model.into_iter().chain(effort).collect(),
        };
        saving.run(async move {
            app.change(request).await?;
            chat.switching_model.try_set(false);
            Ok(())
        });
    };
    view! {
        <Form test="model-form" operation=saving on_submit=save>
            <ConnectFirst />
            <div class="field">
                <span class="label">{t!("agents.model")}</span>
                <ModelPicker fields=model />
                {shared.is_none().then(|| view! { <small>{t!("chat.keep_models")}</small> })}
            </div>
            <Field label=t!("agents.reasoning")>
                <Select name="effort" choices=levels chosen=move || level.get() on_choose=move |id| level.set(id) />
            </Field>
            <small>{t!("chat.switch_model_text")}</small>
            <Problem error=saving.error />
            <div class="actions">
                <Button label=t!("common.cancel") test="cancel" on_press=move || chat.switching_model.set(false) />
                <Submit label=t!("common.save") test="save-model" disabled=saving.busy />
            </div>
        </Form>
    }
}
