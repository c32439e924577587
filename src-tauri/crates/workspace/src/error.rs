use std::{fmt, io, path::Path};

use convene_protocol::FolderError;

pub type Result<T, E = FolderError> = std::result::Result<T, E>;

/// Why a file tool did nothing, in English, for the model that called it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolError(pub String);

impl fmt::Display for ToolError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ToolError {}

impl From<FolderError> for ToolError {
    fn from(error: FolderError) -> Self {
        Self(match error {
            FolderError::Io { path, cause } => format!("{path}: {cause}"),
            FolderError::TooLarge { exclude, .. } => format!(
                "The project has grown too large. Delete or ignore: {}",
                exclude.join(", ")
            ),
            other => format!("The working copy is not available: {other:?}"),
        })
    }
}

pub(crate) trait IoContext<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|error| FolderError::Io {
            path: path.as_ref().display().to_string(),
            cause: error.to_string(),
        })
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

/// Turns "no such file" into `None`.
pub(crate) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

impl From<io::Error> for ToolError {
    fn from(error: io::Error) -> Self {
        Self(error.to_string())
    }
}
