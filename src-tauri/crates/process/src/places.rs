//! Places in the user's home folder that a sandbox treats specially.

mod moved;

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::user_env;

pub(crate) use self::moved::{candidates, expanded};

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
    ".local/share/gem/credentials",
    ".hex/hex.config",
    ".stack/upload",
    ".rbenv/vars",
    ".nodenv/vars",
    ".pyenv/vars",
    ".dotnet/corefx/cryptography",
    ".cache/huggingface/token",
    ".cache/huggingface/stored_tokens",
    ".m2/settings-security.xml",
    ".gradle/daemon",
    ".npm/_logs",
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
    // What desktop programs keep among the tools' caches.
    ".cache/BraveSoftware",
    ".cache/JetBrains",
    ".cache/chromium",
    ".cache/claude-cli-nodejs",
    ".cache/evolution",
    ".cache/google-chrome",
    ".cache/mozilla",
    ".cache/thumbnails",
    ".cache/thunderbird",
];

/// At the top of a toolchain's or a cache's folder, a name with one of these in it is a credential too.
const CREDENTIAL_WORDS: [&str; 4] = ["auth.", "credential", "password", "token"];
/// Folders of Python environments.
const ENVIRONMENTS: &[&str] = &[
    ".conda/envs",
    ".virtualenvs",
    "anaconda3/envs",
    "mambaforge/envs",
    "micromamba/envs",
    "miniconda3/envs",
    "miniforge3/envs",
];
/// Where people put an environment's keys, to have them exported when it is activated.
const OF_ENVIRONMENT: [&str; 4] = [
    "bin/postactivate",
    "bin/preactivate",
    "conda-meta/state",
    "etc/conda/activate.d/env_vars.sh",
];

/// These export keys. No command's failure makes them a question.
const START_UP_FILES: &[&str] = &[
    ".bash_profile",
    ".bashrc",
    ".config/fish",
    ".profile",
    ".zprofile",
    ".zshenv",
    ".zshrc",
];

/// Where toolchains usually are.
pub(crate) const TOOLCHAINS: &[&str] = &[
    ".asdf",
    ".cabal",
    ".conda",
    ".config/git/attributes",
    ".config/git/ignore",
    ".deno",
    ".dotnet",
    ".fnm",
    ".gem",
    ".ghcup",
    ".gitignore_global",
    ".goenv",
    ".hex",
    ".ivy2",
    ".jdks",
    ".jenv",
    ".linuxbrew",
    ".local/bin",
    ".local/include",
    ".local/lib",
    ".local/pipx",
    ".local/share/fnm",
    ".local/share/gem",
    ".local/share/mise",
    ".local/share/pipx",
    ".local/share/pypoetry",
    ".local/share/uv/python",
    ".local/share/uv/tools",
    ".local/share/virtualenvs",
    ".local/state/fnm_multishells",
    ".local/state/mise",
    ".mix",
    ".nix-profile",
    ".nodenv",
    ".nvm",
    ".opam",
    ".proto",
    ".pyenv",
    ".python-version",
    ".rbenv",
    ".rustup",
    ".rvm",
    ".sbt/boot",
    ".sdkman",
    ".stack",
    ".tool-versions",
    ".virtualenvs",
    ".volta",
    "Android/Sdk",
    "anaconda3",
    "go/bin",
    "mambaforge",
    "micromamba",
    "miniconda3",
    "miniforge3",
];

/// Package managers write all over these. They hold programs too, so they are only ever writable
/// through a layer. All but the first belong to one tool.
pub(crate) const TOOL_HOMES: &[&str] = &[
    ".cache",
    ".cargo",
    ".npm",
    ".yarn",
    ".bun",
    ".local/share/pnpm",
    ".local/share/yarn",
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
    ".cache/node/corepack",
    ".yarn/berry",
    ".local/share/yarn/berry",
    "go/pkg/mod",
    "go/pkg/sumdb",
    ".m2/repository",
    ".gradle/.tmp",
    ".gradle/caches",
    ".gradle/native",
    ".gradle/notifications",
    ".gradle/workers",
    ".gradle/wrapper",
    "Library/Caches/pip",
    "Library/Caches/go-build",
    "Library/Caches/Yarn",
];

/// Go finds what it has built by the hash of the sources.
const GO_BUILDS: &str = ".cache/go-build";

/// Files here are hard links to those in the user's projects, so commands never write to the real
/// ones. pnpm refuses a store at another path.
const LINKED_STORES: &[&str] = &[".local/share/pnpm/store", ".pnpm-store"];

/// Tools that give up when they cannot write their cache, and the variables that move it.
const NEEDED_CACHES: &[(&str, &str)] = &[
    ("npm_config_cache", ".npm/_cacache"),
    ("UV_CACHE_DIR", ".cache/uv"),
    ("UV_TOOL_DIR", ".local/share/uv/tools"),
    ("COREPACK_HOME", ".cache/node/corepack"),
    if cfg!(target_os = "macos") {
        ("GOCACHE", "Library/Caches/go-build")
    } else {
        ("GOCACHE", ".cache/go-build")
    },
];

