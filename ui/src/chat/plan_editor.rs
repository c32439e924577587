//! The user's own edit of the plan. The engine judges whether it is valid.

use convene_protocol::{
    AppError, Boost, Draft, Error, Handle, MemberView, Plan, Task, TaskId, Terms,
    command::RunEditPlan,
};
use leptos::prelude::*;
use strum::IntoEnumIterator;

use super::{Chat, plan::boosted, terms::TermsFields};
use crate::{
    bridge::call,
    components::{
        Button, Dialog, Field, Form, Icon, IconButton, Problem, Select, Submit, TextArea,
        TextField, TextKind, Unsaved, variant,
    },
    format,
    operation::Operation,
    words::id_of,
    words::words,
};

#[derive(Clone, Copy)]
struct TaskFields {
    id: StoredValue<TaskId>,
    title: RwSignal<String>,
    agent: RwSignal<Handle>,
    brief: RwSignal<String>,
    terms: TermsFields,
    after: RwSignal<Vec<TaskId>>,
    boost: RwSignal<Option<Boost>>,
    /// Those who attempt it beside its `agent`.
    rivals: RwSignal<Vec<Handle>>,
}

impl TaskFields {
    fn new(task: Task) -> Self {
        Self {
            terms: TermsFields::new(&task.terms()),
            rivals: RwSignal::new(
                task.race
                    .iter()
                    .filter(|it| **it != task.agent)
                    .cloned()
                    .collect(),
            ),
            id: StoredValue::new(task.id),
            title: RwSignal::new(task.title),
            agent: RwSignal::new(task.agent),
            brief: RwSignal::new(task.brief),
            after: RwSignal::new(task.after),
            boost: RwSignal::new(task.boost),
        }
    }

    fn id(&self) -> TaskId {
        self.id.get_value()
    }

    fn read(&self) -> Task {
        let Terms {
            writes,
            checks,
            changes_tests,
        } = self.terms.read();
        Task {
            id: self.id(),
            title: self.title.read().trim().to_owned(),
            agent: self.agent.get(),
            brief: self.brief.get(),
            writes,
            after: self.after.get(),
            checks,
            changes_tests,
            boost: self.boost.get(),
            race: [self.agent.get()]
                .into_iter()
                .chain(self.rivals.get())
                .collect(),
        }
    }
}

/// The plan's editor. It is outside the plan's card, so that a new draft does not take the typing away.
#[component]
pub fn PlanEditor(chat: Chat) -> impl IntoView {
    let state = chat.part(|run| Some((run.draft.clone()?, run.members.clone())));
    view! {
        <Dialog open=chat.editing_plan title=t!("plan.edit_title") test="plan-editor" class="large">
            {state.get_untracked().map(|(draft, members)| view! {
                <PlanForm chat draft members />
            })}
        </Dialog>
    }
}

#[component]
fn PlanForm(chat: Chat, draft: Draft, members: Vec<MemberView>) -> impl IntoView {
    let Draft { revision, plan } = draft;
    let owners = members.into_iter().filter(|member| member.may_own_tasks);
    let members = StoredValue::new(Vec::from_iter(owners));
    let tasks = RwSignal::new(
        plan.tasks
            .into_iter()
            .map(TaskFields::new)
            .collect::<Vec<_>>(),
    );
    let off_limits = RwSignal::new(plan.off_limits.join("\n"));
    let setup = RwSignal::new(plan.setup.unwrap_or_default());
    let dissent = RwSignal::new(plan.dissent.join("\n"));
    let criteria = RwSignal::new(plan.criteria.join("\n"));

    let owner = StoredValue::new(Owner::current().unwrap_or_default());
    let add = move || {
        let mut ids = (1..).map(|number| TaskId::from(format!("T-{number}")));
        let id = ids.find(|id| tasks.read().iter().all(|task| task.id() != *id));
        let members = members.read_value();
        let writer = members.iter().min_by_key(|member| !member.can_write);
        let task = Task {
            id: id.unwrap_or_default(),
            title: String::new(),
            agent: writer
                .map(|member| member.handle.clone())
                .unwrap_or_default(),
            brief: String::new(),
            writes: Vec::new(),
            after: Vec::new(),
            checks: Vec::new(),
            changes_tests: Vec::new(),
            boost: None,
            race: Vec::new(),
        };
        tasks
            .write()
            .push(owner.read_value().with(|| TaskFields::new(task)));
    };
    let unsaved = Unsaved::get();
    Effect::watch(
        move || tasks.track(),
        move |(), _, _| unsaved.set(true),
        false,
    );
    let saving = Operation::default();
    let revision = StoredValue::new(revision);
    let latest = chat.part(|run| run.draft.as_ref().map(|draft| draft.revision));
    let save = move || {
        // Once told that the plan has changed meanwhile, the user may still prefer their own.
        if let (Some(Error::App(AppError::PlanChanged)), Some(latest)) =
            (saving.error.get(), latest.get())
        {
            revision.set_value(latest);
        }
        let revision = revision.get_value();
        let plan = Plan {
            tasks: tasks.read().iter().map(TaskFields::read).collect(),
            off_limits: format::lines(&off_limits.read()),
            dissent: format::lines(&dissent.read()),
            criteria: format::lines(&criteria.read()),
            setup: format::filled(&setup.read()),
        };
        let request = RunEditPlan {
            run: chat.run_id(),
            revision,
            plan,
        };
        saving.run(async move {
            call(request).await?;
            chat.editing_plan.try_set(false);
            chat.following.try_set(true);
            Ok(())
        });
    };
    view! {
        <Form test="plan-form" operation=saving on_submit=save>
            <For each=move || tasks.get() key=TaskFields::id let:task>
                <TaskForm task tasks members />
            </For>
            <div>
                <Button label=t!("plan.add_task") test="add-task" icon=Icon::Plus on_press=add />
            </div>
            <TextArea
                name="criteria"
                label=words().text("proof.criteria")
                hint=t!("plan.criteria_hint")
                value=criteria
            />
            <TextArea
                name="off_limits"
                label=t!("plan.off_limits")
                hint=t!("teams.off_limits_hint")
                value=off_limits
                kind=TextKind::Code
            />
            <TextArea
                name="setup"
                label=t!("plan.setup")
                hint=t!("plan.setup_hint")
                value=setup
                kind=TextKind::Code
            />
            <TextArea
                name="dissent"
                label=t!("plan.dissent")
                hint=t!("common.one_per_line")
                value=dissent
            />
            <div class="footer">
                <Problem error=saving.error />
                <div class="actions">
                    <Button
                        label=t!("common.cancel")
                        test="cancel"
                        on_press=move || chat.editing_plan.set(false)
                    />
                    <Submit label=t!("plan.save") test="save-plan" disabled=saving.busy />
                </div>
            </div>
        </Form>
    }
}

