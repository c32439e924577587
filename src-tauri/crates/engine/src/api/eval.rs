//! Evaluating teams on a project's past commits.

mod order;

use convene_protocol::{
    Agent, AppError, Eval, EvalError, EvalId, Price, Result,
    command::{EvalDelete, EvalPrepare, EvalStart, EvalStop, GetEvals},
};

use super::note_failure;
use crate::{
    Engine,
    eval::{
        self,
        files::{self, Files},
    },
};

impl Engine {
    pub async fn evals(&self, GetEvals { folder }: GetEvals) -> Result<Vec<Eval>> {
        let mut evals = Vec::new();
        for record in files::records_on(&self.data.home, &self.project_folder(&folder)?)? {
            match self.eval(&record.id).await {
                // It has been deleted meanwhile.
                Err(convene_protocol::Error::Eval(EvalError::NotFound)) => {}
                eval => evals.push(eval?),
            }
        }
        Ok(evals)
    }

    pub async fn eval(&self, id: &EvalId) -> Result<Eval> {
        let files = Files::of(&self.data.home, id)?;
        // Asked first: whoever has let go since has written all that they will.
        let is_at_work = self.evals.is_at_work(id);
        let record = files.record()?;
        let has_sandbox = convene_workspace::sandbox().await.confines_commands();
        let (mut prices, mut unconfined) = (Vec::new(), Vec::new());
        for agent in record.entrants.iter().flat_map(|it| &it.agents) {
            prices.extend(self.prices_of(agent)?);
            let name = &agent.settings.name;
            if !unconfined.contains(name) && (!has_sandbox || self.runners.may_stray(agent).await?)
            {
                unconfined.push(name.clone());
            }
        }
        Ok(record.view(is_at_work, &prices, unconfined))
    }

    /// Unless the order is for a fresh one, this finds the same evaluation if it has been begun.
    pub async fn eval_prepare(&self, EvalPrepare { order }: EvalPrepare) -> Result<EvalId> {
        let is_fresh = order.fresh;
        let asked = self.record_for(order).await?;
        let mut begun = files::records_on(&self.data.home, &asked.bench.folder)?;
        begun.retain(|_| !is_fresh);
        let Some(found) = begun.iter().find(|it| it.answers(&asked)) else {
            if let Some(other) = begun.first().filter(|it| it.is_left_behind_by(&asked)) {
                let spent = other.spent().counted();
                return Err(EvalError::Differs { spent }.into());
            }
            let id = asked.id.clone();
            eval::start(self, self.evals.hold(&id).await?, asked)?;
            return Ok(id);
        };
        if !found.search.is_over && !self.evals.is_at_work(&found.id) {
            let hold = self.evals.hold(&found.id).await?;
            let record = Files::of(&self.data.home, &found.id)?.record()?;
            eval::start(self, hold, record)?;
        }
        Ok(found.id.clone())
    }

    /// A search that was cut short goes on instead, since what the cases cost is not known before its end.
    pub async fn eval_start(&self, EvalStart { id, budget }: EvalStart) -> Result<()> {
        let files = Files::of(&self.data.home, &id)?;
        files.record()?;
        let hold = self.evals.hold(&id).await?;
        let mut record = files.record()?;
        if record.search.is_over {
            record.next().ok_or(AppError::NotNow)?;
            record.budget = Some(budget.tokens);
            if !record.has_budget_left() {
                let spent = record.spent().counted();
                return Err(EvalError::BudgetSpent { spent }.into());
            }
        }
        eval::start(self, hold, record)
    }

    pub async fn eval_stop(&self, EvalStop { id }: EvalStop) -> Result<()> {
        Files::of(&self.data.home, &id)?.record()?;
        self.evals.stop(&id).await
    }

    pub async fn eval_delete(&self, EvalDelete { id }: EvalDelete) -> Result<()> {
        let files = Files::of(&self.data.home, &id)?;
        self.evals.stop(&id).await?;
        let hold = self.evals.hold(&id).await?;
        files.remove().await?;
        drop(hold);
        note_failure(std::fs::remove_file(files::lock_file(&self.data.home, &id)));
        self.data.announce(None);
        Ok(())
    }

    /// One for each model that it may call. What an outside agent calls is not known.
    fn prices_of(&self, agent: &Agent) -> Result<Vec<Option<Price>>> {
        let settings = &agent.settings;
        if settings.runner.is_outside() {
            return Ok(vec![None]);
        }
        let models = settings.models.iter().chain(&settings.tuning.stronger);
        let prices = models.map(|model| {
            let provider = self.store().provider(&model.provider)?;
            Ok(provider.and_then(|it| self.runners.built_in.price(&it, &model.model)))
        });
        prices.collect()
    }
}
