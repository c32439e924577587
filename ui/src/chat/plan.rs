//! The plan that the user approves.

use convene_protocol::{
    Boost, Draft, Plan, RunId, Sandbox, Task,
    command::{RunApprove, RunDecline},
};
use leptos::prelude::*;

use super::{
    Chat, Graph,
    baseline::{self, Baseline, Gaps, Standing},
    checks::checks,
    terms::scope,
};
use crate::{
    app::App,
    components::{Button, Fold, Icon, Markdown, Note, Problem, bullets, codes, points},
    operation::Operation,
    status::Tone,
    words::{list, named, words},
};

#[component]
pub fn PlanCard(chat: Chat, run: RunId, draft: Draft) -> impl IntoView {
    let Draft { revision, plan } = draft;
    let title = StoredValue::new(t!("plan.title", count = plan.tasks.len()));
    let plan = StoredValue::new(plan);
    let awaits = chat.part(move |latest| {
        chat.can_act()
            && latest.id == run
            && latest
                .draft
                .as_ref()
                .is_some_and(|draft| draft.revision == revision)
    });
    let open_questions = chat.part(|run| run.context.open_questions.clone());
    let past = move || {
        view! {
            <div class="card plan" data-test="past-plan">
                <Fold test="show-plan" open=!chat.can_act() summary=move || view! { <b>{title.get_value()}</b> }>
                    <PlanBody chat plan=plan.get_value() awaits=false />
                </Fold>
            </div>
        }
    };
    view! {
        <Show when=move || awaits.get() fallback=past>
            <div class="card ask plan stack" data-test="plan">
                <div class="row wrap">
                    <b class="grow">{title.get_value()}</b>
                    <small>{t!("plan.nothing_changed")}</small>
                </div>
                <PlanBody chat plan=plan.get_value() awaits=true />
                <Show when=move || !open_questions.read().is_empty()>
                    <Note tone=Tone::Warn test="open-questions">
                        <b>{t!("teams.open_questions")}</b>
                        {move || bullets(&open_questions.read())}
                    </Note>
                </Show>
                <Baseline chat />
                <Confinement />
                <Outsiders chat />
                <Approval chat revision />
            </div>
        </Show>
    }
}

/// How the checks stand is known only of the plan that `awaits` approval.
#[component]
fn PlanBody(chat: Chat, plan: Plan, awaits: bool) -> impl IntoView {
    let Plan {
        tasks,
        off_limits,
        dissent,
        setup,
        criteria,
    } = plan;
    let changers = tasks.iter().filter(|task| !task.changes_tests.is_empty());
    let changed_tests = changers.map(|task| {
        view! {
            <div class="fact" data-test="changes-tests">
                <span class="warn">{Icon::Alert.view()}</span>
                <span class="whole">{t!("plan.task_changes_tests", task = task.id)}</span>
                {codes(&task.changes_tests)}
            </div>
        }
    });
    let changed_tests = changed_tests.collect_view();
    let race = |task: &Task| {
        let names = list(task.race.iter().map(|agent| chat.name(agent)));
        view! {
            <div class="fact" data-test="race-cost">
                <span class="warn">{Icon::Info.view()}</span>
                <span>{t!("plan.raced", task = task.id, names = names)} " " {words().race_cost(task.race.len())}</span>
            </div>
        }
    };
    let races = tasks
        .iter()
        .filter(|task| !task.race.is_empty())
        .map(race)
        .collect_view();
    view! {
        <div class="stack">
            <Graph tasks=tasks.clone() />
            <div class="tasks" role="table" aria-label=t!("teams.tasks")>
                <div class="task-row head" role="row">
                    <span role="columnheader"><span class="visually-hidden">{t!("plan.id")}</span></span>
                    <span role="columnheader">{t!("plan.task")}</span>
                    <span role="columnheader">{t!("plan.owner")}</span>
                    <span role="columnheader">{t!("plan.writes")}</span>
                    <span role="columnheader">{t!("plan.checks")}</span>
                </div>
                {tasks.into_iter().map(|task| view! { <TaskRow chat task awaits /> }).collect_view()}
            </div>
            <div class="caveats">{awaits.then(|| view! { <Gaps chat /> })} {changed_tests} {races}</div>
            {planned_criteria(chat, criteria)}
            {(!dissent.is_empty()).then(|| view! {
                <Note tone=Tone::Warn test="dissent">
                    <b>{t!("plan.dissent")}</b>
                    {bullets(&dissent)}
                </Note>
            })}
            {setup.map(|command| view! {
                <div class="term" data-test="plan-setup">
                    <small>{t!("plan.setup")}</small>
                    {codes(&[command])}
                </div>
            })}
            {(!off_limits.is_empty()).then(|| view! {
                <div class="term" data-test="off-limits">
                    <small>{t!("plan.off_limits")}</small>
                    {codes(&off_limits)}
                </div>
            })}
        </div>
    }
}

