//! `convene eval`: teams and their single members, tried on the project's past commits.

mod json;
mod progress;
mod report;

use convene_engine::Engine;
use convene_protocol::{
    Eval, EvalBudget, EvalId, EvalOrder, EvalState, Result,
    command::{EvalPrepare, EvalStart},
};

use self::progress::Progress;
use crate::{
    args, existing_folder,
    exit::Exit,
    find_team, folder_or_here,
    interrupt::Interrupt,
    questions::{self, Reply},
    terminal::{self, note},
    wording::text,
};

pub async fn eval(engine: &Engine, args: args::Eval, mut interrupt: Interrupt) -> Result<Exit> {
    let order = order(engine, &args).await?;
    let id = engine.eval_prepare(EvalPrepare { order }).await?;
    let mut progress = Progress::begin(&engine.eval(&id).await?);
    let mut eval = follow(engine, &id, &mut progress, &mut interrupt).await?;

    let tokens = args.budget.or(eval.cost.budget);
    let tokens = tokens.unwrap_or(eval.cost.suggested_budget);
    let can_start = eval.search.is_over && eval.cost.attempts_left > 0 && !interrupt.came();
    // Only the user's own figure raises a budget that is spent.
    if can_start && (eval.state != EvalState::OutOfBudget || args.budget.is_some()) {
        note(&report::cost(&eval, tokens));
        if args.yes || interrupt.unless(agrees()).await == Some(true) {
            let (id, budget) = (id.clone(), EvalBudget { tokens });
            engine.eval_start(EvalStart { id, budget }).await?;
            eval = follow(engine, &eval.id, &mut progress, &mut interrupt).await?;
        }
    }

    match (args.json, report::results(&eval)) {
        (true, _) => terminal::print(&json::object(&eval))?,
        (false, Some(results)) => terminal::print(&results)?,
        (false, None) => {}
    }
    note(&report::standing(&eval));
    Ok(Exit::of_eval(&eval.state))
}

async fn order(engine: &Engine, args: &args::Eval) -> Result<EvalOrder> {
    let mut dir = args.dir.as_deref().map(existing_folder).transpose()?;
    let mut teams = Vec::new();
    for named in &args.teams {
        let (team, folder) = find_team(engine, named, dir).await?;
        teams.push(team.id);
        dir = folder;
    }
    let folder = dir.map_or_else(|| folder_or_here(None), Ok)?;
    Ok(EvalOrder {
        folder: folder.display().to_string(),
        teams,
        cases: args.cases.unwrap_or(EvalOrder::USUAL_CASES),
        checks: args.check.clone(),
        setup: args.setup.clone(),
        fresh: args.fresh,
    })
}

async fn agrees() -> bool {
    terminal::has_user()
        && matches!(
            questions::propose(text!("eval-cli.ask_start")).await,
            Reply::Yes
        )
}

/// Shows an evaluation's progress until it is no longer at work, or the user interrupts.
async fn follow(
    engine: &Engine,
    id: &EvalId,
    progress: &mut Progress,
    interrupt: &mut Interrupt,
) -> Result<Eval> {
    let mut updates = engine.updates(None);
    loop {
        let eval = engine.eval(id).await?;
        progress.tell(&eval);
        if !eval.state.is_at_work() {
            return Ok(eval);
        }
        if interrupt.unless(updates.next()).await.is_none() {
            engine.wind_down().await;
            return engine.eval(id).await;
        }
    }
}
