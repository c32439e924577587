//! The environment that commands get: the user's, less anything that could be a credential.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::{OsStr, OsString},
    path::PathBuf,
    sync::LazyLock,
};

use crate::{
    secrets::{holds_secret, is_secret},
    user_env::{self, search_path},
};

/// These lead out of the worktree: to the user's session, repository or build output.
const OUTSIDE: &[&str] = &[
    "CARGO_TARGET_DIR",
    "CARGO_BUILD_TARGET_DIR",
    "CONVENE_HOME",
    "GPG_AGENT_INFO",
    "OLDPWD",
    "PWD",
];
/// These lead to the user's screen and keychain.
pub(super) const DESKTOP: &[&str] = &[
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
];
/// Nobody is at a terminal. Python's cache tells sources apart by size and whole seconds, which
/// an agent's edits can defeat.
const SET: &[(&str, &str)] = &[
    ("CI", "true"),
    ("DO_NOT_TRACK", "1"),
    ("NO_COLOR", "1"),
    ("TERM", "dumb"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("EDITOR", "true"),
    ("VISUAL", "true"),
    ("GIT_EDITOR", "true"),
    ("GIT_SEQUENCE_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
];

pub fn variables(search_path: &OsStr, hidden: &[String]) -> BTreeMap<OsString, OsString> {
    let inherited = user_env::vars_os().filter(|(written, _)| {
        let name = written.to_string_lossy().to_uppercase();
        let is_named = hidden
            .iter()
            .any(|hidden| hidden.trim().eq_ignore_ascii_case(&name));
        let is_git = name.starts_with("GIT_") && !name.starts_with("GIT_SSL_");
        !(is_named
            || is_git
            || name == "PATH"
            || OUTSIDE.contains(&&*name)
            || DESKTOP.contains(&&*name)
            || secret_names().contains(written))
    });
    // On Windows, Python before 3.15 writes to a pipe in the system's legacy code page.
    let utf8 = cfg!(windows).then_some(&("PYTHONUTF8", "1"));
    let set = SET
        .iter()
        .chain(utf8)
        .map(|(name, value)| (name.into(), value.into()));
    inherited
        .chain(set)
        .chain([("PATH".into(), search_path.into())])
        .collect()
}

/// Those that are secret by their name or their value. The environment never changes, so it is read once.
fn secret_names() -> &'static BTreeSet<OsString> {
    static NAMES: LazyLock<BTreeSet<OsString>> = LazyLock::new(|| {
        let is_kept_back = |(name, value): &(OsString, OsString)| {
            let name = name.to_string_lossy().to_uppercase();
            let value = value.to_string_lossy();
            is_secret(&name, &value) || !name.ends_with("_PROXY") && holds_secret(&value)
        };
        user_env::vars_os()
            .filter(is_kept_back)
            .map(|it| it.0)
            .collect()
    });
    &NAMES
}

/// Whether commands will find this program.
pub async fn has_program(name: &str) -> bool {
    find_program(name).await.is_some()
}

/// The path at which the login shell would find this program.
pub async fn find_program(name: &str) -> Option<PathBuf> {
    let (name, path) = (name.to_owned(), search_path().await);
    let search = move || which::which_in_global(name, Some(path)).ok()?.next();
    tokio::task::spawn_blocking(search).await.ok()?
}
