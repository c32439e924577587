//! Keeps a project's secrets from models, and puts them back into what models write.
//!
//! Each secret is shown as a placeholder that names it by a salted hash. Line numbers stay as they are.

mod files;
mod needles;
mod reader;

use std::{borrow::Cow, collections::HashMap, fmt, ops::Range, sync::Arc};

use convene_protocol::{FolderError, Secret};
use globset::{GlobBuilder, GlobSet};
use ring::digest::{Context, SHA256};
use serde::{Deserialize, Serialize};

use self::needles::{Needles, occurrences};
use crate::{
    blocking::blocking,
    disk::{self, Disk},
    error::Result,
    project::{Project, scan::Listing},
    record,
};

pub(crate) use self::{
    files::{files_near, is_secret},
    reader::Redacting,
};

const OPENING: &str = "[secret:";
const PLACEHOLDER_BYTES: usize = OPENING.len() + 9;
/// For a model, after a text with placeholders.
const NOTE: &str = "[Each [secret:…] stands for a value that is withheld from you. The file has the real value, \
                    and keeps it if you write the placeholder back.]";

const RECORD: &str = "secret-files.json";
/// Values are taken from this many secret files, those nearest the root, and from this much of each.
const MAX_FILES: usize = 50;
const MAX_FILE_BYTES: u64 = 32 << 10;

/// What is secret besides the well-known files and values, and what is not.
#[derive(Clone, Debug, Default)]
pub struct SecretPolicy {
    /// Convene's own, which no setting shares.
    pub keys: Vec<Secret>,
    /// Globs of the files that models may read as they are.
    pub shared: Vec<String>,
}

/// The list of a project's secret files. It holds none of their values.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Record {
    /// Without it, a weak password could be guessed from its placeholder.
    salt: String,
    paths: Vec<String>,
}

/// Cheap to clone. The default one knows only what is well known.
#[derive(Clone, Default)]
pub struct Redactor {
    project: Arc<Known>,
    keys: Vec<Secret>,
}

#[derive(Default)]
struct Known {
    salt: String,
    shared: GlobSet,
    shares_all: bool,
    needles: Needles,
    /// The content of the secret files that are shared.
    open: String,
    /// A hash of all that it was made from.
    mark: Vec<u8>,
}

impl fmt::Debug for Redactor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Redactor(..)")
    }
}

impl Project {
    pub async fn redactor(&self, policy: &SecretPolicy) -> Result<Redactor> {
        let (project, policy) = (self.clone(), policy.clone());
        blocking(move |_| Redactor::of(&project, &policy)).await
    }

    /// Ignored ones count too, since a copy can be given them. The caller holds the folder's lock.
    pub(crate) fn note_secret_files(&self, listing: &Listing) -> Result<()> {
        let paths = listing.files.iter().map(|file| &file.0);
        let paths = paths.chain(&listing.ignored);
        let mut paths = Vec::from_iter(paths.filter(|path| is_secret(path)).cloned());
        paths.sort_by_key(|path| path.matches('/').count());
        paths.truncate(MAX_FILES);
        let known: Record = record::read_or_default(&self.private(RECORD));
        let salt = match known.salt.as_str() {
            "" => uuid::Uuid::new_v4().to_string(),
            salt => salt.to_owned(),
        };
        match (Record { salt, paths }) {
            found if found == known => Ok(()),
            found => record::note(&self.private(RECORD), &found),
        }
    }
}

impl Redactor {
    pub(crate) fn of(project: &Project, policy: &SecretPolicy) -> Result<Self> {
        let Record { salt, paths } = record::read_or_default(&project.private(RECORD));
        let mut known = Known {
            salt,
            shared: globs(&policy.shared)?,
            shares_all: policy.shared.iter().any(|glob| glob.trim() == "**"),
            ..Known::default()
        };
        let mut mark = Context::new(&SHA256);
        mark.update(
            format!(
                "{} {} {:?}",
                env!("CARGO_PKG_VERSION"),
                known.salt,
                policy.shared
            )
            .as_bytes(),
        );
        for path in paths {
            // It may be a folder, or have gone. A link is followed, as it is for a copy's commands.
            let full = disk::under(project.folder(), &path);
            let Some(text) = dunce::canonicalize(full).ok().and_then(|real| {
                let folder = Disk::open(real.parent()?).ok()?;
                folder
                    .read(real.file_name()?.to_str()?, MAX_FILE_BYTES)
                    .ok()
            }) else {
                continue;
            };
            mark.update(&text);
            let text = convene_documents::decode(&text);
            match known.shares(&path) {
                true => known.open += &text,
                false => known.needles.learn(&text),
            }
        }
        for (path, text) in project.past_secrets() {
            if !known.shares(&path) {
                mark.update(text.as_bytes());
                known.needles.learn(&text);
            }
        }
        known.mark = mark.finish().as_ref().to_vec();
        Ok(Self {
            project: Arc::new(known),
            keys: policy.keys.clone(),
        })
    }

    /// What a command has printed, as text.
    pub(crate) fn output(&self, bytes: &[u8]) -> String {
        self.redact(None, &convene_documents::decode_lines(bytes))
            .into_owned()
    }

    pub(crate) fn with_keys(mut self, keys: &[Secret]) -> Self {
        self.keys.extend_from_slice(keys);
        self
    }

    /// Equal for redactors that find the same in an ordinary file. It tells nothing of the secrets.
    pub(crate) fn mark(&self) -> Vec<u8> {
        let mut mark = Context::new(&SHA256);
        mark.update(&self.project.mark);
        self.keys
            .iter()
            .for_each(|key| mark.update(key.expose().as_bytes()));
        mark.finish().as_ref().to_vec()
    }

