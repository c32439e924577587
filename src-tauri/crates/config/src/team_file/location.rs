//! Folders as a team file writes them: from the file, or from the home folder.

use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

/// The place of a team file.
#[derive(Clone, Copy)]
pub struct Location<'a> {
    pub file: &'a Path,
    /// The user's home folder.
    pub home: Option<&'a Path>,
}

impl Location<'_> {
    pub(super) fn resolve(&self, folder: &str) -> String {
        // A file that was written on Windows works elsewhere too.
        let folder = from_home(&folder.replace('\\', MAIN_SEPARATOR_STR), self.home);
        let folder = self.file.with_file_name("").join(folder);
        real(&folder).display().to_string()
    }

    /// The form of `folder` that is most likely to hold on another machine.
    pub(super) fn shorten(&self, folder: &str) -> String {
        let beside = self.file.parent().map(|parent| real(&parent.join(".")));
        let within = |base: Option<&Path>, start: &str| {
            let rest = Path::new(folder).strip_prefix(base?).ok()?;
            let parts = rest.iter().map(|part| format!("/{}", part.display()));
            Some(format!("{start}{}", parts.collect::<String>()))
        };
        within(beside.as_deref(), ".")
            .or_else(|| within(self.home, "~"))
            .unwrap_or_else(|| folder.to_owned())
    }
}

/// A path that a user typed, in which `~` is their home folder.
pub fn from_home(typed: &str, home: Option<&Path>) -> PathBuf {
    match (Path::new(typed).strip_prefix("~"), home) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => typed.into(),
    }
}

/// A folder that is missing is reported when a run needs it.
pub fn real(path: &Path) -> PathBuf {
    dunce::canonicalize(path)
        .or_else(|_| std::path::absolute(path))
        .unwrap_or_else(|_| path.to_owned())
}
