//! A project's rules for agents, read from the user's folder whether or not git ignores them.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use convene_documents::{Format, HEAD_BYTES, decode};

use crate::{
    blocking::{Caller, blocking},
    disk::{self, Disk},
    error::{IoContext, Result},
    project::real_folder,
    secrets::Redactor,
};

const CUT: &str = "\n[The rules are cut off here.]";
/// Files and folders that are looked at.
const MAX_ENTRIES: usize = 10_000;
const MAX_CHARACTER_BYTES: usize = 4;

/// The path from the root and the text of each file among or beneath `paths`, each text once.
///
/// What is missing, empty, not text or outside the folder is passed over. The texts have
/// `max_chars` in all, and the last ends in a mark if there was more.
pub async fn read_rules(
    folder: &Path,
    paths: &[String],
    max_chars: usize,
    redactor: &Redactor,
) -> Result<Vec<(String, String)>> {
    let (folder, paths, redactor) = (folder.to_owned(), paths.to_owned(), redactor.clone());
    blocking(move |caller| {
        let mut rules = gather(&real_folder(&folder)?, &paths, max_chars, caller)?;
        for (path, text) in &mut rules {
            *text = redactor.redact(Some(path), text).into_owned();
        }
        Ok(within(rules, max_chars))
    })
    .await
}

/// Stops once it has more than `max_chars`.
fn gather(
    folder: &Path,
    paths: &[String],
    max_chars: usize,
    caller: &Caller,
) -> Result<Vec<(String, String)>> {
    let (disk, secrets) = (Disk::open(folder)?, convene_process::places::credentials());
    let mut pending: Vec<PathBuf> = paths
        .iter()
        .rev()
        .map(|path| folder.join(path.trim()))
        .collect();
    let (mut rules, mut seen, mut chars) = (Vec::<(String, String)>::new(), HashSet::new(), 0);
    while let Some(path) = pending
        .pop()
        .filter(|_| chars <= max_chars && seen.len() < MAX_ENTRIES)
    {
        caller.still_waiting()?;
        let Ok(real) = dunce::canonicalize(&path) else {
            continue;
        };
        let Ok(inside) = real.strip_prefix(folder).map(disk::slashed) else {
            continue;
        };
        // A cloned project could make its rules a link to these, and so send them to a provider.
        let is_secret = secrets
            .iter()
            .any(|secret| real.starts_with(secret) && !folder.starts_with(secret))
            || (inside.split('/')).any(|name| disk::is_git(name) || name.starts_with(".env"));
        if is_secret || !seen.insert(real.clone()) {
            continue;
        }
        if real.is_dir() {
            let entries = fs::read_dir(&real).at(&real)?;
            let entries = entries.map(|entry| entry.map(|entry| path.join(entry.file_name())));
            let mut entries = entries.collect::<Result<Vec<_>, _>>().at(&real)?;
            entries.sort();
            pending.extend(entries.into_iter().rev());
        } else if real.is_file()
            && let Some(text) = text(&disk, &inside, max_chars)?
            && rules.iter().all(|rule| rule.1 != text)
        {
            chars += text.chars().count();
            let named = path.strip_prefix(folder).ok();
            let named = named.map(|named| disk::slashed(&named.components().collect::<PathBuf>()));
            rules.push((named.unwrap_or(inside), text));
        }
    }
    Ok(rules)
}

fn text(disk: &Disk, path: &str, max_chars: usize) -> Result<Option<String>> {
    let limit = max_chars
        .saturating_mul(MAX_CHARACTER_BYTES)
        .saturating_add(HEAD_BYTES);
    let bytes = disk.read(path, limit as u64).at(disk.full(path))?;
    let is_plain = Format::of(path, &bytes) == Ok(Format::Plain);
    let text = is_plain.then(|| decode(&bytes).into_owned());
    Ok(text.filter(|text| !text.trim().is_empty()))
}

fn within(mut rules: Vec<(String, String)>, max_chars: usize) -> Vec<(String, String)> {
    let length = |rule: &(String, String)| rule.1.chars().count();
    if rules.iter().map(length).sum::<usize>() <= max_chars {
        return rules;
    }
    let Some(mut room) = max_chars.checked_sub(CUT.len()) else {
        return Vec::new();
    };
    for (index, rule) in rules.iter_mut().enumerate() {
        if length(rule) > room {
            rule.1 = rule.1.chars().take(room).chain(CUT.chars()).collect();
            rules.truncate(index + 1);
            break;
        }
        room -= length(rule);
    }
    rules
}
