//! How large the data folder is, and a button that prunes it.

use convene_protocol::command::{DataPrune, GetDataSize};
use leptos::prelude::*;

use crate::{
    bridge::call,
    components::{Button, Problem},
    operation::Operation,
};

#[component]
pub fn DataSize() -> impl IntoView {
    let (size, working) = (RwSignal::new(None), Operation::default());
    untrack(|| {
        working.run(async move {
            size.try_set(Some(call(GetDataSize {}).await?));
            Ok(())
        });
    });
    let prune = move || {
        working.run(async move {
            size.try_set(Some(call(DataPrune {}).await?));
            Ok(())
        });
    };
    let shown = move || match size.get().filter(|_| !working.busy.get()) {
        Some(bytes) => t!(
            "settings.data_size",
            megabytes = u64::div_ceil(bytes, 1 << 20)
        ),
        None => t!("settings.data_measuring"),
    };
    view! {
        <div class="card row">
            <div class="lines grow">
                <b role="status" data-test="data-size">{shown}</b>
                <small>{t!("settings.prune_hint")}</small>
            </div>
            <Button label=t!("settings.prune") test="prune" disabled=working.busy on_press=prune />
        </div>
        <Problem error=working.error />
    }
}
