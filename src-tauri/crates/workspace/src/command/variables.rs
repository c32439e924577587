//! The environment that commands get: the user's, less anything that could be a credential.

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    path::PathBuf,
};

use super::{search_path, user_env};

/// A word of a variable's name that ends in one of these marks a credential.
const SECRET_ENDINGS: &[&str] = &[
    "KEY",
    "KEYS",
    "TOKEN",
    "TOKENS",
    "SECRET",
    "SECRETS",
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "PASS",
    "CREDENTIAL",
    "CREDENTIALS",
    "AUTH",
    "COOKIE",
    "DSN",
];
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
    ("NO_COLOR", "1"),
    ("TERM", "dumb"),
    ("PAGER", "cat"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
];

pub(crate) fn variables(search_path: &OsStr, hidden: &[String]) -> BTreeMap<OsString, OsString> {
    let inherited = user_env::vars_os().filter(|(name, value)| {
        let name = name.to_string_lossy().to_uppercase();
        let is_named = hidden
            .iter()
            .any(|hidden| hidden.trim().eq_ignore_ascii_case(&name));
        let is_git = name.starts_with("GIT_") && !name.starts_with("GIT_SSL_");
        !(is_named
            || is_git
            || name == "PATH"
            || OUTSIDE.contains(&&*name)
            || DESKTOP.contains(&&*name)
            || is_secret(&name, &value.to_string_lossy()))
    });
    let set = SET.iter().map(|(name, value)| (name.into(), value.into()));
    inherited
        .chain(set)
        .chain([("PATH".into(), search_path.into())])
        .collect()
}

fn is_secret(name: &str, value: &str) -> bool {
    let mut words = name.split(|c: char| !c.is_ascii_alphabetic());
    let authority = value
        .split_once("://")
        .and_then(|(_, rest)| rest.split('/').next());
    let has_password = authority
        .and_then(|host| host.rsplit_once('@'))
        .is_some_and(|(user, _)| user.contains(':'));
    // Behind a proxy, nothing can be fetched without its address.
    (has_password && !name.ends_with("_PROXY"))
        || words.any(|word| {
            matches!(word, "PAT" | "PWD") || SECRET_ENDINGS.iter().any(|end| word.ends_with(end))
        })
}

/// Whether commands will find this program.
pub async fn has_program(name: &str) -> bool {
    find_program(name).await.is_some()
}

/// Where the login shell would find this program.
pub async fn find_program(name: &str) -> Option<PathBuf> {
    let (name, path) = (name.to_owned(), search_path().await);
    let search = move || which::which_in_global(name, Some(path)).ok()?.next();
    tokio::task::spawn_blocking(search).await.ok()?
}
