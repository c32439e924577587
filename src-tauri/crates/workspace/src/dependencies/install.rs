//! The command that takes what is installed from one version of a project's manifests to another.

use std::{collections::BTreeSet, path::Path};

use serde_json::Value;

use super::{
    VENV_PROGRAMS, is_lock_file, manifests::is_requirements, venv_settings, virtual_environment,
};
use crate::{disk, repo::Files};

/// Each with its package manager's way to install, and its option for another folder. With `CI` set,
/// some would refuse to change the lock file.
const NODE_LOCK_FILES: [(&str, &str, &str); 6] = [
    (
        "pnpm-lock.yaml",
        "pnpm install --no-frozen-lockfile",
        "--dir",
    ),
    ("yarn.lock", "yarn install", "--cwd"),
    ("bun.lock", "bun install", "--cwd"),
    ("bun.lockb", "bun install", "--cwd"),
    ("package-lock.json", NPM, "--prefix"),
    ("npm-shrinkwrap.json", NPM, "--prefix"),
];
const NPM: &str = "npm install";
const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

/// A manifest or a lock file. One that is not there is empty.
pub(crate) struct Change {
    pub path: String,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
}

pub(crate) struct Installer<'a> {
    /// The user's, with what they have installed.
    pub folder: &'a Path,
    /// The project after the changes.
    pub files: &'a Files,
    /// The command is for a copy, and not for the user.
    pub is_for_copy: bool,
}

impl Installer<'_> {
    /// `None` if no dependency has changed, or none of a kind that it knows.
    pub fn command(&self, changes: &[Change]) -> Option<String> {
        let (mut commands, mut for_pip) = (BTreeSet::new(), BTreeSet::new());
        for change in changes {
            let (path, folder) = (&change.path, disk::parent(&change.path));
            let (old, new) = (declared(path, &change.old), declared(path, &change.new));
            if old == new && !is_lock_file(path) {
                continue;
            }
            match disk::name(path) {
                name if name == "package.json" || NODE_LOCK_FILES.iter().any(|it| it.0 == name) => {
                    commands.extend(self.node(folder));
                }
                "pyproject.toml" | "uv.lock" => match self.root_of(folder, "uv.lock") {
                    Some(root) => {
                        commands.extend(in_folder("uv sync --inexact", "--directory", root))
                    }
                    None if folder.is_empty() => {
                        let added = new
                            .difference(&old)
                            .filter(|it| it.0.ends_with("[]") && !it.1.starts_with('-'));
                        for_pip.extend(added.filter_map(|it| quoted(&it.1.replace('"', "'"))));
                    }
                    None => {}
                },
                // Cargo fetches by itself, but a check may forbid it to change the lock file.
                "Cargo.toml" if self.is_for_copy => {
                    let root = self
                        .root_of(folder, "Cargo.lock")
                        .map(|it| disk::join(it, "Cargo.toml"));
                    let root = root.and_then(|it| quoted(&it));
                    commands.extend(
                        root.map(|it| format!("cargo update --workspace --manifest-path {it}")),
                    );
                }
                _ if is_requirements(path) && !new.is_subset(&old) => {
                    for_pip.extend(quoted(path).map(|it| format!("-r {it}")));
                }
                _ => {}
            }
        }
        commands.extend(
            (!for_pip.is_empty())
                .then(|| format!("{} {}", self.pip(), Vec::from_iter(for_pip).join(" "))),
        );
        (!commands.is_empty()).then(|| Vec::from_iter(commands).join(" && "))
    }

    /// The nearest folder from `folder` up that has this lock file.
    fn root_of<'p>(&self, folder: &'p str, lock_file: &str) -> Option<&'p str> {
        upwards(folder).find(|it| self.files.contains_key(&disk::join(it, lock_file)))
    }

    /// A package without a lock file that the user has not installed is likely a fixture or a template.
    fn node(&self, folder: &str) -> Option<String> {
        let has = |path: &str| self.files.contains_key(path);
        let is_root = |folder: &&str| {
            NODE_LOCK_FILES
                .iter()
                .any(|it| has(&disk::join(folder, it.0)))
                || has(&disk::join(folder, "package.json"))
                    && (folder.is_empty()
                        || disk::under(self.folder, folder)
                            .join("node_modules/.package-lock.json")
                            .exists())
        };
        node_install(upwards(folder).find(is_root)?, has)
    }

    fn pip(&self) -> String {
        let python = |venv: &str| {
            Path::new(venv)
                .join(VENV_PROGRAMS)
                .join("python")
                .display()
                .to_string()
        };
        match virtual_environment(self.folder) {
            // Such an environment has no pip.
            Some(venv) if venv_settings(self.folder, venv).contains("\nuv = ") => {
                format!("uv pip install --python {venv}")
            }
            Some(venv) => format!("{} -m pip install", python(venv)),
            None if self.is_for_copy => {
                format!(
                    "{PYTHON} -m venv --system-site-packages .venv && {} -m pip install",
                    python(".venv")
                )
            }
            None => format!("{PYTHON} -m pip install"),
        }
    }
}

