//! Checks and files to copy that a project's own files point to.

use std::path::Path;

use convene_protocol::Suggestions;

use crate::{
    blocking::blocking,
    disk::{Disk, Found},
    error::{IoContext, Result},
    origin::Origin,
    project::real_folder,
};

const MAX_MANIFEST_BYTES: u64 = 1 << 20;

pub async fn suggest(folder: &Path) -> Result<Suggestions> {
    let folder = folder.to_owned();
    blocking(move |_| {
        let folder = real_folder(&folder)?;
        let disk = Disk::open(&folder)?;
        let tracked = Origin::at(&folder)
            .map(|origin| origin.tracked())
            .unwrap_or_default();
        let is_local = |name: &String| {
            let is_template = [".example", ".sample", ".template"]
                .iter()
                .any(|end| name.ends_with(end));
            name.starts_with(".env") && !is_template && !tracked.contains(name)
        };
        let entries = disk.list("").at(&folder)?.into_iter();
        let files = entries
            .filter(|entry| matches!(entry.1, Found::File(_)))
            .map(|entry| entry.0);
        let checks = [cargo, node, pytest, go]
            .iter()
            .filter_map(|check| check(&disk));
        let checks: Vec<_> = checks.collect();
        Ok(Suggestions {
            // Beside another tool, a Makefile mostly just calls it.
            checks: if checks.is_empty() {
                make(&disk).into_iter().collect()
            } else {
                checks
            },
            copy_files: files.filter(is_local).collect(),
        })
    })
    .await
}

fn text(disk: &Disk, path: &str) -> Option<String> {
    let bytes = disk.read(path, MAX_MANIFEST_BYTES).ok()?;
    Some(
        String::from_utf8_lossy(&bytes)
            .trim_start_matches('\u{feff}')
            .to_owned(),
    )
}

fn has(disk: &Disk, path: &str) -> bool {
    disk.full(path).exists()
}

fn cargo(disk: &Disk) -> Option<String> {
    let is_workspace = text(disk, "Cargo.toml")?.contains("[workspace]");
    Some(
        if is_workspace {
            "cargo test --workspace"
        } else {
            "cargo test"
        }
        .into(),
    )
}

fn node(disk: &Disk) -> Option<String> {
    let package: serde_json::Value = serde_json::from_str(&text(disk, "package.json")?).ok()?;
    let Some(script) = package["scripts"]["test"].as_str() else {
        return has(disk, "pnpm-workspace.yaml").then(|| "pnpm -r test".into());
    };
    let named = package["packageManager"].as_str().unwrap_or_default();
    let managers = [("pnpm", "pnpm-lock.yaml"), ("yarn", "yarn.lock")];
    let manager = managers
        .iter()
        .find(|(name, lock)| named.starts_with(name) || has(disk, lock));
    // `npm init` writes a test script that only fails.
    (!script.contains("no test specified"))
        .then(|| format!("{} test", manager.map_or("npm", |found| found.0)))
}

fn pytest(disk: &Disk) -> Option<String> {
    let manifests = [
        "pyproject.toml",
        "setup.cfg",
        "tox.ini",
        "requirements.txt",
        "requirements-dev.txt",
    ];
    let mut entries = ["", "tests", "test"]
        .iter()
        .flat_map(|folder| disk.list(folder))
        .flatten();
    let is_used = has(disk, "pytest.ini")
        || manifests
            .iter()
            .any(|file| text(disk, file).is_some_and(|text| text.contains("pytest")))
        || entries.any(|(name, _)| {
            name == "conftest.py" || (name.starts_with("test_") && name.ends_with(".py"))
        });
    let (inside, system) = if cfg!(windows) {
        (r"\Scripts\python", "python")
    } else {
        ("/bin/python", "python3")
    };
    let venv = [".venv", "venv"]
        .into_iter()
        .find(|venv| has(disk, &format!("{venv}/pyvenv.cfg")));
    is_used.then(|| {
        format!(
            "{} -m pytest",
            venv.map_or(system.into(), |venv| format!("{venv}{inside}"))
        )
    })
}

fn go(disk: &Disk) -> Option<String> {
    has(disk, "go.mod").then(|| "go test ./...".into())
}

fn make(disk: &Disk) -> Option<String> {
    let rules = ["GNUmakefile", "Makefile", "makefile"]
        .iter()
        .find_map(|file| text(disk, file))?;
    let has_target = |target: &&str| {
        rules
            .lines()
            .any(|line| line.starts_with(&format!("{target}:")))
    };
    ["test", "check"]
        .into_iter()
        .find(has_target)
        .map(|target| format!("make {target}"))
}
