//! The boards on disk: a folder for each run that has one.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use convene_flow::{BoardFileText, Run};
use convene_protocol::{AppError, BOARD_INDEX, Result, RunId};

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
            // Whole or not at all, for whoever reads it meanwhile.
            let (draft, path) = (folder.join(".draft"), folder.join(name));
            let written = fs::create_dir_all(&folder)
                .and_then(|()| fs::write(&draft, text))
                .and_then(|()| convene_platform::files::rename(&draft, &path));
            written.map_err(|error| AppError::data_folder(&path, error))
        };
        board_files
            .iter()
            .try_for_each(|sheet| write(&sheet.name, &sheet.text))?;
        match run.has_board() && folder.is_dir() {
            true => write(BOARD_INDEX, &run.board_index()),
            false => Ok(()),
        }
    }

    /// `name` must be one that the rules gave.
    pub fn read(&self, run: &RunId, name: &str) -> Result<String> {
        let path = self.folder(run).join(name);
        match fs::read(&path) {
            Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(AppError::BoardFileGone {
                name: name.to_owned(),
            }
            .into()),
            Err(error) => Err(AppError::data_folder(&path, error)),
        }
    }

    pub fn is_pinned(&self, run: &RunId) -> bool {
        self.folder(run).join(PIN).exists()
    }

    pub fn pin(&self, run: &RunId, pinned: bool) -> Result<()> {
        let path = self.folder(run).join(PIN);
        let changed = match (pinned, self.is_pinned(run)) {
            _ if !self.exists(run) => {
                return Err(AppError::BoardFileGone {
                    name: BOARD_INDEX.to_owned(),
                }
                .into());
            }
            (true, false) => fs::write(&path, ""),
            (false, true) => fs::remove_file(&path),
            _ => Ok(()),
        };
        changed.map_err(|error| AppError::data_folder(&path, error))
    }

    pub fn runs(&self) -> Result<Vec<RunId>> {
        match fs::read_dir(&self.0) {
            Ok(entries) => {
                let names = entries
                    .flatten()
                    .filter_map(|entry| entry.file_name().into_string().ok());
                Ok(names
                    .map(RunId::from)
                    .filter(|run| self.exists(run))
                    .collect())
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            Err(error) => Err(AppError::data_folder(&self.0, error)),
        }
    }

    /// Each step of its run writes the index anew, which marks the folder as changed.
    pub fn idle_for(&self, run: &RunId) -> Result<Duration> {
        let folder = self.folder(run);
        let changed = fs::metadata(&folder).and_then(|folder| folder.modified());
        let changed = changed.map_err(|error| AppError::data_folder(&folder, error))?;
        Ok(SystemTime::now()
            .duration_since(changed)
            .unwrap_or_default())
    }
}
