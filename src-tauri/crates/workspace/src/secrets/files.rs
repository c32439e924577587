//! The files that hold secrets by convention, and which parts of their lines are secret.

use std::{
    ops::Range,
    path::{Path, PathBuf},
};

use walkdir::{DirEntry, WalkDir};

use crate::{dependencies, disk};

const NAMES: &[&str] = &[
    ".dev.vars",
    ".dockercfg",
    ".git-credentials",
    ".htpasswd",
    ".my.cnf",
    ".netrc",
    ".pgpass",
    ".pypirc",
    ".s3cfg",
    ".secrets",
    ".vault-token",
    "_netrc",
    "auth.json",
    "credentials",
    "credentials.json",
    "credentials.toml",
    "id_dsa",
    "id_ecdsa",
    "id_ecdsa_sk",
    "id_ed25519",
    "id_ed25519_sk",
    "id_rsa",
    "kubeconfig",
    "secrets.json",
    "secrets.toml",
    "secrets.yaml",
    "secrets.yml",
];
const ENDINGS: &[&str] = &[
    ".env",
    ".key",
    ".ppk",
    ".tfstate",
    ".tfstate.backup",
    ".tfvars",
];
/// The words by which a file says that it holds only the names.
const TEMPLATES: &[&str] = &["dist", "example", "sample", "template"];
const CODE: &[&str] = &[".js", ".md", ".ts"];
/// In these, `credentials.json` holds the words of a sign-in page.
const TRANSLATIONS: &[&str] = &[
    "i18n",
    "lang",
    "locale",
    "locales",
    "messages",
    "translations",
];
const SWITCHES: &[&str] = &["false", "no", "off", "on", "true", "yes"];

/// How far [`files_near`] looks, and how many files it gives.
const MAX_DEPTH: usize = 6;
const MAX_ENTRIES: usize = 100_000;
const MAX_FOUND: usize = 200;

/// The real paths of the secret files in the folders above `project`, and beneath `others` but outside it.
pub(crate) fn files_near(project: &Path, others: &[PathBuf]) -> Vec<PathBuf> {
    let is_worth_a_look = |entry: &DirEntry| {
        let is_skipped = || {
            entry.path() == project
                || entry.file_name() == ".git"
                || dependencies::is_dependency(entry.path())
        };
        !(entry.file_type().is_dir() && is_skipped())
    };
    let above = project.ancestors().skip(1).map(|folder| (folder, 1));
    let walks = above.chain(others.iter().map(|folder| (&**folder, MAX_DEPTH)));
    let entries = walks.flat_map(|(folder, depth)| {
        let walk = WalkDir::new(folder)
            .min_depth(1)
            .max_depth(depth)
            .into_iter();
        walk.filter_entry(is_worth_a_look)
            .flatten()
            .take(MAX_ENTRIES)
    });
    let named = entries.filter(|entry| {
        let name = entry.file_name().to_string_lossy();
        is_secret(&name) || name.contains(".local.")
    });
    let real = named.filter_map(|it| dunce::canonicalize(it.path()).ok());
    real.filter(|it| it.is_file()).take(MAX_FOUND).collect()
}

pub(crate) fn is_secret(path: &str) -> bool {
    let name = disk::name(path).to_lowercase();
    let is_known = NAMES.contains(&&*name)
        || name == ".envrc"
        || [".env.", ".env-", ".env_"]
            .iter()
            .any(|it| name.starts_with(it))
        || ENDINGS.iter().any(|ending| name.ends_with(ending));
    // Composer's `auth.json` is at the root.
    let is_elsewhere = name == "auth.json" && path.contains('/')
        || name.ends_with(".json") && path.split('/').any(|it| TRANSLATIONS.contains(&it));
    let is_harmless = CODE.iter().any(|it| name.ends_with(it))
        || (name.split(['.', '-', '_'])).any(|it| TEMPLATES.contains(&it));
    is_known && !is_elsewhere && !is_harmless
}

/// Each line without the spaces around it, unless it has nothing else.
pub(super) fn lines(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    text.split_inclusive('\n').filter_map(move |line| {
        end += line.len();
        let start = end - line.trim_start().len();
        (!line.trim().is_empty()).then(|| start..start + line.trim().len())
    })
}

/// What is withheld of a secret file: each setting's value, and every other line whole.
pub(super) fn values(text: &str) -> impl Iterator<Item = Range<usize>> {
    lines(text).filter_map(|line| Some(line.start + secret_from(&text[line.clone()])?..line.end))
}

/// The same, for the files of a diff that `is_withheld`. Their past values are in no file of today.
pub(super) fn values_in_diff(text: &str, is_withheld: impl Fn(&str) -> bool) -> Vec<Range<usize>> {
    let (mut found, mut end) = (Vec::new(), 0);
    let (mut is_secret_file, mut is_in_hunk) = (false, false);
    for line in text.split_inclusive('\n') {
        let start = end + 1;
        end += line.len();
        if let Some(paths) = line.strip_prefix("diff --git ") {
            let mut paths = paths.trim_end().trim_start_matches("a/").split(" b/");
            (is_secret_file, is_in_hunk) = (paths.any(&is_withheld), false);
        } else if !line.starts_with(['+', '-', ' ', '\\']) {
            is_in_hunk = line.starts_with("@@");
        } else if is_secret_file && is_in_hunk && !line.starts_with('\\') {
            found.extend(values(&line[1..]).map(|it| start + it.start..start + it.end));
        }
    }
    found
}

/// The offset at which the secret part of a line begins, if it has one.
pub(super) fn secret_from(line: &str) -> Option<usize> {
    let Some((name, value)) = setting(line) else {
        return line.contains(char::is_alphanumeric).then_some(0);
    };
    let bare = value.trim_matches(['"', '\'', ',']).to_lowercase();
    let is_plain = SWITCHES.contains(&&*bare) || bare.parse::<u16>().is_ok();
    let is_shown = is_plain && !convene_process::is_secret(&name.to_uppercase(), "");
    (value.contains(char::is_alphanumeric) && !is_shown).then_some(line.len() - value.len())
}

/// The name and value of a line such as `export A=b`, `# a = b` or `"a": "b"`.
fn setting(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.split_once(['=', ':'])?;
    let name = name.trim_start_matches(['\u{feff}', '#', ' ']);
    let name = name
        .trim_start_matches("export ")
        .trim()
        .trim_matches(['"', '\'']);
    let is_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.');
    // The last line of a key in Base64 ends in `=`, and has both letter cases.
    let is_padding = line.ends_with('=')
        && value.bytes().all(|byte| byte == b'=')
        && name.contains(char::is_lowercase);
    (!name.is_empty() && name.chars().all(is_name) && !is_padding)
        .then(|| (name, value.trim_start()))
}
