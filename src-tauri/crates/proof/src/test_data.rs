//! Finds the changed files that hold what tests expect, wherever in the project they lie.

use std::collections::HashSet;

use convene_protocol::{ChangeKind, CommitId, FileChange};
use convene_workspace::{Project, Result};

use crate::{
    source::{self, Role},
    syntax::{among, extension, file_name, mentions},
};

/// In a project with more source files, data is known by its path alone.
const MAX_PROGRAMS: usize = 5_000;
const MAX_FILE_BYTES: usize = 1 << 20;
const FILES_AT_ONCE: usize = 128;
/// Tests read these too, but they are the product's.
const DOCUMENTS: &str = "md rst adoc toml cfg lock";
const MANIFESTS: &str = "package.json package-lock.json tsconfig.json go.mod pom.xml Makefile";

/// The files of data that the project's tests name and its code does not.
pub(crate) async fn find(
    project: &Project,
    [base, head]: [&CommitId; 2],
    changes: &[FileChange],
) -> Result<HashSet<String>> {
    let mut found = HashSet::new();
    for (at, is_new) in [(base, false), (head, true)] {
        let files = changes
            .iter()
            .filter(|file| (file.kind == ChangeKind::Added) == is_new);
        let mut data: Vec<_> = files.map(|file| file.path.as_str()).collect();
        data.retain(|path| is_data(path));
        if data.is_empty() {
            continue;
        }
        let mut programs = project.paths(at).await?;
        programs.retain(|path| source::is_program(path));
        let is_test = |path: &&String| source::role(path, "", &[]) != Role::Product;
        let (tests, code): (Vec<_>, Vec<_>) = programs.iter().partition(is_test);
        // Where there is no code, the data is the product.
        if code.is_empty() || programs.len() > MAX_PROGRAMS {
            continue;
        }
        let folders: HashSet<_> = code.iter().map(|path| folder(path)).collect();
        let names = |text: &str, path: &str| {
            mentions(text, file_name(path))
                || !folders.contains(folder(path)) && quotes(text, file_name(folder(path)))
        };
        let named = named_in(project, at, &tests, &data, names).await?;
        let used = named_in(project, at, &code, &named, names).await?;
        let unused = named.into_iter().filter(|path| !used.contains(path));
        found.extend(unused.map(str::to_owned));
    }
    Ok(found)
}

fn is_data(path: &str) -> bool {
    !source::is_program(path)
        && !among(extension(path), DOCUMENTS)
        && !among(file_name(path), MANIFESTS)
        && source::role(path, "", &[]) == Role::Product
}

fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Whether a folder's name stands in `text` as a part of a path in quotes.
fn quotes(text: &str, name: &str) -> bool {
    let is_edge = |c| matches!(c, '"' | '\'' | '`' | '/');
    !name.is_empty()
        && text.match_indices(name).any(|(at, _)| {
            text[..at].ends_with(is_edge) && text[at + name.len()..].starts_with(is_edge)
        })
}

async fn named_in<'a>(
    project: &Project,
    at: &CommitId,
    sources: &[&String],
    paths: &[&'a str],
    names: impl Fn(&str, &str) -> bool,
) -> Result<Vec<&'a str>> {
    let (mut named, mut open) = (Vec::new(), paths.to_vec());
    for chunk in sources.chunks(FILES_AT_ONCE) {
        if open.is_empty() {
            break;
        }
        let chunk = chunk.iter().map(|path| (*path).clone()).collect();
        for text in project
            .texts(at, chunk, MAX_FILE_BYTES)
            .await?
            .iter()
            .flatten()
        {
            named.extend(open.extract_if(.., |path| names(text, path)));
        }
    }
    Ok(named)
}
