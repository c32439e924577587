use convene_protocol::{Need, Remedy, TaskState, TaskView, command::RunRemedy};
use leptos::prelude::*;

use super::{
    progress::{Progress, Shares},
    timeline::RunTimeline,
};
use crate::{
    chat::Entries,
    chat::{Chat, Graph, Report, Rescue, is_open, terms, tried},
    components::{Button, Face, Fold, Markdown, Problem, Spent, afresh, breakdown, each},
    format,
    operation::Operation,
    status,
    words::{id_of, list, words},
};

/// The timeline is read only while it is `shown`.
#[component]
pub fn Tasks(chat: Chat, #[prop(into)] shown: Signal<bool>) -> impl IntoView {
    let tasks = chat.part(|run| run.tasks.clone());
    let plan = chat.part(|run| Vec::from_iter(run.tasks.iter().map(|view| view.task.clone())));
    let states = chat.part(|run| {
        let states = run
            .tasks
            .iter()
            .map(|view| (view.task.id.clone(), view.state));
        states.collect()
    });
    let run = chat.part(move |run| shown.get().then(|| run.id.clone()));
    let none = move || {
        chat.can_act()
            .then(|| view! { <p class="empty">{t!("teams.no_tasks")}</p> })
    };
    view! {
        <Show when=move || !tasks.read().is_empty() fallback=none>
            <Progress chat />
            {move || view! { <Graph tasks=plan.get() states /> }}
            {each(tasks, |task| task.task.id.clone(), move |task| view! { <TaskCard chat task /> })}
        </Show>
        {afresh(move || run.get(), move |run| run.map(|run| view! { <RunTimeline chat run /> }))}
        <Shares chat />
    }
}

#[component]
fn TaskCard(chat: Chat, task: Memo<TaskView>) -> impl IntoView {
    let id = task.get().task.id.to_string();
    let about = move || {
        move || {
            let TaskView {
                task,
                started_at,
                ended_at,
                waited,
                ..
            } = task.get();
            let (agent, name) = chat.member(&task.agent);
            let about = format::caption([
                (!task.after.is_empty()).then(|| t!("plan.after_tasks", tasks = list(&task.after))),
                started_at
                    .zip(ended_at)
                    .map(|(start, end)| format::duration(end.saturating_sub(start + waited))),
            ]);
            view! {
                <Face agent name=name.clone() small=true />
                <span class="clip">{format::caption([Some(name), format::filled(&about)])}</span>
            }
        }
    };
    let terms = move || terms(&task.read().task.terms());
    let brief = Memo::new(move |_| task.get().task.brief);
    let usage = Memo::new(move |_| task.read().usage);
    let state = Memo::new(move |_| task.read().state);
    // A run that is out of budget or has failed goes on from its prompt in the chat.
    let can_steer = chat.part(move |run| {
        chat.can_act()
            && is_open(run)
            && !matches!(
                run.status.need,
                Some(Need::Access { .. } | Need::Budget | Need::Retry { .. } | Need::Reset { .. })
            )
    });
    let under_way =
        move || can_steer.get() && matches!(state.get(), TaskState::Running | TaskState::Stopped);
    let can_rescue = move || can_steer.get() && !state.get().succeeded();
    let steering = Operation::default();
    let racing = Memo::new(move |_| {
        let task = task.read();
        task.race
            .clone()
            .filter(|it| it.winner.is_none() && task.reports.is_empty())
    });
    let send = move |remedy| {
        steering.send(RunRemedy {
            run: chat.run_id(),
            task: task.get().task.id,
            remedy,
        })
    };
    let steer = move |state| match state {
        TaskState::Stopped => view! {
            <Button
                label=t!("chat.resume")
                test="resume-task"
                class="small"
                disabled=steering.busy
                on_press=move || send(Remedy::Retry)
            />
        }
        .into_any(),
        _ => view! {
            <Button
                label=t!("teams.stop_task")
                test="stop-task"
                class="small"
                disabled=steering.busy
                on_press=move || send(Remedy::Stop)
            />
        }
        .into_any(),
    };
    let latest = move |_| {
        task.get()
            .reports
            .pop()
            .map(|checked| view! { <Report chat checked /> })
    };
    view! {
        <div
            class="card member"
            data-test="task"
            data-task=id.clone()
            data-state=move || id_of(task.read().state)
        >
            <div class="row top">
                <b class="grow">
                    <span class="muted">{id.clone()}</span>
                    " "
                    {move || task.get().task.title}
                </b>
                {move || status::of_task(&task.read()).tag()}
            </div>
            {move || task.get().error.map(|error| view! {
                <small class="bad typed">{words().error(&error)}</small>
            })}
            {move || racing.get().map(|race| view! { <Entries chat race can_steer /> })}
            <Fold test="show-task" summary=about>
                <div class="stack tight">
                    <Markdown text=brief />
                    {terms}
                    <Show when=can_rescue><Rescue chat task mending=steering /></Show>
                    {afresh(move || task.read().reports.len(), latest)}
                    {move || tried(&task.read().recoveries)}
                    {move || breakdown(usage.get())}
                </div>
            </Fold>
            <Show when=move || { usage.read().total() > 0 || under_way() }>
                <div class="row figures">
                    <Spent usage />
                    {move || under_way().then(|| steer(state.get()))}
                </div>
            </Show>
            <Problem error=steering.error />
        </div>
    }
}
