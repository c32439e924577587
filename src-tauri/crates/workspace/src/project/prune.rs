//! Deletes what nothing refers to any more. When in doubt, it stays.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use git2::{ErrorCode, ObjectType, Oid};

use super::{Places, Project};
use crate::{
    blocking::{Caller, blocking},
    disk,
    error::{GitContext, IoContext, Result, if_present},
    platform, sandbox,
};

/// Work in flight has objects that nothing refers to yet. Writing one again makes it new.
const GRACE: Duration = Duration::from_hours(48);

/// The ids of the commits and files that are to stay.
#[derive(Default)]
pub struct Mentions(HashSet<Oid>);

impl Mentions {
    /// Takes all in a text that looks like an id, so that no new kind of record can be overlooked.
    pub fn add(&mut self, text: &[u8]) {
        let words = text.split(|byte| !byte.is_ascii_hexdigit());
        let ids = words
            .filter(|word| word.len() == 40)
            .flat_map(str::from_utf8);
        self.0.extend(ids.flat_map(Oid::from_str));
    }
}

/// `mentions` is what runs refer to. Spare copies and programs' caches go once they have been unused for `idle`.
/// A project that fails does not hold up the others.
pub async fn prune(home: &Path, mentions: Mentions, idle: Duration) -> Result<()> {
    let home = home.to_owned();
    blocking(move |caller| {
        let mut outcomes = vec![sandbox::prune_program_folders(&home, idle)];
        for private in entries(&home.join("projects"))? {
            // Its folder may be gone, and nothing here needs it.
            let (home, folder) = (home.clone(), PathBuf::new());
            let project = Project(Arc::new(Places {
                home,
                folder,
                private,
            }));
            if disk::age(&project.private("pool.json")).is_some_and(|age| age >= idle) {
                outcomes.push(project.give_back_now(None, 0, caller));
            }
            if project.private("repo").exists() {
                outcomes.push(project.prune_objects(&mentions, caller));
            }
        }
        outcomes.into_iter().collect()
    })
    .await
}

impl Project {
    fn prune_objects(&self, mentions: &Mentions, caller: &Caller) -> Result<()> {
        let repo = self.repo()?;
        let is_old = |file: &Path| disk::age(file).is_some_and(|age| age > GRACE);
        let (mut old, mut pending) = (Vec::new(), Vec::from_iter(mentions.0.iter().copied()));
        for folder in entries(&self.private("repo/objects"))? {
            caller.still_waiting()?;
            for file in entries(&folder)? {
                let name =
                    [&folder, &file].map(|it| it.file_name().unwrap_or_default().to_string_lossy());
                match Some(name.concat())
                    .filter(|it| it.len() == 40)
                    .map(|it| Oid::from_str(&it))
                {
                    Some(Ok(id)) if is_old(&file) => old.push((id, file)),
                    Some(Ok(id)) => pending.push(id),
                    _ => {}
                }
            }
        }
        if old.is_empty() {
            return Ok(());
        }
        pending.extend(self.own_mentions()?.0);
        for reference in repo.0.references().git()? {
            pending.extend(reference.git()?.target());
        }
        let (odb, mut kept) = (repo.0.odb().git()?, HashSet::new());
        while let Some(id) = pending.pop() {
            caller.still_waiting()?;
            if !kept.insert(id) {
                continue;
            }
            match odb.read_header(id).map(|header| header.1) {
                Ok(ObjectType::Commit) => {
                    let commit = repo.0.find_commit(id).git()?;
                    pending.extend(commit.parent_ids().chain([commit.tree_id()]));
                }
                Ok(ObjectType::Tree) => {
                    for entry in &repo.0.find_tree(id).git()? {
                        match entry.kind() {
                            Some(ObjectType::Tree) => pending.push(entry.id()),
                            _ => drop(kept.insert(entry.id())),
                        }
                    }
                }
                // It is another project's, or no id at all.
                Err(error) if error.code() == ErrorCode::NotFound => {}
                other => drop(other.git()?),
            }
        }
        for (_, file) in old
            .iter()
            .filter(|it| !kept.contains(&it.0) && is_old(&it.1))
        {
            caller.still_waiting()?;
            // Git makes its objects read-only, and Windows can refuse to delete such a file.
            if cfg!(windows) {
                if_present(platform::give_to_owner(file)).at(file)?;
            }
            if_present(fs::remove_file(file)).at(file)?;
        }
        Ok(())
    }

    /// The objects that the project mentions in its journal, its receipts, its copies' states and its caches of hashes.
    fn own_mentions(&self) -> Result<Mentions> {
        let mut folders = entries(&self.private("pool"))?;
        folders.extend([self.private(""), self.private("receipts")]);
        let mut mentions = Mentions::default();
        for folder in folders {
            for file in entries(&folder)?.into_iter().filter(|it| it.is_file()) {
                mentions.add(&if_present(fs::read(&file)).at(&file)?.unwrap_or_default());
            }
        }
        Ok(mentions)
    }
}

/// None, for what is no folder.
fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let listed = if_present(fs::read_dir(folder))
        .at(folder)?
        .into_iter()
        .flatten();
    listed.map(|entry| Ok(entry.at(folder)?.path())).collect()
}

/// The bytes of the files beneath a folder.
pub async fn size_of(folder: &Path) -> Result<u64> {
    let folder = folder.to_owned();
    blocking(move |caller| {
        // What goes meanwhile, or cannot be read, is not counted.
        let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
        let files = entries
            .flat_map(|it| it.metadata())
            .filter(|it| it.is_file());
        files
            .map(|file| caller.still_waiting().map(|()| file.len()))
            .sum()
    })
    .await
}
