//! The environment that commands get: the user's, less anything that could be a credential.

use std::{
    collections::BTreeMap,
    env,
    ffi::{OsStr, OsString},
    path::PathBuf,
    time::Duration,
};

use tokio::sync::OnceCell;

use super::{Ending, Launch};

const LOGIN_SHELL_LIMIT: Duration = Duration::from_secs(5);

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
    let inherited = env::vars_os().filter(|(name, value)| {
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

/// An app that starts from a launcher has a bare PATH, so the login shell is asked for its own.
/// What only ours has, such as an active virtual environment, comes first.
pub(crate) async fn search_path() -> &'static OsStr {
    static PATH: OnceCell<OsString> = OnceCell::const_new();
    PATH.get_or_init(async || {
        let own = env::var_os("PATH").unwrap_or_default();
        let login = login_path().await.unwrap_or_default();
        let login: Vec<_> = env::split_paths(&login).collect();
        let folders = env::split_paths(&own).filter(|folder| !login.contains(folder));
        let folders = folders
            .chain(login.clone())
            .filter(|folder| !folder.as_os_str().is_empty());
        env::join_paths(folders).unwrap_or_else(|_| own.clone())
    })
    .await
}

async fn login_path() -> Option<String> {
    const MARK: &str = "convene-path";
    env::var_os("SHELL").filter(|_| cfg!(unix))?;
    let launch = Launch {
        wrapper: Vec::new(),
        script: format!(r#""$SHELL" -i -l -c 'echo; echo {MARK}; /usr/bin/env printenv PATH'"#),
        folder: env::temp_dir(),
        variables: env::vars_os().collect(),
        // Its start-up files may hold a lock, as pyenv's do, that every later terminal waits for.
        ending: Ending::HangUp,
    };
    let asked = super::run("$SHELL", launch, LOGIN_SHELL_LIMIT, ()).await;
    let output = asked.map(|result| result.output).unwrap_or_default();
    let path = output
        .lines()
        .skip_while(|line| *line != MARK)
        .nth(1)
        .map(str::to_owned);
    if path.is_none() {
        tracing::warn!("the login shell did not give its PATH");
    }
    path
}
