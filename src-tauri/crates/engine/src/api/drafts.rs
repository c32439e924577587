//! What the user has written and not yet sent.

use convene_protocol::{
    ChatDraft, Result,
    command::{ChatDraftSave, GetChatDraft},
};

use crate::Engine;

impl Engine {
    pub async fn chat_draft(&self, GetChatDraft { chat }: GetChatDraft) -> Result<ChatDraft> {
        self.data.store.draft(&chat)
    }

    pub async fn chat_draft_save(&self, request: ChatDraftSave) -> Result<()> {
        let ChatDraftSave {
            chat,
            mut writing,
            files,
        } = request;
        convene_process::user_env::load().await;
        let secrets = self.keys.secrets()?;
        let comments = writing.comments.iter_mut().map(|it| &mut it.text);
        let answers = writing.answers.iter_mut().map(|it| &mut it.words);
        for text in comments.chain(answers).chain([&mut writing.message]) {
            secrets.redact(text);
        }
        self.data
            .store
            .save_draft(&chat, &writing, files.as_deref())
    }
}
