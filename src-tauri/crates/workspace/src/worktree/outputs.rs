//! The whole output of an agent's latest commands that printed too much to be shown.

use std::{path::Path, time::Duration};

use convene_documents::decode_lines;
use convene_process::Transcript;
use convene_protocol::CheckResult;

use super::{Purpose, Worktree};
use crate::{
    disk::{self, Disk, Found, Kind},
    error::{IoContext, Result, ToolError},
};

/// In the slot, beside the copy. A model names a file there `output:NUMBER`.
pub(super) const FOLDER: &str = "outputs";
pub(super) const PREFIX: &str = "output:";
const KEPT: u64 = 5;

impl Worktree {
    /// Runs an agent's command. An output that is clipped says where the rest is.
    pub async fn run_keeping_output(&self, command: &str, limit: Duration) -> Result<CheckResult> {
        let (mut result, transcript) = self.run_transcribed(command, Purpose::Agent, limit).await?;
        if transcript.bytes.len() > Transcript::SHOWN_BYTES {
            let what = if transcript.is_cut {
                "Its start"
            } else {
                "All of it"
            };
            let number = self
                .hold(move |held| keep(&held.slot.folder, &transcript))
                .await?;
            result.output +=
                &format!("\n[{what} is kept: give read_file or search the path {PREFIX}{number}]");
        }
        Ok(result)
    }
}

/// Its secrets are withheld as it is read, like any file's.
fn keep(slot: &Path, transcript: &Transcript) -> Result<u64> {
    let disk = Disk::open(slot)?;
    disk.force_folder(FOLDER)?;
    let names = disk.list(FOLDER).at(disk.full(FOLDER))?.into_iter();
    let number = names
        .filter_map(|it| it.0.parse::<u64>().ok())
        .max()
        .unwrap_or(0)
        + 1;
    let mut text = decode_lines(&transcript.bytes);
    if transcript.is_cut {
        // A secret that was cut in two would not be recognized.
        text.truncate(text.rfind('\n').map_or(0, |at| at + 1));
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
