//! The dependencies that a manifest names, and whether the user has them installed.

use std::{collections::BTreeSet, fs, path::Path};

use serde_json::Value;

use super::{is_lock_file, venv_settings, virtual_environment};

/// All that a manifest says of dependencies: each value, with the keys that lead to it.
type Declared = BTreeSet<(String, String)>;

/// A change to a manifest or a lock file.
pub(crate) struct Change {
    pub path: String,
    pub(super) old: Declared,
    pub(super) new: Declared,
    pub(super) is_lock_changed: bool,
}

impl Change {
    /// A file that is not there is empty.
    pub fn new(path: &str, old: &[u8], new: &[u8]) -> Self {
        Self {
            path: path.to_owned(),
            old: declared(path, old),
            new: declared(path, new),
            is_lock_changed: is_lock_file(path) && old != new,
        }
    }

    /// Counts as new what the user's `folder` names but has not installed, as after an apply or a
    /// checkout. Only the direct dependencies at the top are looked at, and only where some are installed.
    pub fn add_uninstalled(&mut self, folder: &Path) {
        match self.path.as_str() {
            "package.json" if folder.join("node_modules").is_dir() => {
                let locked = json_at(&folder.join("package-lock.json"));
                self.old.retain(|(keys, wanted)| {
                    let name = ["/dependencies/", "/devDependencies/"]
                        .iter()
                        .find_map(|it| keys.strip_prefix(it));
                    name.is_none_or(|name| has_package(folder, name, wanted, &locked))
                });
            }
            "pyproject.toml" | "requirements.txt" => {
                if let Some(installed) = distributions(folder) {
                    let is_optional = |keys: &str| !matches!(keys, "" | "/project/dependencies[]");
                    self.old.retain(|(keys, wanted)| {
                        is_optional(keys) || has_distribution(&installed, wanted)
                    });
                }
            }
            _ => {}
        }
    }
}

fn json_at(file: &Path) -> Value {
    let bytes = file.is_file().then(|| fs::read(file).ok()).flatten();
    serde_json::from_slice(&bytes.unwrap_or_default()).unwrap_or_default()
}

fn has_package(folder: &Path, name: &str, wanted: &str, locked: &Value) -> bool {
    let place = format!("node_modules/{name}");
    let is_exact = wanted
        .split('.')
        .filter(|it| it.parse::<u32>().is_ok())
        .count()
        == 3;
    let pinned = is_exact
        .then_some(wanted)
        .or(locked["packages"][&place]["version"].as_str());
    let installed = json_at(&folder.join(place).join("package.json"));
    !installed.is_null() && pinned.is_none_or(|it| installed["version"] == it)
}

/// The installed Python packages, each with its version. `None` without a virtual environment that holds all there is.
fn distributions(folder: &Path) -> Option<BTreeSet<(String, String)>> {
    let venv = virtual_environment(folder)
        .filter(|it| !venv_settings(folder, it).contains("site-packages = true"))?;
    let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let versions = entries(&folder.join(venv).join("lib")).map(|it| it.path());
    let places = versions.chain([folder.join(venv).join("Lib")]);
    let names = places
        .flat_map(|it| entries(&it.join("site-packages")))
        .map(|it| it.file_name());
    let read = |name: &str| {
        let (name, version) = name.strip_suffix(".dist-info")?.rsplit_once('-')?;
        Some((python_name(name), version.to_owned()))
    };
    Some(names.filter_map(|it| read(it.to_str()?)).collect())
}

fn has_distribution(installed: &BTreeSet<(String, String)>, wanted: &str) -> bool {
    // An option, an address, or a package for some systems only.
    if !wanted.starts_with(char::is_alphanumeric) || wanted.contains([';', '/']) {
        return true;
    }
    let pinned = wanted
        .split_once("==")
        .and_then(|it| it.1.split_whitespace().next());
    let is_pinned = |version: &str| {
        pinned.is_none_or(|it| {
            it.strip_suffix('*')
                .map_or(version == it, |start| version.starts_with(start))
        })
    };
    installed
        .iter()
        .any(|(name, version)| *name == python_name(wanted) && is_pinned(version))
}

/// The name at the start of a requirement, as Python compares it.
fn python_name(requirement: &str) -> String {
    let name = requirement
        .chars()
        .take_while(|c| c.is_alphanumeric() || "-_.".contains(*c));
    String::from_iter(name)
        .to_lowercase()
        .replace(['-', '.'], "_")
}

fn declared(path: &str, content: &[u8]) -> Declared {
    if is_lock_file(path) {
        return Declared::new();
    }
    let text = &convene_documents::decode(content);
    let value: Value = match path.rsplit('.').next() {
        Some("json") => serde_json::from_str(text).unwrap_or_default(),
        Some("toml") => toml::from_str(text).unwrap_or_default(),
        Some("txt" | "yaml") => {
            let lines = text
                .lines()
                .map(str::trim)
                .filter(|it| !it.is_empty() && !it.starts_with('#'));
            return lines.map(|it| (String::new(), it.to_owned())).collect();
        }
        _ => Value::Null,
    };
    let is_about_them = |keys: &str| {
        ["ependenc", "/overrides/", "/resolutions/"]
            .iter()
            .any(|it| keys.contains(it))
    };
    // An extra can name the project itself, which on PyPI may be a stranger's.
    let own_name = value["project"]["name"].as_str().map(python_name);
    let (mut found, mut pending) = (Declared::new(), vec![(String::new(), &value)]);
    while let Some((keys, value)) = pending.pop() {
        match value {
            Value::Object(fields) => {
                pending.extend(fields.iter().map(|(key, it)| (format!("{keys}/{key}"), it)))
            }
            Value::Array(items) => pending.extend(items.iter().map(|it| (format!("{keys}[]"), it))),
            Value::String(text) if Some(python_name(text)) == own_name => {}
            _ if is_about_them(&keys) => {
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
