//! What an evaluation has found: each entrant's score, how they compare, and each case.

use convene_protocol::{Eval, EvalAttempt, EvalCase, EvalComparison, EvalEntrant, EvalShare};
use leptos::prelude::*;

use crate::{
    components::Fold,
    format,
    status::Tone,
    words::{self, words},
};

pub fn name(entrant: &EvalEntrant) -> String {
    match &entrant.member_of {
        Some(team) => t!("eval.alone", name = entrant.name, team = team),
        None => entrant.name.clone(),
    }
}

/// Nothing until all have attempted a case.
pub fn scores(eval: &Eval) -> Option<AnyView> {
    let scored = Some(eval.entrants.first()?.score.solved.of).filter(|it| *it > 0)?;
    let comparisons = eval.comparisons.iter().map(|it| comparison(eval, *it));
    let view = view! {
        <table class="scores" data-test="scores">
            <thead>
                <tr>
                    <th scope="col">{t!("eval.entrant")}</th>
                    <th scope="col">{t!("eval.solved")}</th>
                    <th scope="col">{t!("eval.falsely_verified")}</th>
                    <th scope="col">{t!("eval.cost")}</th>
                    <th scope="col">{t!("eval.time")}</th>
                </tr>
            </thead>
            <tbody>{eval.entrants.iter().map(row).collect_view()}</tbody>
        </table>
        <small>{t!("eval.uncertainty", count = scored)}</small>
        {comparisons.collect_view()}
    };
    Some(view.into_any())
}

fn row(entrant: &EvalEntrant) -> AnyView {
    let score = &entrant.score;
    let is_wrong = score.falsely_verified.count > 0;
    view! {
        <tr data-test="score" data-name=entrant.name.clone()>
            <th scope="row" class:alone=entrant.member_of.is_some()>{name(entrant)}</th>
            <td data-test="solved">{share(score.solved)} {range(score.solved)}</td>
            <td data-test="falsely-verified" class:bad=is_wrong>{share(score.falsely_verified)}</td>
            <td>{format::spent(score.usage, None)}</td>
            <td>{format::duration(score.millis)}</td>
        </tr>
    }
    .into_any()
}

fn share(share: EvalShare) -> AnyView {
    let (low, high) = share.percent();
    let interval = (share.of > 0).then(|| t!("eval.interval", low = low, high = high));
    view! {
        <span class="whole">{t!("eval.share", part = share.count, whole = share.of)}</span>
        " "
        <small class="whole">{interval}</small>
    }
    .into_any()
}

/// A bar that only decorates: the interval is given in figures beside it.
fn range(share: EvalShare) -> impl IntoView {
    let (low, high) = share.percent();
    let found = format::percent(share.count.into(), share.of.into());
    view! {
        <span class="range" aria-hidden="true">
            <i style:left=format!("{low}%") style:width=format!("{}%", high.saturating_sub(low)) />
            <b style:left=format!("{found}%") />
        </span>
    }
}

fn comparison(eval: &Eval, it: EvalComparison) -> Option<AnyView> {
    let named = |place: u32| eval.entrants.get(place as usize).map(name);
    let (first, second) = (named(it.first)?, named(it.second)?);
    let heading = match it.is_best_member {
        true => t!("eval.against_member", first = first, second = second),
        false => t!("eval.against_team", first = first, second = second),
    };
    let p = format!("{:.3}", it.p.max(0.001));
    let conclusion = match it.better() {
        Some(better) => t!("eval.better", name = named(better)?, p = p),
        None => t!("eval.undecided", p = p),
    };
    let view = view! {
        <div class="inset lines" data-test="comparison">
            <b>{heading}</b>
            <span>{conclusion}</span>
            <small>{t!("eval.split", first = it.only_first, second = it.only_second)}</small>
        </div>
    };
    Some(view.into_any())
}

#[component]
pub fn Cases(eval: Memo<Eval>) -> impl IntoView {
    let summary = move || view! { {t!("eval.cases")} " " {move || eval.read().cases.len()} };
    let cases = move || eval.with(|it| Vec::from_iter(it.cases.iter().map(|one| case(it, one))));
    view! {
        <Fold test="show-cases" summary id=format!("eval-{}", eval.read_untracked().id)>
            <ul class="stack">{cases}</ul>
        </Fold>
    }
}

fn case(eval: &Eval, case: &EvalCase) -> AnyView {
    let attempts = eval.entrants.iter().zip(&case.attempts);
    view! {
        <li class="stack tight" data-test="case">
            <div class="row">
                <code class="whole muted">{case.short_commit()}</code>
                <b class="grow clip" title=case.title.clone()>{case.title.clone()}</b>
                <small class="whole">{t!("eval.hidden_tests", count = case.tests)}</small>
            </div>
            {attempts.map(|(entrant, it)| attempt(entrant, it)).collect_view()}
        </li>
    }
    .into_any()
}

fn attempt(entrant: &EvalEntrant, attempt: &EvalAttempt) -> AnyView {
    let status = match (attempt.solved, attempt.is_verified()) {
        (true, _) => Tone::Ok.says(t!("eval.solved")),
        (false, true) => Tone::Bad.says(t!("eval.falsely_verified")),
        (false, false) => Tone::Neutral.says(t!("eval.not_solved")),
    };
    let failing = format::filled(&words::list(&attempt.failing));
    let details = format::caption([
        format::spent(attempt.usage, None),
        Some(format::duration(attempt.millis)),
        failing.map(|tests| t!("eval.failing", tests = tests)),
        attempt.error.as_ref().map(|it| words().error(it)),
    ]);
    view! {
        <div class="row top" data-test="attempt">
            <div class="grow lines"><span>{name(entrant)}</span> <small class="typed">{details}</small></div>
            {status.tag()}
        </div>
    }
    .into_any()
}
