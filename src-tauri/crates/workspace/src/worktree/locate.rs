//! Finds the real place of a path that a model gave.

use std::path::{Component, Path};

use super::{LockedTree, MAX_LINKS};
use crate::{
    disk::{self, Found},
    error::ToolError,
};

const MAX_PATH_BYTES: usize = 4_096;

impl LockedTree<'_> {
    /// The path from the root, with `..` and links resolved and in the letter case of the disk.
    /// It need not exist. The root itself is the empty path.
    pub(super) fn locate(&self, given: &str) -> Result<String, ToolError> {
        if given.len() > MAX_PATH_BYTES || given.contains(char::is_control) {
            return Err(ToolError::Refused(
                "The path is too long, or has control characters in it.".into(),
            ));
        }
        let (mut real, mut links) = (String::new(), 0);
        self.follow(&mut real, Path::new(given), &mut links)
            .map_err(|error| match error {
                ToolError::Refused(reason) => ToolError::Refused(format!("{given}: {reason}")),
                failed => failed,
            })?;
        Ok(real)
    }

    fn follow(&self, real: &mut String, path: &Path, links: &mut usize) -> Result<(), ToolError> {
        let outside = || {
            ToolError::Refused(
                "this is outside the project. Give a path from the project's root.".into(),
            )
        };
        let roots = [self.slot.tree.as_path(), self.slot.project.folder()];
        let inside = roots.iter().find_map(|root| path.strip_prefix(root).ok());
        if inside.is_some() {
            real.clear();
        }
        for part in inside.unwrap_or(path).components() {
            let name = match part {
                Component::CurDir => continue,
                Component::ParentDir if !real.is_empty() => {
                    real.truncate(disk::parent(real).len());
                    continue;
                }
                Component::Normal(name) => name.to_string_lossy(),
                _ => return Err(outside()),
            };
            if disk::is_git(&name) || name.starts_with(disk::PARTIAL) {
                return Err(ToolError::Refused(format!(
                    "{name} is not part of the project, and the file tools never touch it."
                )));
            }
            if cfg!(windows) && disk::is_special_on_windows(&name) {
                return Err(ToolError::Refused(format!(
                    "Windows allows no file to be named {name:?}. Choose another name."
                )));
            }
            let next = disk::join(real, &name);
            match self.disk.look(&next)? {
                Found::File(metadata) if metadata.is_symlink() => {
                    *links += 1;
                    if *links > MAX_LINKS {
                        return Err(ToolError::Refused(
                            "these symbolic links go round in a circle.".into(),
                        ));
                    }
                    self.follow(real, Path::new(&self.disk.link_target(&next)?), links)?;
                }
                Found::Beneath(file) => {
                    return Err(ToolError::Refused(format!(
                        "{file} is a file, not a folder."
                    )));
                }
                Found::Nothing => *real = next,
                _ => *real = disk::join(real, &self.name_on_disk(real, &name)?),
            }
        }
        Ok(())
    }

    /// Some file systems find a file by other spellings too. Rules are about the real one.
    fn name_on_disk(&self, folder: &str, name: &str) -> Result<String, ToolError> {
        self.disk
            .spelling(folder, name)?
            .ok_or_else(|| ToolError::Refused(format!("spell {name} as list_files shows it.")))
    }

    /// Fails, with advice, unless a regular file is at `path`.
    pub(super) fn expect_file(&self, path: &str) -> Result<cap_std::fs::Metadata, ToolError> {
        Err(ToolError::Refused(match self.disk.look(path)? {
            Found::File(metadata) => return Ok(metadata),
            Found::Folder => format!("{path}/ is a folder. Use list_files to see what is in it."),
            Found::Special => format!("{path} is not a regular file."),
            Found::Nothing if self.is_in_dependency(path) => {
                format!(
                    "{path} is among the installed dependencies, which only commands can change."
                )
            }
            Found::Nothing if self.ignored_around(path).is_some() => format!(
                "{path} is ignored by the project, so your copy lacks it. The user can add it to the team's copy_files."
            ),
            Found::Nothing | Found::Beneath(_) => {
                format!("{path} does not exist. Use list_files to see what does.")
            }
        }))
    }
}
