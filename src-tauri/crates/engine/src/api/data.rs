//! The data folder's size, and keeping it down.

use std::{fs, time::Duration};

use convene_protocol::{
    AppError, Result,
    command::{DataPrune, GetDataSize},
};
use convene_workspace::Mentions;

use crate::{Engine, blocking};

const DAY: Duration = Duration::from_hours(24);
/// After this, a project's spare copies are no longer worth their build caches.
const IDLE: Duration = Duration::from_hours(14 * 24);
/// Its time says when the folder was last pruned.
const PRUNED: &str = "locks/pruned";

impl Engine {
    pub async fn data_size(&self, _: GetDataSize) -> Result<u64> {
        Ok(convene_workspace::size_of(&self.0.home).await?)
    }

    pub async fn data_prune(&self, _: DataPrune) -> Result<u64> {
        self.prune(Duration::ZERO).await?;
        self.data_size(GetDataSize {}).await
    }

    /// Once a day. Nobody waits for it, so what fails is logged.
    pub(crate) async fn prune_if_due(&self) {
        let last = fs::metadata(self.0.home.join(PRUNED)).and_then(|it| it.modified());
        if !last.is_ok_and(|it| it.elapsed().is_ok_and(|age| age < DAY))
            && let Err(error) = self.prune(IDLE).await
        {
            tracing::warn!(?error, "the data folder was not pruned");
        }
    }

    async fn prune(&self, idle: Duration) -> Result<()> {
        let engine = self.clone();
        let mentions = blocking(move || {
            let mut mentions = Mentions::default();
            engine.store().each_event(|json| mentions.add(json))?;
            Ok(mentions)
        });
        convene_workspace::prune(&self.0.home, mentions.await?, idle).await?;
        let mark = self.0.home.join(PRUNED);
        fs::write(&mark, "\n").map_err(|error| AppError::data_folder(&mark, error))
    }
}
