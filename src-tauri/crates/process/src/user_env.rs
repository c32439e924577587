//! The user's environment variables: the process's own, and then the login shell's.
//!
//! An app that starts from a launcher has none of the keys, proxies and tool settings that a shell's
//! start-up files export. Every look-up of a user's variable therefore goes through here.
//!
//! The shell is asked once, when a variable is first missed. The look-ups block until it has
//! answered, so async code awaits [`load`] before them.

use std::{
    collections::BTreeMap,
    env,
    ffi::{OsStr, OsString},
    sync::OnceLock,
};

use crate::login_shell;

/// These describe the shell's own session, or would have each command read its start-up files.
const SESSION: &[&str] = &[
    "_",
    "BASH_ENV",
    "COLUMNS",
    "ENV",
    "GPG_TTY",
    "LINES",
    "OLDPWD",
    "PROMPT_COMMAND",
    "PS1",
    "PWD",
    "SHLVL",
];
/// The names in each are one setting, in any letter case.
const GROUPS: &[&[&str]] = &[&["ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY"], &["NO_PROXY"]];

type Variables = BTreeMap<OsString, OsString>;

struct Login {
    /// Those that the process lacks.
    added: Variables,
    search_path: OsString,
}

static LOGIN: OnceLock<Login> = OnceLock::new();

/// After this, no look-up blocks.
pub async fn load() {
    if LOGIN.get().is_none()
        && let Err(error) = tokio::task::spawn_blocking(login).await
    {
        tracing::warn!(%error, "the login shell was not waited for");
    }
}

/// `None` also for a value that is not Unicode.
pub fn var(name: &str) -> Option<String> {
    var_os(name)?.into_string().ok()
}

pub fn var_os(name: &str) -> Option<OsString> {
    match name {
        "PATH" => Some(login().search_path.clone()),
        _ => env::var_os(name).or_else(|| login().added.get(OsStr::new(name)).cloned()),
    }
}

pub fn vars_os() -> impl Iterator<Item = (OsString, OsString)> {
    let own = env::vars_os().filter(|(name, _)| !name.eq_ignore_ascii_case("PATH"));
    own.chain(login().added.clone())
        .chain([("PATH".into(), login().search_path.clone())])
}

pub async fn search_path() -> &'static OsStr {
    load().await;
    &login().search_path
}

fn login() -> &'static Login {
    LOGIN.get_or_init(|| {
        let mut shell = login_shell::variables().unwrap_or_else(|error| {
            tracing::warn!(%error, "the login shell did not give its variables");
            Variables::new()
        });
        let search_path = joined_path(
            &env::var_os("PATH").unwrap_or_default(),
            &shell.remove(OsStr::new("PATH")).unwrap_or_default(),
        );
        let own: Variables = env::vars_os().collect();
        shell.retain(|name, _| is_added(name, &own));
        Login {
            added: shell,
            search_path,
        }
    })
}

/// Convene's own settings are read before the shell has answered, so they never come from it.
fn is_added(name: &OsStr, own: &Variables) -> bool {
    let is_in = |group: &[&str], name: &OsStr| group.iter().any(|it| name.eq_ignore_ascii_case(it));
    let is_overruled =
        |group: &&[&str]| is_in(group, name) && own.keys().any(|own| is_in(group, own));
    !(own.contains_key(name)
        || GROUPS.iter().any(is_overruled)
        || SESSION.iter().any(|it| name == *it)
        || name.as_encoded_bytes().starts_with(b"CONVENE_"))
}

/// What only the process has, such as an active virtual environment, comes first.
fn joined_path(own: &OsStr, login: &OsStr) -> OsString {
    let login: Vec<_> = env::split_paths(login).collect();
    let folders = env::split_paths(own).filter(|folder| !login.contains(folder));
    let folders = folders
        .chain(login.clone())
        .filter(|folder| !folder.as_os_str().is_empty());
    env::join_paths(folders).unwrap_or_else(|_| own.to_owned())
}
