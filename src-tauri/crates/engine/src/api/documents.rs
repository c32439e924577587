//! Reading a team's deliverables: files on the board, and documents in a run's result.

use std::path::Path;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use convene_flow::Run;
use convene_protocol::{
    AppError, BOARD_INDEX, Document, DocumentError, DocumentKind, DocumentPlace, FolderError,
    MAX_ATTACHMENT_BYTES, Result, RunId, Sheet,
    command::{DocumentSave, GetBoardFile, RunDocument, RunImage},
};

use super::{attachments::text_of, write_file};
use crate::{Engine, driver::RunProject};

/// The most rows of a table that is shown.
const MAX_ROWS: usize = 1_000;
const MAX_COLUMNS: usize = 50;

impl Engine {
    pub async fn board_file(&self, GetBoardFile { run, name }: GetBoardFile) -> Result<Document> {
        let has_it = |run: &Run| run.board_files().any(|file| file.name == name);
        if !self.runs.read(&run, has_it)? && name != BOARD_INDEX {
            return Err(AppError::BoardFileGone { name }.into());
        }
        let text = self.data.boards.read(&run, &name)?;
        self.document(&run, text, Some(&self.data.boards.folder(&run)))
    }

    /// A document of the result, which has a folder once that is applied.
    pub async fn run_document(&self, RunDocument { run, path }: RunDocument) -> Result<Document> {
        let text = text_of(&path, self.result_file(&run, &path).await?).await?;
        let driver = self.runs.driver(&run)?;
        let is_applied = driver.read(|run| run.unapplied().all(|change| change.path != path))?;
        let file = driver
            .settings()?
            .folder
            .map(|it| Path::new(&it).join(&path));
        let file = file.filter(|file| is_applied && file.exists());
        let mut document = self.document(&run, text, file.as_deref().and_then(Path::parent))?;
        if DocumentKind::of(&path) == Some(DocumentKind::Table) {
            document.table = Some(sheet(&document.text));
        }
        Ok(document)
    }

    fn document(&self, run: &RunId, text: String, folder: Option<&Path>) -> Result<Document> {
        // The conversation's latest run knows of the most pages.
        let driver = self.runs.driver(run)?;
        let latest = self.runs.latest_in(&driver.chat)?.unwrap_or(driver);
        Ok(Document {
            unopened_links: latest.read(|run| run.unopened_links(&text))?,
            folder: folder.map(|folder| folder.display().to_string()),
            table: None,
            text,
        })
    }

    pub async fn run_image(&self, RunImage { run, path }: RunImage) -> Result<String> {
        let bytes = self.result_file(&run, &path).await?;
        let is_svg = DocumentKind::of(&path) == Some(DocumentKind::Svg);
        let kind = convene_documents::image_type(&bytes).or(is_svg.then_some("image/svg+xml"));
        let kind = kind.ok_or(DocumentError::Damaged { name: path })?;
        let base64 = BASE64_STANDARD.encode(bytes);
        Ok(format!("data:{kind};base64,{base64}"))
    }

    pub async fn document_save(&self, request: DocumentSave) -> Result<()> {
        let (run, name) = (request.run, request.name);
        let bytes = match request.place {
            DocumentPlace::Board => self
                .board_file(GetBoardFile { run, name })
                .await?
                .text
                .into(),
            DocumentPlace::Result => self.result_file(&run, &name).await?,
        };
        write_file(self.data.typed_path(&request.to), bytes).await
    }

    pub(super) async fn result_file(&self, run: &RunId, path: &str) -> Result<Vec<u8>> {
        let (driver, name) = (self.runs.driver(run)?, path.to_owned());
        let Some(result) = driver.read(|run| run.commit_with(path).cloned())? else {
            return Err(FolderError::NotInResult { path: name }.into());
        };
        let project = RunProject::open(&driver).await?.project;
        let bytes = project.file(&result, path).await?;
        if bytes.len() > MAX_ATTACHMENT_BYTES {
            let megabytes = (MAX_ATTACHMENT_BYTES / 1_000_000) as u32;
            return Err(DocumentError::TooLarge { name, megabytes }.into());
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
    let columns = |delimiter: &&u8| rows(delimiter).next().map(|head| head.len());
    let delimiter = b";\t,".iter().max_by_key(columns);
    let mut sheet = Sheet::default();
    for row in rows(delimiter.unwrap_or(&b',')).take(MAX_ROWS + 1) {
        sheet.clipped |= row.len() > MAX_COLUMNS || sheet.rows.len() == MAX_ROWS;
        let cells = row.iter().take(MAX_COLUMNS).map(str::to_owned);
        sheet.rows.push(cells.collect());
    }
    sheet.rows.truncate(MAX_ROWS);
    sheet
}
