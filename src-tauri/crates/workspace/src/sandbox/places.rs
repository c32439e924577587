//! Places in the user's home folder that a sandbox treats specially.

use std::{env, path::PathBuf};

const CREDENTIALS: &[&str] = &[
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".kube",
    ".docker",
    ".netrc",
    ".git-credentials",
    ".pgpass",
    ".pypirc",
    ".vault-token",
    ".password-store",
    ".pki",
    ".Xauthority",
    ".1password",
    ".terraform.d/credentials.tfrc.json",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".gem/credentials",
    ".cache/huggingface/token",
    ".config/gcloud",
    ".config/gh",
    ".config/glab-cli",
    ".config/git/credentials",
    ".config/op",
    ".config/rclone",
    ".local/share/keyrings",
    ".local/share/kwalletd",
    "Library/Keychains",
    // Other agents' sign-ins.
    ".claude",
    ".claude.json",
    ".codex",
    ".gemini",
    ".openclaw",
    ".config/github-copilot",
    ".local/share/opencode",
    // Browsers, and what has been typed into shells.
    ".mozilla",
    ".config/google-chrome",
    ".config/chromium",
    ".config/BraveSoftware",
    "Library/Cookies",
    "Library/Application Support/Google/Chrome",
    "Library/Application Support/Firefox",
    ".bash_history",
    ".zsh_history",
];

/// Package managers write all over these. They hold programs too, so they are only ever writable
/// through a layer.
const TOOL_HOMES: &[&str] = &[
    ".cache",
    ".cargo",
    ".npm",
    ".yarn",
    ".bun",
    ".local/share/pnpm",
    ".local/state/pnpm",
    ".pnpm-store",
    "go/pkg",
    ".m2",
    ".gradle",
    ".nuget",
    ".pub-cache",
];

/// Downloads only, for where there are no layers.
const DOWNLOADS: &[&str] = &[
    ".cargo/registry",
    ".cargo/git",
    ".npm/_cacache",
    ".cache/pip",
    ".cache/go-build",
    ".cache/yarn",
    "go/pkg/mod",
    ".m2/repository",
    ".gradle/caches",
    "Library/Caches/pip",
    "Library/Caches/go-build",
    "Library/Caches/Yarn",
];

pub(super) fn credentials() -> Vec<PathBuf> {
    existing(CREDENTIALS)
}

pub(super) fn tool_homes() -> Vec<PathBuf> {
    existing(TOOL_HOMES)
}

pub(super) fn downloads() -> Vec<PathBuf> {
    existing(DOWNLOADS)
}

/// npm keeps its tokens in the file that also names the registry.
pub(super) fn npm_settings() -> Option<PathBuf> {
    existing(&[".npmrc"]).pop()
}

/// With links resolved, as sandboxes need them.
fn existing(paths: &[&str]) -> Vec<PathBuf> {
    let moved = [
        (".cargo", "CARGO_HOME"),
        (".cache", "XDG_CACHE_HOME"),
        (".config", "XDG_CONFIG_HOME"),
    ];
    let places = paths.iter().flat_map(|path| {
        let (first, rest) = path.split_once('/').unwrap_or((path, ""));
        let variable = moved
            .iter()
            .find(|moved| moved.0 == first)
            .and_then(|moved| env::var_os(moved.1));
        [
            dirs::home_dir().map(|home| home.join(path)),
            variable.map(|root| PathBuf::from(root).join(rest)),
        ]
    });
    let mut places: Vec<_> = places
        .flatten()
        .filter_map(|path| path.canonicalize().ok())
        .collect();
    places.sort();
    places.dedup();
    places
}
