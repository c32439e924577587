//! What the user has written and not yet sent.

use convene_protocol::{
    ChatDraft, Result,
    command::{ChatDraftSave, GetChatDraft},
};

use crate::Engine;

impl Engine {
    pub async fn chat_draft(&self, GetChatDraft { chat }: GetChatDraft) -> Result<ChatDraft> {
        self.store().draft(&chat)
    }

    pub async fn chat_draft_save(&self, request: ChatDraftSave) -> Result<()> {
        let (mut writing, files) = (request.writing, request.files.as_deref());
        convene_process::user_env::load().await;
        let secrets = self.keys.secrets()?;
        let comments = writing.comments.iter_mut().map(|it| &mut it.text);
        let answers = writing.answers.iter_mut().map(|it| &mut it.words);
        for text in comments.chain(answers).chain([&mut writing.message]) {
            secrets.redact(text);
        }
        self.store().save_draft(&request.chat, &writing, files)
    }
}
