//! One evaluation: how it stands, and what the user can do about that.

use convene_protocol::{
    Error, Eval, EvalState,
    command::{AccessSet, EvalDelete, EvalStop},
};
use leptos::prelude::*;

use super::{
    results::{Cases, name, scores},
    start::{StartForm, go_on},
};
use crate::{
    bridge::call,
    components::{Button, Confirm, Icon, IconButton, Note, Problem, codes, meter},
    format,
    operation::Operation,
    status::{Status, Tone},
    words,
};

#[component]
pub fn EvalCard(eval: Memo<Eval>) -> impl IntoView {
    let (acting, deleting) = (Operation::default(), RwSignal::new(false));
    let state = Memo::new(move |_| eval.read().state.clone());
    let id = move || eval.read_untracked().id.clone();
    let title = {
        let eval = eval.read_untracked();
        let teams = eval.entrants.iter().filter(|it| it.member_of.is_none());
        words::list(teams.map(|it| &it.name))
    };
    let is_idle = move || !state.read().is_at_work();
    let awaits_budget = move || eval.with(|it| it.search.is_over && it.cost.attempts_left > 0);
    let halted = move || match state.get() {
        EvalState::Halted { error } => Some(view! { <Halted eval error /> }),
        _ => None,
    };
    let unconfined = words::list(&eval.read_untracked().unconfined);
    let unconfined = format::filled(&unconfined).map(|names| {
        view! { <Note tone=Tone::Warn test="unconfined">{t!("eval.unconfined", names = names)}</Note> }
    });
    view! {
        <section class="card stack" data-test="eval" aria-label=title.clone()>
            <div class="row">
                <h2 class="name clip">{title.clone()}</h2>
                <span class="whole" role="status">{move || status(&state.read()).tag()}</span>
                <small class="grow clip">{format::clock(eval.read_untracked().created_at)}</small>
                <Show when=move || !is_idle()>
                    <Button label=t!("eval.stop") test="stop-eval" class="small" on_press=move || acting.send(EvalStop { id: id() }) />
                </Show>
                <Show when=move || is_idle() && !eval.read().search.is_over>
                    <Button label=t!("eval.go_on") test="search-on" class="small" on_press=move || acting.send(go_on(&eval.read())) />
                </Show>
                <IconButton icon=Icon::Close label=t!("eval.delete") test="delete-eval" on_press=move || deleting.set(true) />
            </div>
            {codes(&eval.with_untracked(|it| Vec::from_iter(it.setup.iter().chain(&it.checks).cloned())))}
            <Problem error=acting.error />
            {move || progress(&eval.read())}
            {halted}
            {unconfined}
            {move || scores(&eval.read())}
            <Show when=move || !eval.read().cases.is_empty()><Cases eval /></Show>
            <Show when=move || is_idle() && awaits_budget()><StartForm eval /></Show>
            <Confirm
                open=deleting
                title=t!("eval.delete")
                text=t!("eval.delete_text")
                action=t!("common.delete")
                work=move || call(EvalDelete { id: id() })
            />
        </section>
    }
}

#[component]
fn Halted(eval: Memo<Eval>, error: Error) -> impl IntoView {
    let allowing = Operation::default();
    let allow = error.wanted().map(|wanted| {
        let request = AccessSet {
            folder: eval.read_untracked().folder.clone(),
            reaches: wanted.iter().map(ToString::to_string).collect(),
            allowed: Some(true),
        };
        let allow = move || {
            let (request, go_on) = (request.clone(), go_on(&eval.read_untracked()));
            allowing.run(async move {
                call(request).await?;
                call(go_on).await
            });
        };
        view! { <div class="actions"><Button label=t!("eval.allow") test="allow" on_press=allow /></div> }
    });
    view! { <Problem error=Some(error) /> {allow} <Problem error=allowing.error /> }
}

fn status(state: &EvalState) -> Status {
    match state {
        EvalState::Searching => Tone::Live.says(t!("eval.state_searching")),
        EvalState::Working { .. } => Tone::Live.says(t!("eval.state_working")),
        EvalState::NoCases => Tone::Warn.says(t!("eval.state_no_cases")),
        EvalState::Ready => Tone::Warn.says(t!("eval.state_ready")),
        EvalState::Stopped => Tone::Warn.says(t!("eval.state_stopped")),
        EvalState::OutOfBudget => Tone::Warn.says(t!("eval.state_out_of_budget")),
        EvalState::Halted { .. } => Tone::Bad.says(t!("eval.state_halted")),
        EvalState::Finished => Tone::Neutral.says(t!("eval.state_finished")),
    }
}

fn progress(eval: &Eval) -> AnyView {
    let (search, found, cost) = (&eval.search, eval.cases.len(), &eval.cost);
    let searched = t!(
        "eval.searched",
        seen = search.seen,
        rejected = search.rejected,
        found = found
    );
    let budget = cost.budget.filter(|_| cost.attempts_left > 0);
    let spent = format::spent(cost.spent, budget).map(|it| t!("eval.spent", spent = it));
    match eval.state {
        EvalState::NoCases => {
            let failure = search.failure.clone().map(|output| {
                view! { <p>{t!("eval.failure")}</p> <pre tabindex="0">{output}</pre> }
            });
            view! { <p data-test="no-cases">{t!("eval.no_cases")}</p> <small>{searched}</small> {failure} }.into_any()
        }
        EvalState::Working { case, entrant } => {
            let who = eval
                .entrants
                .get(entrant as usize)
                .map(name)
                .unwrap_or_default();
            view! {
                <div class="row" data-test="working">
                    <span class="live">{Icon::Spinner.view()}</span>
                    <span class="grow">{t!("eval.working", number = case + 1, total = found, name = who)}</span>
                    {budget.map(|budget| meter(cost.spent.counted(), budget))}
                    <small>{spent}</small>
                </div>
            }
            .into_any()
        }
        _ => view! { <small data-test="progress">{spent.unwrap_or(searched)}</small> }.into_any(),
    }
}
