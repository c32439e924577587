//! Offers to take back what changed in the user's folder during a turn.

use convene_protocol::{Error, FolderError, RunId, command::RunTakeBack};
use leptos::prelude::*;

use crate::{
    bridge::call,
    components::{Button, Problem},
    operation::Operation,
};

/// Nothing, for any other warning.
pub fn take_back(run: RunId, warning: Error) -> Option<impl IntoView> {
    let Error::Folder(FolderError::ChangedMeanwhile { after, .. }) = warning else {
        return None;
    };
    let request = StoredValue::new(RunTakeBack {
        run,
        after: Some(after),
    });
    let (taking, is_taken) = (Operation::default(), RwSignal::new(false));
    let take = move || {
        let request = request.get_value();
        taking.run(async move {
            call(request).await?;
            is_taken.try_set(true);
            Ok(())
        });
    };
    Some(view! {
        <div class="actions">
            <Show when=move || !is_taken.get() fallback=|| view! { <span role="status">{t!("chat.taken_back")}</span> }>
                <Button label=t!("chat.take_back") test="take-back" disabled=taking.busy on_press=take />
            </Show>
        </div>
        <Problem error=taking.error />
    })
}