#[component]
fn TaskForm(
    task: TaskFields,
    tasks: RwSignal<Vec<TaskFields>>,
    members: StoredValue<Vec<MemberView>>,
) -> impl IntoView {
    let place = move || {
        tasks
            .read()
            .iter()
            .position(|each| each.id() == task.id())
            .unwrap_or(0)
    };
    let raise = move || {
        let place = place();
        tasks.write().swap(place, place.saturating_sub(1));
    };
    let remove = move || {
        let mut tasks = tasks.write();
        tasks.retain(|each| each.id() != task.id());
        for other in tasks.iter() {
            other.after.write().retain(|id| *id != task.id());
        }
    };
    let owners = move || {
        let owner = |member: MemberView| {
            let limit = (!member.can_write).then(|| t!("plan.read_only"));
            (
                member.handle.to_string(),
                format::caption([Some(member.name), limit]),
            )
        };
        members.get_value().into_iter().map(owner).collect()
    };
    let boosts = || {
        let boosts = Boost::iter().map(|boost| (id_of(boost).to_owned(), boosted(boost)));
        [(String::new(), t!("plan.no_boost"))]
            .into_iter()
            .chain(boosts)
            .collect()
    };
    let others = move || {
        tasks
            .get()
            .into_iter()
            .filter(move |other| other.id() != task.id())
    };
    let predecessor = move |other: TaskFields| {
        let toggle = move |event| {
            let mut after = task.after.write();
            after.retain(|id| *id != other.id());
            after.extend(event_target_checked(&event).then(|| other.id()));
        };
        view! {
            <label class="row" title=move || other.title.get()>
                <input
                    type="checkbox"
                    name="after"
                    value=other.id().to_string()
                    prop:checked=move || task.after.read().contains(&other.id())
                    on:change=toggle
                />
                {other.id().to_string()}
            </label>
        }
    };
    let rivals = move || {
        Vec::from_iter(
            members
                .get_value()
                .into_iter()
                .filter(|it| it.can_write && it.handle != task.agent.get()),
        )
    };
    let rival = move |MemberView { handle, name, .. }| {
        let handle = StoredValue::new(handle);
        let toggle = move |event| {
            let mut rivals = task.rivals.write();
            rivals.retain(|it| *it != *handle.read_value());
            rivals.extend(event_target_checked(&event).then(|| handle.get_value()));
        };
        view! {
            <label class="row">
                <input
                    type="checkbox"
                    name="race"
                    value=handle.get_value().to_string()
                    prop:checked=move || task.rivals.read().contains(&handle.read_value())
                    on:change=toggle
                />
                {name}
            </label>
        }
    };
    view! {
        <fieldset
            class="inset stack"
            data-test="task-form"
            data-task=task.id().to_string()
            aria-label=task.id().to_string()
        >
            <div class="row bottom">
                <div class="grow">
                    <TextField
                        name="title"
                        label=task.id().to_string()
                        value=task.title
                        placeholder=t!("plan.task")
                    />
                </div>
                <Field label=t!("plan.owner")>
                    <Select
                        name="agent"
                        choices=owners
                        chosen=move || task.agent.get().to_string()
                        on_choose=move |handle| task.agent.set(handle.into())
                    />
                </Field>
                <IconButton
                    icon=Icon::Up
                    label=t!("plan.move_up")
                    test="move-task"
                    disabled=Signal::derive(move || place() == 0)
                    on_press=raise
                />
                <IconButton
                    icon=Icon::Close
                    label=t!("plan.remove_task")
                    test="remove-task"
                    on_press=remove
                />
            </div>
            <TextArea name="brief" label=t!("plan.brief") value=task.brief rows=3 />
            {task.terms.view()}
            <Field label=t!("plan.starts_with")>
                <Select
                    name="boost"
                    choices=boosts
                    chosen=move || task.boost.get().map(id_of).unwrap_or_default().to_owned()
                    on_choose=move |id| task.boost.set(variant(&id))
                />
            </Field>
            <Show when=move || { tasks.read().len() > 1 }>
                <div class="row wrap loose" role="group" aria-label=t!("plan.after")>
                    <span class="label">{t!("plan.after")}</span>
                    <For each=others key=TaskFields::id children=predecessor />
                </div>
            </Show>
            <Show when=move || !rivals().is_empty()>
                <div class="row wrap loose" role="group" aria-label=t!("plan.race_against")>
                    <span class="label">{t!("plan.race_against")}</span>
                    <For each=rivals key=|member| member.handle.clone() children=rival />
                </div>
            </Show>
        </fieldset>
    }
}
