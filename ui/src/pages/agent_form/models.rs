//! A built-in agent's models, in order of preference.

use leptos::prelude::*;

use crate::{
    app::App,
    components::{Button, Icon, IconButton},
    pages::model_picker::{ConnectFirst, ModelFields, ModelPicker},
};

#[component]
pub fn Models(models: RwSignal<Vec<ModelFields>>, owner: StoredValue<Owner>) -> impl IntoView {
    let app = App::get();
    let add = move || {
        models
            .write()
            .push(owner.read_value().with(|| ModelFields::new(None)))
    };
    let row = move |fields: ModelFields| {
        let place = move || {
            models
                .read()
                .iter()
                .position(|each| each.key == fields.key)
                .unwrap_or(0)
        };
        let raise = move || {
            let place = place();
            models.write().swap(place, place.saturating_sub(1));
        };
        view! {
            <div class="row top" data-test="model">
                <ModelPicker fields />
                <Show when=move || { models.read().len() > 1 }>
                    <IconButton
                        icon=Icon::Up
                        label=t!("agents.prefer_model")
                        test="prefer-model"
                        disabled=Signal::derive(move || place() == 0)
                        on_press=raise
                    />
                    <IconButton
                        icon=Icon::Close
                        label=t!("common.remove")
                        test="remove-model"
                        on_press=move || models.write().retain(|each| each.key != fields.key)
                    />
                </Show>
            </div>
        }
    };
    let has_provider = move || !app.providers.read().is_empty();
    view! {
        <Show
            when=move || {
                has_provider() || models.read().iter().any(|model| model.provider(app).is_some())
            }
        >
            <For each=move || models.get() key=|fields| fields.key children=row />
        </Show>
        <ConnectFirst />
        <Show when=has_provider>
            <div>
                <Button
                    label=t!("agents.add_model")
                    test="add-model"
                    class="small"
                    icon=Icon::Plus
                    on_press=add
                />
            </div>
        </Show>
    }
}