    /// Whether a file is withheld by its name.
    pub(crate) fn is_secret_file(&self, path: &str) -> bool {
        is_secret(path) && !self.project.shares(path)
    }

    /// Whether only its content decides what is withheld of a file.
    pub(crate) fn is_ordinary(&self, path: &str) -> bool {
        !is_secret(path) && !self.project.shares(path)
    }

    /// The text with a placeholder for each secret. `path` is the file that it is from, if it is from one.
    pub fn redact<'a>(&self, path: Option<&str>, text: &'a str) -> Cow<'a, str> {
        let secrets = self.find(path, text);
        if secrets.is_empty() {
            return text.into();
        }
        let (mut shown, mut done) = (String::new(), 0);
        for secret in secrets {
            shown += &text[done..secret.start];
            done = secret.end;
            shown += &self.placeholder(&text[secret]);
        }
        (shown + &text[done..]).into()
    }

    /// Whether `added`, which is new in the file at `path`, has a secret that its `earlier` text has not.
    pub(crate) fn finds_new(&self, path: &str, added: &str, earlier: &str) -> bool {
        let mut secrets = self.find(Some(path), added).into_iter();
        secrets.any(|secret| !earlier.contains(&added[secret]))
    }

    /// The secrets of a file, by their placeholders.
    pub(crate) fn values(&self, path: &str, text: &str) -> Values {
        // A command may have shown them, and its output is redacted without regard to a file.
        let secrets = [self.find(Some(path), text), self.find(None, text)].concat();
        let named = |secret: Range<usize>| {
            let value = &text[secret];
            (self.placeholder(value), value.to_owned())
        };
        Values(secrets.into_iter().map(named).collect())
    }

    fn placeholder(&self, value: &str) -> String {
        let mut hash = Context::new(&SHA256);
        hash.update(self.project.salt.as_bytes());
        hash.update(value.as_bytes());
        let hash = hash.finish();
        let digits = hash.as_ref()[..4].iter().map(|byte| format!("{byte:02x}"));
        format!("{OPENING}{}]", String::from_iter(digits))
    }

    /// The secrets in a text: in order, apart from each other, and each within one line.
    fn find(&self, path: Option<&str>, text: &str) -> Vec<Range<usize>> {
        let keys = self.keys.iter().filter_map(Secret::recognizable);
        let mut found = Vec::from_iter(keys.flat_map(|key| occurrences(text, key)));
        let project = &*self.project;
        if !(project.shares_all || path.is_some_and(|path| project.shares(path))) {
            match path {
                Some(path) if is_secret(path) => found.extend(files::values(text)),
                Some(_) => {}
                None => {
                    found.extend(project.needles.lines_in(text));
                    found.extend(files::values_in_diff(text, |it| {
                        is_secret(it) && !project.shares(it)
                    }));
                }
            }
            found.extend(project.needles.values_in(text));
            let detected = detect(text).into_iter();
            found.extend(detected.filter(|it| !project.open.contains(&text[it.clone()])));
        }
        found.sort_by_key(|range| range.start);
        found.dedup_by(|next, earlier| {
            let overlaps = next.start < earlier.end;
            if overlaps {
                earlier.end = earlier.end.max(next.end);
            }
            overlaps
        });
        let lines = found.into_iter().flat_map(|range| {
            let lines = files::lines(&text[range.clone()]);
            lines.map(move |line| range.start + line.start..range.start + line.end)
        });
        lines.collect()
    }
}

impl Known {
    fn shares(&self, path: &str) -> bool {
        (disk::ancestors(path).chain([path])).any(|path| self.shared.is_match(path))
    }
}

fn globs(patterns: &[String]) -> Result<GlobSet> {
    let bad = |pattern: &str| FolderError::BadSharedFile {
        pattern: pattern.to_owned(),
    };
    let mut set = GlobSet::builder();
    for pattern in patterns {
        let glob = pattern.trim().trim_start_matches("./").trim_matches('/');
        let glob = GlobBuilder::new(glob).literal_separator(true).build();
        set.add(glob.map_err(|_| bad(pattern))?);
    }
    set.build().map_err(|_| bad(&patterns.join(", ")))
}

/// Finds secrets by the rule set. What has been redacted once stays as it is.
fn detect(text: &str) -> Vec<Range<usize>> {
    let mut found = convene_process::find_secrets(text);
    found.retain(|it| text[it.clone()].contains('\n') || !text[it.clone()].contains(&OPENING[1..]));
    found
}

/// Secrets by their placeholders.
#[derive(Default)]
pub(crate) struct Values(HashMap<String, String>);

impl Values {
    pub fn extend(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    /// The text with each secret in the place of its placeholder. Those that are not known stay.
    pub fn restore(&self, text: &str) -> String {
        let (mut restored, mut done) = (String::new(), 0);
        for (at, placeholder) in placeholders(text) {
            if let Some(value) = self.0.get(placeholder) {
                restored += &text[done..at];
                restored += value;
                done = at + placeholder.len();
            }
        }
        restored + &text[done..]
    }
}

/// The placeholders in a text, each with its place.
pub(crate) fn placeholders(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.match_indices(OPENING).filter_map(|(at, _)| {
        let placeholder = text.get(at..at + PLACEHOLDER_BYTES)?;
        let digits = placeholder[OPENING.len()..].strip_suffix(']')?;
        (digits.bytes().all(|digit| digit.is_ascii_hexdigit())).then_some((at, placeholder))
    })
}

/// Tells a model what the placeholders in a tool's output are, if it has any.
pub fn explain_placeholders(mut output: String) -> String {
    if placeholders(&output).next().is_some() {
        output += if output.ends_with('\n') { "" } else { "\n" };
        output += NOTE;
    }
    output
}