/// How the package in `folder` is installed, going by the files that the project `has`.
pub(crate) fn node_install(folder: &str, has: impl Fn(&str) -> bool) -> Option<String> {
    let has = |name: &str| has(&disk::join(folder, name));
    match NODE_LOCK_FILES.iter().find(|it| has(it.0)) {
        Some(("yarn.lock", _, option)) if has(".yarnrc.yml") => {
            in_folder("yarn install --no-immutable", option, folder)
        }
        Some((_, command, option)) => in_folder(command, option, folder),
        None => in_folder(NPM, "--prefix", folder),
    }
}

fn in_folder(command: &str, option: &str, folder: &str) -> Option<String> {
    Some(match folder {
        "" => command.to_owned(),
        _ => format!("{command} {option} {}", quoted(&format!("./{folder}"))?),
    })
}

fn upwards(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |it| {
        (!it.is_empty()).then(|| disk::parent(it))
    })
}

/// One word for both bash and `cmd`. `None` for a text that either would read as more than that.
fn quoted(text: &str) -> Option<String> {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./".contains(c);
    let is_special = |c: char| c.is_control() || "\"$`\\%".contains(c);
    match text.chars().all(is_plain) {
        true => Some(text.to_owned()),
        false => (!text.contains(is_special)).then(|| format!("\"{text}\"")),
    }
}

/// All that a manifest says of dependencies: each value, with the keys that lead to it.
fn declared(path: &str, content: &[u8]) -> BTreeSet<(String, String)> {
    let text = convene_documents::decode(content);
    let text = text.trim_start_matches('\u{feff}');
    let value: Option<Value> = match path.rsplit('.').next() {
        Some("json") if !is_lock_file(path) => serde_json::from_str(text).ok(),
        Some("toml") => toml::from_str(text).ok(),
        Some("txt") => {
            let lines = text
                .lines()
                .map(str::trim)
                .filter(|it| !it.is_empty() && !it.starts_with('#'));
            return lines.map(|it| (String::new(), it.to_owned())).collect();
        }
        _ => None,
    };
    let mut found = BTreeSet::new();
    let mut pending = Vec::from_iter(value.iter().map(|it| (String::new(), it)));
    while let Some((keys, value)) = pending.pop() {
        match value {
            Value::Object(fields) => pending.extend(
                fields
                    .iter()
                    .map(|(key, it)| (format!("{keys}/{}", key.to_lowercase()), it)),
            ),
            Value::Array(items) => pending.extend(items.iter().map(|it| (format!("{keys}[]"), it))),
            _ if keys.contains("dependenc")
                || keys.contains("/overrides/")
                || keys.contains("/resolutions/") =>
            {
                found.insert((
                    keys,
                    value
                        .as_str()
                        .map_or_else(|| value.to_string(), str::to_owned),
                ));
            }
            _ => {}
        }
    }
    found
}
