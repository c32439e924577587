//! A task's scope, checks and tests: as they are, as they would be, and as the user edits them.

use convene_protocol::{Remedy, TaskId, TaskView, Terms, command::RunRemedy};
use leptos::prelude::*;

use super::Chat;
use crate::{
    bridge::call,
    components::{Button, Dialog, Form, Problem, Submit, TextArea, TextKind, codes},
    format,
    operation::Operation,
};

fn labelled(terms: &Terms) -> [(String, &[String]); 3] {
    [
        (t!("plan.writes"), &terms.writes),
        (t!("plan.checks"), &terms.checks),
        (t!("plan.changes_tests"), &terms.changes_tests),
    ]
}

/// The files that a task may write.
pub fn scope(writes: &[String]) -> AnyView {
    match writes.iter().any(|it| matches!(it.as_str(), "**" | "**/*")) {
        true => view! { <span>{t!("plan.any_file")}</span> }.into_any(),
        false => codes(writes).into_any(),
    }
}

pub fn terms(terms: &Terms) -> impl IntoView + use<> {
    let term = |(at, (label, items)): (usize, (String, &[String]))| {
        let shown = if at == 0 {
            scope(items)
        } else {
            codes(items).into_any()
        };
        (!items.is_empty())
            .then(|| view! { <div class="term"><small>{label}</small> {shown}</div> })
    };
    labelled(terms)
        .into_iter()
        .enumerate()
        .map(term)
        .collect_view()
}

/// The terms that differ, each with what it keeps, loses and gains.
pub fn amendment(from: &Terms, to: &Terms) -> impl IntoView + use<> {
    let pairs = labelled(from).into_iter().zip(labelled(to));
    let rows = pairs.filter(|(from, to)| from.1 != to.1);
    let rows = rows.map(|((label, from), (_, to))| {
        let old = from.iter().map(|item| match to.contains(item) {
            true => view! { <code class="muted">{item.clone()}</code> }.into_any(),
            false => view! { <del>"− " <code>{item.clone()}</code></del> }.into_any(),
        });
        let new = to.iter().filter(|item| !from.contains(item));
        let new = new.map(|item| view! { <ins>"+ " <code>{item.clone()}</code></ins> });
        view! {
            <small>{label}</small>
            <div class="lines">{old.collect_view()} {new.collect_view()}</div>
        }
    });
    view! { <div class="amendment" data-test="amendment">{rows.collect_view()}</div> }
}

#[derive(Clone, Copy)]
pub struct TermsFields {
    writes: RwSignal<String>,
    checks: RwSignal<String>,
    changes_tests: RwSignal<String>,
}

impl TermsFields {
    pub fn new(terms: &Terms) -> Self {
        Self {
            writes: RwSignal::new(terms.writes.join("\n")),
            checks: RwSignal::new(terms.checks.join("\n")),
            changes_tests: RwSignal::new(terms.changes_tests.join("\n")),
        }
    }

    pub fn read(self) -> Terms {
        Terms {
            writes: format::lines(&self.writes.read()),
            checks: format::lines(&self.checks.read()),
            changes_tests: format::lines(&self.changes_tests.read()),
        }
    }

    pub fn view(self) -> impl IntoView {
        view! {
            <div class="pair">
                <TextArea
                    name="writes"
                    label=t!("plan.writes")
                    placeholder=t!("plan.writes_placeholder")
                    value=self.writes
                    kind=TextKind::Code
                />
                <TextArea
                    name="checks"
                    label=t!("plan.checks")
                    placeholder=t!("plan.checks_placeholder")
                    value=self.checks
                    kind=TextKind::Code
                />
            </div>
            <TextArea
                name="changes_tests"
                label=t!("plan.changes_tests")
                placeholder=t!("plan.changes_tests_placeholder")
                value=self.changes_tests
                kind=TextKind::Code
                rows=1
            />
        }
    }
}

/// The ways to keep the work of a task that has not succeeded.
#[component]
pub fn Rescue(chat: Chat, task: Memo<TaskView>, mending: Operation) -> impl IntoView {
    let id = move || task.read().task.id.clone();
    let edit = move || {
        chat.amended_task.set_value(id());
        chat.editing_terms.set(true);
    };
    let take = move || {
        mending.send(RunRemedy {
            run: chat.run_id(),
            task: id(),
            remedy: Remedy::Take,
        })
    };
    view! {
        <div class="row wrap">
            <Button label=t!("chat.edit_terms") test="edit-terms" class="small" on_press=edit />
            <Show when=move || task.read().can_be_taken>
                <Button
                    label=t!("chat.take")
                    test="take"
                    class="small"
                    disabled=mending.busy
                    on_press=take
                    attr:title=t!("chat.take_hint")
                />
            </Show>
        </div>
    }
}

/// The editor of a task's terms, which is outside the task's cards, since those come and go as the run moves.
#[component]
pub fn TermsEditor(chat: Chat) -> impl IntoView {
    let form = move || {
        let (run, id) = (chat.run.read_untracked(), chat.amended_task.get_value());
        let task = &run.as_ref()?.tasks.iter().find(|it| it.task.id == id)?.task;
        let (title, terms) = (task.title.clone(), task.terms());
        Some(view! { <TermsForm chat id title terms /> })
    };
    view! {
        <Dialog open=chat.editing_terms title=t!("chat.edit_terms") test="terms-editor" class="large">
            {form()}
        </Dialog>
    }
}

#[component]
fn TermsForm(chat: Chat, id: TaskId, title: String, terms: Terms) -> impl IntoView {
    let (fields, name) = (TermsFields::new(&terms), id.to_string());
    let (run, saving) = (chat.run_id(), Operation::default());
    let save = move || {
        let request = RunRemedy {
            run: run.clone(),
            task: id.clone(),
            remedy: Remedy::Amend {
                terms: fields.read(),
            },
        };
        saving.run(async move {
            call(request).await?;
            chat.editing_terms.try_set(false);
            chat.following.try_set(true);
            Ok(())
        });
    };
    view! {
        <Form test="terms-form" operation=saving on_submit=save>
            <div class="lines">
                <b><span class="muted">{name}</span> " " {title}</b>
                <small>{t!("chat.edit_terms_text")}</small>
            </div>
            {fields.view()}
            <Problem error=saving.error />
            <div class="actions">
                <Button
                    label=t!("common.cancel")
                    test="cancel"
                    on_press=move || chat.editing_terms.set(false)
                />
                <Submit label=t!("common.save") test="save-terms" disabled=saving.busy />
            </div>
        </Form>
    }
}
