use leptos::{ev::KeyboardEvent, html, prelude::*};

use super::{Button, Icon, IconButton, Ime, Problem, fields::Unsaved};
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
    let (unsaved, asking) = (Unsaved(RwSignal::new(false)), RwSignal::new(false));
    // Escape and the cross ask before they drop what was filled in. A second try is the answer.
    let may_close = move || {
        let asks = unsaved.0.get_untracked() && !asking.get_untracked();
        asking.set(asks);
        !asks
    };
    let guard_escape = move |key: KeyboardEvent| {
        let is_own = event_target::<web_sys::Element>(&key)
            .closest("dialog")
            .ok()
            .flatten()
            .as_ref()
            == dialog.get_untracked().as_ref().map(AsRef::as_ref);
        if key.key() == "Escape"
            && is_own
            && !key.default_prevented()
            && (ime.owns(&key) || !may_close())
        {
            key.prevent_default();
        }
    };
    let question = move || {
        view! {
            <div class="note warn unsaved" role="alert" data-test="unsaved">
                <span class="grow">{t!("common.unsaved_title")}</span>
                <Button label=t!("common.keep_editing") test="keep-editing" on_press=move || asking.set(false) />
                <Button label=t!("common.discard_changes") test="discard-changes" on_press=move || open.set(false) />
            </div>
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
            provide_context(unsaved);
            unsaved.set(false);
            asking.set(false);
            view! {
                <div class="dialog-body" data-test=test>
                    <h1>{title.clone()}</h1>
                    <Show when=move || asking.get()>{question()}</Show>
                    {untrack(|| children())}
                    <IconButton
                        icon=Icon::Close
                        label=t!("common.close")
                        test="close"
                        on_press=move || if may_close() { open.set(false) }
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
            on:input:capture=move |_| asking.set(false)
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
