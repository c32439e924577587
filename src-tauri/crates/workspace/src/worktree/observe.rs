//! Runs a check so that more than its exit status can be learned from it.

use std::{
    collections::BTreeMap,
    io::{self, Read},
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use convene_platform::process::strict;
use convene_process::Transcript;
use convene_protocol::CheckResult;

use super::{CommandKind, LockedTree, Worktree, order::Order};
use crate::{
    Probe, dependencies,
    disk::{self, Disk, Found, Kind},
    error::Result,
    platform,
    repo::Delta,
    sandbox::PROBE,
};

/// The most entries that are looked through for files that a check has written.
const MAX_ENTRIES: usize = 500_000;

pub struct Observed {
    pub result: CheckResult,
    pub transcript: Transcript,
    /// Where the check saw the project's root, and its folder for temporary files.
    pub root: PathBuf,
    pub temp: PathBuf,
    pub tree: Folder,
    pub probe: Folder,
    /// The files in the tree that the probe wants and that this check wrote, by path.
    pub written: Vec<String>,
}

/// A folder that a command could write to. No link leads out of it.
pub struct Folder(Disk);

impl Folder {
    /// The files in one of its folders, by name.
    pub fn names(&self, folder: &str) -> io::Result<Vec<String>> {
        let entries = self.0.list(folder)?.into_iter();
        let files = entries.filter(|entry| matches!(entry.1, Found::File(_)));
        Ok(files.map(|entry| entry.0).collect())
    }

    pub fn has_file(&self, path: &str) -> bool {
        matches!(self.0.look(path), Ok(Found::File(_)))
    }

    /// Opens a file, and gives its size.
    pub fn open(&self, path: &str) -> io::Result<(impl Read + use<>, u64)> {
        let file = self.0.open_file(path)?;
        let size = file.metadata()?.len();
        Ok((file.take(size), size))
    }
}

impl Worktree {
    /// Brings in the dependencies and runs the set-up, as the first command would.
    pub async fn make_ready(&self) -> Result<()> {
        self.ready(&self.turn().await?).await
    }

    /// Like [`Self::run_within`], but a failure on any of its lines or in any part of a pipeline
    /// fails it.
    pub async fn observe(
        &self,
        command: &str,
        kind: CommandKind,
        limit: Duration,
        probe: Arc<dyn Probe>,
    ) -> Result<Observed> {
        let turn = self.turn().await?;
        self.ready(&turn).await?;
        let placed = probe.clone();
        let before = self.hold(move |held| {
            held.place(&*placed)?;
            held.wanted(&*placed)
        });
        let before = before.await?;
        let order = Order {
            script: &strict(command),
            probe: Some(&probe),
            ..Order::new(command, kind, limit)
        };
        let (result, transcript) = self.execute(&order, &turn).await?;
        let spec = self.spec(kind).await;
        self.hold(move |held| {
            let mut written = held.wanted(&*probe)?;
            written.retain(|path, mark| before.get(path) != Some(mark));
            let (spec, slot) = (held.placed(spec), Disk::open(&held.slot.folder)?);
            slot.force_folder(PROBE)?;
            Ok(Observed {
                result,
                transcript,
                root: spec.seen_at().to_owned(),
                temp: spec.seen_temp(),
                tree: Folder(Disk::open(&held.slot.tree)?),
                probe: Folder(Disk::open(&slot.full(PROBE))?),
                written: written.into_keys().collect(),
            })
        })
        .await
    }

    /// What the set-up does to files that are not ignored.
    pub(crate) async fn generated(&self) -> Result<Vec<Delta>> {
        self.set_up(&self.turn().await?, None).await?;
        self.hold(|held| Ok(held.state.generated.clone())).await
    }

    async fn ready(&self, turn: &Arc<std::fs::File>) -> Result<()> {
        self.set_up(turn, None).await?;
        let spec = self.spec(CommandKind::Check).await;
        self.hold(move |held| {
            held.prepare(&held.placed(spec))?;
            held.seal()
        })
        .await
    }
}

impl LockedTree<'_> {
    fn place(&self, probe: &dyn Probe) -> Result<()> {
        let slot = Disk::open(&self.slot.folder)?;
        slot.remove(PROBE)?;
        slot.force_folder(PROBE)?;
        for (path, text) in probe.files() {
            let kind = match text.starts_with("#!") {
                true => Kind::Executable,
                false => Kind::Plain,
            };
            slot.put(&disk::join(PROBE, &path), kind, text.as_bytes())?;
        }
        Ok(())
    }

    fn wanted(&self, probe: &dyn Probe) -> Result<BTreeMap<String, (i64, i64, u64)>> {
        let (mut marks, mut pending, mut seen) = (BTreeMap::new(), vec![String::new()], 0);
        while let Some(folder) = pending.pop().filter(|_| seen < MAX_ENTRIES) {
            self.caller.still_waiting()?;
            let mut count = 0;
            let entries = self.disk.list_some(&folder, |name| {
                count += 1;
                probe.wants(name) || dependencies::marks_cargo_profile(name)
            });
            let entries = entries.inspect_err(|error| {
                tracing::warn!(%error, folder, "not searched for reports");
            });
            let entries = entries.unwrap_or_default();
            if entries
                .iter()
                .any(|entry| dependencies::marks_cargo_profile(&entry.0))
            {
                continue;
            }
            seen += count;
            for (name, found) in entries {
                let path = disk::join(&folder, &name);
                match found {
                    Found::File(file) if file.is_file() && probe.wants(&name) => {
                        marks.insert(path, platform::change_mark(&file));
                    }
                    Found::Folder
                        if !disk::is_git(&name)
                            && !dependencies::is_dependency(&self.disk.full(&path)) =>
                    {
                        pending.push(path)
                    }
                    _ => {}
                }
            }
        }
        Ok(marks)
    }
}
