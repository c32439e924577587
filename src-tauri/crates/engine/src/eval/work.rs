//! The task that takes an evaluation as far as it can go without the user.

use convene_eval::Record;
use convene_protocol::{Result, RunnerSettings};

use super::{EvalGuard, files::Files, isolated::IsolatedEngine, judge::Judge};
use crate::Engine;

pub(super) struct Work {
    pub engine: Engine,
    pub files: Files,
    pub record: Record,
    /// That of the attempt under way. It is kept here so that it is closed however the work ends.
    pub isolated: Option<IsolatedEngine>,
}

/// Stores the record, and goes on from it: with the search, or once that is over with the attempts.
pub(crate) fn start(engine: &Engine, mut hold: EvalGuard, record: Record) -> Result<()> {
    let mut work = Work {
        engine: engine.clone(),
        files: Files::of(&engine.data.home, &record.id)?,
        record: Record {
            error: None,
            ..record
        },
        isolated: None,
    };
    work.save()?;
    tokio::spawn(async move {
        let outcome = tokio::select! {
            outcome = work.go_on() => outcome,
            () = hold.told_to_stop() => Ok(()),
        };
        work.record.error = outcome.and(work.close_isolated().await).err();
        if let Err(error) = work.save() {
            tracing::error!(?error, cause = ?work.record.error, "an evaluation was not stored");
        }
        if work.record.search.is_over && work.record.next().is_none() {
            discard(work.files.work()).await;
        }
        drop(hold);
        work.engine.data.announce(None);
    });
    Ok(())
}

impl Work {
    async fn go_on(&mut self) -> Result<()> {
        let judge = Judge::open(&self.engine, &self.files, &self.record.bench).await?;
        if !self.record.search.is_over {
            return self.search(&judge).await;
        }
        self.require_keys().await?;
        while let Some(place) = self.record.next().filter(|_| self.record.has_budget_left()) {
            self.attempt(&judge, place).await?;
        }
        Ok(())
    }

    /// A run goes on without a member that fails, and would then be scored as a team that it is not.
    async fn require_keys(&self) -> Result<()> {
        for entrant in &self.record.entrants {
            let agents = entrant.agents.iter();
            for agent in agents.filter(|it| it.settings.runner == RunnerSettings::BuiltIn) {
                let (runners, local_only) = (&self.engine.runners, entrant.settings.local_only);
                runners
                    .endpoints(agent, local_only, Default::default())
                    .await?;
            }
        }
        Ok(())
    }

    pub fn save(&self) -> Result<()> {
        self.files.save(&self.record)?;
        self.engine.data.announce(None);
        Ok(())
    }
}

/// What stays behind goes when the evaluation is deleted.
pub(super) async fn discard(folder: std::path::PathBuf) {
    if let Err(error) = convene_workspace::remove_folder(folder).await {
        tracing::warn!(?error, "an evaluation's copies stay behind");
    }
}