#[component]
fn TaskRow(chat: Chat, task: Task, awaits: bool) -> impl IntoView {
    let Task {
        id,
        title,
        agent,
        brief,
        writes,
        after,
        checks: commands,
        boost,
        race,
        ..
    } = task;
    let open = RwSignal::new(false);
    let has_scope = !writes.is_empty();
    let may_write = match has_scope {
        true => scope(&writes),
        false => view! { <small>{t!("plan.read_only")}</small> }.into_any(),
    };
    let check = |command: &String| {
        let command = command.clone();
        view! {
            <span class="lines">
                <code>{command.clone()}</code>
                {awaits.then(|| view! { <Standing chat command writes=has_scope /> })}
            </span>
        }
    };
    let checked_by = match commands.as_slice() {
        [] => view! { <small class:warn=has_scope>{t!("plan.no_checks")}</small> }.into_any(),
        all => {
            view! { <span class="codes">{all.iter().map(check).collect_view()}</span> }.into_any()
        }
    };
    let results = chat.part(move |run| match awaits {
        true => baseline::results_of(run, &commands),
        false => Vec::new(),
    });
    view! {
        <div class="task-row" role="row" data-test="plan-task" data-task=id.to_string()>
            <span class="muted" role="cell">{id.to_string()}</span>
            <span class="task-title" role="cell">
                <button
                    class="summary"
                    data-test="show-brief"
                    title=t!("plan.brief")
                    aria-expanded=move || open.get().to_string()
                    on:click=move |_| open.update(|open| *open = !*open)
                >
                    <span>{title}</span>
                </button>
                {(!after.is_empty()).then(|| view! {
                    <small>{t!("plan.after_tasks", tasks = list(after))}</small>
                })}
            </span>
            <span role="cell" data-label=t!("plan.owner")>
                {list(race.iter().chain(race.is_empty().then_some(&agent)).map(|it| chat.name(it)))}
                {boost.map(|boost| view! {
                    <small class="boost" data-test="boost">{boosted(boost)}</small>
                })}
            </span>
            <span role="cell" data-label=t!("plan.writes")>{may_write}</span>
            <span role="cell" data-label=t!("plan.checks")>{checked_by}</span>
            <Show when=move || open.get()>
                <div class="inset brief" role="cell" data-test="brief">
                    <Markdown text=brief.clone() />
                    {move || checks(results.get())}
                </div>
            </Show>
        </div>
    }
}

pub fn boosted(boost: Boost) -> String {
    match boost {
        Boost::Model => t!("plan.stronger_model"),
        Boost::Effort => t!("plan.more_effort"),
    }
}

/// What the commands that are being approved can reach.
#[component]
fn Confinement() -> impl IntoView {
    let app = App::get();
    move || {
        let sandbox = app.machine.read().as_ref()?.sandbox;
        let name = named("settings.sandbox_", sandbox);
        Some(match sandbox {
            Sandbox::None => view! {
                <Note tone=Tone::Warn test="sandbox">
                    <b>{name}</b>
                    <p>{t!("plan.unconfined")}</p>
                </Note>
            }
            .into_any(),
            Sandbox::RestrictedToken => view! {
                <Note tone=Tone::Warn test="sandbox">
                    <b>{name}</b>
                    <p>{t!("plan.writes_confined")}</p>
                </Note>
            }
            .into_any(),
            Sandbox::Bubblewrap | Sandbox::Landlock | Sandbox::Seatbelt => view! {
                <div class="fact muted" data-test="sandbox">
                    {Icon::Check.view()}
                    {name}
                </div>
            }
            .into_any(),
        })
    }
}

/// Those that have no task count too: they review, recover and sum up.
#[component]
fn Outsiders(chat: Chat) -> impl IntoView {
    let (app, members) = (App::get(), chat.part(|run| run.members.clone()));
    let names = Memo::new(move |_| {
        let (sandbox, members) = (app.sandbox(), members.read());
        let outside = members
            .iter()
            .filter(|member| member.is_unconfined(sandbox));
        list(outside.map(|member| &member.name))
    });
    view! {
        <Show when=move || !names.read().is_empty()>
            <Note tone=Tone::Warn test="unconfined">
                <b>{move || t!("plan.outside", names = names.get())}</b>
                <p>{t!("agents.unconfined_text")}</p>
            </Note>
        </Show>
    }
}

#[component]
fn Approval(chat: Chat, revision: u32) -> impl IntoView {
    let approving = Operation::default();
    let approve = move || {
        approving.send(RunApprove {
            run: chat.run_id(),
            revision,
        })
    };
    view! {
        <Problem error=approving.error />
        <div class="actions">
            <Button
                label=t!("plan.drop")
                test="drop-plan"
                class="quiet"
                disabled=approving.busy
                on_press=move || approving.send(RunDecline { run: chat.run_id() })
            />
            <span class="grow" />
            <Button
                label=t!("common.edit")
                test="edit-plan"
                on_press=move || chat.editing_plan.set(true)
            />
            <Button
                label=t!("plan.ask_for_changes")
                test="ask-for-changes"
                on_press=move || chat.focus_input()
            />
            <Button
                label=t!("plan.approve")
                test="approve"
                class="primary"
                disabled=approving.busy
                on_press=approve
            />
        </div>
    }
}

fn planned_criteria(chat: Chat, criteria: Vec<String>) -> Option<impl IntoView> {
    let tester = chat.part(|run| run.tester.clone());
    let how = move || match tester.get() {
        Some(tester) => words().format("proof.tested_by", &[("name", &chat.name(&tester))]),
        None => words().text("proof.no_tester"),
    };
    (!criteria.is_empty()).then(|| {
        view! {
            <div class="inset stack tight" data-test="plan-criteria">
                {points(words().text("proof.criteria"), &criteria)}
                <small>{how}</small>
            </div>
        }
    })
}
