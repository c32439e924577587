//! The form that takes a result to a branch and a pull request.

use convene_protocol::{
    Error, ForgeError, PullState, Push, RunId, ShipDraft, ShipOrder,
    command::{ChatRefreshPull, LinkOpen, RunShip, RunShipDraft},
};
use leptos::prelude::*;

use super::{BringUpToDate, Chat, edits::TakeEdits};
use crate::{
    bridge::call,
    components::{
        Button, Dialog, Field, Fold, Form, Icon, Note, OtherBranch, Problem, Select, Switch,
        TextArea, TextField, TextKind, once,
    },
    operation::Operation,
    status::Tone,
    words::{language, list},
};

#[component]
pub fn ShipDialog(chat: Chat) -> impl IntoView {
    let content = move || {
        let pull = ChatRefreshPull { chat: chat.id() };
        let request = RunShipDraft {
            run: chat.run_id(),
            language: language(),
        };
        // The texts are about this run, whatever follows it meanwhile.
        let run = StoredValue::new(request.run.clone());
        let draft = LocalResource::new(move || {
            let (pull, request) = (pull.clone(), request.clone());
            // A pull request that has been merged meanwhile takes no more commits.
            async move { call(pull).await.and(call(request).await) }
        });
        move || match draft.get() {
            None => view! { <p>{Icon::Spinner.view()}</p> }.into_any(),
            Some(Err(error)) => view! { <Problem error=Some(error) /> }.into_any(),
            Some(Ok(draft)) => view! { <ShipForm chat run draft /> }.into_any(),
        }
    };
    view! { <Dialog open=chat.shipping title=t!("ship.title") test="ship-dialog" class="large">{content()}</Dialog> }
}

#[component]
fn ShipForm(chat: Chat, run: StoredValue<RunId>, draft: ShipDraft) -> impl IntoView {
    let ShipDraft {
        branch,
        message,
        remotes,
        text,
        secrets,
        left_behind,
    } = draft;
    let [branch, message, text] = [branch, message, text].map(RwSignal::new);
    let remote = RwSignal::new(remotes.first().cloned());
    let remotes = StoredValue::new(remotes);
    let base = RwSignal::new(remote.get_untracked().map(|it| it.base).unwrap_or_default());
    let (with_secrets, shipping) = (RwSignal::new(false), Operation::default());
    let open_pull = Memo::new(move |_| {
        let pull = chat
            .shipment
            .get()
            .filter(|it| it.branch == branch.read().trim())?
            .pull?;
        (pull.state == PullState::Open).then_some(pull.number)
    });
    let (on_branch, last) = (StoredValue::new(None), StoredValue::new(None));
    let ship = move |pushes: bool, text: Option<String>| {
        let wants_pull = text.is_some();
        last.set_value(text.clone());
        let push = remote.get().filter(|_| pushes).map(|it| Push {
            remote: it.name,
            base: base.get(),
            with_secrets: with_secrets.get(),
            on_branch: on_branch.get_value(),
            text,
        });
        let request = RunShip {
            run: run.get_value(),
            order: ShipOrder {
                branch: branch.get(),
                message: message.get(),
                push,
            },
        };
        shipping.run(async move {
            let shipped = call(request).await?;
            chat.shipping.try_set(false);
            chat.leave_changes();
            match shipped
                .compare
                .filter(|_| wants_pull && shipped.pull.is_none())
            {
                Some(url) => call(LinkOpen { url }).await,
                None => Ok(()),
            }
        });
    };
    let choose = move |name: String| {
        let chosen = remotes.get_value().into_iter().find(|it| it.name == name);
        base.set(
            chosen
                .as_ref()
                .map(|it| it.base.clone())
                .unwrap_or_default(),
        );
        remote.set(chosen);
    };
    let own_commits = move || {
        let remote = remote
            .get()
            .filter(|it| it.own_commits > 0 && it.base == *base.read())?;
        Some(
            view! { <Note tone=Tone::Warn test="own-commits">{t!("ship.own_commits", count = remote.own_commits)}</Note> },
        )
    };
    let has_remote = remote.get_untracked().is_some();
    // A push is also refused for what the user's own commits add.
    let secrets = Memo::new(
        move |known: Option<&Vec<String>>| match shipping.error.get() {
            Some(Error::Forge(ForgeError::Secrets { paths })) => paths,
            _ => known.unwrap_or(&secrets).clone(),
        },
    );
    let secrets = move || {
        (has_remote && !secrets.read().is_empty()).then(|| {
            view! { <Switch name="with_secrets" label=t!("ship.with_secrets") hint=t!("changes.new_secrets", paths = list(secrets.get())) value=with_secrets /> }
        })
    };
    let left_behind = (!left_behind.is_empty()).then(|| view! { <Note tone=Tone::Warn test="left-behind">{t!("ship.left_behind", paths = list(left_behind))}</Note> });
    let again = move |branch| {
        on_branch.set_value(Some(branch));
        ship(true, last.get_value());
    };
    let text_label = move || {
        if open_pull.get().is_some() {
            t!("ship.comment")
        } else {
            t!("ship.text")
        }
    };
    view! {
        // Enter in a field must not publish anything.
        <Form test="ship-form" operation=shipping on_submit=|| ()>
            <TextField name="branch" label=t!("changes.branch_name") hint=t!("changes.branch_hint") value=branch kind=TextKind::Code />
            <TextArea name="commit_message" label=t!("ship.message") hint=t!("ship.message_hint") value=message kind=TextKind::Code rows=4 />
            <Show when=move || has_remote fallback=|| view! { <Note tone=Tone::Neutral test="no-remote">{t!("ship.no_remote")}</Note> }>
                <Show when=move || open_pull.get().is_none()>
                    <div class="ship-target">
                        <Field label=t!("ship.remote")>
                            <Select
                                name="remote"
                                choices=move || remotes.get_value().into_iter().map(|it| (it.name.clone(), it.name)).collect()
                                chosen=move || remote.get().map(|it| it.name).unwrap_or_default()
                                on_choose=choose
                            />
                        </Field>
                        <TextField name="base" label=t!("ship.base") value=base kind=TextKind::Code />
                    </div>
                </Show>
                {own_commits}
                <Fold test="show-pull-text" summary=move || text_label>
                    <TextArea name="pull_text" label=t!("ship.markdown") value=text kind=TextKind::Code rows=10 />
                </Fold>
            </Show>
            {left_behind}
            {secrets}
            <div class="footer">
                <Problem error=shipping.error />
                <OtherBranch operation=shipping again />
                <TakeEdits chat operation=shipping />
                <BringUpToDate chat operation=shipping />
                <div class="actions">
                    <Button label=t!("ship.commit_only") test="create-branch" disabled=shipping.busy on_press=move || ship(false, None) />
                    <Show when=move || has_remote>
                        <Button label=t!("ship.push_only") test="push" disabled=shipping.busy on_press=move || ship(true, None) />
                        <button
                            type="button"
                            class="primary"
                            data-test="open-pull"
                            disabled=move || shipping.busy.get()
                            on:click=once(move || ship(true, Some(text.get())))
                        >
                            {move || open_pull.get().map_or_else(|| t!("ship.open_pull"), |number| t!("ship.push_to", number = number))}
                        </button>
                    </Show>
                </div>
            </div>
        </Form>
    }
}
