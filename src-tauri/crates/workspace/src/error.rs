use std::{io, path::Path};

pub(crate) use convene_platform::files::if_present;
use convene_protocol::FolderError;

pub type Result<T, E = FolderError> = std::result::Result<T, E>;

/// Why a file tool did nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ToolError {
    /// In English, for the model that called it.
    Refused(String),
    /// The disk failed, which no model can mend.
    Failed(FolderError),
}

impl ToolError {
    /// What to tell the model. An error is the machine's, and pauses the run.
    pub fn refusal(self) -> Result<String> {
        match self {
            Self::Refused(text) => Ok(text),
            Self::Failed(error) => Err(error),
        }
    }

    pub(crate) fn of_write(error: io::Error, path: &Path) -> Self {
        use io::ErrorKind::{
            InvalidFilename, InvalidInput, IsADirectory, NotADirectory, NotFound, PermissionDenied,
        };
        match error.kind() {
            // Another path may do, or the agent has itself taken the permission away.
            InvalidFilename | InvalidInput | IsADirectory | NotADirectory | NotFound
            | PermissionDenied => io_error(error, path).into(),
            _ => Self::Failed(io_error(error, path)),
        }
    }
}

impl From<FolderError> for ToolError {
    fn from(error: FolderError) -> Self {
        Self::Refused(match error {
            FolderError::Io { path, cause } => format!("{path}: {cause}"),
            FolderError::TooLarge { exclude, .. } => format!(
                "The project has grown too large. Delete or ignore: {}",
                exclude.join(", ")
            ),
            FolderError::TooMuchTracked { .. } => {
                "The project has grown too large. Delete what you have added.".to_owned()
            }
            other => format!("The working copy is not available: {other:?}"),
        })
    }
}

pub(crate) trait IoContext<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|error| io_error(error, path.as_ref()))
    }
}

fn io_error(error: io::Error, path: &Path) -> FolderError {
    FolderError::Io {
        path: path.display().to_string(),
        cause: error.to_string(),
    }
}

pub(crate) trait GitContext<T> {
    fn git(self) -> Result<T>;
}

impl<T> GitContext<T> for Result<T, git2::Error> {
    fn git(self) -> Result<T> {
        self.map_err(|error| FolderError::Git {
            cause: error.message().to_owned(),
        })
    }
}

pub(crate) fn is_full(error: &io::Error) -> bool {
    use io::ErrorKind::{QuotaExceeded, StorageFull};
    matches!(error.kind(), StorageFull | QuotaExceeded)
}

impl From<io::Error> for ToolError {
    fn from(error: io::Error) -> Self {
        Self::Refused(error.to_string())
    }
}
