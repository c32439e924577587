//! Reading a team's deliverables: files on the board, and documents in a run's result.

use std::path::Path;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use convene_config::team_file::from_home;
use convene_protocol::{
    AppError, BOARD_INDEX, Document, DocumentError, DocumentKind, DocumentPlace, FolderError,
    MAX_ATTACHMENT_BYTES, Result, RunId, Sheet,
    command::{DocumentSave, GetBoardFile, RunDocument, RunImage},
};

use super::{attachments::text_of, write_file};
use crate::{Engine, driver::RunProject};

/// Of a table that is shown.
const MAX_ROWS: usize = 1_000;
const MAX_COLUMNS: usize = 50;

impl Engine {
    pub async fn board_file(&self, GetBoardFile { run, name }: GetBoardFile) -> Result<Document> {
        let is_known = self
            .runs
            .read(&run, |run| run.board_files().any(|file| file.name == name))?;
        if !is_known && name != BOARD_INDEX {
            return Err(AppError::BoardFileGone { name }.into());
        }
        let text = self.data.boards.read(&run, &name)?;
        self.document(&run, text, Some(&self.data.boards.folder(&run)))
    }

    /// It has a folder once it is applied.
    pub async fn run_document(&self, RunDocument { run, path }: RunDocument) -> Result<Document> {
        let text = text_of(&path, self.result_file(&run, &path).await?).await?;
        let file = self.runs.read(&run, |run| {
            let folder = run.setup().settings.folder.as_ref();
            folder
                .filter(|_| run.unapplied().all(|change| change.path != path))
                .map(|it| Path::new(it).join(&path))
        })?;
        let table = (DocumentKind::of(&path) == Some(DocumentKind::Table)).then(|| sheet(&text));
        let folder = file
            .as_deref()
            .filter(|file| file.exists())
            .and_then(Path::parent);
        Ok(Document {
            table,
            ..self.document(&run, text, folder)?
        })
    }

    fn document(&self, run: &RunId, text: String, folder: Option<&Path>) -> Result<Document> {
        // The conversation's latest run knows of the most pages.
        let driver = self.runs.driver(run)?;
        let latest = self
            .runs
            .latest_in(&driver.read(|run| run.setup().chat.clone())?)?;
        Ok(Document {
            unopened_links: latest
                .unwrap_or(driver)
                .read(|run| run.unopened_links(&text))?,
            folder: folder.map(|folder| folder.display().to_string()),
            table: None,
            text,
        })
    }

    pub async fn run_image(&self, RunImage { run, path }: RunImage) -> Result<String> {
        let bytes = self.result_file(&run, &path).await?;
        let is_svg = DocumentKind::of(&path) == Some(DocumentKind::Svg);
        let Some(kind) =
            convene_documents::image_type(&bytes).or(is_svg.then_some("image/svg+xml"))
        else {
            return Err(DocumentError::Damaged { name: path }.into());
        };
        Ok(format!(
            "data:{kind};base64,{}",
            BASE64_STANDARD.encode(bytes)
        ))
    }

    pub async fn document_save(
        &self,
        DocumentSave {
            run,
            place,
            name,
            to,
        }: DocumentSave,
    ) -> Result<()> {
        let bytes = match place {
            DocumentPlace::Board => self
                .board_file(GetBoardFile { run, name })
                .await?
                .text
                .into_bytes(),
            DocumentPlace::Result => self.result_file(&run, &name).await?,
        };
        write_file(from_home(&to, self.data.user_home()), bytes).await
    }

    pub(super) async fn result_file(&self, run: &RunId, path: &str) -> Result<Vec<u8>> {
        let driver = self.runs.driver(run)?;
        let result = driver.read(|run| run.commit_with(path).cloned())?;
        let result = result.ok_or_else(|| FolderError::NotInResult {
            path: path.to_owned(),
        })?;
        let bytes = RunProject::open(&driver)
            .await?
            .project
            .file(&result, path)
            .await?;
        if bytes.len() > MAX_ATTACHMENT_BYTES {
            let megabytes = (MAX_ATTACHMENT_BYTES / 1_000_000) as u32;
            return Err(DocumentError::TooLarge {
                name: path.to_owned(),
                megabytes,
            }
            .into());
        }
        Ok(bytes)
    }
}

/// Spreadsheets save with a semicolon where the comma is the decimal point.
fn sheet(text: &str) -> Sheet {
    let rows = |delimiter: &u8| {
        let mut reader = csv::ReaderBuilder::new();
        reader
            .has_headers(false)
            .flexible(true)
            .delimiter(*delimiter);
        // Text in memory, with rows of any length, has no faults.
        reader.from_reader(text.as_bytes()).into_records().flatten()
    };
    let delimiter = b";\t,"
        .iter()
        .max_by_key(|it| rows(it).next().map(|head| head.len()));
    let mut sheet = Sheet::default();
    for row in rows(delimiter.unwrap_or(&b',')).take(MAX_ROWS + 1) {
        sheet.clipped |= row.len() > MAX_COLUMNS || sheet.rows.len() == MAX_ROWS;
        sheet
            .rows
            .push(row.iter().take(MAX_COLUMNS).map(str::to_owned).collect());
    }
    sheet.rows.truncate(MAX_ROWS);
    sheet
}
