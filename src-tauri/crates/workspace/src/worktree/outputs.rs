//! The whole output of an agent's latest commands that printed too much to be shown.

use std::{path::Path, time::Duration};

use convene_process::Transcript;
use convene_protocol::CheckResult;

use super::{CommandKind, Slot, Watcher, Worktree, order::Order};
use crate::{
    disk::{self, Disk, Found, Kind},
    error::{IoContext, Result, ToolError},
};

/// In the slot, beside the copy. A model names a file there `output:NUMBER`.
pub(super) const FOLDER: &str = "outputs";
pub(super) const PREFIX: &str = "output:";
const KEPT: u64 = 5;
const MAX_BYTES: usize = 4 << 20;
/// Also redacted, and then dropped, since a secret that is cut in two is not recognized.
const MARGIN_BYTES: usize = 64 << 10;

impl Worktree {
    /// Runs an agent's command. An output that is clipped says where the rest is.
    pub async fn run_keeping_output(
        &self,
        command: &str,
        limit: Duration,
        watcher: Watcher<'_>,
    ) -> Result<CheckResult> {
        let order = Order {
            watcher: Some(watcher),
            ..Order::new(command, CommandKind::Agent, limit)
        };
        let (mut result, transcript) = self.run_transcribed(order).await?;
        result.output += &self.keep_output(transcript.bytes).await?;
        Ok(result)
    }

    /// Keeps an output that is too long to be shown, and gives a note that says where.
    pub(super) async fn keep_output(&self, bytes: Vec<u8>) -> Result<String> {
        if bytes.len() <= Transcript::SHOWN_BYTES {
            return Ok(String::new());
        }
        let is_whole = bytes.len() <= MAX_BYTES + MARGIN_BYTES;
        let what = if is_whole { "All of it" } else { "Its start" };
        let number = self.hold(move |held| keep(held.slot, &bytes)).await?;
        Ok(format!(
            "\n[{what} is kept: give read_file or search the path {PREFIX}{number}]"
        ))
    }
}

fn keep(slot: &Slot, output: &[u8]) -> Result<u64> {
    let disk = Disk::open(&slot.folder)?;
    disk.force_folder(FOLDER)?;
    let names = disk.list(FOLDER).at(disk.full(FOLDER))?.into_iter();
    let number = names
        .filter_map(|it| it.0.parse::<u64>().ok())
        .max()
        .unwrap_or(0)
        + 1;
    let start = &output[..output.len().min(MAX_BYTES + MARGIN_BYTES)];
    let mut text = slot.redactor()?.output(start);
    if start.len() < output.len() {
        text.truncate(text.floor_char_boundary(text.len().saturating_sub(MARGIN_BYTES)));
    }
    disk.put(&path_of(number), Kind::Plain, text.as_bytes())?;
    disk.remove(&path_of(number.saturating_sub(KEPT)))?;
    Ok(number)
}

/// The path in the slot, if `given` names an output.
pub(super) fn find(slot: &Path, given: &str) -> Result<Option<String>, ToolError> {
    let Some(Ok(number)) = given.strip_prefix(PREFIX).map(str::parse) else {
        return Ok(None);
    };
    match Disk::open(slot)?.look(&path_of(number))? {
        Found::File(_) => Ok(Some(path_of(number))),
        _ => Err(ToolError::Refused(format!(
            "{given} is no longer kept. Run its command again."
        ))),
    }
}

fn path_of(number: u64) -> String {
    disk::join(FOLDER, &number.to_string())
}
