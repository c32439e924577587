//! The file that a receipt is read from or written to. One that exists is never written.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use convene_documents::text_file::TextFile;
use convene_protocol::{CommitId, Result};
use convene_workspace::{Edit, Project};

use super::receipt::{Difference, Receipt};
use crate::{api::unwritable, blocking, note_failure};

const FILES_AT_ONCE: usize = 64;

pub(super) struct ReceiptFile {
    path: PathBuf,
    /// With the links in its folder resolved.
    real: PathBuf,
    text: String,
    /// `None` if it is yet to be written.
    pub held: Option<Receipt>,
}

impl ReceiptFile {
    /// A folder that is missing is found out now, and not after the checks have run.
    pub async fn open(path: PathBuf) -> Result<Self> {
        blocking(move || {
            let (text, held) = match path.symlink_metadata() {
                Err(error) if error.kind() == io::ErrorKind::NotFound => (String::new(), None),
                _ => {
                    let text = TextFile::read(&path)?.text;
                    let receipt = Receipt::parse(path.display().to_string(), &text)?;
                    (text, Some(receipt))
                }
            };
            let real = real(&path).map_err(|error| unwritable(&path, &error))?;
            Ok(Self {
                path,
                real,
                text,
                held,
            })
        })
        .await
    }

    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    /// `head` without any change to this file, or to a copy of it such as a clone holds.
    pub async fn leave_out(
        &self,
        project: &Project,
        base: &CommitId,
        head: &CommitId,
    ) -> Result<CommitId> {
        let changes = project.changes(base, head).await?.into_iter();
        let (mut own, others): (Vec<_>, Vec<_>) = changes
            .map(|file| file.path)
            .partition(|path| project.folder().join(path) == self.real);
        if self.held.is_some() {
            for paths in others.chunks(FILES_AT_ONCE) {
                // Its lines may have gained carriage returns.
                let texts = project.texts(head, paths.to_vec(), self.text.len() * 2);
                let is_copy = |text: String| text.lines().eq(self.text.lines());
                let texts = paths.iter().zip(texts.await?);
                own.extend(texts.filter_map(|(path, text)| is_copy(text?).then(|| path.clone())));
            }
        }
        let from_base = |path| Edit::Take {
            path,
            from: base.clone(),
        };
        let edits = own.into_iter().map(from_base).collect();
        Ok(project.edit(head, edits).await?)
    }

    /// Writes `found`, or where the file exists, tells how the two differ.
    pub async fn settle(self, found: Receipt) -> Result<Option<Vec<Difference>>> {
        if let Some(held) = &self.held {
            return held.differences(&found).map(Some);
        }
        let text = found.to_json()? + "\n";
        // Better no receipt than one that is refused when it is read.
        TextFile::decode(&self.path, text.as_bytes())?;
        blocking(move || {
            let written = File::create_new(&self.path).and_then(|mut file| {
                let written = file.write_all(text.as_bytes());
                written.inspect_err(|_| note_failure(fs::remove_file(&self.path)))
            });
            written.map_err(|error| unwritable(&self.path, &error))?;
            Ok(None)
        })
        .await
    }
}

fn real(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) => Ok(dunce::canonicalize(folder)?.join(name)),
        None => Err(io::ErrorKind::InvalidFilename.into()),
    }
}
