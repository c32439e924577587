//! Where the user has moved a folder that is usually in their home.

use std::{env, fs, path::PathBuf};

use crate::user_env;

/// Each folder with its variable, an inner one before the one around it.
const VARIABLES: &[(&str, &str)] = &[
    (".cargo", "CARGO_HOME"),
    (".cache", "XDG_CACHE_HOME"),
    (".config", "XDG_CONFIG_HOME"),
    (".gradle", "GRADLE_USER_HOME"),
    (".local/share/pnpm", "PNPM_HOME"),
    (".local/share", "XDG_DATA_HOME"),
    (".local/state", "XDG_STATE_HOME"),
    (".npm", "npm_config_cache"),
    ("go/pkg/mod", "GOMODCACHE"),
    ("go", "GOPATH"),
];
/// The same with a settings file, and what comes before the path in it.
const SETTINGS: &[(&str, &str, &str)] = &[
    (".local/share/pnpm/store", ".config/pnpm/rc", "store-dir"),
    (".local/share/pnpm/store", ".npmrc", "store-dir"),
    (".m2/repository", ".m2/settings.xml", "<localRepository>"),
    ("go/pkg/mod", ".config/go/env", "GOMODCACHE"),
    ("go", ".config/go/env", "GOPATH"),
];

/// The usual place, and then the one that the user has moved it to.
pub(crate) fn candidates(path: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let inside = |folder: &str| std::path::Path::new(path).strip_prefix(folder).ok();
    let by_variable = VARIABLES.iter().filter_map(|(folder, name)| {
        let (rest, value) = (inside(folder)?, user_env::var_os(name)?);
        Some((folder.len(), env::split_paths(&value).next()?.join(rest)))
    });
    let by_setting = SETTINGS.iter().filter_map(|(folder, file, key)| {
        let rest = inside(folder)?;
        Some((folder.len(), setting(file, key)?.join(rest)))
    });
    let home = std::env::home_dir();
    // A cache that is said to be the home folder must not bring all of that into sight.
    let is_fit =
        |it: &PathBuf| it.is_absolute() && !home.as_ref().is_some_and(|home| home.starts_with(it));
    let moved = by_setting.chain(by_variable).filter(|it| is_fit(&it.1));
    let moved = moved.max_by_key(|it| it.0).map(|it| it.1);
    home.map(|home| home.join(path)).into_iter().chain(moved)
}

fn setting(file: &str, key: &str) -> Option<PathBuf> {
    let text = fs::read_to_string(candidates(file).last()?).ok()?;
    let rest = text
        .lines()
        .rev()
        .find_map(|line| line.trim().strip_prefix(key))?;
    expanded(
        rest.trim_start_matches([' ', '='])
            .split(['<', ':'])
            .next()?,
    )
}

/// A path as a settings file has it.
pub(crate) fn expanded(written: &str) -> Option<PathBuf> {
    let written = written.trim().trim_matches(['"', '\'']);
    let mut homes = ["~/", "${user.home}/", "${HOME}/"].into_iter();
    match homes.find_map(|it| written.strip_prefix(it)) {
        Some(inside) => Some(std::env::home_dir()?.join(inside)),
        None => Some(written.into()),
    }
}
