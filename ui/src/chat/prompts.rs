//! What the run needs from the user now, at the end of the log.

use convene_protocol::{
    Need, Phase, Reach, ResultState, RunView, TaskState, TaskView, Timestamp,
    command::{RunConverge, RunPlanRepair, RunResume},
};
use leptos::prelude::*;

use super::{
    Chat,
    access::AccessQuestion,
    halted::Halted,
    inquiry::Questions,
    is_open,
    known_failures::{self, KnownFailures, offers_repair},
    permission::Permission,
    stuck::StuckTask,
};
use crate::{
    bridge::call,
    components::{Button, Form, Note, Problem, Submit, TextField, TextKind, afresh, each, points},
    format,
    operation::Operation,
    proof,
    status::Tone,
    words::{language, words},
};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Prompt {
    Converge,
    Resume,
    Budget,
    Access { cause: String, wanted: Vec<Reach> },
    Retry,
    Reset { at: Timestamp },
    Repair,
}

fn prompt(run: &RunView) -> Option<Prompt> {
    match &run.status.need {
        _ if run.driven_elsewhere => None,
        Some(Need::Converge) => Some(Prompt::Converge),
        Some(Need::Resume) => Some(Prompt::Resume),
        Some(Need::Budget) => Some(Prompt::Budget),
        Some(Need::Access { error, wanted }) => Some(Prompt::Access {
            cause: words().error(error),
            wanted: wanted.clone(),
        }),
        Some(Need::Retry { .. }) => Some(Prompt::Retry),
        Some(Need::Reset { at, .. }) => Some(Prompt::Reset { at: *at }),
        // The repair of known failures is offered beside excusing them.
        Some(Need::Permission) | None
            if offers_repair(run) && proof::fails_a_check(run.proof.as_ref()) =>
        {
            Some(Prompt::Repair)
        }
        Some(Need::Approval | Need::Permission | Need::Answer) | None => None,
    }
}

fn stuck_tasks(run: &RunView) -> Vec<TaskView> {
    let stuck = |task: &&TaskView| {
        matches!(
            task.state,
            TaskState::Failed | TaskState::Partial | TaskState::Blocked
        )
    };
    run.tasks
        .iter()
        .filter(stuck)
        .filter(|_| is_open(run))
        .cloned()
        .collect()
}

