//! An evaluation as one JSON object. Scripts rely on it, so it only ever gains fields.

use convene_protocol::{
    Eval, EvalAttempt, EvalCase, EvalComparison, EvalEntrant, EvalState, Usage,
};
use serde_json::{Value, json};

use crate::{report::dollars, wording::words};

pub fn object(eval: &Eval) -> String {
    let error = match &eval.state {
        EvalState::Halted { error } => Some(words().error(error)),
        _ => None,
    };
    let object = json!({
        "eval": eval.id,
        "folder": eval.folder,
        "state": json!(eval.state)["type"],
        "error": error,
        "checks": eval.checks,
        "search": {
            "seen": eval.search.seen,
            "rejected": eval.search.rejected,
            "failure": eval.search.failure,
        },
        "entrants": Value::from_iter(eval.entrants.iter().map(entrant)),
        "cases": Value::from_iter(eval.cases.iter().map(case)),
        "comparisons": Value::from_iter(eval.comparisons.iter().map(comparison)),
        "attempts_left": eval.cost.attempts_left,
        "budget": eval.cost.budget,
        "suggested_budget": eval.cost.suggested_budget,
        "usage": usage(eval.cost.spent),
        "unconfined": eval.unconfined,
    });
    object.to_string()
}

fn entrant(entrant: &EvalEntrant) -> Value {
    json!({
        "name": entrant.name,
        "member_of": entrant.member_of,
        "solved": entrant.score.solved,
        "falsely_verified": entrant.score.falsely_verified,
        "usage": usage(entrant.score.usage),
        "millis": entrant.score.millis,
    })
}

fn case(case: &EvalCase) -> Value {
    json!({
        "commit": case.commit,
        "title": case.title,
        "tests": case.tests,
        "attempts": Value::from_iter(case.attempts.iter().map(attempt)),
    })
}

fn attempt(attempt: &EvalAttempt) -> Value {
    json!({
        "solved": attempt.solved,
        "verdict": attempt.verdict,
        "falsely_verified": attempt.is_falsely_verified(),
        "failing": attempt.failing,
        "error": attempt.error.as_ref().map(|it| words().error(it)),
        "usage": usage(attempt.usage),
        "millis": attempt.millis,
    })
}

fn comparison(comparison: &EvalComparison) -> Value {
    json!({
        "first": comparison.first,
        "second": comparison.second,
        "best_member": comparison.is_best_member,
        "only_first": comparison.only_first,
        "only_second": comparison.only_second,
        "p": comparison.p,
        "better": comparison.better(),
    })
}

fn usage(usage: Usage) -> Value {
    json!({
        "input": usage.input,
        "output": usage.output,
        "counted": usage.counted(),
        "estimated": usage.estimated,
        "dollars": usage.cost.map(dollars),
        "unpriced": usage.unpriced,
    })
}
