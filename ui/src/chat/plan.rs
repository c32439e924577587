//! The plan that the user approves.

use convene_protocol::{
    Boost, CheckResult, Draft, Plan, RunId, Sandbox, Task,
    command::{RunApprove, RunDecline},
};
use leptos::prelude::*;

use super::{Chat, Graph, checks::checks};
use crate::{
    app::App,
    components::{Button, Fold, Icon, Markdown, Note, Problem, bullets, codes},
    operation::Operation,
    status::Tone,
    words::{list, named},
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
    let past = move || {
        view! {
            <div class="card plan" data-test="past-plan">
                <Fold test="show-plan" open=!chat.can_act() summary=move || view! { <b>{title.get_value()}</b> }>
                    <PlanBody chat plan=plan.get_value() />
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
                <PlanBody chat plan=plan.get_value() />
                <Baseline chat />
                <Confinement />
                <Outsiders chat />
                <Approval chat revision />
            </div>
        </Show>
    }
}

#[component]
fn PlanBody(chat: Chat, plan: Plan) -> impl IntoView {
    let Plan {
        tasks,
        off_limits,
        dissent,
    } = plan;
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
                {tasks.into_iter().map(|task| view! { <TaskRow chat task /> }).collect_view()}
            </div>
            {(!dissent.is_empty()).then(|| view! {
                <Note tone=Tone::Warn test="dissent">
                    <b>{t!("plan.dissent")}</b>
                    {bullets(&dissent)}
                </Note>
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
fn TaskRow(chat: Chat, task: Task) -> impl IntoView {
    let Task {
        id,
        title,
        agent,
        brief,
        writes,
        after,
        checks,
        boost,
    } = task;
    let open = RwSignal::new(false);
    let or_say = |items: &[String], none: String| match items {
        [] => view! { <small>{none}</small> }.into_any(),
        items => codes(items).into_any(),
    };
    view! {
        <div class="task-row" role="row" data-test="plan-task" data-task=id.to_string()>
            <span class="muted" role="cell">{id.to_string()}</span>
            <span role="cell">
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
                {chat.name(&agent)}
                {boost.map(|boost| view! {
                    <small class="boost" data-test="boost">{boosted(boost)}</small>
                })}
            </span>
            <span role="cell" data-label=t!("plan.writes")>
                {or_say(&writes, t!("plan.read_only"))}
            </span>
            <span role="cell" data-label=t!("plan.checks")>
                {or_say(&checks, t!("plan.no_checks"))}
            </span>
            <Show when=move || open.get()>
                <div class="inset brief" role="cell" data-test="brief">
                    <Markdown text=brief.clone() />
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

/// The team's checks, as they stand before any work.
#[component]
fn Baseline(chat: Chat) -> impl IntoView {
    let state = chat.part(|run| (run.team_checks.clone(), run.baseline.clone()));
    move || {
        let (commands, baseline) = state.get();
        let broken = baseline
            .iter()
            .flatten()
            .any(|result: &CheckResult| !result.passed());
        let results = match baseline {
            _ if commands.is_empty() => view! {
                <div class="fact" data-test="no-team-checks">
                    <span class="warn">{Icon::Alert.view()}</span>
                    {t!("plan.no_team_checks")}
                </div>
            }
            .into_any(),
            Some(results) if results.is_empty() => view! {
                <div class="fact" data-test="baseline-not-run">
                    <span class="warn">{Icon::Alert.view()}</span>
                    {t!("plan.baseline_not_run")}
                </div>
            }
            .into_any(),
            Some(results) => checks(results, false).into_any(),
            None => {
                view! { <div class="fact muted">{Icon::Spinner.view()} {codes(&commands)}</div> }
                    .into_any()
            }
        };
        let label = if commands.is_empty() {
            t!("plan.team_checks")
        } else {
            t!("plan.baseline")
        };
        view! {
            <div class="term" data-test="baseline">
                <small>{label}</small>
                <div class="grow">{results}</div>
            </div>
            {broken.then(|| view! {
                <Note tone=Tone::Warn test="baseline-failed">{t!("plan.baseline_failed")}</Note>
            })}
        }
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
            Sandbox::Bubblewrap | Sandbox::Seatbelt => view! {
                <div class="fact muted" data-test="sandbox">
                    <span class="ok">{Icon::Check.view()}</span>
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
    let names = chat.part(|run| {
        let outside = run.members.iter().filter(|member| member.outside);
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
