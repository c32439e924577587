//! The proof of the user's own uncommitted changes, which takes no model.

use std::time::Duration;

use convene_protocol::{ChatId, ProofVerdict, Timestamp, Verification, command::ChatVerify};
use leptos::prelude::*;

use crate::{
    bridge::call,
    chat::{changed_files, judged_checks},
    components::{Button, Dialog, Icon, Note, Problem, once},
    format,
    operation::Operation,
    proof,
    status::Tone,
};

/// A verification, which goes on while its dialog is closed.
#[derive(Clone, Copy)]
pub struct Verifier {
    chat: StoredValue<ChatId>,
    open: RwSignal<bool>,
    verifying: Operation,
    began: StoredValue<Timestamp>,
    found: RwSignal<Option<Verification>>,
    /// It ended while the dialog was closed.
    is_unseen: RwSignal<bool>,
}

impl Verifier {
    pub fn new(chat: ChatId) -> Self {
        Self {
            chat: StoredValue::new(chat),
            open: RwSignal::default(),
            verifying: Operation::default(),
            began: StoredValue::default(),
            found: RwSignal::default(),
            is_unseen: RwSignal::default(),
        }
    }

    fn start(self) {
        if self.verifying.busy.get_untracked() {
            return;
        }
        let chat = self.chat.get_value();
        self.began.set_value(format::now());
        self.found.set(None);
        self.verifying.run(async move {
            let found = call(ChatVerify { chat }).await;
            let is_closed = self.open.try_get_untracked() == Some(false);
            self.is_unseen.try_set(is_closed);
            self.found.try_set(Some(found?));
            Ok(())
        });
    }

    /// What the user has seen may be of files that they have edited since, so it is not shown again.
    pub fn show(self) {
        if !self.is_unseen.get_untracked() {
            self.start();
        }
        self.is_unseen.set(false);
        self.open.set(true);
    }

    pub fn button(self) -> impl IntoView {
        let icon = move || match (self.verifying.busy.get(), self.is_unseen.get()) {
            (true, _) => Icon::Spinner,
            (false, true) => Icon::Bell,
            (false, false) => Icon::Shield,
        };
        view! {
            <button
                type="button"
                class="quiet verify"
                data-test="verify"
                title=t!("changes.verify")
                aria-label=t!("changes.verify")
                on:click=once(move || self.show())
            >
                {move || icon().view()}
                <span>{t!("changes.verify_short")}</span>
            </button>
        }
    }

    pub fn dialog(self) -> impl IntoView {
        let Operation { busy, error, .. } = self.verifying;
        view! {
            <Dialog open=self.open title=t!("changes.verify") test="verification" class="large">
                <div class="stack tight" role="status">
                    <Show when=move || busy.get()>
                        <Waiting began=self.began.get_value() />
                    </Show>
                    {move || self.found.read().as_ref().map(conclusion)}
                </div>
                {move || self.found.get().map(evidence)}
                <Problem error />
                <div class="row loose">
                    <small class="grow">{t!("changes.verify_text")}</small>
                    <Button
                        label=t!("changes.verify_again")
                        test="verify-again"
                        on_press=move || self.start()
                        // A disabled button would drop the focus.
                        attr:aria-disabled=move || busy.get().to_string()
                    />
                </div>
            </Dialog>
        }
    }
}

#[component]
fn Waiting(began: Timestamp) -> impl IntoView {
    let now = RwSignal::new(format::now());
    match set_interval_with_handle(move || now.set(format::now()), Duration::from_secs(1)) {
        Ok(ticking) => on_cleanup(move || ticking.clear()),
        Err(error) => leptos::logging::error!("cannot follow the time: {error:?}"),
    }
    view! {
        <div class="row" data-test="verifying">
            <span class="live">{Icon::Spinner.view()}</span>
            <span class="grow">{t!("changes.verifying")}</span>
            <small class="whole" aria-hidden="true">
                {move || format::wait(now.get().saturating_sub(began) / 1000)}
            </small>
        </div>
    }
}

fn conclusion(found: &Verification) -> AnyView {
    let (proof, verdict) = (&found.proof, found.verdict());
    let only_known_fail = verdict != proof.verdict();
    let known = only_known_fail.then(|| {
        view! { <Note tone=Tone::Warn test="only-known">{t!("changes.verify_known")}</Note> }
    });
    if found.files.is_empty() && verdict != ProofVerdict::Failed {
        return view! {
            <Note tone=Tone::Neutral test="nothing-to-verify">{t!("changes.verify_nothing")}</Note>
        }
        .into_any();
    }
    let grounds = proof::grounds(proof);
    (proof::verdict_line(proof, verdict), grounds, known).into_any()
}

fn evidence(found: Verification) -> impl IntoView {
    view! {
        <section class="seen" data-test="evidence">
            {changed_files(found.files)}
            {judged_checks(found.checks, Some(&found.proof))}
            {proof::remarks(&found.proof, true)}
        </section>
    }
}
