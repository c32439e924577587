//! The files that name a project's dependencies, and those that pin them.

use crate::disk;

const MANIFESTS: &[&str] = &[
    "package.json",
    "pnpm-workspace.yaml",
    "deno.json",
    "deno.jsonc",
    "Cargo.toml",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "Pipfile",
    "pixi.toml",
    "go.mod",
    "go.work",
    "Gemfile",
    "composer.json",
    "mix.exs",
    "pubspec.yaml",
    "Package.swift",
    "Podfile",
    "build.gradle",
    "build.gradle.kts",
    "libs.versions.toml",
    "Directory.Packages.props",
];
const MANIFEST_ENDINGS: &[&str] = &[".gemspec", ".csproj", ".fsproj"];
const LOCK_FILES: &[&str] = &[
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "bun.lockb",
    "go.sum",
    "go.work.sum",
    "Package.resolved",
    "packages.lock.json",
    "pylock.toml",
];
const LOCK_FILE_ENDINGS: &[&str] = &[".lock", ".lockfile"];

pub(crate) fn is_manifest(path: &str) -> bool {
    is_named(path, MANIFESTS, MANIFEST_ENDINGS) || is_requirements(path)
}

/// One of pip's lists.
pub(crate) fn is_requirements(path: &str) -> bool {
    let is_named = disk::name(path).contains("requirements")
        || disk::name(disk::parent(path)) == "requirements";
    is_named && path.ends_with(".txt")
}

pub(crate) fn is_lock_file(path: &str) -> bool {
    is_named(path, LOCK_FILES, LOCK_FILE_ENDINGS)
}

fn is_named(path: &str, names: &[&str], endings: &[&str]) -> bool {
    names.contains(&disk::name(path)) || endings.iter().any(|end| path.ends_with(end))
}
