//! A project's rules for agents, where other programs keep them. They come from the user's folder,
//! so that no agent's unapplied edit can change them.

mod markdown;

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use convene_documents::{Format, HEAD_BYTES, decode};
use convene_protocol::{Applies, CommitId, RuleFile};

use crate::{
    blocking::Caller,
    disk::{self, Disk},
    error::{IoContext, Result},
    project::Project,
    repo::Files,
    secrets::Redactor,
};

/// From the folder for which they hold. They are read even if git ignores them.
const PLACES: [&str; 5] = [
    "AGENTS.md",
    "AGENT.md",
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    ".claude/rules",
];
const CURSOR: &str = ".cursor/rules";
const CUT: &str = "\n[The rules are cut off here.]";
/// Files and folders that are looked at.
const MAX_ENTRIES: usize = 10_000;
/// Imports in a row, as many as Claude Code follows.
const MAX_IMPORTS: usize = 5;
const MAX_CHARACTER_BYTES: usize = 4;

/// A file or a folder that may hold rules.
#[derive(Clone)]
struct Place {
    path: PathBuf,
    /// The folder that its globs start from.
    base: PathBuf,
    /// Unless it says otherwise.
    applies: Applies,
    /// How many imports have led to it.
    imports: usize,
}

impl Project {
    /// The rules in the usual places, and those among or beneath `usual` and `named`, each text once.
    /// Of `usual`, only what the `snapshot` has is read: what a project ignores is private.
    ///
    /// What is missing, empty, not text or outside the repository is passed over. The texts have
    /// `max_chars` in all, and the last ends in a mark if there was more.
    pub async fn read_rules(
        &self,
        snapshot: &CommitId,
        (usual, named): (&[String], &[String]),
        max_chars: usize,
        redactor: &Redactor,
    ) -> Result<Vec<RuleFile>> {
        let (snapshot, usual, named) = (snapshot.clone(), usual.to_owned(), named.to_owned());
        let redactor = redactor.clone();
        self.work(move |project, repo, caller| {
            let files = repo.files(&snapshot)?;
            let (root, places) = project.places(&files, &usual, &named);
            let reader = Reader {
                root: &root,
                folder: project.folder(),
                files: &files,
                max_chars,
            };
            let mut rules = reader.gather(places, caller)?;
            for rule in &mut rules {
                rule.text = redactor.redact(Some(&rule.path), &rule.text).into_owned();
            }
            Ok(within(rules, max_chars))
        })
        .await
    }

    /// The folder that no rule may lie outside, and where to look, the most important first.
    fn places(&self, files: &Files, usual: &[String], named: &[String]) -> (PathBuf, Vec<Place>) {
        let folder = self.folder();
        let place = |base: &Path, path: &str| Place {
            path: base.join(path.trim()),
            base: base.to_owned(),
            applies: Applies::Always,
            imports: 0,
        };
        let mut places = Vec::from_iter(PLACES.map(|it| place(folder, it)));
        for path in usual {
            places.extend(
                files
                    .keys()
                    .filter(|it| disk::is_within(it, path))
                    .map(|it| place(folder, it)),
            );
        }
        places.extend(named.iter().map(|it| place(folder, it)));

        // A repository that tracks nothing of the project, as one of a home folder, has nothing to say of it.
        let around = self
            .origin()
            .filter(|it| !it.prefix.is_empty() && !it.tracked().is_empty());
        let has_cursor = usual
            .iter()
            .chain(named)
            .any(|it| it.trim_end_matches('/') == CURSOR);
        let kinds = || PLACES.into_iter().chain(has_cursor.then_some(CURSOR));
        if let Some(origin) = &around {
            for (above, _) in origin.folders_above().rev() {
                let base = disk::under(&origin.root, above);
                places.extend(kinds().map(|it| place(&base, it)));
            }
        }

        for path in files.keys() {
            let is_kind = |rest: &str| kinds().any(|it| disk::is_within(rest, it));
            let mut splits = path
                .match_indices('/')
                .map(|(at, _)| (&path[..at], &path[at + 1..]));
            if let Some((below, rest)) = splits.find(|it| is_kind(it.1)).filter(|_| !is_kind(path))
            {
                let applies = Applies::To(vec![format!("{below}/**")]);
                places.push(Place {
                    applies,
                    ..place(&disk::under(folder, below), rest)
                });
            }
        }
        (
            around.map_or_else(|| folder.to_owned(), |it| it.root),
            places,
        )
    }
}

