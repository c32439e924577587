//! Where `scripts/setup.sh` has put the real test runners. Any test binary can take it with `#[path]`.
//!
//! A fixture project gets them in one of two ways:
//!
//! - **pytest, go and cargo** are found through [`variables`]. Give those to the program under test,
//!   or, where the checks run in the test's own process, run the test again in a child that has them.
//!   A check is then plain `pytest -q`, `python3 -m pytest`, `go test ./...` or `cargo test`. They
//!   also hold under another `HOME`, and in the sandbox.
//! - **Jest, Vitest and Mocha** are dependencies: call [`install_node_modules`] on the project's
//!   folder. A check is then `npm test`, or `node_modules/.bin/jest`.
//!
//! unittest and node:test come with `python3` and `node`.
#![allow(dead_code)]

use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

fn home() -> PathBuf {
    env::var_os("HOME").expect("a home folder").into()
}

pub fn folder() -> PathBuf {
    let folder = home().join(".cache/convene/runners");
    assert!(folder.is_dir(), "scripts/test installs {folder:?}");
    folder
}

/// In a virtual environment, beside its `python3`.
pub fn pytest() -> PathBuf {
    folder().join("python/bin/pytest")
}

pub fn variables() -> Vec<(&'static str, OsString)> {
    // There, whoever runs the tests has put Python, pytest and Node on the PATH.
    if cfg!(windows) {
        return Vec::new();
    }
    let own = env::var_os("PATH").unwrap_or_default();
    let programs = ["python/bin", "go/bin"].map(|path| folder().join(path));
    let path = env::join_paths(programs.into_iter().chain(env::split_paths(&own)));
    let rustup = env::var_os("RUSTUP_HOME").unwrap_or_else(|| home().join(".rustup").into());
    vec![
        ("PATH", path.expect("a search path")),
        ("RUSTUP_HOME", rustup),
        // The sandbox then shows what the links in a project's `node_modules` lead to.
        ("NODE_PATH", folder().join("node/node_modules").into()),
        // Go's standard library is built there already, and the sandbox lays a layer over it.
        ("XDG_CACHE_HOME", folder().join("cache").into()),
        ("GOCACHE", folder().join("cache/go-build").into()),
    ]
}

/// Gives the project a `node_modules` of its own, whose entries are links to the shared packages.
pub fn install_node_modules(project: &Path) {
    let (shared, own) = (
        folder().join("node/node_modules"),
        project.join("node_modules"),
    );
    fs::create_dir_all(own.join(".bin")).expect("a new folder");
    for name in ["jest", "mocha", "vitest"] {
        for path in [name.to_owned(), format!(".bin/{name}")] {
            convene_platform::files::link(&shared.join(&path), &own.join(&path), path == name)
                .expect("a link");
        }
    }
}
