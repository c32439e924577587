//! The earlier versions of a project's files, which may hold secrets that its present ones do not.

use std::{
    collections::{BinaryHeap, HashSet},
    path::Path,
};

use git2::{Oid, Repository};
use serde::{Deserialize, Serialize};

use super::Project;
use crate::{
    error::{GitContext, IoContext, Result},
    origin::Origin,
    record, repo,
    secrets::is_secret,
};

/// How far back versions are looked for: from each branch or tag, and from all together.
const MAX_COMMITS: usize = 2_000;
const MAX_COMMITS_IN_ALL: usize = 10_000;
/// Of ordinary files, the newest versions are listed, up to this many bytes.
const MAX_BYTES: usize = 32 << 20;
/// A larger file is data, unless its name says that it is secret.
pub(crate) const MAX_FILE_BYTES: usize = 1 << 20;
/// Of secret files, the text of the newest versions is kept, up to this many bytes.
const MAX_SECRET_BYTES: usize = 64 << 10;
const VERSIONS: &str = "past-versions.json";
const SECRETS: &str = "past-secrets.json";

/// A file as it once was.
#[derive(Serialize, Deserialize)]
pub(crate) struct Version {
    #[serde(with = "repo::hex")]
    pub blob: Oid,
    pub path: String,
}

impl Project {
    pub(super) fn has_past(&self) -> bool {
        self.private(VERSIONS).exists()
    }

    /// The newest first. They are in the copy of the history.
    pub(crate) fn past_versions(&self) -> Vec<Version> {
        record::read_or_default(&self.private(VERSIONS))
    }

    /// The path and the text of each earlier version of a secret file.
    pub(crate) fn past_secrets(&self) -> Vec<(String, String)> {
        record::read_or_default(&self.private(SECRETS))
    }

    pub(super) fn note_past(&self, origin: &Origin, tips: &[Oid], scratch: &Path) -> Result<()> {
        let repository = origin.repository()?;
        let found = origin.versions(&latest_commits(repository, tips), scratch);
        let odb = repository.odb().git()?;
        let (mut versions, mut secrets, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        let (mut room, mut secret_room) = (MAX_BYTES, MAX_SECRET_BYTES);
        for (blob, path) in found.at(&origin.root)? {
            let is_named = is_secret(&path);
            if !(is_named || room > 0) || !seen.insert((blob, is_named)) {
                continue;
            }
            // A partial clone lacks some, and so does its copy.
            let Ok((size, _)) = odb.read_header(blob) else {
                continue;
            };
            if is_named && size <= secret_room {
                secret_room -= size;
                let content = odb.read(blob).git()?;
                secrets.push((
                    path.clone(),
                    convene_documents::decode(content.data()).into_owned(),
                ));
            }
            if size > 0 && (is_named || size <= MAX_FILE_BYTES) {
                room = room.saturating_sub(size);
                versions.push(Version { blob, path });
            }
        }
        record::note(&self.private(SECRETS), &secrets)?;
        record::note(&self.private(VERSIONS), &versions)
    }
}

/// The latest commits, each with its first parent, so that a merge counts too. A busy branch does not crowd out those
/// before it.
fn latest_commits(repository: &Repository, tips: &[Oid]) -> Vec<(Oid, Option<Oid>)> {
    let (mut commits, mut seen) = (Vec::new(), HashSet::new());
    for tip in tips {
        // A shallow clone lacks some, and a tag can name a file.
        let find = |id| {
            repository
                .find_object(id, None)
                .and_then(|it| it.peel_to_commit())
                .ok()
        };
        let dated = |id| find(id).map(|it| (it.time().seconds(), it.id()));
        let mut pending = BinaryHeap::from_iter(dated(*tip));
        let most = (commits.len() + MAX_COMMITS).min(MAX_COMMITS_IN_ALL);
        while let Some((_, id)) = pending.pop().filter(|_| commits.len() < most) {
            if let Some(commit) = find(id).filter(|_| seen.insert(id)) {
                let parents = Vec::from_iter(commit.parent_ids().filter_map(dated));
                commits.push((id, parents.first().map(|it| it.1)));
                pending.extend(parents);
            }
        }
    }
    commits
}