struct Reader<'a> {
    root: &'a Path,
    folder: &'a Path,
    files: &'a Files,
    max_chars: usize,
}

impl Reader<'_> {
    /// Stops once it has more than `max_chars`.
    fn gather(&self, mut pending: Vec<Place>, caller: &Caller) -> Result<Vec<RuleFile>> {
        let disk = Disk::open(self.root)?;
        let secrets = convene_process::places::credentials();
        pending.reverse();
        let (mut rules, mut seen, mut chars) = (Vec::<RuleFile>::new(), HashSet::new(), 0);
        while let Some(place) = pending
            .pop()
            .filter(|_| chars <= self.max_chars && seen.len() < MAX_ENTRIES)
        {
            caller.still_waiting()?;
            let Ok(real) = dunce::canonicalize(&place.path) else {
                continue;
            };
            let Ok(inside) = real.strip_prefix(self.root).map(disk::slashed) else {
                continue;
            };
            // A cloned project could make its rules a link to these, and so send them to a provider.
            let is_secret = secrets
                .iter()
                .any(|secret| real.starts_with(secret) && !self.root.starts_with(secret))
                || (inside.split('/')).any(|name| disk::is_git(name) || name.starts_with(".env"));
            let is_foreign = place.imports > 0 || !real.starts_with(self.folder);
            if is_secret
                || is_foreign && !self.may_import(&real, &place)
                || !seen.insert((real.clone(), place.applies.clone()))
            {
                continue;
            }
            if real.is_dir() {
                let entries = fs::read_dir(&real).at(&real)?;
                let entries =
                    entries.map(|entry| entry.map(|entry| place.path.join(entry.file_name())));
                let mut entries = entries.collect::<Result<Vec<_>, _>>().at(&real)?;
                entries.sort();
                pending.extend(entries.into_iter().rev().map(|path| Place {
                    path,
                    ..place.clone()
                }));
            } else if real.is_file()
                && let Some(text) = text(&disk, &inside, self.max_chars)?
                && let Some((text, applies)) = markdown::scoped(text, &place, self.folder)
                && !rules.iter().any(|it| {
                    it.text == text && [&Applies::Always, &applies].contains(&&it.applies)
                })
            {
                let imports = markdown::imports(&text)
                    .into_iter()
                    .filter(|_| place.imports < MAX_IMPORTS);
                for name in imports.rev() {
                    // Claude Code starts from the file, and Cursor from the project.
                    let paths = [place.base.join(&name), real.with_file_name("").join(&name)];
                    let path = paths.into_iter().rfind(|it| it.is_file());
                    let (applies, imports) = (applies.clone(), place.imports + 1);
                    pending.extend(path.map(|path| Place {
                        path,
                        applies,
                        imports,
                        base: place.base.clone(),
                    }));
                }
                chars += text.chars().count();
                let path = self.name_of(if place.imports > 0 {
                    &real
                } else {
                    &place.path
                });
                rules.push(RuleFile {
                    path,
                    text,
                    applies,
                });
            }
        }
        Ok(rules)
    }

    /// A rule can name any file. One that is ignored, or is not the project's, is read only if it is Markdown.
    fn may_import(&self, real: &Path, place: &Place) -> bool {
        let inside = real.strip_prefix(self.folder).map(disk::slashed);
        inside.is_ok_and(|it| self.files.contains_key(&it))
            || real.extension().is_some_and(|it| it == "md" || it == "mdc")
            || real.is_dir() && place.imports == 0
    }

    fn name_of(&self, path: &Path) -> String {
        let mut above = self.folder.ancestors().enumerate();
        let (levels, inside) = above
            .find_map(|(at, it)| Some((at, path.strip_prefix(it).ok()?)))
            .unwrap_or((0, path));
        "../".repeat(levels) + &disk::slashed(&inside.components().collect::<PathBuf>())
    }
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

fn within(mut rules: Vec<RuleFile>, max_chars: usize) -> Vec<RuleFile> {
    let length = |rule: &RuleFile| rule.text.chars().count();
    if rules.iter().map(length).sum::<usize>() <= max_chars {
        return rules;
    }
    let Some(mut room) = max_chars.checked_sub(CUT.len()) else {
        return Vec::new();
    };
    for (index, rule) in rules.iter_mut().enumerate() {
        if length(rule) > room {
            rule.text = rule.text.chars().take(room).chain(CUT.chars()).collect();
            rules.truncate(index + 1);
            break;
        }
        room -= length(rule);
    }
    rules
}
