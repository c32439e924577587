//! Installed copies of a project among its own dependencies. They hold its code as it is now.

use std::{collections::BTreeSet, path::PathBuf};

use serde_json::Value;

use crate::{
    disk::{self, Disk, Found},
    error::{IoContext, Result},
};

const MAX_BYTES: u64 = 16 << 20;
/// Bundlers and test runners keep compiled sources in these, within `node_modules`.
const CACHES: [&str; 4] = [".cache", ".vite", ".vite-temp", ".vitest"];

/// What a project's packages are known by.
pub(super) struct OwnPackages {
    names: BTreeSet<String>,
    folder: PathBuf,
}

/// The project's own packages, by the manifests among these files.
pub(super) fn find(project: &Disk, files: &[String]) -> OwnPackages {
    let name = |path: &String| {
        // A test's sample package may be named after a real dependency.
        if path
            .split('/')
            .any(|it| it.trim_start_matches('_').starts_with("test") || it.contains("fixtures"))
        {
            return None;
        }
        let manifest: Value = match disk::name(path) {
            "package.json" => serde_json::from_str(&text(project, path)?).ok()?,
            "pyproject.toml" => toml::from_str(&text(project, path)?).ok()?,
            "setup.py" | "setup.cfg" => {
                return name_in_setup(&text(project, path)?).map(comparable);
            }
            _ => return None,
        };
        let places = ["/name", "/project/name", "/tool/poetry/name"];
        let mut names = places.into_iter().filter_map(|it| manifest.pointer(it));
        names.next()?.as_str().map(comparable)
    };
    OwnPackages {
        names: files.iter().filter_map(name).collect(),
        folder: project.full(""),
    }
}

/// The value of the first `name = …`, as an argument or a setting.
fn name_in_setup(text: &str) -> Option<&str> {
    text.split(['\n', '(', ',']).find_map(|part| {
        let value = part
            .trim_start()
            .strip_prefix("name")?
            .trim_start()
            .strip_prefix('=')?;
        Some(value.trim_matches([' ', '\r', '"', '\'', ')']))
    })
}

/// Removes the project's own packages from the dependencies at `path`. Links and editable installs stay, since they
/// lead to the replica's code.
pub(super) fn remove(replica: &Disk, path: &str, own: &OwnPackages) -> Result<()> {
    let mut pending = vec![path.to_owned()];
    while let Some(folder) = pending.pop() {
        if !matches!(replica.look(&folder)?, Found::Folder) {
            continue;
        }
        let package = folder.rsplit_once("node_modules/").map(|it| it.1);
        if package.is_some_and(|it| CACHES.contains(&it) || own.names.contains(&comparable(it))) {
            replica.remove(&folder)?;
        } else if folder.ends_with(".dist-info") {
            uninstall_if_own(replica, &folder, own)?;
        } else {
            let entries = replica.list(&folder).at(replica.full(&folder))?.into_iter();
            let folders = entries.filter(|it| matches!(it.1, Found::Folder));
            pending.extend(folders.map(|it| disk::join(&folder, &it.0)));
        }
    }
    Ok(())
}

/// `info` is the folder that describes a Python distribution.
fn uninstall_if_own(replica: &Disk, info: &str, own: &OwnPackages) -> Result<()> {
    let read = |name| text(replica, &disk::join(info, name)).unwrap_or_default();
    let source: Value = serde_json::from_str(&read("direct_url.json")).unwrap_or_default();
    let name = disk::name(info).split('-').next().unwrap_or_default();
    // One that was built from a folder may have its name only in a `setup.py`.
    let folder = source["url"]
        .as_str()
        .filter(|_| source["dir_info"].is_object());
    let folder = folder.and_then(|it| url::Url::parse(it).ok()?.to_file_path().ok());
    let is_own = own.names.contains(&comparable(name))
        || folder.is_some_and(|it| it.starts_with(&own.folder) || it.starts_with(replica.full("")));
    if !is_own || source["dir_info"]["editable"] == true {
        return Ok(());
    }
    for line in read("RECORD").lines() {
        let file = line.rsplitn(3, ',').last().unwrap_or_default();
        let file = file.trim_matches('"');
        // Those outside are launchers, which hold none of its code.
        if !file.split('/').any(|part| matches!(part, "" | "." | "..")) {
            let file = disk::join(disk::parent(info), file);
            replica.remove(&file)?;
            // Python would take an empty folder for the package.
            for folder in disk::ancestors(&file).rev() {
                replica.remove_if_empty(folder);
            }
        }
    }
    replica.remove(info)
}

fn text(disk: &Disk, path: &str) -> Option<String> {
    let bytes = disk.read(path, MAX_BYTES).ok()?;
    Some(convene_documents::decode(&bytes).into_owned())
}

fn comparable(name: &str) -> String {
    name.to_lowercase().replace(['-', '.'], "_")
}
