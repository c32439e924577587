//! Works out how a result and the user's folder go together. The journal then makes it so.

use std::{collections::BTreeSet, io};

use convene_protocol::{CommitId, FolderError};

use super::{
    Project,
    journal::{Direction, Journal},
    moves::{self, Moves},
    scan,
};
use crate::{
    Applied,
    disk::{self, Disk, Found},
    error::{IoContext, Result},
    merge,
    repo::{self, Delta, Files, Repo},
};

impl Project {
    /// Brings what changed from `base` to `result` into the user's folder, merged with their own
    /// edits: all of it or nothing, also across a crash. `paths` chooses files or folders. A
    /// repeat of `id` gives the same answer, for as long as the folder holds the same changes.
    pub async fn apply(
        &self,
        id: &str,
        base: &CommitId,
        result: &CommitId,
        paths: Option<&[String]>,
    ) -> Result<Applied> {
        let (id, base, result) = (id.to_owned(), base.clone(), result.clone());
        let paths = paths.map(<[String]>::to_vec);
        self.work(move |project, repo, caller| {
            let _lock = project.lock_folder(caller)?;
            let mut deltas = repo.deltas(&base, &result)?;
            if let Some(paths) = paths {
                choose(&mut deltas, &paths)?;
            }
            let paths = merge::marked(repo, &deltas)?;
            if !paths.is_empty() {
                return Err(FolderError::Unresolved { paths });
            }
            let now = project.read_folder(repo, caller)?;
            let journal = project.plan(repo, now, &deltas, Direction::Apply)?;
            // A receipt alone says little: the folder or the database may have come from a backup.
            match project.receipt(&id, Direction::Apply)? {
                Some(receipt)
                    if journal.deltas.is_empty() && receipt.request == journal.request =>
                {
                    Ok(receipt.applied)
                }
                _ => project.carry_out(repo, &id, journal, &BTreeSet::new()),
            }
        })
        .await
    }

    /// Takes an apply back and keeps later edits, with the guarantees of [`Self::apply`].
    pub async fn undo(&self, id: &str, applied: &Applied) -> Result<()> {
        let (id, Applied { before, after }) = (id.to_owned(), applied.clone());
        self.work(move |project, repo, caller| {
            let _lock = project.lock_folder(caller)?;
            let deltas = repo.deltas(&after, &before)?;
            let mut journal = project.plan(repo, repo.files(&after)?, &deltas, Direction::Undo)?;
            let mut spared = BTreeSet::new();
            if let Some(receipt) = project.receipt(&id, Direction::Apply)? {
                journal.modes.extend(receipt.modes);
                spared = receipt.found_folders;
            }
            project.carry_out(repo, &id, journal, &spared).map(drop)
        })
        .await
    }

    /// Makes the journal of what is to be written. Each path of `wanted` is read from the disk, ignored or not;
    /// `before` stands in for the rest.
    fn plan(
        &self,
        repo: &Repo,
        mut before: Files,
        wanted: &[Delta],
        direction: Direction,
    ) -> Result<Journal> {
        let disk = self.disk()?;
        let deleted = wanted.iter().filter(|delta| delta.to.is_none());
        let deleted: BTreeSet<_> = deleted.map(|delta| delta.path.to_lowercase()).collect();
        for Delta { path, from, .. } in wanted {
            let entry = match disk.look(path)? {
                // Where letter case does not count, a renamed file shows under its new name too.
                Found::File(_)
                    if from.is_none()
                        && !before.contains_key(path)
                        && deleted.contains(&path.to_lowercase()) =>
                {
                    None
                }
                Found::File(metadata) => {
                    Some(repo.store(&disk, path, &metadata).at(disk.full(path))?)
                }
                _ => None,
            };
            repo::set(&mut before, path, entry);
        }

        let (deltas, mut conflicts) = merge::trees(repo, before.clone(), wanted)?;
        let going = moves::going(&deltas);
        for Delta { path, .. } in &deltas {
            let in_data =
                disk.full(path).starts_with(self.home()) && !self.folder().starts_with(self.home());
            if in_data || !has_room(&disk, path, &going)? {
                conflicts.insert(path.clone());
            }
        }
        let moves = Moves::find(&disk, repo, &before, &deltas)?;
        let mut leftovers = moves.leftovers(&disk, &deltas)?;
        if !leftovers.is_empty() {
            let mut after = before.clone();
            deltas
                .iter()
                .for_each(|delta| repo::set(&mut after, &delta.path, delta.to));
            // A rule that names the old place would let the next commit take the file at the new one.
            leftovers.retain(|(from, to)| {
                let is_folder = disk.full(from).is_dir();
                let is_ignored = |path| scan::is_ignored_by(self, repo, &after, path, is_folder);
                is_ignored(to) || !is_ignored(from)
            });
        }
        for (_, target) in &leftovers {
            let is_in_the_way = |delta: &Delta| disk::is_within(&delta.path, target);
            conflicts.extend(deltas.iter().any(is_in_the_way).then(|| target.clone()));
        }
        if !conflicts.is_empty() {
            let paths = conflicts.into_iter().collect();
            return Err(FolderError::Conflict { paths });
        }
        let modes = self.modes_of_new(&disk, repo, &before, &deltas, &moves)?;
        let before = repo.commit(&before, &[])?;
        let after = repo.commit_deltas(&before, &deltas, &[&before])?;
        let applied = Applied { before, after };
        let request = serde_json::to_vec(wanted).map_err(io::Error::from);
        let request = request.at(self.folder())?;
        Ok(Journal {
            direction,
            applied,
            deltas,
            modes,
            folder: self.folder().to_str().map(str::to_owned),
            request: Some(repo::digest(&request)?),
            moves: leftovers,
            found_folders: BTreeSet::new(),
        })
    }
}

fn choose(deltas: &mut Vec<Delta>, paths: &[String]) -> Result<()> {
    let covers =
        |path: &str, delta: &Delta| disk::is_within(&delta.path, path.trim_end_matches('/'));
    if let Some(path) = paths
        .iter()
        .find(|path| !deltas.iter().any(|delta| covers(path, delta)))
    {
        return Err(FolderError::NotInResult { path: path.clone() });
    }
    deltas.retain(|delta| paths.iter().any(|path| covers(path, delta)));
    Ok(())
}

/// Whether a file can be at `path` once the files in `going` have gone.
fn has_room(disk: &Disk, path: &str, going: &BTreeSet<&str>) -> Result<bool> {
    Ok(match disk.look(path)? {
        Found::Nothing | Found::File(_) => true,
        Found::Special => false,
        Found::Beneath(ancestor) => going.contains(ancestor.as_str()),
        Found::Folder => empties(disk, path, going)?,
    })
}

fn empties(disk: &Disk, folder: &str, going: &BTreeSet<&str>) -> Result<bool> {
    let entries = disk.list(folder).at(disk.full(folder))?;
    for (name, found) in &entries {
        let path = disk::join(folder, name);
        let goes = match found {
            Found::Folder => empties(disk, &path, going)?,
            _ => going.contains(path.as_str()),
        };
        if !goes {
            return Ok(false);
        }
    }
    Ok(!entries.is_empty())
}
