//! An evaluation in words: what it will cost, what it has found, and how it stands.

use convene_protocol::{
    Eval, EvalAttempt, EvalCase, EvalComparison, EvalEntrant, EvalShare, EvalState, Usage,
};

use crate::{
    access,
    report::dollars,
    wording::{block, mark, say, text, words},
};

pub fn cost(eval: &Eval, budget: u64) -> String {
    let (cost, names) = (&eval.cost, eval.entrants.iter().map(name));
    let mut lines = vec![
        block(
            text!("eval.attempts_left", count = cost.attempts_left),
            names,
        ),
        text!(
            "eval-cli.budget",
            budget = budget,
            spent = cost.spent.counted()
        ),
    ];
    let money = |millionths| format!("${:.2}", dollars(millionths));
    lines.extend(
        cost.money_left(budget).map(|(input, output)| {
            text!("eval.money", input = money(input), output = money(output))
        }),
    );
    lines.extend(cost.unpriced.then(|| text!("eval.unpriced")));
    lines.extend(cost.forecast.map(|it| text!("eval.forecast", tokens = it)));
    lines.push(text!("eval.terms"));
    lines.extend(unconfined(eval));
    lines.join("\n")
}

/// `None` before the first attempt has ended.
pub fn results(eval: &Eval) -> Option<String> {
    let cases = eval.cases.iter().filter(|it| !it.attempts.is_empty());
    let mut parts = Vec::from_iter(cases.map(|it| {
        let attempts = eval.entrants.iter().zip(&it.attempts);
        block(case(it), attempts.map(|(entrant, it)| attempt(entrant, it)))
    }));
    let scored = eval.entrants.first()?.score.solved.of;
    if scored > 0 {
        parts.push(String::new());
        parts.extend(eval.entrants.iter().map(score));
        parts.push(String::new());
        parts.extend(
            eval.comparisons
                .iter()
                .filter_map(|it| comparison(eval, *it)),
        );
        parts.push(text!("eval.uncertainty", count = scored));
        parts.extend(unconfined(eval));
    }
    (!parts.is_empty()).then(|| parts.join("\n"))
}

pub fn standing(eval: &Eval) -> String {
    let mut lines = Vec::new();
    if eval.cost.spent.total() > 0 {
        lines.push(text!("eval.spent", spent = usage(eval.cost.spent)));
    }
    match &eval.state {
        EvalState::Finished => {}
        EvalState::NoCases => {
            lines.extend([text!("eval.no_cases"), searched(eval)]);
            let failure = eval.search.failure.clone();
            lines.extend(failure.map(|it| block(text!("eval.failure"), [it])));
        }
        EvalState::Ready => lines.push(text!("eval-cli.next_start")),
        EvalState::OutOfBudget => {
            lines.push(text!(
                "eval-cli.next_budget",
                tokens = eval.cost.suggested_budget
            ));
        }
        EvalState::Halted { error } => {
            lines.push(words().error(error));
            let wanted = error.wanted();
            lines.extend(wanted.map(|it| say!("next_allow", items = access::arguments(&it))));
            lines.push(text!("eval-cli.next_again"));
        }
        EvalState::Stopped | EvalState::Searching | EvalState::Working { .. } => {
            lines.push(text!("eval-cli.next_again"));
        }
    }
    lines.join("\n")
}

pub fn searched(eval: &Eval) -> String {
    let (search, found) = (&eval.search, eval.cases.len());
    text!(
        "eval.searched",
        seen = search.seen,
        rejected = search.rejected,
        found = found
    )
}

pub fn name(entrant: &EvalEntrant) -> String {
    match &entrant.member_of {
        Some(team) => text!("eval.alone", name = entrant.name, team = team),
        None => entrant.name.clone(),
    }
}

pub fn case(case: &EvalCase) -> String {
    let tests = text!("eval.hidden_tests", count = case.tests);
    format!("{} {} · {tests}", case.short_commit(), case.title)
}

pub fn attempt(entrant: &EvalEntrant, attempt: &EvalAttempt) -> String {
    let outcome = text!(match (attempt.solved, attempt.is_verified()) {
        (true, _) => "eval.solved",
        (false, true) => "eval.falsely_verified",
        (false, false) => "eval.not_solved",
    });
    let line = format!("{} {} · {outcome}", mark(attempt.solved), name(entrant));
    let failing = (!attempt.failing.is_empty())
        .then(|| text!("eval.failing", tests = attempt.failing.join(", ")));
    let error = attempt.error.iter().map(|it| words().error(it));
    block(line, failing.into_iter().chain(error))
}

fn score(entrant: &EvalEntrant) -> String {
    let score = &entrant.score;
    let seconds = score.millis.div_ceil(1000);
    let time = text!(
        "common.minutes",
        minutes = seconds / 60,
        seconds = seconds % 60
    );
    let rows = [
        ("eval.solved", share(score.solved)),
        ("eval.falsely_verified", share(score.falsely_verified)),
        ("eval.cost", usage(score.usage)),
        ("eval.time", time),
    ];
    let rows = rows.map(|(key, value)| text!("eval-cli.row", label = text!(key), value = value));
    block(name(entrant), rows)
}

fn share(share: EvalShare) -> String {
    let (low, high) = share.percent();
    let counted = text!("eval.share", part = share.count, whole = share.of);
    match share.of {
        0 => counted,
        _ => format!(
            "{counted} · {}",
            text!("eval.interval", low = low, high = high)
        ),
    }
}

fn usage(usage: Usage) -> String {
    let about = if usage.estimated { "≈" } else { "" };
    let tokens = text!("common.tokens", used = format!("{about}{}", usage.total()));
    match usage.cost.map(|it| format!("{about}${:.4}", dollars(it))) {
        Some(cost) if usage.unpriced => {
            format!("{tokens} · {}", text!("common.at_least", cost = cost))
        }
        Some(cost) => format!("{tokens} · {cost}"),
        None => tokens,
    }
}

fn comparison(eval: &Eval, it: EvalComparison) -> Option<String> {
    let named = |place: u32| eval.entrants.get(place as usize).map(name);
    let (first, second) = (named(it.first)?, named(it.second)?);
    let heading = match it.is_best_member {
        true => text!("eval.against_member", first = first, second = second),
        false => text!("eval.against_team", first = first, second = second),
    };
    let p = format!("{:.3}", it.p.max(0.001));
    let split = text!("eval.split", first = it.only_first, second = it.only_second);
    let conclusion = match it.better() {
        Some(better) => text!("eval.better", name = named(better)?, p = p),
        None => text!("eval.undecided", p = p),
    };
    Some(block(heading, [split, conclusion]))
}

fn unconfined(eval: &Eval) -> Option<String> {
    let names = eval.unconfined.join(", ");
    (!names.is_empty()).then(|| text!("eval.unconfined", names = names))
}
