//! A chat, of a team or of one agent: what it knows, and the parts that show it.

mod access;
mod answering;
mod attachments;
mod baseline;
mod blind;
mod checks;
mod completion;
mod composer;

mod draft;
mod edits;
mod export;
mod focus;
mod going_back;
mod graph;
mod grouping;
mod halted;
mod history;
mod inquiry;
mod known_failures;
mod live;
mod log;
mod message;
mod model_switch;
mod notes;
pub mod observe;
mod opinions;
mod overlaps;
mod permission;
mod plan;
mod plan_editor;
mod prompts;
mod pull;
mod race;
mod record;
mod recovery;
mod report;
mod result;
mod retry;
mod roundtable;
mod scroll;
mod ship;
mod streaming;
mod stuck;
mod suggestions;
mod tabs;
mod take_back;
mod teammates;
mod terms;
mod thread;
mod tools;
mod trial;
mod turn;
mod update;
mod view_card;
mod ways;

use convene_protocol::{
    Agent, AgentId, BoundTeam, Change, ChatId, Error, Finding, Handle, MessageBody, Result,
    ResultState, ReviewSubject, RunId, RunView, ShipView, TaskId, Trial, Usage,
    command::{ChatSend, GetChatView, GetRunView},
};
use leptos::{html, prelude::*};

use self::{
    draft::Unsent,
    history::{History, Source},
    live::LiveTurns,
};
use crate::{app::App, bridge::call, components::focus, format, updates::watch};

pub use self::{
    checks::judged_checks,
    composer::Composer,
    draft::{Comment, Drafts},
    edits::TakeEdits,
    export::Export,
    graph::Graph,
    log::Log,
    overlaps::Overlaps,
    permission::{asks, describe, subject},
    plan_editor::PlanEditor,
    pull::{AnswerPull, PullCard, feedback_summary},
    race::Entries,
    record::about_turn,
    recovery::tried,
    report::{Report, changed_files, finding},
    result::{ResultActions, ResultBar},
    ship::ShipDialog,
    tabs::{ChosenTabs, Tab},
    terms::{Rescue, TermsEditor, terms},
    trial::{TrialBar, TrialDialog},
    turn::{TurnLink, Wanted},
    update::BringUpToDate,
};

#[derive(Clone)]
pub enum Recipient {
    Team(Memo<BoundTeam>),
    Agent(AgentId),
}

#[derive(Clone, Copy)]
pub struct Chat {
    id: StoredValue<ChatId>,
    /// `None` where one run is only read.
    recipient: Option<StoredValue<Recipient>>,
    pub unsent: StoredValue<Unsent>,
    history: History,
    /// The message that the chat was opened at.
    marked: Option<u64>,
    run: RwSignal<Option<RunView>>,
    /// What all its runs have used, or the one that is read.
    usage: RwSignal<Usage>,
    live: LiveTurns,
    error: RwSignal<Option<Error>>,
    /// The log keeps its end in view.
    pub following: RwSignal<bool>,
    editing_plan: RwSignal<bool>,
    /// The task whose terms are shown while `editing_terms`.
    amended_task: StoredValue<TaskId>,
    editing_terms: RwSignal<bool>,
    /// The first message of the thread that is shown while `showing_thread`.
    thread: RwSignal<u64>,
    showing_thread: RwSignal<bool>,
    /// The turn that is shown while `showing_turn`.
    turn: StoredValue<Option<(RunId, Wanted)>>,
    showing_turn: RwSignal<bool>,
    /// The user's message that is about to be gone back to while `going_back`.
    wanted_back: StoredValue<Option<going_back::Wanted>>,
    going_back: RwSignal<bool>,
    switching_model: RwSignal<bool>,
    shipping: RwSignal<bool>,
    trying: RwSignal<bool>,
    trial: RwSignal<Option<Trial>>,
    shipment: RwSignal<Option<ShipView>>,
    input: NodeRef<html::Textarea>,
    pub tab: RwSignal<Tab>,
    panel_closed: Memo<bool>,
    app: App,
}

impl Chat {
    fn new(id: ChatId, source: Source) -> Self {
        let app = App::get();
        Self {
            id: StoredValue::new(id),
            recipient: None,
            unsent: StoredValue::default(),
            history: History::new(source),
            marked: None,
            run: RwSignal::default(),
            usage: RwSignal::default(),
            live: LiveTurns::default(),
            error: RwSignal::default(),
            following: RwSignal::default(),
            editing_plan: RwSignal::default(),
            amended_task: StoredValue::default(),
            editing_terms: RwSignal::default(),
            thread: RwSignal::default(),
            showing_thread: RwSignal::default(),
            turn: StoredValue::default(),
            showing_turn: RwSignal::default(),
            wanted_back: StoredValue::default(),
            going_back: RwSignal::default(),
            switching_model: RwSignal::default(),
            shipping: RwSignal::default(),
            trying: RwSignal::default(),
            trial: RwSignal::default(),
            shipment: RwSignal::default(),
            input: NodeRef::new(),
            tab: RwSignal::new(Tab::Members),
            panel_closed: Memo::new(move |_| app.preferences.read().panel_closed),
            app,
        }
    }

