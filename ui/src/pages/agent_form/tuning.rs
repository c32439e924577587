//! How a built-in agent's models are called.

use convene_protocol::{Effort, ModelRef, Tuning};
use leptos::prelude::*;
use strum::IntoEnumIterator;

use crate::{
    app::App,
    components::{Choice, Field, Select, Switch, TextArea, TextKind, choice, variant},
    format,
    pages::model_picker::{ModelFields, ModelPicker},
    words::id_of,
};

#[derive(Clone, Copy)]
pub struct TuningFields {
    /// All but the fields below.
    chosen: RwSignal<Tuning>,
    options: RwSignal<String>,
    has_stronger: RwSignal<bool>,
    stronger: ModelFields,
}

impl TuningFields {
    pub fn new(tuning: Tuning) -> Self {
        Self {
            options: RwSignal::new(tuning.options.clone().unwrap_or_default()),
            has_stronger: RwSignal::new(tuning.stronger.is_some()),
            stronger: ModelFields::new(tuning.stronger.clone()),
            chosen: RwSignal::new(tuning),
        }
    }

    pub fn read(self, app: App) -> Tuning {
        Tuning {
            options: format::filled(&self.options.read()),
            stronger: self.stronger.read(app).filter(|_| self.has_stronger.get()),
            ..self.chosen.get()
        }
    }
}

fn efforts() -> Vec<Choice> {
    let levels = Effort::iter().map(|effort| choice("agents.effort_", effort));
    std::iter::once((String::new(), t!("agents.unset")))
        .chain(levels)
        .collect()
}

fn effort_id(effort: Option<Effort>) -> String {
    effort.map(id_of).unwrap_or_default().to_owned()
}

#[component]
pub fn TuningInputs(fields: TuningFields, models: RwSignal<Vec<ModelFields>>) -> impl IntoView {
    let (app, tuning) = (App::get(), fields.chosen);
    let used = Memo::new(move |_| {
        let mut used: Vec<_> = models.read().iter().filter_map(|it| it.read(app)).collect();
        used.extend(fields.read(app).stronger);
        used
    });
    let own_effort = move |model: ModelRef| {
        let label = t!("agents.model_effort", model = model.model);
        let own = model.clone();
        let chosen = move || {
            let efforts = tuning.get().model_efforts;
            effort_id(efforts.iter().find(|it| it.0 == own).map(|it| it.1))
        };
        let on_choose = move |id: String| {
            tuning.update(|tuning| {
                tuning.model_efforts.retain(|it| it.0 != model);
                tuning
                    .model_efforts
                    .extend(variant(&id).map(|effort| (model.clone(), effort)));
            });
        };
        view! { <Field label><Select name="model_effort" choices=efforts chosen on_choose /></Field> }
    };
    let sights = || {
        vec![
            (String::new(), t!("agents.unset")),
            (true.to_string(), t!("agents.sees_yes")),
            (false.to_string(), t!("agents.sees_no")),
        ]
    };
    view! {
        <div class="form">
            <div class="pair">
                <Field label=t!("agents.temperature")>
                    <input
                        type="number"
                        name="temperature"
                        min="0"
                        step="any"
                        placeholder=t!("agents.unset")
                        value=tuning.get_untracked().temperature.map(|it| it.to_string())
                        on:input=move |event| {
                            tuning.write().temperature = event_target_value(&event).parse().ok();
                        }
                    />
                </Field>
                <Field label=t!("agents.sees_images")>
                    <Select
                        name="sees_images"
                        choices=sights
                        chosen=move || tuning.read().sees_images.map(|it| it.to_string()).unwrap_or_default()
                        on_choose=move |id| tuning.write().sees_images = id.parse().ok()
                    />
                </Field>
                <Field label=t!("agents.reasoning")>
                    <Select
                        name="effort"
                        choices=efforts
                        chosen=move || effort_id(tuning.read().effort)
                        on_choose=move |id| tuning.write().effort = variant(&id)
                    />
                </Field>
                {move || used.get().into_iter().map(own_effort).collect_view()}
            </div>
            <Switch
                name="has_stronger"
                label=t!("agents.stronger")
                hint=t!("agents.stronger_hint")
                value=fields.has_stronger
            />
            <Show when=move || fields.has_stronger.get()>
                <div class="row top" data-test="stronger"><ModelPicker fields=fields.stronger /></div>
            </Show>
            <TextArea
                name="provider_options"
                label=t!("agents.provider_options")
                hint=t!("agents.provider_options_hint")
                value=fields.options
                kind=TextKind::Code
            />
        </div>
    }
}
