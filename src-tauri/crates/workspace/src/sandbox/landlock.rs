//! The sandbox on Linux where bubblewrap does not work. It can refuse a path, but not put another in
//! its place, so the worktree is used where it is.

use std::{
    fs,
    path::{Path, PathBuf},
};

use convene_process::{Mechanism, Rules, Sight, places};
use convene_protocol::Network;

use super::{SandboxSpec, Variables};
use crate::{
    disk::{Disk, Kind},
    error::Result,
};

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
/// The settings that their tools can be told to read from another file.
const MOVABLE: [(&str, &str); 5] = [
    (".gitconfig", "GIT_CONFIG_GLOBAL"),
    (".npmrc", "NPM_CONFIG_USERCONFIG"),
    ("go/env", "GOENV"),
    ("pip.conf", "PIP_CONFIG_FILE"),
    ("uv.toml", "UV_CONFIG_FILE"),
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
    sight: &Sight,
    variables: &mut Variables,
) -> Result<Mechanism> {
    let mut rules = Rules {
        readable: spec.stores.clone(),
        writable: [places::downloads(), DEVICES.map(PathBuf::from).into()].concat(),
    };
    rules.writable.extend([spec.tree.clone(), spec.temp()]);
    rules
        .writable
        .extend(spec.is_observed.then(|| spec.probe()));
    let mut hidden = [&sight.hidden[..], &[spec.folder.clone(), spec.home.clone()]].concat();
    let slot = Disk::open(&spec.slot)?;
    for (index, settings) in sight.settings.iter().enumerate() {
        match settings.has_secrets() {
            true => hidden.push(settings.real.clone()),
            false => rules.readable.push(settings.real.clone()),
        }
        if let Some((_, variable)) = MOVABLE.iter().find(|it| settings.named.ends_with(it.0)) {
            let name = format!("settings/{index}");
            let text = settings.without_secrets(spec.network == Network::Proxy);
            slot.put_back(&name, Kind::Plain, text.as_bytes(), Some(0o600))?;
            variables.insert(variable.into(), slot.full(&name).into());
            rules.readable.push(slot.full(&name));
        }
    }
    for path in &sight.shown {
        all_but(&hidden, path, &mut rules.readable);
    }
    hidden.extend(sight.covered());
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
