//! Puts secrets back where a model has written their placeholders.

use std::collections::HashSet;

use convene_documents::{Editable, is_binary};
use convene_protocol::CommitId;

use super::{LockedTree, Worktree, replace::MAX_FILE_BYTES};
use crate::{
    disk::Kind,
    error::{GitContext, Result, ToolError},
    repo::{Delta, FileEntry},
    secrets::{self, Values},
};

impl Worktree {
    /// The files to which `commit` adds a placeholder, since no secret was found to put in its place.
    pub async fn stray_placeholders(
        &self,
        base: &CommitId,
        commit: &CommitId,
    ) -> Result<Vec<String>> {
        let (base, commit) = (base.clone(), commit.clone());
        self.hold(move |held| {
            let placeholders = |entry| -> Result<HashSet<String>> {
                // Whatever the encoding, and also where the file is no longer sound text. UTF-16 has a zero beside each letter.
                let mut bytes = held.content(entry)?.unwrap_or_default();
                bytes.retain(|byte| *byte != 0);
                let text = String::from_utf8_lossy(&bytes);
                Ok(secrets::placeholders(&text)
                    .map(|it| it.1.to_owned())
                    .collect())
            };
            let (mut old, mut new) = (HashSet::new(), Vec::new());
            for Delta { path, from, to } in held.repo()?.deltas(&base, &commit)? {
                old.extend(placeholders(from)?);
                new.push((path, placeholders(to)?));
            }
            let stray = new.into_iter().filter(|file| !file.1.is_subset(&old));
            Ok(stray.map(|file| file.0).collect())
        })
        .await
    }
}

impl LockedTree<'_> {
    /// What a model means by `written`, for a file whose text is `earlier`.
    pub(super) fn with_secrets(
        &self,
        path: &str,
        earlier: &str,
        written: String,
    ) -> Result<String, ToolError> {
        if secrets::placeholders(&written).next().is_none() {
            return Ok(written);
        }
        let restored = self
            .slot
            .redactor()?
            .values(path, earlier)
            .restore(&written);
        if let Some((_, unknown)) =
            secrets::placeholders(&restored).find(|it| !earlier.contains(it.1))
        {
            return Err(ToolError::Refused(format!(
                "{path} was not changed: {unknown} stands for a secret that this file does not hold. Read the \
                 file again. Leave a secret where it is, or move it with a command that does not spell it out."
            )));
        }
        Ok(restored)
    }

    /// Puts the secrets back into what commands have written. A secret may have moved between any of the changed files.
    pub(super) fn restore_secrets(&self, deltas: &mut Vec<Delta>) -> Result<()> {
        let mut marked = Vec::new();
        for (index, delta) in deltas.iter().enumerate() {
            let file = self.text(delta.to)?;
            let file = file.filter(|it| secrets::placeholders(&it.text).next().is_some());
            marked.extend(file.map(|file| (index, file)));
        }
        if marked.is_empty() {
            return Ok(());
        }
        let (redactor, mut values) = (self.slot.redactor()?, Values::default());
        for Delta { path, from, .. } in deltas.iter() {
            if let Some(file) = self.text(*from)? {
                values.extend(redactor.values(path, &file.text));
            }
        }
        for (index, file) in marked {
            // Where the encoding cannot hold a secret, its placeholder stays and the report is sent back.
            if let Ok(bytes) = file.encode(&values.restore(&file.text)) {
                let blob = self.repo()?.0.blob(&bytes).git()?;
                deltas[index].to = deltas[index].to.map(|entry| FileEntry { blob, ..entry });
            }
        }
        deltas.retain(|delta| delta.from != delta.to);
        Ok(())
    }

    fn text(&self, entry: Option<FileEntry>) -> Result<Option<Editable>> {
        let is_text = |bytes: &Vec<u8>| !is_binary(bytes) || str::from_utf8(bytes).is_ok();
        let bytes = self.content(entry)?.filter(is_text);
        Ok(bytes.and_then(|it| Editable::of(&it)))
    }

    fn content(&self, entry: Option<FileEntry>) -> Result<Option<Vec<u8>>> {
        let Some(entry) = entry.filter(|entry| entry.kind != Kind::Link) else {
            return Ok(None);
        };
        let repo = self.repo()?;
        if repo.0.odb().git()?.read_header(entry.blob).git()?.0 as u64 > MAX_FILE_BYTES {
            return Ok(None);
        }
        Ok(Some(repo.blob(entry)?.content().to_vec()))
    }
}
