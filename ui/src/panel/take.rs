//! Trying the result, keeping it as a branch, or applying the chosen files.

use std::collections::HashSet;

use convene_protocol::command::{FolderOpen, RunApply, RunBranch, RunCheckout};
use leptos::prelude::*;

use super::comments;
use crate::{
    bridge::call,
    chat::{BringUpToDate, Chat},
    components::{
        Button, Dialog, Entry, Form, Note, OtherBranch, Problem, Submit, TextField, once,
    },
    operation::Operation,
    status::Tone,
};

#[component]
pub fn Take(chat: Chat, left_out: RwSignal<HashSet<String>>) -> impl IntoView {
    let total = chat.part(|run| run.changes.len());
    let chosen = chat.part(move |run| {
        let paths = run.changes.iter().map(|file| file.path.clone());
        paths
            .filter(|path| !left_out.read().contains(path))
            .collect::<Vec<_>>()
    });
    let acting = Operation::default();
    let apply = move |on_branch| {
        let paths = Some(chosen.get()).filter(|paths| paths.len() < total.get());
        let request = RunApply {
            run: chat.run_id(),
            paths,
            on_branch,
        };
        acting.run(async move {
            call(request).await?;
            chat.leave_changes();
            Ok(())
        });
    };
    let try_it = move || {
        let run = chat.run_id();
        acting.run(async move {
            let folder = call(RunCheckout { run }).await?;
            call(FolderOpen { folder }).await
        });
    };
    let (branching, branched) = (RwSignal::new(false), RwSignal::new(None));
    view! {
        <Problem error=acting.error />
        <OtherBranch operation=acting again=move |branch| apply(Some(branch)) />
        <BringUpToDate chat operation=acting />
        {move || branched.get().map(|name: String| view! {
            <Note tone=Tone::Neutral test="branched">{t!("changes.branched", name = name)}</Note>
        })}
        <div class="actions">
            <Button
                label=t!("changes.open_result")
                test="open-result"
                disabled=acting.busy
                on_press=try_it
            />
            <Button
                label=t!("changes.branch")
                test="keep-branch"
                on_press=move || branching.set(true)
            />
            <span class="grow" />
            <button
                class:primary=move || comments::of(chat).read().is_empty()
                data-test="apply-chosen"
                disabled=move || acting.busy.get() || chosen.read().is_empty()
                on:click=once(move || apply(None))
            >
                {move || t!("changes.apply_chosen", count = chosen.read().len())}
            </button>
        </div>
        <Dialog open=branching title=t!("changes.branch") test="branch-dialog">
            <BranchForm chat open=branching branched />
        </Dialog>
    }
}

#[component]
fn BranchForm(
    chat: Chat,
    open: RwSignal<bool>,
    branched: RwSignal<Option<String>>,
) -> impl IntoView {
    let name = RwSignal::new("convene/result".to_owned());
    let saving = Operation::default();
    let save = move || {
        let (run, name) = (chat.run_id(), name.read().trim().to_owned());
        saving.run(async move {
            call(RunBranch {
                run,
                name: name.clone(),
            })
            .await?;
            branched.try_set(Some(name));
            open.try_set(false);
            Ok(())
        });
    };
    view! {
        <Form test="branch-form" operation=saving on_submit=save>
            <TextField
                name="branch"
                label=t!("changes.branch_name")
                hint=t!("changes.branch_hint")
                value=name
                entry=Entry::Code
            />
            <Problem error=saving.error />
            <div class="actions">
                <Button label=t!("common.cancel") test="cancel" on_press=move || open.set(false) />
                <Submit
                    label=t!("changes.create_branch")
                    test="create-branch"
                    disabled=saving.busy
                />
            </div>
        </Form>
    }
}
