//! What providers, gateways and MCP servers have in common: a form to test and save, and a row.

use convene_protocol::{Result, command::Command};
use leptos::prelude::*;

use crate::{
    app::App,
    bridge::call,
    components::{Button, Icon, Problem, Submit},
    operation::Operation,
};

/// The testing and saving of a dialog's form, whose test is the command `T`.
pub struct Connecting<T: Command> {
    open: RwSignal<bool>,
    testing: Operation,
    pub saving: Operation,
    tested: RwSignal<Option<(T, T::Reply)>>,
}

impl<T: Command> Clone for Connecting<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Command> Copy for Connecting<T> {}

impl<T> Connecting<T>
where
    T: Command<Reply: Clone + Send + Sync> + Clone + PartialEq + Send + Sync + 'static,
{
    pub fn new(open: RwSignal<bool>) -> Self {
        Self {
            open,
            testing: Operation::default(),
            saving: Operation::default(),
            tested: RwSignal::new(None),
        }
    }

    pub fn test(self, request: Result<T>) {
        self.tested.set(None);
        self.saving.error.set(None);
        self.testing.run(async move {
            let request = request?;
            let reply = call(request.clone()).await?;
            self.tested.try_set(Some((request, reply)));
            Ok(())
        });
    }

    /// The test's reply, while the form still says what was tested.
    pub fn reply(self, request: &T) -> Option<T::Reply> {
        let (tested, reply) = self.tested.get()?;
        (tested == *request).then_some(reply)
    }

    pub fn save<S: Command + 'static>(
        self,
        app: App,
        request: Result<S>,
        then: impl FnOnce(S::Reply) + 'static,
    ) {
        self.testing.error.set(None);
        self.saving.run(async move {
            let saved = app.change(request?).await?;
            if self.open.try_set(false).is_none() {
                then(saved);
            }
            Ok(())
        });
    }

    /// The form's errors and buttons, with the `data-test` of Test and of Save.
    pub fn actions(
        self,
        [test, save]: [&'static str; 2],
        on_test: impl Fn() + 'static,
    ) -> impl IntoView {
        let (testing, saving) = (self.testing, self.saving);
        view! {
            <Problem error=testing.error />
            <Problem error=saving.error />
            <div class="actions">
                <Button label=t!("settings.test") test disabled=testing.busy on_press=on_test />
                <span class="grow muted">
                    {move || testing.busy.get().then(|| Icon::Spinner.view())}
                </span>
                <Button
                    label=t!("common.cancel")
                    test="cancel"
                    on_press=move || self.open.set(false)
                />
                <Submit label=t!("common.save") test=save disabled=saving.busy />
            </div>
        }
    }
}

/// One that is saved. `tests` are the `data-test` of Edit and of Delete.
#[component]
pub fn ConnectionRow(
    name: Signal<String>,
    about: Signal<String>,
    editing: RwSignal<bool>,
    deleting: RwSignal<bool>,
    tests: [&'static str; 2],
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    let [edit, delete] = tests;
    view! {
        <div class="row">
            <div class="grow lines">
                <b class="clip">{name}</b>
                <small class="clip" title=about>{about}</small>
            </div>
            {children.map(|children| children())}
            <Button label=t!("common.edit") test=edit on_press=move || editing.set(true) />
            <Button
                label=t!("common.delete")
                test=delete
                class="danger"
                on_press=move || deleting.set(true)
            />
        </div>
    }
}
