//! What runs before the first command after each reset: the install of changed dependencies, and the team's set-up.

use std::{fs::File, sync::Arc};

use convene_protocol::{CheckResult, FolderError};

use super::{CommandKind, LockedTree, Watcher, Worktree, order::Order};
use crate::{error::Result, repo};

impl Worktree {
    /// An install that Convene has thought of must not keep an agent from mending the manifest. Its
    /// failure is given as a note for that agent.
    pub(super) async fn set_up(
        &self,
        turn: &Arc<File>,
        watcher: Option<Watcher<'_>>,
    ) -> Result<String> {
        match self.try_set_up(turn, watcher).await {
            Err(FolderError::SetupFailed { command, output }) if self.0.environment.setup.is_none() => {
                self.hold(move |held| {
                    if held.state.is_clean {
                        return Err(FolderError::SetupFailed { command, output });
                    }
                    held.state.is_set_up = true;
                    held.save()?;
                    Ok(format!("[The changed dependencies could not be installed by `{command}`:\n{output}]\n"))
                })
                .await
            }
            other => other.map(|()| String::new()),
        }
    }

    pub(super) async fn try_set_up(
        &self,
        turn: &Arc<File>,
        watcher: Option<Watcher<'_>>,
    ) -> Result<()> {
        let due = self.hold(|held| -> Result<_> {
            let due = held.setup().filter(|_| !held.state.is_set_up);
            if due.is_some() {
                held.end_set_up()?;
                let before = held.files(&held.tracked()?)?;
                held.state.setting_up = Some(held.repo()?.commit(&before, &[])?);
                held.save()?;
            }
            Ok(due.map(|it| (it, held.state.install.clone())))
        });
        let Some((setup, install)) = due.await? else {
            return Ok(());
        };
        let run = async |command: &str| {
            let order = Order {
                watcher,
                ..Order::new(command, CommandKind::Check, CommandKind::Check.time_limit())
            };
            self.execute(&order, turn).await.map(|ran| ran.0)
        };
        // A team's set-up may have its own way to install, so it is run whatever comes of this.
        if let Some(install) = install.filter(|it| *it != setup) {
            let failure = run(&install)
                .await
                .map(|it| (!it.passed()).then_some(it.output));
            tracing::debug!(
                ?failure,
                install,
                "changed dependencies were installed before the set-up"
            );
        }
        let result = run(&setup).await;
        let passed = result.as_ref().is_ok_and(CheckResult::passed);
        self.hold(move |held| {
            held.state.is_set_up = passed;
            held.end_set_up()
        })
        .await?;
        let result = result?;
        self.0.environment.require_answers([&result])?;
        let CheckResult {
            command, output, ..
        } = result;
        match passed {
            true => Ok(()),
            false => Err(FolderError::SetupFailed { command, output }),
        }
    }
}

impl LockedTree<'_> {
    pub(super) fn setup(&self) -> Option<String> {
        self.state.setup(&self.slot.environment)
    }

    /// Notes what the set-up command wrote, whether it ended or was cut off.
    pub(super) fn end_set_up(&mut self) -> Result<()> {
        let Some(before) = self.state.setting_up.take() else {
            return Ok(());
        };
        let before = self.repo()?.files(&before)?;
        let after = self.files(&before);
        match &after {
            Ok(after) => self.state.generated.extend(repo::deltas(&before, after)),
            // The agent goes on after this, and its files must not be taken for the set-up's.
            Err(FolderError::TooLarge { .. } | FolderError::TooMuchTracked { .. }) => {}
            Err(error) => return Err(error.clone()),
        }
        self.save().and(after.map(drop))
    }
}
