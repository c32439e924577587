use leptos::{ev::KeyboardEvent, html, prelude::*};

use super::{Button, Icon, IconButton, Ime, Problem};
use crate::operation::Operation;

/// A modal form. Its content is drawn anew each time `open` turns true.
#[component]
pub fn Dialog(
    open: RwSignal<bool>,
    title: String,
    test: &'static str,
    #[prop(optional)] class: &'static str,
    children: ChildrenFn,
) -> impl IntoView {
    let dialog = NodeRef::<html::Dialog>::new();
    let ime = Ime::default();
    Effect::new(move || match (dialog.get(), open.get()) {
        (Some(dialog), true) if !dialog.open() => {
            if let Err(error) = dialog.show_modal() {
                leptos::logging::error!("cannot open a dialog: {error:?}");
            }
        }
        // Closing it, rather than removing it, gives the focus back to where it was.
        (Some(dialog), false) => dialog.close(),
        _ => {}
    });
    let guard_escape = move |key: KeyboardEvent| {
        if ime.owns(&key) && key.key() == "Escape" {
            key.prevent_default();
        }
    };
    // The event comes late, and by then the dialog may have been opened again.
    let closed = move |_| {
        if let Some(Some(dialog)) = dialog.try_get_untracked()
            && !dialog.open()
        {
            open.set(false);
        }
    };
    let label = title.clone();
    let content = move || {
        open.get().then(|| {
            view! {
                <div class="dialog-body" data-test=test>
                    <h1>{title.clone()}</h1>
                    {untrack(|| children())}
                    <IconButton
                        icon=Icon::Close
                        label=t!("common.close")
                        test="close"
                        on_press=move || open.set(false)
                    />
                </div>
            }
        })
    };
    view! {
        <dialog
            node_ref=dialog
            class=class
            aria-label=label
            on:close=closed
            on:keydown=guard_escape
            on:compositionend=move |_| ime.composition_ended()
        >
            {content}
        </dialog>
    }
}

/// Asks before something that cannot be taken back, and stays open if it fails.
#[component]
pub fn Confirm<F>(
    open: RwSignal<bool>,
    title: String,
    text: String,
    /// The label of the button that goes ahead.
    action: String,
    work: impl Fn() -> F + Copy + Send + Sync + 'static,
) -> impl IntoView
where
    F: Future<Output = convene_protocol::Result<()>> + 'static,
{
    let operation = Operation::default();
    let confirm = move || {
        let work = work();
        operation.run(async move {
            work.await?;
            open.try_set(false);
            Ok(())
        });
    };
    view! {
        <Dialog open title test="confirm-dialog">
            <p>{text.clone()}</p>
            <Problem error=operation.error />
            <div class="actions">
                <Button label=t!("common.cancel") test="cancel" on_press=move || open.set(false) />
                <Button
                    label=action.clone()
                    test="confirm"
                    class="danger solid"
                    disabled=operation.busy
                    on_press=confirm
                />
            </div>
        </Dialog>
    }
}
