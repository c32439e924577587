//! Keeps a gateway's own files out of our copy of the project.
//!
//! A gateway takes a session's folder for the agent's workspace. It writes its templates there
//! unless files of those names exist, and refuses to run in a folder from which they have vanished.
//! So stand-ins are there while it works, and gone before the copy is committed.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use convene_protocol::{AppError, Error, Result};

const NAMES: [&str; 4] = ["AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md"];
const TEXT: &str = "<!-- A placeholder of Convene's, and no part of the project. Ignore it. -->\n";
/// A gateway deletes a file of this name, taking it for a set-up that is over.
const BOOTSTRAP: &str = "BOOTSTRAP.md";

/// A turn that is dropped leaves them, as its run may still be starting. They are known by their
/// text, so the turn removes them when it is resumed.
pub struct Placeholders {
    folder: PathBuf,
    bootstrap: Option<Vec<u8>>,
}

impl Placeholders {
    /// `may_write` says whether the agent may have removed a file on purpose.
    pub fn put(folder: &Path, may_write: impl Fn(&str) -> bool) -> Result<Self> {
        for path in NAMES.map(|name| folder.join(name)) {
            create(&path, TEXT.as_bytes()).map_err(|error| failed(&path, error))?;
        }
        let bootstrap = read(&folder.join(BOOTSTRAP)).filter(|_| !may_write(BOOTSTRAP));
        Ok(Self {
            folder: folder.to_owned(),
            bootstrap,
        })
    }

    /// What the agent has written into one stays.
    pub fn remove(self) -> Result<()> {
        for path in NAMES.map(|name| self.folder.join(name)) {
            let text = read(&path).and_then(|bytes| String::from_utf8(bytes).ok());
            let Some((before, after)) = text.as_deref().and_then(|it| it.split_once(TEXT)) else {
                continue;
            };
            let removed = fs::remove_file(&path).and_then(|()| match [before, after].concat() {
                rest if rest.is_empty() => Ok(()),
                rest => create(&path, rest.as_bytes()),
            });
            removed.map_err(|error| failed(&path, error))?;
        }
        if let Some(content) = &self.bootstrap {
            let path = self.folder.join(BOOTSTRAP);
            create(&path, content).map_err(|error| failed(&path, error))?;
        }
        Ok(())
    }
}

/// Leaves alone whatever is there, a link too.
fn create(path: &Path, content: &[u8]) -> io::Result<()> {
    match File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        file => file?.write_all(content),
    }
}

/// A file's bytes, if it is a plain file.
fn read(path: &Path) -> Option<Vec<u8>> {
    let is_plain = path.symlink_metadata().is_ok_and(|it| it.is_file());
    is_plain.then(|| fs::read(path).ok())?
}

fn failed(path: &Path, error: io::Error) -> Error {
    AppError::DataFolder {
        path: path.display().to_string(),
        cause: error.to_string(),
    }
    .into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_projects_files_and_the_agents_words_are_left() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        fs::write(path("USER.md"), "The project's own.").unwrap();
        fs::write(path(BOOTSTRAP), "How to build.").unwrap();

        let placeholders = Placeholders::put(folder.path(), |_| false).unwrap();
        assert!(NAMES.iter().all(|name| path(name).exists()));
        fs::write(path("AGENTS.md"), format!("{TEXT}Added.\n")).unwrap();
        fs::remove_file(path(BOOTSTRAP)).unwrap();
        placeholders.remove().unwrap();

        let left = |name| fs::read_to_string(path(name)).unwrap();
        assert_eq!(left("AGENTS.md"), "Added.\n");
        assert_eq!(left("USER.md"), "The project's own.");
        assert_eq!(left(BOOTSTRAP), "How to build.");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
    }
}
