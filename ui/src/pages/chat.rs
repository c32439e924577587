//! The page of one conversation, with a team or with one agent.

use convene_protocol::{
    Change, ChatId, ChatOwner, ConversationCard,
    command::{AgentChat, ChatCard, TeamBind},
};
use leptos::prelude::*;

use super::{agent::AgentPage, team::TeamPage};
use crate::{
    app::{App, Page},
    bridge::call,
    components::{Problem, afresh},
    operation::Operation,
    updates::watch,
};

/// Leads on to the conversation that the user last began or wrote in.
#[component]
pub fn Current(owner: ChatOwner) -> impl IntoView {
    let (app, finding) = (App::get(), Operation::default());
    finding.run(async move {
        let chat = match owner {
            ChatOwner::Team { id } => call(TeamBind { id }).await?.chat,
            ChatOwner::Agent { id } => call(AgentChat { id }).await?,
        };
        // The user may have gone elsewhere meanwhile.
        if !finding.busy.is_disposed() {
            app.go(Page::Chat(chat));
        }
        Ok(())
    });
    view! { <Problem error=finding.error /> }
}

#[component]
pub fn ChatPage(id: ChatId) -> impl IntoView {
    let (app, read) = (App::get(), RwSignal::new(None::<ConversationCard>));
    let own = id.clone();
    on_cleanup(move || {
        app.open_chat
            .update(|open| drop(open.take_if(|card| card.chat == own)))
    });
    let error = watch(
        |change| *change == Change::Workspace,
        async move || {
            let card = call(ChatCard { chat: id.clone() }).await;
            // One that has been deleted leaves only its error.
            if matches!(
                card,
                Ok(_)
                    | Err(convene_protocol::Error::App(
                        convene_protocol::AppError::ConversationNotFound
                    ))
            ) {
                read.try_set(card.clone().ok());
            }
            card.map(drop)
        },
    );
    Effect::new(move || app.open_chat.set(read.get()));
    let page = move |owner: Option<ChatOwner>| {
        let first = read.get()?;
        let card = Memo::new(move |last| read.get().as_ref().or(last).unwrap_or(&first).clone());
        Some(match owner? {
            ChatOwner::Team { id } => {
                app.prefer(|preferences| preferences.active_team = Some(id));
                view! { <TeamPage card /> }.into_any()
            }
            ChatOwner::Agent { id } => view! { <AgentPage id card /> }.into_any(),
        })
    };
    view! {
        <Problem error />
        {afresh(move || read.read().as_ref().map(|card| card.owner.clone()), page)}
    }
}
