//! The command that takes what is installed from one version of a project's manifests to another.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{MAIN_SEPARATOR_STR, Path},
};

use super::{
    VENV_PROGRAMS, declared::Change, manifests::is_requirements, venv_settings, virtual_environment,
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
const SAMPLES: [&str; 8] = [
    "data",
    "doc",
    "docs",
    "example",
    "examples",
    "fixtures",
    "templates",
    "testdata",
];
const NPM: &str = "npm install";
const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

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
        let (mut commands, mut for_pip) =
            (BTreeSet::new(), BTreeMap::<String, BTreeSet<String>>::new());
        let mut for_uv = BTreeMap::<&str, BTreeSet<String>>::new();
        for Change {
            path,
            old,
            new,
            is_lock_changed,
        } in changes
        {
            if old == new && !is_lock_changed {
                continue;
            }
            let (folder, added) = (disk::parent(path), new.difference(old));
            let mut pip = |words: Vec<String>| {
                if !words.is_empty() && !is_sample(path) {
                    for_pip.entry(self.pip(folder)).or_default().extend(words);
                }
            };
            match disk::name(path) {
                "package.json" | "pnpm-workspace.yaml" => commands.extend(self.node(folder)),
                name if NODE_LOCK_FILES.iter().any(|it| it.0 == name) => {
                    commands.extend(self.node(folder))
                }
                "pyproject.toml" | "uv.lock" => match self.root_of(folder, "uv.lock") {
                    Some(root) => {
                        let options = added
                            .filter(|_| root == folder)
                            .filter_map(|it| uv_option(&it.0));
                        for_uv.entry(root).or_default().extend(options);
                    }
                    None => {
                        let listed =
                            added.filter(|it| it.0.ends_with("[]") && !it.1.starts_with('-'));
                        pip(listed
                            .filter_map(|it| quoted(&it.1.replace('"', "'")))
                            .collect());
                    }
                },
                // Cargo fetches by itself, but a check may forbid it to change the lock file.
                "Cargo.toml" if self.is_for_copy => {
                    let root = self
                        .root_of(folder, "Cargo.lock")
                        .and_then(|it| quoted(&disk::join(it, "Cargo.toml")));
                    commands.extend(
                        root.map(|it| format!("cargo update --workspace --manifest-path {it}")),
                    );
                }
                _ if is_requirements(path) && self.is_of_python(path) && !new.is_subset(old) => {
                    pip(Vec::from_iter(quoted(path).map(|it| format!("-r {it}"))));
                }
                _ => {}
            }
        }
        for (root, options) in for_uv {
            let command = format!("uv sync --inexact{}", String::from_iter(options));
            commands.extend(in_folder(&command, "--directory", root));
        }
        commands.extend(
            for_pip
                .into_iter()
                .map(|(pip, words)| format!("{pip} {}", Vec::from_iter(words).join(" "))),
        );
        (!commands.is_empty()).then(|| Vec::from_iter(commands).join(" && "))
    }

    /// Elsewhere, a file of such a name may hold requirements in prose.
    fn is_of_python(&self, list: &str) -> bool {
        let folder = disk::parent(list);
        let folder = if disk::name(folder) == "requirements" {
            disk::parent(folder)
        } else {
            folder
        };
        let start = disk::join(folder, "");
        list == "requirements.txt"
            || self
                .files
                .keys()
                .any(|it| it.ends_with(".py") && it.starts_with(&start))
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

    /// The command that runs pip for the nearest virtual environment from `folder` up.
    fn pip(&self, folder: &str) -> String {
        let python = |venv: &str| {
            let program = disk::join(venv, &format!("{VENV_PROGRAMS}/python"));
            let program = quoted(&program).unwrap_or(PYTHON.to_owned());
            program.replace('/', MAIN_SEPARATOR_STR)
        };
        let in_folder = |it| {
            Some(disk::join(
                it,
                virtual_environment(&disk::under(self.folder, it))?,
            ))
        };
        match upwards(folder).find_map(in_folder) {
            // Such an environment has no pip.
            Some(venv) if venv_settings(self.folder, &venv).contains("\nuv = ") => {
                format!("uv pip install --python {}", python(&venv))
            }
            Some(venv) => format!("{} -m pip install", python(&venv)),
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

/// What it needs is not what the project runs with.
fn is_sample(path: &str) -> bool {
    path.split('/').any(|it| SAMPLES.contains(&it))
}

/// uv leaves out extras, and groups but the default ones.
fn uv_option(keys: &str) -> Option<String> {
    let kinds = [
        ("/project/optional-dependencies/", "--extra"),
        ("/dependency-groups/", "--group"),
    ];
    let option = |(start, option)| {
        Some(format!(
            " {option} {}",
            quoted(keys.strip_prefix(start)?.strip_suffix("[]")?)?
        ))
    };
    kinds.into_iter().find_map(option)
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
