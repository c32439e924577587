//! The file tools that change something.

use convene_documents::{Editable, Format};

use super::{
    LockedTree, Worktree,
    elision::{refuse_elision, refuse_line_numbers},
    replace::{BOM, MAX_FILE_BYTES, Replacement, ended, is_mostly_crlf, name_lines, replace},
};
use crate::{
    disk::{Found, Kind},
    error::ToolError,
};

/// Is asked about the real path from the root, before anything is created. A refusal goes to the
/// model as it is.
type MayWrite<'a> = &'a (dyn Fn(&str) -> Result<(), String> + Sync);

impl Worktree {
    /// A text file with CRLF line endings keeps them, its byte order mark, and its encoding if that has the characters.
    pub async fn write_file(
        &self,
        path: &str,
        content: &str,
        may_write: MayWrite<'_>,
    ) -> Result<String, ToolError> {
        let (path, content) = (self.writable(path, may_write).await?, content.to_owned());
        self.hold(move |held| {
            let (verb, kind, before) = match held.disk.look(&path)? {
                Found::Nothing => ("Created", Kind::Plain, Vec::new()),
                _ => (
                    "Replaced",
                    held.kind(&path)?,
                    held.disk.read(&path, MAX_FILE_BYTES)?,
                ),
            };
            let earlier = match is_plain(&path, &before)? {
                true => Editable::of(&before),
                false => None,
            };
            let text = earlier.as_ref().map_or_else(
                || String::from_utf8_lossy(&before),
                |file| (&file.text).into(),
            );
            let mut content = held.with_secrets(&path, &text, content)?;
            refuse_elision(&path, &text, &content)?;
            refuse_line_numbers(&path, &text, &content)?;
            // A model is not shown the mark, and some programs misread a file without it.
            if before.starts_with(BOM.as_bytes()) && !content.starts_with(BOM) {
                content.insert_str(0, BOM);
            }
            let crlf = !text.contains('\0') && is_mostly_crlf(&text);
            let (content, endings) = if crlf {
                (ended(&content, true), ", with CRLF line endings as before")
            } else {
                (content, "")
            };
            let (had, has) = (text.lines().count(), content.lines().count());
            let legacy =
                earlier.and_then(|file| Some((file.encode(&content), file.legacy_encoding()?)));
            let (bytes, encoding) = match legacy {
                None => (content.into_bytes(), String::new()),
                Some((Ok(bytes), kept)) => (bytes, format!(", in {kept} as before")),
                Some((Err(_), lost)) => (
                    content.into_bytes(),
                    format!(", now in UTF-8 and not {lost}"),
                ),
            };
            let mut report = format!("{verb} {path} ({} bytes{endings}{encoding}).", bytes.len());
            // No pattern knows every way to say that the rest is meant to stay.
            if had > 2 * has + 5 {
                report += &format!(" It had {had} lines, and now has {has}.");
            }
            held.write(&path, kind, &bytes, report)
        })
        .await
    }

    /// Makes all of the replacements, one after another, or none. The file keeps its line endings and encoding.
    pub async fn edit_file(
        &self,
        path: &str,
        edits: Vec<Replacement>,
        may_write: MayWrite<'_>,
    ) -> Result<String, ToolError> {
        let path = self.writable(path, may_write).await?;
        self.hold(move |held| {
            let kind = held.kind(&path)?;
            let bytes = held.disk.read(&path, MAX_FILE_BYTES + 1)?;
            let is_text = is_plain(&path, &bytes)? && bytes.len() as u64 <= MAX_FILE_BYTES;
            let file = is_text.then(|| Editable::of(&bytes)).flatten().ok_or_else(|| {
                ToolError::Refused(format!(
                    "{path} is too large to edit, or is not sound text in any one encoding."
                ))
            })?;
            let (mut edited, mut lines, mut is_near_miss) = (file.text.clone(), Vec::new(), false);
            let is_one = edits.len() == 1;
            for (Replacement { old, new, all }, number) in edits.into_iter().zip(1..) {
                let old = held.with_secrets(&path, &file.text, old)?;
                let new = held.with_secrets(&path, &file.text, new)?;
                refuse_elision(&path, &old, &new)?;
                let done = replace(&edited, &Replacement { old, new, all }).map_err(|reason| {
                    ToolError::Refused(match is_one {
                        true => format!("{path}: {reason}"),
                        false => format!("{path} was not changed. In edit {number}, {reason}"),
                    })
                })?;
                lines.extend(done.lines);
                (edited, is_near_miss) = (done.text, is_near_miss || done.is_near_miss);
            }
            let edited = file.encode(&edited).map_err(|reason| {
                ToolError::Refused(format!(
                    "{path} was not changed: {reason}. Use other characters, or write_file to replace it whole."
                ))
            })?;
            let mut report = format!("Edited {path} at {}.", name_lines(&lines));
            if is_near_miss {
                report += " The file differed from `old` in white space.";
            }
            held.write(&path, kind, &edited, report)
        })
        .await
    }

    async fn writable(&self, path: &str, may_write: MayWrite<'_>) -> Result<String, ToolError> {
        let path = path.to_owned();
        let real = self.hold(move |held| held.locate(&path)).await?;
        if real.is_empty() {
            return Err(ToolError::Refused("Give the path of a file.".into()));
        }
        may_write(&real).map_err(ToolError::Refused)?;
        Ok(real)
    }
}

impl LockedTree<'_> {
    fn kind(&self, path: &str) -> Result<Kind, ToolError> {
        match Kind::of(&self.expect_file(path)?) {
            Kind::Link => Err(ToolError::Refused(format!(
                "{path} has just become a link. Try again."
            ))),
            kind => Ok(kind),
        }
    }

    fn write(
        &self,
        path: &str,
        kind: Kind,
        content: &[u8],
        report: String,
    ) -> Result<String, ToolError> {
        if content.len() as u64 > MAX_FILE_BYTES {
            return Err(ToolError::Refused(format!(
                "A file can have at most {MAX_FILE_BYTES} bytes."
            )));
        }
        // Checks could pass thanks to such a file, and the user would never get it.
        if self.scan(&self.tracked()?).ignores(path) {
            return Err(ToolError::Refused(format!(
                "{path} was not written: the project ignores this path, so it could not be part of the result. \
                 Use another path, or first make an exception for it in .gitignore. \
                 If you may do neither, say so in your report."
            )));
        }
        let written = self.disk.try_put(path, kind, content, None)?;
        written.map_err(|error| ToolError::of_write(error, &self.disk.full(path)))?;
        Ok(report)
    }
}

/// Fails for a document: a model that has read it as text may take it for text.
fn is_plain(path: &str, bytes: &[u8]) -> Result<bool, ToolError> {
    match Format::of(path, bytes) {
        Ok(Format::Plain) => Ok(true),
        Err(_) => Ok(false),
        Ok(_) => Err(ToolError::Refused(format!(
            "{path} is a document, which writing text would destroy. \
             Change it with a command, or write your text to another file."
        ))),
    }
}
