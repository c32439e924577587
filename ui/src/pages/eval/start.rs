//! What the attempts will cost, and the budget that the user gives them.

use convene_protocol::{AppError, Eval, EvalBudget, Usage, command::EvalStart};
use leptos::prelude::*;

use super::results::name;
use crate::{
    bridge::call,
    components::{Form, Problem, Submit, TextField, TextKind, bullets},
    format,
    operation::Operation,
};

/// Within the budget that it has, which is none before the user has given one.
pub fn go_on(eval: &Eval) -> EvalStart {
    let tokens = eval.cost.budget.unwrap_or_default();
    EvalStart {
        id: eval.id.clone(),
        budget: EvalBudget { tokens },
    }
}

#[component]
pub fn StartForm(eval: Memo<Eval>) -> impl IntoView {
    let Eval {
        id, entrants, cost, ..
    } = eval.get_untracked();
    let budget = RwSignal::new(cost.suggested_budget.to_string());
    let starting = Operation::default();
    let tokens = move || format::limit::<u64>(&budget.read())?.ok_or(AppError::NotPositive.into());
    let start = move || {
        let (id, tokens) = (id.clone(), tokens());
        starting.run(async move {
            let budget = EvalBudget { tokens: tokens? };
            call(EvalStart { id, budget }).await
        });
    };
    let money = move || {
        let tokens: convene_protocol::Result<u64> = tokens();
        let (input, output) = eval.read().cost.money_left(tokens.ok()?)?;
        let (input, output) = (dollars(input)?, dollars(output)?);
        Some(view! { <p data-test="money">{t!("eval.money", input = input, output = output)}</p> })
    };
    let forecast = cost.forecast.map(format::amount);
    let label = match cost.budget {
        Some(_) => t!("eval.go_on"),
        None => t!("eval.start"),
    };
    view! {
        <div class="inset">
            <Form test="eval-cost" operation=starting on_submit=start>
                <div>
                    <b>{t!("eval.attempts_left", count = cost.attempts_left)}</b>
                    {bullets(&Vec::from_iter(entrants.iter().map(name)))}
                </div>
                <TextField name="budget" label=t!("eval.budget") hint=t!("eval.budget_hint") value=budget kind=TextKind::Number />
                <div class="stack tight">
                    {money}
                    {cost.unpriced.then(|| view! { <p data-test="unpriced">{t!("eval.unpriced")}</p> })}
                    {forecast.map(|it| view! { <p>{t!("eval.forecast", tokens = it)}</p> })}
                </div>
                <Problem error=starting.error />
                <div class="row loose">
                    <small class="grow">{t!("eval.terms")}</small>
                    <Submit label test="start-eval" disabled=starting.busy />
                </div>
            </Form>
        </div>
    }
}

fn dollars(millionths: u64) -> Option<String> {
    format::money(Usage {
        cost: Some(millionths),
        ..Usage::default()
    })
}
