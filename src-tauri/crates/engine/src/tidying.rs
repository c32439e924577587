//! Sweeps idle boards that hold no deliverable, and prunes the data folder.

use std::{fs, sync::Arc, time::Duration};

use convene_flow::Run;
use convene_protocol::{InDataFolder, Outcome, Result, RunId};
use convene_workspace::Mentions;

use crate::{blocking, data::Data, runs::Runs};

/// Saves each sweep from reading the run again.
const KEPT: &str = ".kept";
const DAY: Duration = Duration::from_hours(24);
/// After this, a project's spare copies are no longer worth their build caches.
const IDLE: Duration = Duration::from_hours(14 * 24);
/// Its time says when the folder was last pruned.
const PRUNED: &str = "locks/pruned";

/// Sweeps now, and then for as long as the engine lives. A command that ends soon does not prune.
/// Nobody waits for either, so what fails is logged and tried again later.
pub async fn keep_tidying(runs: &Arc<Runs>, pause: Duration) {
    sweep_boards(runs.clone()).await;
    let runs = Arc::downgrade(runs);
    tokio::spawn(async move {
        tokio::time::sleep(pause.min(Duration::from_mins(1))).await;
        while let Some(runs) = runs.upgrade() {
            let data = runs.data.clone();
            sweep_boards(runs).await;
            prune_daily(data).await;
            tokio::time::sleep(pause).await;
        }
    });
}

async fn sweep_boards(runs: Arc<Runs>) {
    let sweep = move || {
        for run in runs.data.boards.runs()? {
            if let Err(error) = sweep_board(&runs, &run) {
                tracing::warn!(?error, %run, "a board was not swept");
            }
        }
        Ok(())
    };
    if let Err(error) = blocking(sweep).await {
        tracing::warn!(?error, "the boards were not swept");
    }
}

fn sweep_board(runs: &Runs, run: &RunId) -> Result<()> {
    let (data, boards) = (&runs.data, &runs.data.boards);
    let idle = boards.idle_for(run)?;
    // No team keeps boards for less than a day, so most runs need not be read.
    let kept = boards.folder(run).join(KEPT);
    if idle < DAY || boards.is_pinned(run) || kept.exists() {
        return Ok(());
    }
    if runs.driver(run)?.read(Run::has_deliverable)? {
        return fs::write(&kept, "").in_data(&kept);
    }
    let setup = runs.driver(run)?.read(|run| run.setup().clone())?;
    let team = setup.team.map(|team| data.team(&team)).transpose()?;
    let days = team.map_or(setup.settings, |team| team.settings).board_days;
    // The conversation's latest run reads the boards of the earlier ones.
    let latest = runs.latest_in(&setup.chat)?;
    let latest = latest.map(|latest| latest.status()).transpose()?;
    let is_live =
        latest.is_some_and(|status| matches!(status.outcome, None | Some(Outcome::Waiting)));
    if idle >= DAY * days && !is_live {
        let folder = boards.folder(run);
        fs::remove_dir_all(&folder).in_data(&folder)?;
        data.announce(Some(&setup.chat));
    }
    Ok(())
}

async fn prune_daily(data: Arc<Data>) {
    let last = fs::metadata(data.home.join(PRUNED)).and_then(|it| it.modified());
    if !last.is_ok_and(|it| it.elapsed().is_ok_and(|age| age < DAY))
        && let Err(error) = prune(&data, IDLE).await
    {
        tracing::warn!(?error, "the data folder was not pruned");
    }
}

pub async fn prune(data: &Arc<Data>, idle: Duration) -> Result<()> {
    let own = data.clone();
    let mentions = blocking(move || {
        let mut mentions = Mentions::default();
        own.store.each_event(|json| mentions.add(json))?;
        Ok(mentions)
    });
    convene_workspace::prune(&data.home, mentions.await?, idle).await?;
    let mark = data.home.join(PRUNED);
    fs::write(&mark, "\n").in_data(&mark)
}
