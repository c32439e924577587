//! A chat, of a team or of one agent: what it knows, and the parts that show it.

mod attachments;
mod checks;
mod completion;
mod composer;
mod inquiry;
mod live;
mod log;
mod message;
mod plan;
mod plan_editor;
mod prompts;
mod recovery;
mod report;
mod result;
mod roundtable;
mod stuck;
mod suggestions;
mod teammates;
mod thread;

use convene_protocol::{
    AgentId, BoundTeam, Change, ChatId, Error, Handle, Message, Result, RunId, RunView,
    command::{ChatHistory, GetChatView},
};
use leptos::{html, prelude::*};

use self::live::LiveTurns;
pub use self::{
    composer::Composer,
    inquiry::Answer,
    log::Log,
    plan_editor::PlanEditor,
    prompts::{describe, is_open},
    recovery::tried,
    report::Report,
    result::ResultBar,
};
use crate::{
    app::{App, Unsent},
    bridge::call,
    components::focus,
    format,
    panel::Tab,
    updates::watch,
};

/// Messages read at a time.
const PAGE: u32 = 100;

#[derive(Clone)]
pub enum Recipient {
    Team(Memo<BoundTeam>),
    Agent(AgentId),
}

#[derive(Clone, Copy)]
pub struct Chat {
    id: StoredValue<ChatId>,
    recipient: StoredValue<Recipient>,
    pub unsent: StoredValue<Unsent>,
    /// Oldest first. `None` until the first page has been read.
    messages: RwSignal<Option<Vec<Message>>>,
    has_earlier: RwSignal<bool>,
    run: RwSignal<Option<RunView>>,
    live: LiveTurns,
    error: RwSignal<Option<Error>>,
    /// The log keeps its end in view.
    pub following: RwSignal<bool>,
    editing_plan: RwSignal<bool>,
    /// The first message of the thread that is shown while `showing_thread`.
    thread: RwSignal<u64>,
    showing_thread: RwSignal<bool>,
    input: NodeRef<html::Textarea>,
    pub tab: RwSignal<Tab>,
}

impl Chat {
    /// Reads the chat and follows it, for as long as the calling view lives.
    pub fn open(id: ChatId, recipient: Recipient) -> Self {
        let chat = Self {
            unsent: StoredValue::new(App::get().unsent(&id)),
            id: StoredValue::new(id.clone()),
            recipient: StoredValue::new(recipient),
            messages: RwSignal::default(),
            has_earlier: RwSignal::default(),
            run: RwSignal::default(),
            live: LiveTurns::default(),
            error: RwSignal::default(),
            following: RwSignal::new(true),
            editing_plan: RwSignal::default(),
            thread: RwSignal::default(),
            showing_thread: RwSignal::default(),
            input: NodeRef::new(),
            tab: RwSignal::new(Tab::Members),
        };
        let outdates = move |change: &Change| match change {
            Change::Chat { chat } => *chat == id,
            Change::Turn { turn } if turn.chat != id => false,
            _ => chat.live.receive(change).is_err(),
        };
        let error = watch(outdates, async move || chat.refresh().await);
        Effect::new(move || chat.error.set(error.get()));
        chat
    }

    async fn refresh(self) -> Result<()> {
        let chat = self.id.get_value();
        let mut after = self
            .messages
            .with_untracked(|all| Some(all.as_ref()?.last()?.seq));
        self.live.expect_snapshot();
        // The view comes first, so a turn that it no longer lists has its message in what follows.
        let view = call(GetChatView { chat: chat.clone() }).await?;
        let mut fresh = Vec::new();
        loop {
            let page = call(ChatHistory {
                chat: chat.clone(),
                after,
                before: None,
                limit: PAGE,
            })
            .await?;
            let full = page.len() == PAGE as usize;
            fresh.extend(page);
            if after.is_none() {
                self.has_earlier.try_set(full);
                break;
            }
            if !full {
                break;
            }
            after = fresh.last().map(|message| message.seq);
        }

        if self.run.is_disposed() {
            return Ok(());
        }
        self.live.take_snapshot(view.live, &fresh);
        self.messages
            .update(|all| all.get_or_insert_default().extend(fresh));
        self.run.set(view.run);
        Ok(())
    }

    fn first_seq(self) -> Option<u64> {
        self.messages
            .try_with_untracked(|all| Some(all.as_ref()?.first()?.seq))?
    }

    fn read_earlier(self) -> impl Future<Output = Result<()>> {
        let before = self.first_seq();
        let request = ChatHistory {
            chat: self.id.get_value(),
            after: None,
            before,
            limit: PAGE,
        };
        async move {
            let page = call(request).await?;
            // The log and a thread can both ask for the same page.
            if self.first_seq() != before {
                return Ok(());
            }
            self.has_earlier.try_set(page.len() == PAGE as usize);
            self.messages
                .try_update(|all| drop(all.get_or_insert_default().splice(..0, page)));
            Ok(())
        }
    }

    /// Follows one part of the latest run, so that its view changes only when that part does.
    pub fn part<T>(self, pick: impl Fn(&RunView) -> T + Send + Sync + 'static) -> Memo<T>
    where
        T: Default + PartialEq + Send + Sync + 'static,
    {
        Memo::new(move |_| self.run.read().as_ref().map(&pick).unwrap_or_default())
    }

    /// The latest run, for a control that is only shown when there is one.
    pub fn run_id(self) -> RunId {
        let run = self.run.read_untracked();
        run.as_ref().map(|run| run.id.clone()).unwrap_or_default()
    }

    /// A member's id and name. One who is not in the latest run goes by the handle.
    pub fn member(self, handle: &Handle) -> (AgentId, String) {
        let run = self.run.read_untracked();
        let mut members = run.iter().flat_map(|run| &run.members);
        match members.find(|member| member.handle == *handle) {
            Some(member) => (member.id.clone(), member.name.clone()),
            None => (AgentId::default(), handle.to_string()),
        }
    }

    pub fn name(self, handle: &Handle) -> String {
        self.member(handle).1
    }

    fn focus_input(self) {
        if let Some(input) = self.input.try_get_untracked().flatten() {
            focus(&input);
        }
    }
}

#[component]
pub fn Tokens(chat: Chat) -> impl IntoView {
    let spent = chat.part(|run| (run.usage, run.budget_tokens));
    move || {
        let (usage, budget) = spent.get();
        let text = format::spent(usage, budget)?;
        Some(view! {
            <small class="clip" data-test="tokens" title=format::breakdown(usage)>{text}</small>
        })
    }
}
