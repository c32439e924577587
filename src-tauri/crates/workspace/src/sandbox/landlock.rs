//! The sandbox on Linux where bubblewrap does not work. It can refuse a path, but not put another in
//! its place, so the worktree is used where it is.

use std::{
    fs,
    path::{Path, PathBuf},
};

use convene_process::{Mechanism, Rules, VisiblePaths, places};
use convene_protocol::Network;

use super::{SandboxSpec, Variables, settings};
use crate::error::Result;

const DEVICES: [&str; 9] = [
    "/dev/full",
    "/dev/null",
    "/dev/ptmx",
    "/dev/pts",
    "/dev/random",
    "/dev/shm",
    "/dev/tty",
    "/dev/urandom",
    "/dev/zero",
];

pub(super) fn trial() -> Mechanism {
    let rules = Rules {
        readable: vec!["/".into()],
        writable: DEVICES.map(PathBuf::from).into(),
    };
    Mechanism::Landlock {
        rules,
        has_whole_network: false,
        services: None,
    }
}

pub(super) fn for_command(
    spec: &SandboxSpec,
    visible: &VisiblePaths,
    variables: &mut Variables,
) -> Result<Mechanism> {
    let settings = settings::stand_in(spec, visible, variables)?;
    let devices = DEVICES.map(PathBuf::from).into();
    let mut rules = Rules {
        readable: [spec.stores.clone(), settings.readable].concat(),
        writable: [places::downloads(), devices, spec.own_folders()].concat(),
    };
    let ours = vec![spec.folder.clone(), spec.home.clone()];
    let mut hidden = [visible.hidden.clone(), ours, settings.hidden].concat();
    for path in &visible.shown {
        all_but(&hidden, path, &mut rules.readable);
    }
    hidden.extend(visible.covered());
    all_but(&hidden, Path::new("/"), &mut rules.readable);

    // These would use `/tmp` and the home folder whatever `TMPDIR` says.
    let options = variables.entry("JAVA_TOOL_OPTIONS".into()).or_default();
    options.push(format!(
        " -XX:-UsePerfData '-Djava.io.tmpdir={}'",
        spec.temp().display()
    ));
    let options = variables.entry("GRADLE_OPTS".into()).or_default();
    options.push(format!(
        " '-Dorg.gradle.daemon.registry.base={}/gradle'",
        spec.temp().display()
    ));
    let cache = spec.temp().join("caches/XDG_CACHE_HOME");
    variables.insert("XDG_CACHE_HOME".into(), cache.into());
    Ok(Mechanism::Landlock {
        rules,
        has_whole_network: spec.network == Network::Open,
        services: None,
    })
}

/// A rule covers all beneath its path, so a folder with something `hidden` in it is given entry by entry.
fn all_but(hidden: &[PathBuf], path: &Path, readable: &mut Vec<PathBuf>) {
    if path.is_symlink() || hidden.iter().any(|it| it == path) {
        return;
    }
    if !hidden.iter().any(|it| it.starts_with(path)) {
        return readable.push(path.to_owned());
    }
    for entry in fs::read_dir(path).into_iter().flatten().flatten() {
        all_but(hidden, &entry.path(), readable);
    }
}
