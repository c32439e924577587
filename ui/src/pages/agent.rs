//! An agent's personal chat, beside its settings.

use convene_protocol::{AgentId, AgentStatus, AppError, ChatId, Error};
use leptos::prelude::*;

use super::agent_form::AgentForm;
use crate::{
    app::App,
    chat::{Chat, Composer, Export, Log, Recipient, Tokens},
    components::{Face, Problem},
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
pub fn AgentPage(id: AgentId) -> impl IntoView {
    let app = App::get();
    let Some(first) = app.agent(&id) else {
        let error = Error::from(AppError::AgentNotFound {
            agent: id.to_string(),
        });
        return view! { <Problem error=Some(error) /> }.into_any();
    };
    let agent = first.agent.clone();
    let chat = Chat::open(ChatId::personal(&id), Recipient::Agent(id));
    let card = Memo::new(move |last| {
        let current = app.agent(&first.agent.id);
        current.as_ref().or(last).unwrap_or(&first).clone()
    });
    let name = move || card.read().agent.settings.name.clone();
    let failure = Memo::new(move |_| match card.get().status {
        AgentStatus::Failed { error } => Some(error),
        _ => None,
    });
    view! {
        <header>
            {move || view! { <Face agent=card.get().agent.id name=name() /> }}
            <h1 class="clip">{name}</h1>
            {move || status::of_agent(&card.read().status).tag()}
            <span class="grow" />
            <Tokens chat />
            <Export chat />
        </header>
        <div class="split" data-test="agent-page">
            <div class="chat">
                <Log chat>
                    <h2>{move || t!("agents.chat_title", name = name())}</h2>
                    <p>{t!("agents.chat_text")}</p>
                </Log>
                <div class="dock"><Composer chat /></div>
            </div>
            <aside class="agent-settings" aria-label=t!("agents.settings")>
                <div class="scroll stack">
                    <Problem error=failure />
                    <AgentForm agent=Some(agent) />
                </div>
            </aside>
        </div>
    }
    .into_any()
}
