//! Points out the other conversations that change the same files.

use convene_protocol::{Change, Overlap, command::ChatOverlaps};
use leptos::prelude::*;

use super::Chat;
use crate::{
    app::Page,
    bridge::call,
    components::{Button, Note, Problem},
    format,
    status::Tone,
    updates::watch,
    words::list,
};

/// The most files that are named for one conversation. The rest are counted.
const MOST_NAMED: usize = 3;

#[component]
pub fn Overlaps(chat: Chat) -> impl IntoView {
    let (read, id) = (RwSignal::new(Vec::new()), chat.id());
    let error = watch(
        |change| *change == Change::Workspace,
        async move || {
            read.try_set(call(ChatOverlaps { chat: id.clone() }).await?);
            Ok(())
        },
    );
    let overlaps = Memo::new(move |_| read.get());
    let note = move |Overlap {
                         chat: other,
                         title,
                         paths,
                     }| {
        let more = Some(paths.len().saturating_sub(MOST_NAMED)).filter(|more| *more > 0);
        let more = more.map(|count| t!("common.more_items", count = count));
        let paths = list(paths.into_iter().take(MOST_NAMED).chain(more));
        let title = convene_protocol::text::clip(&format::title(&title), 40);
        view! {
            <Note tone=Tone::Warn test="overlap">
                <div class="row">
                    <span class="grow typed">{t!("chat.overlap", title = title, paths = paths)}</span>
                    <Button
                        label=t!("chat.open_other")
                        test="open-overlap"
                        class="small"
                        on_press=move || chat.app.go(Page::Chat(other.clone()))
                    />
                </div>
            </Note>
        }
    };
    view! {
        <Problem error />
        <div class="overlaps">{move || overlaps.get().into_iter().map(note).collect_view()}</div>
    }
}
