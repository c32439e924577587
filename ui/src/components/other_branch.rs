use convene_protocol::{Error, FolderError};
use leptos::prelude::*;

use super::Button;
use crate::operation::Operation;

/// Offers to do again what was refused because the folder is on another branch.
#[component]
pub fn OtherBranch(
    operation: Operation,
    /// Gets the branch that the user has agreed to.
    again: impl Fn(String) + Copy + Send + Sync + 'static,
) -> impl IntoView {
    move || {
        let Some(Error::Folder(FolderError::OtherBranch { now, .. })) = operation.error.get()
        else {
            return None;
        };
        let label = t!("changes.on_branch", branch = now);
        Some(view! {
            <div class="actions">
                <Button label test="on-branch" on_press=move || again(now.clone()) />
            </div>
        })
    }
}
