//! Following open pull requests, and having the team answer their feedback.

use std::time::Duration;

use convene_flow::{
    ResultAction,
    shipment::{Shipment, material},
};
use convene_forge::{Forge, Git};
use convene_i18n::in_english;
use convene_protocol::{
    AppError, ChatId, FeedbackSource, ForgeError, Result, RunId,
    command::{ChatAnswerPull, ChatRefreshPull},
};

use crate::{Engine, locks::Lockable, now};

impl Engine {
    /// Reads each open one, again and again with this pause. It never returns.
    pub async fn follow_pulls(&self, pause: Duration) {
        loop {
            if let Err(error) = self.read_due_pulls().await {
                tracing::warn!(?error, "the open pull requests were not all read");
            }
            tokio::time::sleep(pause).await;
        }
    }

    async fn read_due_pulls(&self) -> Result<()> {
        let mut outcomes = Vec::new();
        for chat in self.store().followed_chats()? {
            outcomes.push(self.chat_refresh_pull(ChatRefreshPull { chat }).await);
        }
        outcomes.into_iter().collect()
    }

    /// What keeps it from being read is stored as its problem. During a rate limit nothing is asked.
    pub async fn chat_refresh_pull(&self, ChatRefreshPull { chat }: ChatRefreshPull) -> Result<()> {
        let known = self.shipment(&chat)?.filter(|it| it.is_due(now()));
        let Some((number, known)) = known.and_then(|it| Some((it.open_pull()?.number, it))) else {
            return Ok(());
        };
        let answer = async { Ok(self.forge_of(&chat, &known).await?.pull(number).await?) }.await;
        let _held = self.locks.hold(Lockable::Shipment(chat.clone())).await;
        // After a push meanwhile, the answer is about an earlier commit.
        if let Some(before) = self.shipment(&chat)?.filter(|it| it.pushed == known.pushed) {
            let mut shipment = before.clone();
            shipment.heard(answer, now());
            if shipment != before {
                self.save_shipment(&chat, &shipment)?;
            }
        }
        Ok(())
    }

    pub async fn chat_answer_pull(&self, request: ChatAnswerPull) -> Result<RunId> {
        let ChatAnswerPull { chat, language } = request;
        let _held = self.locks.hold(Lockable::Shipment(chat.clone())).await;
        let mut shipment = self.shipment(&chat)?.ok_or(AppError::NoFeedback)?;
        let feedback = shipment.to_answer();
        let pull = shipment.open_pull().filter(|_| !feedback.is_empty());
        let number = pull.ok_or(AppError::NoFeedback)?.number;
        let mut texts = Vec::new();
        for item in &feedback {
            let mut log = None;
            if let FeedbackSource::Check { job: Some(job), .. } = item.source {
                let read = async { Ok(self.forge_of(&chat, &shipment).await?.log(job).await?) };
                log = Some(read.await.unwrap_or_else(|error: convene_protocol::Error| {
                    format!("It could not be read. {}", in_english(error))
                }));
            }
            texts.push(material::feedback(item, log.as_deref()));
        }
        let words = (self.translations)(language);
        let latest = self.runs.latest_in(&chat)?.ok_or(AppError::NotNow)?;
        let task = latest
            .read(|run| run.answer_task(words.text("requests.answer_title"), &shipment, &texts))?;
        let action = ResultAction::Answer {
            task: task.ok_or(AppError::NobodyWrites)?.into(),
            shipped: shipment.result.clone(),
        };
        let text = words.format("requests.answer", &[("number", &number)]);
        let run = self.send_action(&chat, text, action).await?;
        shipment.give(&feedback);
        self.save_shipment(&chat, &shipment).map(|()| run)
    }

    pub(super) fn shipment(&self, chat: &ChatId) -> Result<Option<Shipment>> {
        self.store().shipment(chat)
    }

    /// Gives a conversation's branch and pull request to the one that it was rewound into.
    pub(super) fn hand_shipment_on(&self, from: &ChatId, to: &ChatId) -> Result<()> {
        self.store().move_shipment(from, to)?;
        let Some(mut shipment) = self.shipment(to)? else {
            return Ok(());
        };
        shipment.is_rewound = true;
        self.save_shipment(to, &shipment)
    }

    /// Does nothing if the conversation's pull request has nothing by that key.
    pub(super) async fn dismiss_on_pull(&self, chat: &ChatId, key: &str) -> Result<()> {
        let _held = self.locks.hold(Lockable::Shipment(chat.clone())).await;
        let Some(mut shipment) = self.shipment(chat)? else {
            return Ok(());
        };
        match shipment.dismiss(key) {
            true => self.save_shipment(chat, &shipment),
            false => Ok(()),
        }
    }

    async fn forge_of(&self, chat: &ChatId, shipment: &Shipment) -> Result<Forge> {
        let folder = self.data.chat(chat)?.folder.ok_or(AppError::NotNow)?;
        let remote = shipment.remote().ok_or(ForgeError::NoRemote)?;
        let forge = Forge::of(&Git::at(folder.as_ref()), remote).await?;
        let host = remote.to_owned();
        Ok(forge.ok_or(ForgeError::NoTool { host })?)
    }
}
