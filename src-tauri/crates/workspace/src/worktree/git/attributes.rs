//! What the user's repository says of the project's files, and keeps outside them.

use std::{fs, path::Path};

use convene_documents::is_binary;
use convene_protocol::CommitId;
use git2::{AttrCheckFlags, AttrValue, Oid};

use crate::{
    disk::{self, Kind},
    error::{GitContext, IoContext, Result, if_present},
    origin::Origin,
    patterns,
    project::MAX_FILE_BYTES,
    repo::{Delta, FileEntry},
    worktree::LockedTree,
};

/// Each kind of file that holds for the folders beneath it, with the setting that names one more.
const INHERITED: [(&str, &str); 2] = [
    (".gitattributes", "attributesFile"),
    (".gitignore", "excludesFile"),
];

impl LockedTree<'_> {
    /// Gives the lines for the section `core` of the copy's settings.
    pub(super) fn copy_attributes(&self, origin: &Origin) -> Result<String> {
        let (repository, mut config) = (origin.repository()?, String::new());
        let read = |file: &Path, inside: &str| -> Result<String> {
            // Git follows no link here either.
            let is_plain = file.symlink_metadata().is_ok_and(|it| it.is_file());
            let bytes = is_plain
                .then(|| if_present(fs::read(file)).at(file))
                .transpose()?;
            let bytes = bytes.flatten().unwrap_or_default();
            Ok(patterns::file_from_folder(
                &String::from_utf8_lossy(&bytes),
                inside,
            ))
        };
        let own = read(
            &repository.commondir().join("info/attributes"),
            &origin.prefix,
        )?;
        self.disk
            .put(".git/info/attributes", Kind::Plain, own.as_bytes())?;
        for (name, setting) in INHERITED {
            let mut lines = String::new();
            for file in origin
                .exclude_files()
                .iter()
                .filter(|_| name == ".gitignore")
            {
                lines += &read(
                    &dunce::canonicalize(file).unwrap_or_default(),
                    &origin.prefix,
                )?;
            }
            for (folder, inside) in origin.folders_above() {
                lines += &read(
                    &disk::under(&origin.root, &disk::join(folder, name)),
                    inside,
                )?;
            }
            if !lines.is_empty() {
                let path = format!(".git/info/outer{name}");
                self.disk.put(&path, Kind::Plain, lines.as_bytes())?;
                config += &format!("{setting} = {path}\n");
            }
        }
        Ok(config + &format!("autocrlf = {}\n", autocrlf(origin)?))
    }

    /// `at` with the line endings that the user's git would commit, so that no file differs from
    /// `users_tree` by those alone.
    pub(super) fn as_git_stores(
        &self,
        at: &CommitId,
        origin: &Origin,
        users_tree: Oid,
    ) -> Result<CommitId> {
        let (repo, repository) = (self.repo()?, origin.repository()?);
        let users_tree = repository.find_tree(users_tree).git()?;
        if repo.tree(at)?.id() == users_tree.id() {
            return Ok(at.clone());
        }
        let by_default = autocrlf(origin)? != "false";
        let is_converted = |path: &str| {
            let path = disk::join(&origin.prefix, path);
            let value = |name| {
                let found =
                    repository.get_attr_bytes(path.as_ref(), name, AttrCheckFlags::default());
                AttrValue::from_bytes(found.ok().flatten())
            };
            match value("text") {
                AttrValue::False => false,
                AttrValue::Unspecified => by_default || value("eol") != AttrValue::Unspecified,
                _ => true,
            }
        };
        let has_crlf = |bytes: &[u8]| bytes.windows(2).any(|it| it == b"\r\n");
        let mut deltas = Vec::new();
        for (path, entry) in repo.files(at)? {
            self.caller.still_waiting()?;
            let committed = users_tree.get_path(path.as_ref()).ok().map(|it| it.id());
            if committed == Some(entry.blob)
                || entry.kind == Kind::Link
                || !is_converted(&path)
                || repo.0.odb().git()?.read_header(entry.blob).git()?.0 > MAX_FILE_BYTES
            {
                continue;
            }
            let blob = repo.blob(entry)?;
            let committed = committed.and_then(|it| repository.find_blob(it).ok());
            let bytes = blob.content();
            if has_crlf(bytes)
                && !is_binary(bytes)
                && !committed.is_some_and(|it| has_crlf(it.content()))
            {
                let kept = (0..bytes.len()).filter(|at| !bytes[*at..].starts_with(b"\r\n"));
                let blob = repo
                    .0
                    .blob(&Vec::from_iter(kept.map(|at| bytes[at])))
                    .git()?;
                let (from, to) = (Some(entry), Some(FileEntry { blob, ..entry }));
                deltas.push(Delta { path, from, to });
            }
        }
        repo.commit_deltas(at, &deltas, &[])
    }
}

fn autocrlf(origin: &Origin) -> Result<&'static str> {
    let config = origin.repository()?.config().git()?;
    Ok(match config.get_bool("core.autocrlf") {
        Ok(true) => "true",
        Err(_)
            if config
                .get_string("core.autocrlf")
                .is_ok_and(|it| it == "input") =>
        {
            "input"
        }
        _ => "false",
    })
}
