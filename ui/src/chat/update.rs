//! The way on from a result that no longer fits the folder.

use convene_protocol::{Error, FolderError, command::RunUpdate};
use leptos::prelude::*;

use super::Chat;
use crate::{bridge::call, components::Button, operation::Operation, words::language};

pub fn is_conflict(operation: Operation) -> bool {
    matches!(
        *operation.error.read(),
        Some(Error::Folder(
            FolderError::Conflict { .. } | FolderError::Unresolved { .. }
        ))
    )
}

/// Shown once `operation` has been refused for a conflict.
#[component]
pub fn BringUpToDate(chat: Chat, operation: Operation) -> impl IntoView {
    let can_update = chat.part(|run| run.can_update);
    let update = move || {
        let request = RunUpdate {
            run: chat.run_id(),
            language: language(),
        };
        chat.following.set(true);
        operation.run(async move {
            call(request).await?;
            chat.shipping.try_set(false);
            chat.leave_changes();
            Ok(())
        });
    };
    view! {
        <Show when=move || can_update.get() && is_conflict(operation)>
            <div class="actions">
                <small class="grow">{t!("changes.update_text")}</small>
                <Button label=t!("changes.update") test="bring-up-to-date" class="primary" on_press=update />
            </div>
        </Show>
    }
}
