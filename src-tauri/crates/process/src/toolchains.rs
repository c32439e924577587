//! Where a user's compilers, interpreters and certificates are, so that a sandbox can show them.

use std::{
    env,
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
};

use crate::{places, user_env};

/// Version managers look for these in each folder above the project.
const VERSION_FILES: &[&str] = &[
    ".java-version",
    ".node-version",
    ".nvmrc",
    ".python-version",
    ".ruby-version",
    ".tool-versions",
    "rust-toolchain",
    "rust-toolchain.toml",
];

/// The links in these are not followed: there are many, and they lead to nobody's home. WSL puts Windows's in `/mnt`.
const LONG_FOLDERS: [&str; 5] = ["/bin", "/mnt/c", "/sbin", "/usr/bin", "/usr/sbin"];

/// Each holds a path, or a list of them.
const VARIABLES: &[&str] = &[
    "ANDROID_HOME",
    "ASDF_DATA_DIR",
    "ASDF_DIR",
    "CARGO_HTTP_CAINFO",
    "CONDA_PREFIX",
    "COREPACK_HOME",
    "CPATH",
    "CURL_CA_BUNDLE",
    "DOTNET_ROOT",
    "FNM_DIR",
    "GEM_HOME",
    "GIT_SSL_CAINFO",
    "GOCACHE",
    "GOMODCACHE",
    "GOROOT",
    "GRADLE_HOME",
    "JAVA_HOME",
    "LD_LIBRARY_PATH",
    "LIBRARY_PATH",
    "MAVEN_HOME",
    "MISE_DATA_DIR",
    "NODE_EXTRA_CA_CERTS",
    "NODE_PATH",
    "NVM_DIR",
    "PIP_CERT",
    "PKG_CONFIG_PATH",
    "PLAYWRIGHT_BROWSERS_PATH",
    "PNPM_HOME",
    "PYENV_ROOT",
    "REQUESTS_CA_BUNDLE",
    "RUSTUP_HOME",
    "SDKMAN_DIR",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "UV_PYTHON_INSTALL_DIR",
    "VIRTUAL_ENV",
    "VOLTA_HOME",
];

/// The toolchains' folders as the user names them, links and all. Some do not exist.
pub(crate) fn find(search_path: &OsStr, project: &Path) -> Vec<PathBuf> {
    let usual = places::TOOLCHAINS.iter().chain(places::TOOL_HOMES);
    let mut paths = Vec::from_iter(usual.flat_map(|path| places::candidates(path)));
    paths.extend(places::tool_homes());
    let above = project.ancestors().skip(1);
    paths.extend(above.flat_map(|it| VERSION_FILES.iter().map(|name| it.join(name))));
    for value in VARIABLES.iter().filter_map(|name| user_env::var_os(name)) {
        paths.extend(env::split_paths(&value));
    }
    paths.extend(
        env::split_paths(&user_env::var_os("GOPATH").unwrap_or_default()).map(|it| it.join("pkg")),
    );
    for folder in env::split_paths(search_path) {
        if !LONG_FOLDERS.iter().any(|it| folder.starts_with(it)) {
            for link in links_in(&folder) {
                let real = dunce::canonicalize(&link).unwrap_or_default();
                paths.extend(real.parent().and_then(installation));
                paths.push(link);
            }
        }
        paths.extend(installation(&folder));
        paths.push(folder);
    }
    for folder in fs::read_dir(project).into_iter().flatten().flatten() {
        // A virtual environment links to the Python that made it, which need not be on the path.
        let python = folder.path().join("bin/python");
        let real = dunce::canonicalize(&python).unwrap_or_default();
        if let Some(installation) = real.parent().and_then(installation)
            && folder.path().join("pyvenv.cfg").exists()
        {
            paths.extend([installation, python]);
        }
    }
    paths.retain(|path| path.is_absolute());
    paths
}

pub(crate) fn links_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let links = entries.filter(|entry| entry.file_type().is_ok_and(|it| it.is_symlink()));
    links.map(|entry| entry.path())
}

/// The folder that holds all of what is installed with the programs in `folder`.
pub(crate) fn installation(folder: &Path) -> Option<PathBuf> {
    let mut above = folder.ancestors();
    if let Some(packages) = above.find(|it| it.ends_with("node_modules")) {
        return Some(packages.to_owned());
    }
    let prefix = folder.parent().filter(|_| folder.ends_with("bin"))?;
    // A checkout with a `bin` and a `lib` is somebody's work.
    let is_installed = ["lib", "lib64", "libexec", "pkg/tool"]
        .iter()
        .any(|it| prefix.join(it).is_dir())
        && !prefix.join(".git").exists();
    is_installed.then(|| prefix.to_owned())
}
