//! Says, before an image is sent, who would not get it.

use convene_protocol::{
    Change, ModelChange,
    command::{AgentsTune, ChatBlindAgents},
};
use leptos::prelude::*;

use super::Chat;
use crate::{
    bridge::call,
    components::{Button, Note, Problem},
    operation::Operation,
    status::Tone,
    updates::watch,
    words::list,
};

#[component]
pub fn BlindAgents(chat: Chat) -> impl IntoView {
    let (blind, id) = (RwSignal::new(Vec::new()), chat.id());
    let agents = Memo::new(move |_| chat.agents());
    // Asking reaches the providers, so it is done again only when an agent has changed.
    let ask = move || {
        // A memo follows its sources only once it has been read.
        agents.with(|_| ());
        let id = id.clone();
        // What fails here refuses the message too, and is reported then.
        watch(
            |_: &Change| false,
            async move || {
                blind.try_set(call(ChatBlindAgents { chat: id.clone() }).await?);
                Ok(())
            },
        );
    };
    Effect::new(ask);
    let names = move || list(blind.read().iter().filter_map(|id| chat.app.name(id)));
    let can_be_told = move || {
        agents
            .read()
            .iter()
            .any(|it| !it.settings.runner.is_outside() && blind.read().contains(&it.id))
    };
    let tuning = Operation::default();
    let send_anyway = move || {
        tuning.send(AgentsTune {
            ids: blind.get(),
            changes: vec![ModelChange::SeesImages],
        })
    };
    view! {
        <Show when=move || !blind.read().is_empty()>
            <Note tone=Tone::Warn test="blind">
                <div class="row wrap">
                    <span class="grow" role="status">{move || t!("chat.blind", names = names())}</span>
                    <Show when=can_be_told>
                        <Button label=t!("chat.they_see") test="they-see" disabled=tuning.busy on_press=send_anyway />
                    </Show>
                </div>
            </Note>
            <Problem error=tuning.error />
        </Show>
    }
}
