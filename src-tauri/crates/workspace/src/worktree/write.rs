//! The file tools that change something.

use convene_documents::{Editable, Format};

use super::{Held, Worktree};
use crate::{
    disk::{Found, Kind},
    error::ToolError,
};

pub(super) const MAX_FILE_BYTES: u64 = 16 << 20;

/// Is asked about the real path from the root, before anything is created. A refusal goes to the
/// model as it is.
type MayWrite<'a> = &'a (dyn Fn(&str) -> Result<(), String> + Sync);

impl Worktree {
    /// A text file with CRLF line endings keeps them, and its encoding if that has the characters.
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
            let content = held.with_secrets(&path, &text, content)?;
            let crlf = !text.contains('\0') && is_mostly_crlf(&text);
            let (content, endings) = if crlf {
                (ended(&content, true), ", with CRLF line endings as before")
            } else {
                (content, "")
            };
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
            let report = format!("{verb} {path} ({} bytes{endings}{encoding}).", bytes.len());
            held.write(&path, kind, &bytes, report)
        })
        .await
    }

    /// Replaces the one place where `old` occurs. The file keeps its line endings and encoding.
    pub async fn edit_file(
        &self,
        path: &str,
        old: &str,
        new: &str,
        may_write: MayWrite<'_>,
    ) -> Result<String, ToolError> {
        let (path, old, new) = (
            self.writable(path, may_write).await?,
            old.to_owned(),
            new.to_owned(),
        );
        self.hold(move |held| {
            let kind = held.kind(&path)?;
            let bytes = held.disk.read(&path, MAX_FILE_BYTES + 1)?;
            let is_text = is_plain(&path, &bytes)? && bytes.len() as u64 <= MAX_FILE_BYTES;
            let file = is_text.then(|| Editable::of(&bytes)).flatten().ok_or_else(|| {
                ToolError::Refused(format!(
                    "{path} is too large to edit, or is not sound text in any one encoding."
                ))
            })?;
            let old = held.with_secrets(&path, &file.text, old)?;
            let new = held.with_secrets(&path, &file.text, new)?;
            let (edited, line) = replace(&file.text, &old, &new)
                .map_err(|reason| ToolError::Refused(format!("{path}: {reason}")))?;
            let edited = file.encode(&edited).map_err(|reason| {
                ToolError::Refused(format!(
                    "{path} was not changed: {reason}. Use other characters, or write_file to replace it whole."
                ))
            })?;
            held.write(
                &path,
                kind,
                &edited,
                format!("Edited {path} at line {line}."),
            )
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

impl Held<'_> {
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

fn is_mostly_crlf(text: &str) -> bool {
    text.matches("\r\n").count() * 2 > text.matches('\n').count()
}

/// Models write LF whatever they were shown.
fn ended(text: &str, crlf: bool) -> String {
    text.replace("\r\n", "\n")
        .replace('\n', if crlf { "\r\n" } else { "\n" })
}

/// The edited text, and the line on which the edit begins.
fn replace(text: &str, old: &str, new: &str) -> Result<(String, usize), &'static str> {
    if old.is_empty() {
        return Err("`old` is empty. Quote the text to replace, or use write_file.");
    }
    let mostly_crlf = is_mostly_crlf(text);
    let spellings = [
        ended(old, mostly_crlf),
        old.to_owned(),
        ended(old, !mostly_crlf),
    ];
    let found = spellings
        .iter()
        .find_map(|old| Some((old, text.find(old)?)));
    let (old, start) =
        found.ok_or("`old` is not in the file. Read the file again and quote it exactly.")?;
    if text.rfind(old) != Some(start) {
        return Err("`old` occurs more than once. Quote more of the lines around it.");
    }
    let new = ended(
        new,
        if old.contains('\n') {
            old.contains("\r\n")
        } else {
            mostly_crlf
        },
    );
    let (before, after) = (&text[..start], &text[start + old.len()..]);
    Ok((
        [before, &new, after].concat(),
        before.matches('\n').count() + 1,
    ))
}
