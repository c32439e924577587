//! The boards on disk: a folder for each run that has one.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use convene_flow::{BoardFileText, Run};
use convene_platform::{
    block_in_place,
    files::{if_present, replace},
};
use convene_protocol::{AppError, BOARD_INDEX, InDataFolder, Result, RunId};

const PIN: &str = ".pinned";
pub(crate) struct Boards(PathBuf);

impl Boards {
    pub fn new(home: &Path) -> Self {
        Self(home.join("boards"))
    }

    pub fn folder(&self, run: &RunId) -> PathBuf {
        self.0.join(run.as_str())
    }

    pub fn exists(&self, run: &RunId) -> bool {
        self.folder(run).is_dir()
    }

    /// Writes the new files and the index. A board that was swept stays so unless it gets a new file.
    pub fn update(&self, run: &Run, board_files: &[BoardFileText]) -> Result<()> {
        let folder = self.folder(&run.setup().id);
        let write = |name: &str, text: &str| {
            let path = folder.join(name);
            fs::create_dir_all(&folder).in_data(&path)?;
            block_in_place(|| replace(&path, &folder.join(".draft"), text)).in_data(&path)
        };
        for file in board_files {
            write(&file.name, &file.text)?;
        }
        match run.has_board() && folder.is_dir() {
            true => write(BOARD_INDEX, &run.board_index()),
            false => Ok(()),
        }
    }

    /// `name` must be one that the rules gave.
    pub fn read(&self, run: &RunId, name: &str) -> Result<String> {
        let (path, name) = (self.folder(run).join(name), name.to_owned());
        let bytes = if_present(fs::read(&path)).in_data(&path)?;
        let bytes = bytes.ok_or(AppError::BoardFileGone { name })?;
        Ok(convene_documents::decode(&bytes).into_owned())
    }

    pub fn is_pinned(&self, run: &RunId) -> bool {
        self.folder(run).join(PIN).exists()
    }

    pub fn pin(&self, run: &RunId, pinned: bool) -> Result<()> {
        let path = self.folder(run).join(PIN);
        let changed = match (pinned, self.is_pinned(run)) {
            _ if !self.exists(run) => {
                let name = BOARD_INDEX.to_owned();
                return Err(AppError::BoardFileGone { name }.into());
            }
            (true, false) => fs::write(&path, ""),
            (false, true) => fs::remove_file(&path),
            _ => Ok(()),
        };
        changed.in_data(&path)
    }

    pub fn runs(&self) -> Result<Vec<RunId>> {
        let entries = if_present(fs::read_dir(&self.0)).in_data(&self.0)?;
        let entries = entries.into_iter().flatten().flatten();
        let runs = entries.filter_map(|it| Some(it.file_name().to_str()?.into()));
        Ok(runs.filter(|run| self.exists(run)).collect())
    }

    /// How long a board has not changed. Each step of its run writes the index anew, which marks the folder as changed.
    pub fn idle_for(&self, run: &RunId) -> Result<Duration> {
        let folder = self.folder(run);
        let changed = fs::metadata(&folder).and_then(|folder| folder.modified());
        Ok(changed.in_data(&folder)?.elapsed().unwrap_or_default())
    }
}