#[component]
pub fn Prompts(chat: Chat) -> impl IntoView {
    let requests = chat.part(|run| {
        let requests = run.requests.iter().cloned();
        requests
            .filter(|request| !request.action.is_about_work() || is_open(run))
            .collect::<Vec<_>>()
    });
    let inquiries = chat.part(|run| run.inquiries.clone());
    // What was written for a question that has been answered, here or elsewhere, is no draft.
    let asked = chat.part(|run| Some(Vec::from_iter(run.inquiries.iter().map(|it| it.id.clone()))));
    Effect::new(move || {
        if let Some(asked) = asked.get() {
            let answers = chat.unsent.get_value().answers;
            answers
                .write()
                .retain(|(inquiry, _), _| asked.contains(inquiry));
        }
    });
    let stuck = chat.part(stuck_tasks);
    let prompt = chat.part(prompt);
    // Where there is a result, its bar has them.
    let known = chat.part(|run| match run.result {
        ResultState::None if run.status.outcome.is_some() && is_open(run) => {
            known_failures::of_result(run)
        }
        _ => Vec::new(),
    });
    // A plan's card has them while it waits.
    let open_questions =
        chat.part(
            |run| match run.status.phase == Phase::Discuss && run.status.outcome.is_some() {
                true => run.context.open_questions.clone(),
                false => Vec::new(),
            },
        );
    let elsewhere = chat.part(|run| run.driven_elsewhere);
    let resume = move |operation: Operation| {
        operation.send(RunResume {
            run: chat.run_id(),
            budget_tokens: None,
        })
    };
    let ask = move |prompt| {
        Some(match prompt? {
            Prompt::Budget => view! { <MoreBudget chat /> }.into_any(),
            Prompt::Access { cause, wanted } => {
                view! { <AccessQuestion chat cause wanted /> }.into_any()
            }
            Prompt::Converge => question(
                (t!("chat.converge_title"), t!("chat.converge_text")),
                (t!("chat.converge"), "converge"),
                move |operation| operation.send(RunConverge { run: chat.run_id() }),
            ),
            Prompt::Resume => question(
                (t!("chat.resume_title"), t!("chat.resume_text")),
                (t!("chat.resume"), "resume"),
                resume,
            ),
            Prompt::Retry => view! { <Halted chat /> }.into_any(),
            Prompt::Reset { at } => question(
                (
                    t!("chat.reset_title"),
                    t!("chat.reset_text", time = format::clock(at)),
                ),
                (t!("chat.try_now"), "try-now"),
                resume,
            ),
            Prompt::Repair => question(
                (t!("chat.repair_title"), t!("chat.repair_text")),
                (t!("chat.repair"), "plan-repair"),
                move |operation| {
                    operation.send(RunPlanRepair {
                        run: chat.run_id(),
                        language: language(),
                    })
                },
            ),
        })
    };
    view! {
        {each(stuck, |task| task.task.id.clone(), move |task| view! { <StuckTask chat task /> })}
        <For each=move || requests.get() key=|request| request.id.clone() let:request>
            <Permission chat request />
        </For>
        <For each=move || inquiries.get() key=|inquiry| inquiry.id.clone() let:inquiry>
            <Questions chat inquiry />
        </For>
        <Show when=move || !open_questions.read().is_empty()>
            <div class="inset indented" data-test="open-questions">
                {move || points(t!("teams.open_questions"), &open_questions.read())}
            </div>
        </Show>
        {afresh(move || prompt.get(), ask)}
        <Show when=move || !known.read().is_empty()>
            <div class="card stack indented"><KnownFailures chat failures=known open=true /></div>
        </Show>
        <Show when=move || elsewhere.get()>
            <Note tone=Tone::Neutral test="elsewhere">{t!("chat.elsewhere")}</Note>
        </Show>
    }
}

fn question(
    (title, text): (String, String),
    (label, test): (String, &'static str),
    act: impl Fn(Operation) + 'static,
) -> AnyView {
    let operation = Operation::default();
    view! {
        <section class="card ask stack indented" data-test="prompt">
            <div class="row loose">
                <div class="grow lines" role="status">
                    <b>{title}</b>
                    <span class="muted typed">{text}</span>
                </div>
                <Button label test
                    class="primary"
                    disabled=operation.busy
                    on_press=move || act(operation)
                />
            </div>
            <Problem error=operation.error />
        </section>
    }
    .into_any()
}

#[component]
fn MoreBudget(chat: Chat) -> impl IntoView {
    let (spent, budget) = chat
        .part(|run| (run.usage.counted(), run.budget_tokens.unwrap_or_default()))
        .get();
    let more = RwSignal::new(spent.max(budget).saturating_mul(2).to_string());
    let title = t!(
        "chat.budget_title",
        spent = format::amount(spent),
        budget = format::amount(budget)
    );
    let resuming = Operation::default();
    let resume = move || {
        let (run, budget) = (chat.run_id(), format::limit(&more.read()));
        resuming.run(async move {
            call(RunResume {
                run,
                budget_tokens: budget?,
            })
            .await
        });
    };
    view! {
        <section class="card ask indented">
            <Form test="budget" operation=resuming on_submit=resume>
                <b role="status">{title}</b>
                <div class="row bottom">
                    <div class="grow">
                        <TextField
                            name="budget_tokens"
                            label=t!("chat.new_budget")
                            value=more
                            kind=TextKind::Number
                        />
                    </div>
                    <Submit
                        label=t!("chat.raise_budget")
                        test="raise-budget"
                        disabled=resuming.busy
                    />
                </div>
                <Problem error=resuming.error />
            </Form>
        </section>
    }
}
