//! A project's evaluations: its teams and their single members, tried on its past commits.

mod card;
mod order;
mod results;
mod start;

use convene_protocol::{Change, Eval, command::GetEvals};
use leptos::prelude::*;

use self::{card::EvalCard, order::OrderForm};
use crate::{
    app::{App, Page},
    bridge::call,
    components::{Button, Dialog, Empty, Icon, IconButton, Problem, each},
    updates::watch,
};

#[component]
pub fn EvalPage(folder: String) -> impl IntoView {
    let (app, folder) = (App::get(), StoredValue::new(folder));
    let (read, ordering) = (RwSignal::new(None::<Vec<Eval>>), RwSignal::new(false));
    let own = folder.get_value();
    let error = watch(
        |change| *change == Change::Workspace,
        async move || {
            let folder = own.clone();
            read.try_set(Some(call(GetEvals { folder }).await?));
            Ok(())
        },
    );
    let evals = Memo::new(move |_| read.get().unwrap_or_default());
    let name = move || app.project_name(&folder.read_value()).unwrap_or_default();
    view! {
        <header>
            <IconButton
                icon=Icon::Back
                label=t!("teams.project")
                test="back"
                on_press=move || app.go(Page::Project(folder.get_value()))
            />
            <h1 class="whole">{t!("eval.title")}</h1>
            <span class="grow clip muted" title=folder.get_value()>{name}</span>
            <Button label=t!("eval.new") test="new-eval" class="primary" on_press=move || ordering.set(true) />
        </header>
        <div class="scroll" data-test="evals">
            <div class="sheet list stack">
                <Problem error />
                <Show when=move || read.read().as_ref().is_some_and(Vec::is_empty)>
                    <Empty icon=Icon::Columns title=t!("eval.title") text=t!("eval.about") test="no-evals" />
                </Show>
                {each(evals, |eval| eval.id.clone(), |eval| view! { <EvalCard eval /> })}
            </div>
        </div>
        <Dialog open=ordering title=t!("eval.new") test="eval-dialog">
            <OrderForm folder=folder.get_value() open=ordering />
        </Dialog>
    }
}