/// The same, where a tool cannot make a folder in the home folder either.
const FIRST_CACHES: &[(&str, &str)] = &[
    ("GOPATH", "go/pkg/mod"),
    ("GRADLE_USER_HOME", ".gradle/caches"),
];

/// The variables of the needed caches that lie in none of the `writable` places.
pub fn stranded_caches(writable: &[PathBuf], has_own_home: bool) -> Vec<&'static str> {
    let is_writable = |variable, path| {
        let is_place = NEEDED_CACHES.contains(&(variable, path));
        let place = user_env::var_os(variable)
            .filter(|_| is_place)
            .map(PathBuf::from);
        place
            .or_else(|| candidates(path).last())
            .is_some_and(|place| {
                let real = place
                    .ancestors()
                    .find_map(|part| dunce::canonicalize(part).ok());
                real.is_some_and(|real| writable.iter().any(|root| real.starts_with(root)))
            })
    };
    let caches = NEEDED_CACHES
        .iter()
        .chain(FIRST_CACHES.iter().filter(|_| !has_own_home));
    let stranded = caches.filter(|(variable, path)| !is_writable(*variable, *path));
    stranded.map(|cache| cache.0).collect()
}

/// Go's build cache, and on request the downloads: each as its tool's home and its path in that.
pub fn lasting(with_downloads: bool) -> Vec<(PathBuf, String)> {
    let downloads = DOWNLOADS.iter().chain(LINKED_STORES);
    let caches = downloads.filter(|_| with_downloads).chain([&GO_BUILDS]);
    let mut places = Vec::new();
    for cache in caches {
        for home in TOOL_HOMES
            .iter()
            .filter(|it| Path::new(cache).starts_with(it))
        {
            let inside = cache[home.len()..].trim_start_matches('/');
            places.extend((existing(&[home]).into_iter()).map(|home| (home, inside.to_owned())));
        }
    }
    if let Some(moved) = user_env::var_os("GOCACHE").map(PathBuf::from) {
        let inside = |home: PathBuf| {
            let path = moved.strip_prefix(&home).ok()?.to_str()?.to_owned();
            Some((home, path))
        };
        places.extend(tool_homes().into_iter().filter_map(inside));
    }
    places
}

pub fn credentials() -> Vec<PathBuf> {
    let entries = |folders: &[&str]| {
        let listed = existing(folders).into_iter().flat_map(fs::read_dir);
        listed.flatten().flatten().map(|it| it.path())
    };
    let is_named_so = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        CREDENTIAL_WORDS.iter().any(|it| name.contains(it)) && path.is_file() && !is_program(path)
    };
    let of_tools = entries(&[TOOLCHAINS, TOOL_HOMES].concat()).filter(is_named_so);
    let of_environments =
        entries(ENVIRONMENTS).flat_map(|it| OF_ENVIRONMENT.map(|file| it.join(file)));
    let found = of_tools
        .chain(of_environments)
        .flat_map(dunce::canonicalize);
    existing(CREDENTIALS).into_iter().chain(found).collect()
}

pub(crate) fn start_up_files() -> Vec<PathBuf> {
    existing(START_UP_FILES)
}

/// The tools' own folders, with the caches that the user has moved out of them. None lies in another.
pub fn tool_homes() -> Vec<PathBuf> {
    let mut homes =
        existing(&[TOOL_HOMES, &[".m2/repository", "go/pkg/mod"], LINKED_STORES].concat());
    homes.dedup_by(|inner, outer| inner.starts_with(outer));
    homes
}

/// Those that a tool of the user's has yet to make are made, since a command could not.
pub fn downloads() -> Vec<PathBuf> {
    for cache in DOWNLOADS {
        let home = TOOL_HOMES[1..]
            .iter()
            .find(|it| Path::new(cache).starts_with(it));
        let is_used = home
            .and_then(|it| candidates(it).last())
            .is_some_and(|it| it.is_dir());
        if let Some(place) = candidates(cache).last().filter(|_| is_used)
            && let Err(error) = fs::create_dir_all(&place)
        {
            tracing::debug!(%error, ?place, "commands do without this cache");
        }
    }
    existing(DOWNLOADS)
}

pub fn linked_stores() -> Vec<PathBuf> {
    existing(LINKED_STORES)
}

/// The paths that exist, with links resolved, as sandboxes need them.
fn existing(paths: &[&str]) -> Vec<PathBuf> {
    let places = paths.iter().flat_map(|path| candidates(path));
    let mut places: Vec<_> = places
        .filter_map(|path| dunce::canonicalize(path).ok())
        .collect();
    places.sort();
    places.dedup();
    places
}

/// Whether a file can be run, by itself or by an interpreter.
pub fn is_program(path: &Path) -> bool {
    const SCRIPTS: [&str; 10] = [
        "cjs", "dll", "jar", "js", "mjs", "php", "py", "rb", "sh", "ts",
    ];
    let is_script = path
        .extension()
        .is_some_and(|it| SCRIPTS.iter().any(|end| it == *end));
    path.is_file() && (is_script || which::which(path).is_ok())
}
