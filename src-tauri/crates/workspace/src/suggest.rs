//! Checks, a set-up command and files to copy that a project's own files point to.

use std::path::Path;

use convene_protocol::Suggestions;

use crate::{
    blocking::blocking,
    dependencies,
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
        let setups = Vec::from_iter(
            [node_setup(&disk), python_setup(&disk)]
                .into_iter()
                .flatten(),
        );
        let commands = Vec::from_iter(setups.iter().map(|it| it.command.as_str()));
        Ok(Suggestions {
            setup: (!setups.is_empty()).then(|| commands.join(" && ")),
            needs_setup: setups.iter().any(|it| it.is_needed),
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
    Some(convene_documents::decode(&bytes).into_owned())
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

struct Setup {
    command: String,
    /// Nothing is installed, so far as the folder shows.
    is_needed: bool,
}

fn node_setup(disk: &Disk) -> Option<Setup> {
    let package: serde_json::Value = serde_json::from_str(&text(disk, "package.json")?).ok()?;
    let is_listed = |key| package[key].as_object().is_some_and(|it| !it.is_empty());
    let is_workspace = !package["workspaces"].is_null() || has(disk, "pnpm-workspace.yaml");
    if !(is_workspace || is_listed("dependencies") || is_listed("devDependencies")) {
        return None;
    }
    // A workspace's member has its packages further up.
    let is_installed = |folder: &Path| {
        folder.join("package.json").exists()
            && ["node_modules", ".pnp.cjs"]
                .iter()
                .any(|it| folder.join(it).exists())
    };
    Some(Setup {
        command: dependencies::node_install("", |path| has(disk, path))?,
        is_needed: !disk.full("").ancestors().any(is_installed),
    })
}

fn python_setup(disk: &Disk) -> Option<Setup> {
    let has_venv = dependencies::virtual_environment(&disk.full("")).is_some();
    if has(disk, "uv.lock") {
        let command = "uv sync".to_owned();
        return Some(Setup {
            command,
            is_needed: !has_venv,
        });
    }
    let lists = ["requirements.txt", "requirements-dev.txt"]
        .into_iter()
        .filter(|it| has(disk, it));
    let lists = String::from_iter(lists.map(|it| format!(" -r {it}")));
    let install = match (has_venv, cfg!(windows)) {
        (true, _) => "python",
        (false, true) => r"python -m venv .venv && .venv\Scripts\python",
        (false, false) => "python3 -m venv .venv && .venv/bin/python",
    };
    // The packages may be the system's.
    (!lists.is_empty()).then(|| Setup {
        command: format!("{install} -m pip install{lists}"),
        is_needed: false,
    })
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
