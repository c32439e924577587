//! Removing what Convene keeps of a project.

use std::{fs, path::Path};

use super::{Project, private_folder};
use crate::{
    blocking::blocking,
    disk,
    error::{IoContext, Result, if_present},
};

impl Project {
    /// Removes the private repository and all copies, for a folder that no run works on any more. They
    /// stay if a run that knows it by another path has a name there. So does a checkout that the user has changed.
    pub async fn remove(home: &Path, folder: &Path) -> Result<()> {
        if !folder.is_dir() {
            let private = private_folder(home, folder)?;
            return blocking(move |_| empty(&private)).await;
        }
        let project = Self::open(home, folder).await?;
        blocking(move |caller| {
            let _folder = project.lock_folder(caller)?;
            let kept = project.private("repo/refs/kept");
            let names = if_present(fs::read_dir(&kept)).at(&kept)?;
            match names.into_iter().flatten().next() {
                Some(_) => Ok(()),
                None => empty(&project.0.private),
            }
        })
        .await
    }
}

fn empty(private: &Path) -> Result<()> {
    for entry in if_present(fs::read_dir(private))
        .at(private)?
        .into_iter()
        .flatten()
    {
        let entry = entry.at(private)?;
        let path = entry.path();
        // Someone may be waiting for a lock, and must not get one that nobody else can see.
        if path.extension() == Some("lock".as_ref()) || entry.file_name() == "results" {
            continue;
        }
        match entry.file_type().at(&path)?.is_dir() {
            true => disk::remove_folder(&path)?,
            false => fs::remove_file(&path).at(&path)?,
        }
    }
    Ok(())
}