    /// Reads the chat and follows it, for as long as the calling view lives.
    pub fn open(id: ChatId, recipient: Recipient) -> Self {
        let chat = Self {
            recipient: Some(StoredValue::new(recipient)),
            ..Self::new(id.clone(), Source::Chat(id.clone()))
        };
        chat.unsent.set_value(expect_context::<Drafts>().of(&id));
        chat.following.set(true);
        chat.follow_phase();
        let outdates = move |change: &Change| match change {
            Change::Chat { chat } => *chat == id,
            Change::Turn { turn } if turn.chat != id => false,
            _ => chat.live.receive(change).is_err(),
        };
        let error = watch(outdates, async move || chat.refresh().await);
        Effect::new(move || chat.error.set(error.get()));
        chat
    }

    /// One run, from its start or from the message `at`, with nothing that could change it.
    pub fn read(run: RunView, at: Option<u64>) -> Self {
        let id = run.id.clone();
        let own = Change::Chat {
            chat: run.chat.clone(),
        };
        let chat = Self {
            marked: at,
            ..Self::new(run.chat.clone(), Source::Run(id.clone()))
        };
        chat.run.set(Some(run));
        let usage = chat.part(|run| run.usage);
        Effect::new(move || chat.usage.set(usage.get()));
        let refresh = async move || {
            if chat.history.is_unread() {
                return chat.history.read_around(at.unwrap_or_default()).await;
            }
            chat.show(Some(call(GetRunView { run: id.clone() }).await?));
            chat.history.catch_up(chat.following).await.map(drop)
        };
        let error = watch(move |change| *change == own, refresh);
        Effect::new(move || chat.error.set(error.get()));
        chat
    }

    async fn refresh(self) -> Result<()> {
        self.live.expect_snapshot();
        // The view comes first, so a turn that it no longer lists has its message in what follows.
        let view = call(GetChatView { chat: self.id() }).await?;
        let ended = self.history.catch_up(self.following).await?;
        if !self.run.is_disposed() {
            self.live.take_snapshot(view.live, ended);
            self.show(view.run);
            if self.usage.get_untracked() != view.usage {
                self.usage.set(view.usage);
            }
        }
        Ok(())
    }

    fn show(self, run: Option<RunView>) {
        if self.run.try_with_untracked(|shown| *shown != run) == Some(true) {
            self.run.set(run);
        }
    }

    pub fn id(self) -> ChatId {
        self.id.get_value()
    }

    pub fn can_act(self) -> bool {
        self.recipient.is_some()
    }

    fn recipient(self) -> Option<Recipient> {
        self.recipient.map(|recipient| recipient.get_value())
    }

    fn team(self) -> Option<Memo<BoundTeam>> {
        match self.recipient()? {
            Recipient::Team(team) => Some(team),
            Recipient::Agent(_) => None,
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

    /// Whether the latest run is still to be read, for a control that needs it but may be drawn before.
    fn awaits_run(self) -> Signal<bool> {
        Signal::derive(move || self.run.read().is_none())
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

    /// A plain message to this chat.
    pub fn message(self, message: String) -> ChatSend {
        ChatSend {
            chat: self.id(),
            message,
            thread: None,
            files: Vec::new(),
            roundtable: None,
        }
    }

    /// The agents that the user is talking to.
    fn agents(self) -> Vec<Agent> {
        let ids = match self.recipient() {
            Some(Recipient::Team(team)) => team.read().team.member_ids.clone(),
            Some(Recipient::Agent(id)) => vec![id],
            None => Vec::new(),
        };
        ids.iter()
            .filter_map(|id| Some(self.app.agent(id)?.agent))
            .collect()
    }

    /// Those of the latest `/review` of the result, if that is the latest run.
    pub fn findings_on_result(self) -> Vec<Finding> {
        let (messages, run) = (self.history.messages.read(), self.run_id());
        let mut own = messages
            .iter()
            .flatten()
            .rev()
            .take_while(|it| it.run == run);
        let found = own.find_map(|message| match &message.body {
            MessageBody::Findings {
                findings,
                subject: Some(ReviewSubject::Result),
                ..
            } => Some(findings.clone()),
            _ => None,
        });
        found.unwrap_or_default()
    }

    /// The start of what an agent is writing now.
    pub fn words_so_far(self, agent: &AgentId) -> Option<String> {
        self.live.words_of(agent)
    }

    fn focus_input(self) {
        if let Some(input) = self.input.try_get_untracked().flatten() {
            focus(&input);
        }
    }
}

#[component]
pub fn Tokens(chat: Chat) -> impl IntoView {
    move || {
        let usage = chat.usage.get();
        let text = format::spent(usage, None)?;
        Some(
            view! { <small class="whole" data-test="tokens" title=format::breakdown(usage)>{text}</small> },
        )
    }
}

/// Whether the run can still be mended, which it cannot once the user has applied or discarded the result.
pub fn is_open(run: &RunView) -> bool {
    !run.driven_elsewhere && !run.has_applied && run.result != ResultState::Discarded
}
