//! A task that did not succeed, and what the user can do about it.

use convene_protocol::{Remedy, TaskState, TaskView, Verdict, command::RunRemedy};
use leptos::prelude::*;

use super::{
    Chat,
    recovery::{account, is_unfinished},
    report::disbelief,
    suggestions::Suggestions,
    terms::Rescue,
};
use crate::{
    components::{Button, Problem, Select},
    format,
    operation::Operation,
    status,
    words::{list, named, words},
};

/// Why a task did not succeed: the app's reason, or else its agent's.
fn cause(task: &TaskView) -> Option<String> {
    if let Some(error) = &task.error {
        return Some(words().error(error));
    }
    let checked = task.reports.last()?;
    match &checked.verdict {
        Verdict::SentBack { fault } | Verdict::Failed { fault } => Some(disbelief(fault).text),
        Verdict::TestWanted => Some(t!("reports.test_wanted")),
        Verdict::MovedUp => Some(t!("reports.moved_up")),
        Verdict::Accepted { .. } => Some(format::caption([
            Some(named("reports.said_", checked.report.status)),
            checked.report.result.first().cloned(),
        ])),
    }
}

#[component]
pub fn StuckTask(chat: Chat, task: Memo<TaskView>) -> impl IntoView {
    let first = task.get().task;
    let held_up = chat.part(move |run| {
        let tasks = run.tasks.iter().map(|view| &view.task);
        let later = tasks.filter(|later| later.after.contains(&task.read().task.id));
        later.map(|later| later.id.clone()).collect::<Vec<_>>()
    });
    let holds_up = move || {
        let tasks = held_up.get();
        (!tasks.is_empty()).then(|| t!("chat.holds_up", tasks = list(tasks)))
    };
    let about = move || {
        let task = task.read();
        format::caption([cause(&task).filter(|_| !is_unfinished(&task)), holds_up()])
    };
    let mending = Operation::default();
    let mend = move |remedy| {
        mending.send(RunRemedy {
            run: chat.run_id(),
            task: task.get().task.id,
            remedy,
        })
    };
    let others = chat.part(move |run| {
        let task = &task.read().task;
        let able = run
            .members
            .iter()
            .filter(|member| member.may_own_tasks && (member.can_write || task.writes.is_empty()));
        let mut others: Vec<_> = able.filter(|member| member.handle != task.agent).collect();
        // The first is the one offered, and the controller has other work.
        others.sort_by_key(|member| member.handle == run.controller);
        others
            .into_iter()
            .map(|member| (member.handle.to_string(), member.name.clone()))
            .collect::<Vec<_>>()
    });
    // An outside agent brings its own tools. Each new report may call for others.
    let wants_tools = chat.part(move |run| {
        let task = task.read();
        let mut members = run.members.iter();
        let member = members.find(|member| member.handle == task.task.agent)?;
        (task.state == TaskState::Blocked && !member.outside)
            .then(|| (run.id.clone(), member.id.clone(), task.reports.len()))
    });
    let picked = RwSignal::new(None);
    let chosen = move || {
        picked
            .get()
            .or_else(|| Some(others.read().first()?.0.clone()))
            .unwrap_or_default()
    };
    view! {
        <section
            class="card ask stack indented"
            data-test="stuck-task"
            data-task=first.id.to_string()
        >
            <div class="row">
                <b class="grow">
                    <span class="muted">{first.id.to_string()}</span>
                    " "
                    {first.title}
                </b>
                {move || status::of_task(&task.read()).tag()}
            </div>
            {move || is_unfinished(&task.read()).then(|| account(task.get()))}
            {move || format::filled(&about()).map(|about| view! { <p class="muted typed">{about}</p> })}
            <For each=move || wants_tools.get() key=Clone::clone let:((_, agent, _))>
                <Suggestions chat task=task.get_untracked().task.id agent mending />
            </For>
            <Rescue chat task mending />
            <Problem error=mending.error />
            <div class="actions">
                <Show when=move || !others.read().is_empty()>
                    <Select
                        name="assignee"
                        label=t!("chat.assignee")
                        choices=move || others.get()
                        chosen
                        on_choose=move |handle| picked.set(Some(handle))
                    />
                    <Button
                        label=t!("chat.reassign")
                        test="reassign"
                        disabled=mending.busy
                        on_press=move || mend(Remedy::Reassign { agent: chosen().into() })
                    />
                </Show>
                <span class="grow" />
                <Button
                    label=t!("chat.skip")
                    test="skip"
                    disabled=mending.busy
                    on_press=move || mend(Remedy::Skip)
                />
                <Button
                    label=t!("chat.retry")
                    test="retry"
                    class="primary"
                    disabled=mending.busy
                    on_press=move || mend(Remedy::Retry)
                />
            </div>
        </section>
    }
}
