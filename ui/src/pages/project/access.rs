//! What a project's commands may reach outside the sandbox.

use convene_protocol::{
    ProjectAccess, Reach,
    command::{AccessSet, GetProjectAccess},
};
use leptos::prelude::*;

use crate::{
    app::App,
    bridge::call,
    components::{Button, Icon, IconButton, Problem, TextField, TextKind},
    operation::Operation,
};

#[component]
pub fn Access(folder: String) -> impl IntoView {
    let access = RwSignal::new(ProjectAccess::default());
    let typed = RwSignal::new(String::new());
    let request = GetProjectAccess {
        folder: folder.clone(),
    };
    App::get().in_background(async move {
        access.try_set(call(request).await?);
        Ok(())
    });
    let (folder, changing) = (StoredValue::new(folder), Operation::default());
    let set = move |reach: String, allowed: Option<bool>| {
        let (folder, reaches) = (folder.get_value(), vec![reach]);
        changing.run(async move {
            access.try_set(
                call(AccessSet {
                    folder,
                    reaches,
                    allowed,
                })
                .await?,
            );
            if allowed.is_some() {
                typed.try_set(String::new());
            }
            Ok(())
        });
    };
    let row = move |(reach, answer): (Reach, String)| {
        let name = match reach == Reach::unconfined() {
            true => t!("teams.access_unconfined"),
            false => reach.to_string(),
        };
        view! {
            <div class="card row" data-test="reach">
                <div class="grow lines">
                    <small>{answer}</small>
                    <code class="typed">{name}</code>
                </div>
                <IconButton
                    icon=Icon::Close
                    label=t!("common.remove")
                    test="forget-reach"
                    on_press=move || set(reach.to_string(), None)
                />
            </div>
        }
    };
    let rows = move || {
        let ProjectAccess { allowed, refused } = access.get();
        let allowed = allowed
            .into_iter()
            .map(|it| (it, t!("teams.access_allowed")));
        let refused = refused
            .into_iter()
            .map(|it| (it, t!("teams.access_refused")));
        allowed.chain(refused).map(row).collect_view()
    };
    view! {
        <div class="stack tight" data-test="project-access">
            <div class="row bottom">
                <div class="grow">
                    <TextField
                        name="reach"
                        label=t!("teams.access")
                        value=typed
                        placeholder="localhost:5432".to_owned()
                        kind=TextKind::Code
                    />
                </div>
                <Button
                    label=t!("teams.access_add")
                    test="add-reach"
                    disabled=changing.busy
                    on_press=move || set(typed.get(), Some(true))
                />
            </div>
            <small>{t!("teams.access_hint")}</small>
            <Problem error=changing.error />
            {rows}
        </div>
    }
}
