//! The settings that most teams leave as they are.

use convene_protocol::Grant;
use leptos::prelude::*;

use crate::{
    app::App,
    chat::describe,
    components::{Icon, IconButton},
    format,
    pages::team_fields::TeamFields,
};

/// These have a place of their own. Any other setting follows the limits.
const LIMITS: [&str; 2] = ["budget_tokens", "max_parallel"];
const OF_NETWORK: [&str; 2] = ["checks_network", "commands_network"];

#[component]
pub fn Advanced(fields: TeamFields) -> impl IntoView {
    let app = App::get();
    let grants = Memo::new(move |_| fields.grants(app));
    let grant = move |grant: Grant| {
        let name = app.name(&grant.agent);
        let (verb, subject) = describe(&grant.action);
        view! {
            <div class="card row" data-test="grant">
                <div class="grow lines">
                    <small>{format::caption([name, Some(verb)])}</small>
                    <code class="typed">{subject}</code>
                </div>
                <IconButton
                    icon=Icon::Close
                    label=t!("common.remove")
                    test="remove-grant"
                    on_press=move || fields.revoked.write().push(grant.clone())
                />
            </div>
        }
    };
    let placed = [LIMITS, OF_NETWORK].concat();
    let others = (fields.settings().into_iter()).filter(|it| !placed.contains(&it.key));
    let local_only = fields.setting("local_only").is_on;
    view! {
        <div class="form">
            <div class="pair">{LIMITS.map(|key| fields.setting(key).view())}</div>
            {others.map(|it| it.view()).collect_view()}
            <fieldset class="form" disabled=move || local_only.get()>
                {OF_NETWORK.map(|key| fields.setting(key).view())}
            </fieldset>
            <Show when=move || !grants.read().is_empty()>
                <div class="stack tight">
                    <span class="label">{t!("teams.grants")}</span>
                    {move || grants.get().into_iter().map(grant).collect_view()}
                </div>
            </Show>
        </div>
    }
}
