//! The context sizes and prices of a provider's models.

use convene_protocol::{AppError, ModelFacts, Price, Result};
use leptos::prelude::*;

use crate::{
    components::{Button, Icon, IconButton},
    format,
};

#[derive(Clone, Default)]
struct Row {
    key: usize,
    /// The model, its context size, and its input, cached and output prices.
    cells: [ArcRwSignal<String>; 5],
}

impl Row {
    fn new((key, facts): (usize, ModelFacts)) -> Self {
        let price = facts.price;
        let cells = [
            facts.model,
            format::limit_text(facts.context_tokens),
            format::limit_text(price.map(|price| price.input)),
            format::limit_text(price.and_then(|price| price.cached)),
            format::limit_text(price.map(|price| price.output)),
        ];
        let cells = cells.map(ArcRwSignal::new);
        Self { key, cells }
    }

    fn is_blank(&self) -> bool {
        self.cells.iter().all(|cell| cell.read().trim().is_empty())
    }

    fn read(&self) -> Result<ModelFacts> {
        let [model, context, input, cached, output] = self.cells.each_ref().map(Get::get);
        let rates = (
            format::rate(&input)?,
            format::rate(&cached)?,
            format::rate(&output)?,
        );
        let price = match rates {
            (None, None, None) => None,
            (Some(input), cached, Some(output)) => Some(Price {
                input,
                cached,
                output,
            }),
            _ => return Err(AppError::BadPrice.into()),
        };
        Ok(ModelFacts {
            model: model.trim().to_owned(),
            context_tokens: format::limit(&context)?,
            price,
        })
    }
}

#[derive(Clone, Copy)]
pub struct FactsFields(RwSignal<Vec<Row>>);

impl FactsFields {
    pub fn new(models: Vec<ModelFacts>) -> Self {
        let rows = models.into_iter().enumerate().map(Row::new);
        Self(RwSignal::new(rows.collect()))
    }

    pub fn read(self) -> Result<Vec<ModelFacts>> {
        let rows = self.0.read();
        let filled = rows.iter().filter(|row| !row.is_blank());
        filled.map(Row::read).collect()
    }
}

/// `offered` are the models that the provider is known to have.
#[component]
pub fn FactsTable(fields: FactsFields, offered: Signal<Vec<String>>) -> impl IntoView {
    let rows = fields.0;
    let columns = || {
        [
            ("facts_model", t!("agents.model")),
            ("context_tokens", t!("settings.context_size")),
            ("price_input", t!("settings.price_input")),
            ("price_cached", t!("settings.price_cached")),
            ("price_output", t!("settings.price_output")),
        ]
    };
    let add = move || {
        let mut rows = rows.write();
        let key = rows.last().map_or(0, |last| last.key + 1);
        rows.push(Row {
            key,
            ..Row::default()
        });
    };
    let row = move |Row { key, cells }| {
        let cell = |(at, ((name, label), value)): (usize, ((&'static str, String), _))| {
            let value = RwSignal::<String>::from(value);
            view! {
                <input
                    name=name
                    aria-label=label
                    list=(at == 0).then_some("offered-models")
                    inputmode=(at > 0).then_some("decimal")
                    autocomplete="off"
                    spellcheck="false"
                    bind:value=value
                />
            }
        };
        view! {
            <div class="facts" data-test="facts">
                {columns().into_iter().zip(cells).enumerate().map(cell).collect_view()}
                <IconButton
                    icon=Icon::Close
                    label=t!("common.remove")
                    test="remove-facts"
                    on_press=move || rows.write().retain(|row| row.key != key)
                />
            </div>
        }
    };
    let options = move || {
        let models = offered.get().into_iter();
        models
            .map(|model| view! { <option value=model /> })
            .collect_view()
    };
    view! {
        <div class="stack tight">
            <div class="row">
                <span class="grow label">{t!("settings.facts")}</span>
                <Button
                    label=t!("settings.add_facts")
                    test="add-facts"
                    class="quiet small"
                    icon=Icon::Plus
                    on_press=add
                />
            </div>
            <Show when=move || !rows.read().is_empty()>
                <div class="facts" aria-hidden="true">
                    {columns().map(|(_, label)| view! { <small>{label}</small> })}
                </div>
                <For each=move || rows.get() key=|row| row.key children=row />
                <small>{t!("settings.facts_hint")}</small>
            </Show>
            <datalist id="offered-models">{options}</datalist>
        </div>
    }
}
