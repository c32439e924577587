//! The history of a project that is a folder within a repository, without the files around it.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use git2::{ObjectType, Oid, Repository, Revwalk};

use super::Id;
use crate::{
    error::{GitContext, IoContext, Result},
    origin::Origin,
};

/// Git reads a line for each at every command.
const MAX_TREES: usize = 50_000;

/// Those that `tips` lead to and `known` do not.
pub fn commits<'a>(repository: &'a Repository, tips: &[Oid], known: &[Oid]) -> Result<Revwalk<'a>> {
    let mut walk = repository.revwalk().git()?;
    for (ids, is_known) in [(tips, false), (known, true)] {
        for id in ids {
            // A tag can also name a file.
            match repository.find_object(*id, None).git()?.peel_to_commit() {
                Ok(commit) if is_known => walk.hide(commit.id()).git()?,
                Ok(commit) => walk.push(commit.id()).git()?,
                Err(_) => {}
            }
        }
    }
    Ok(walk)
}

/// Adds the trees of the new commits to `subtrees`, and gives the objects that a copy needs for
/// them. `None` if there are too many.
pub fn add(
    origin: &Origin,
    tips: &[Oid],
    known: &[Oid],
    subtrees: &mut BTreeMap<Id, Id>,
    scratch: &Path,
) -> Result<Option<Vec<Oid>>> {
    let repository = origin.repository()?;
    let nothing = Oid::hash_object(ObjectType::Tree, &[]).git()?;
    let (mut wanted, mut parts) = (Vec::new(), BTreeSet::new());
    for commit in commits(repository, tips, known)? {
        let commit = repository.find_commit(commit.git()?).git()?;
        let part = origin.project_tree(commit.id())?;
        subtrees.insert(Id(commit.tree_id()), Id(part.unwrap_or(nothing)));
        if subtrees.len() > MAX_TREES {
            return Ok(None);
        }
        wanted.push(commit.id());
        parts.extend(part);
    }
    let files = origin
        .objects_in(&Vec::from_iter(parts), scratch)
        .at(&origin.root)?;
    // A project that was once the whole repository has trees that are both.
    for id in files.iter().chain([&nothing]) {
        subtrees.remove(&Id(*id));
    }
    wanted.extend(files);
    wanted.extend(tips.iter().filter(|id| repository.find_tag(**id).is_ok()));
    Ok(Some(wanted))
}
