//! An agent's personal chat, and its settings on request.

use convene_protocol::{AgentCard, AgentId, AgentStatus, AppError, ConversationCard, Error};
use leptos::prelude::*;

use super::{agent_form::AgentForm, chat_actions::ChatTitle};
use crate::{
    app::App,
    chat::{Chat, Composer, Export, Log, Recipient, Tokens},
    components::{Button, Face, Icon, Problem},
    status,
};

#[component]
pub fn NewAgentPage() -> impl IntoView {
    view! {
        <header><h1>{t!("agents.new")}</h1></header>
        <div class="scroll"><div class="sheet"><AgentForm agent=None /></div></div>
    }
}

#[component]
pub fn AgentPage(id: AgentId, card: Memo<ConversationCard>) -> impl IntoView {
    let app = App::get();
    let Some(first) = app.agent(&id) else {
        let error = Error::from(AppError::AgentNotFound {
            agent: id.to_string(),
        });
        return view! { <Problem error=Some(error) /> }.into_any();
    };
    let chat = Chat::open(card.get_untracked().chat, Recipient::Agent(id));
    on_cleanup(move || app.agent_settings.set(false));
    let agent = Memo::new(move |last| {
        let current = app.agent(&first.agent.id);
        current.as_ref().or(last).unwrap_or(&first).clone()
    });
    let name = move || agent.read().agent.settings.name.clone();
    // The chat shows a turn's failure. This is one that keeps any turn from beginning.
    let failure = Memo::new(move |_| match agent.get() {
        AgentCard {
            status: AgentStatus::Failed { error },
            run: None,
            ..
        } => Some(error),
        _ => None,
    });
    let shown = app.agent_settings;
    // Once drawn, the form stays, and keeps what was typed in it.
    let was_shown = Memo::new(move |was| shown.get() || was == Some(&true));
    view! {
        <header>
            {move || view! { <Face agent=agent.get().agent.id name=name() /> }}
            <div class="lines">
                <div class="row"><ChatTitle card /></div>
                <Show when=move || card.read().run.is_some()>
                    <small class="clip" data-test="chat-owner">{name}</small>
                </Show>
            </div>
            {move || status::of_agent(&agent.read().status).tag()}
            <span class="grow" />
            <Tokens chat />
            <div class="row">
                <Export chat />
                <button
                    class="quiet square"
                    data-test="agent-settings"
                    title=t!("agents.settings")
                    aria-label=t!("agents.settings")
                    aria-expanded=move || shown.get().to_string()
                    on:click=move |_| shown.update(|shown| *shown = !*shown)
                >
                    {Icon::Sliders.view()}
                </button>
                <Button
                    label=t!("agents.new_chat")
                    test="new-conversation"
                    disabled=Signal::derive(move || card.read().run.is_none())
                    on_press=move || app.start_chat(card.get().owner, None)
                />
            </div>
        </header>
        <div class="split" data-test="agent-page">
            <div class="chat">
                <Log chat>
                    <h2>{move || t!("agents.chat_title", name = name())}</h2>
                    <p>{t!("agents.chat_text")}</p>
                </Log>
                <div class="dock"><Problem error=failure /> <Composer chat /></div>
            </div>
            <Show when=move || was_shown.get()>
                <aside class="agent-settings" aria-label=t!("agents.settings") hidden=move || !shown.get()>
                    <div class="scroll stack"><AgentForm agent=Some(agent.get_untracked().agent) /></div>
                </aside>
            </Show>
        </div>
    }
    .into_any()
}
