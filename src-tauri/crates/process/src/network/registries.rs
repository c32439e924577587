//! The hosts that every command may reach: those that packages come from.

use convene_protocol::Reach;

use crate::{Settings, settings::hosts_in, user_env};

const PUBLIC: &[&str] = &[
    // JavaScript
    "registry.npmjs.org",
    "registry.yarnpkg.com",
    "repo.yarnpkg.com",
    "jsr.io",
    "npm.jsr.io",
    "nodejs.org",
    // Python
    "pypi.org",
    "files.pythonhosted.org",
    "conda.anaconda.org",
    "repo.anaconda.com",
    // Rust
    "crates.io",
    "index.crates.io",
    "static.crates.io",
    "static.rust-lang.org",
    // Go
    "proxy.golang.org",
    "sum.golang.org",
    // Java
    "repo.maven.apache.org",
    "repo1.maven.org",
    "maven.google.com",
    "dl.google.com",
    "plugins.gradle.org",
    "plugins-artifacts.gradle.org",
    "services.gradle.org",
    // Ruby, .NET, PHP, Dart and Elixir
    "rubygems.org",
    "index.rubygems.org",
    "api.nuget.org",
    "repo.packagist.org",
    "pub.dev",
    "repo.hex.pm",
];

/// A variable names a registry if its name begins with one of the first, and holds one of the second.
const TOOLS: &[&str] = &[
    "BUN_",
    "CARGO_",
    "COREPACK_",
    "GO",
    "NPM_",
    "NVM_",
    "PIP_",
    "RUSTUP_",
    "UV_",
    "YARN_",
];
const SETTINGS: &[&str] = &[
    "DIST_SERVER",
    "FIND_LINKS",
    "GOPROXY",
    "INDEX",
    "MIRROR",
    "REGISTR",
];

/// The public ones, and those that the user's tools are set to. A project's own files do not count,
/// since anyone may have written them.
pub fn registries() -> Vec<Reach> {
    let mut hosts = Vec::from_iter(PUBLIC.iter().filter_map(|it| Reach::parse(it)));
    for (name, value) in user_env::vars_os() {
        let name = name.to_string_lossy().to_uppercase();
        if TOOLS.iter().any(|it| name.starts_with(it))
            && SETTINGS.iter().any(|it| name.contains(it))
        {
            hosts.extend(hosts_in(&value.to_string_lossy()));
        }
    }
    let files = Settings::all().into_iter().chain(Settings::of_system());
    hosts.extend(files.flat_map(|it| it.registries()));
    hosts
}
