//! The sandbox on macOS. It cannot move paths, so the worktree is used where it is.

use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use convene_process::{Mechanism, VisiblePaths, places};
use convene_protocol::{Network, text::stable_hash};

use super::{SandboxSpec, Variables, settings};
use crate::{
    disk::{self, Disk, Kind},
    error::Result,
};

const PROGRAM: &str = "/usr/bin/sandbox-exec";

/// Of two rules that match, the later one holds.
///
/// The kernel gives the `pty` extension to whoever opened the terminal, so the user's own stay closed.
/// `mktemp` and Apple's libraries use `/var/folders`, whatever `TMPDIR` says. TLS needs
/// `com.apple.SecurityServer`, which gives out no password without the keychain's files.
const BASE: &str = r#"(version 1)
(allow default)
(deny file-write*)
(allow file-write* (literal "/dev/null" "/dev/zero" "/dev/tty" "/dev/ptmx" "/dev/dtracehelper") (subpath "/dev/fd"))
(allow file-write* (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow file-write* (subpath "/private/tmp"))
(allow file-write* (regex #"^/private/var/folders/[^/]+/[^/]+/T/(tmp\.|TemporaryItems|TemporaryDirectory\.)"))
(allow file-write* (regex #"^/private/var/folders/[^/]+/[^/]+/C/mds/"))
(deny signal)
(allow signal (target same-sandbox))
(deny appleevent-send)
(deny lsopen)
(deny mach-lookup (global-name "com.apple.securityd.xpc" "com.apple.secd" "com.apple.security.keychaind" "com.apple.security.agent"))
(deny mach-lookup (global-name "com.apple.pasteboard.1"))
(deny network-outbound)
(allow network-outbound (remote ip "localhost:*"))
"#;

const NETWORK: &str = r#"(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
"#;

const NO_NETWORK: &str = r#"(deny mach-lookup (global-name "com.apple.SecurityServer"))
"#;

pub(super) fn trial() -> Mechanism {
    let mut profile = Profile::new(Network::Open);
    profile.hide([Path::new("/private/var/empty").to_owned()]);
    profile.finish()
}

/// A link to its temporary folder. A socket's path holds 104 bytes, which the real one leaves too few of.
pub(super) fn short_temp(spec: &SandboxSpec) -> PathBuf {
    env::temp_dir().join(short_name(spec))
}

fn short_name(spec: &SandboxSpec) -> String {
    format!("cv{:010x}", stable_hash(&spec.slot.to_string_lossy()) >> 24)
}

pub(super) fn for_command(
    spec: &SandboxSpec,
    visible: &VisiblePaths,
    variables: &mut Variables,
) -> Result<Mechanism> {
    if fs::read_link(short_temp(spec)).ok() != Some(spec.temp()) {
        let target = disk::slashed(&spec.temp());
        Disk::open(&env::temp_dir())?
            .durable(&short_name(spec))
            .put(&short_name(spec), Kind::Link, target.as_bytes())?;
    }
    // The user's own builds go by these caches, so a command gets others.
    for name in ["xcrun_db", "CLANG_MODULE_CACHE_PATH"] {
        variables.insert(name.into(), spec.temp().join(name).into());
    }
    let settings = settings::stand_in(spec, visible, variables)?;
    let credentials = [places::credentials(), visible.hidden.clone()].concat();
    Ok(profile(spec, places::downloads(), credentials, settings).finish())
}

fn profile(
    spec: &SandboxSpec,
    downloads: Vec<PathBuf>,
    credentials: Vec<PathBuf>,
    settings: settings::Files,
) -> Profile {
    let mut profile = Profile::new(spec.network);
    profile.add("allow file-write*", "subpath", downloads);
    // Either may lie in `/tmp`, where renaming a folder above it would take it out of these rules.
    let above = [&spec.folder, &spec.home].map(|it| it.ancestors().skip(1));
    let above = above.into_iter().flatten().map(Path::to_owned);
    profile.add("deny file-write-unlink", "literal", above);
    profile.add(
        "deny file-write*",
        "subpath",
        [spec.folder.clone(), spec.home.clone()],
    );
    profile.add("deny file-read-data", "subpath", [spec.home.clone()]);
    profile.add(
        "allow file-read-data",
        "subpath",
        [spec.stores.clone(), settings.readable].concat(),
    );
    // The data folder itself is among them where it would be in sight, and is dealt with above.
    let credentials = credentials.into_iter().filter(|it| *it != spec.home);
    profile.add("deny file-read-data", "subpath", credentials);
    profile.hide(settings.hidden);
    // Bun and esbuild list each folder above the one that they work in.
    let above = spec
        .tree
        .ancestors()
        .skip(1)
        .filter(|it| it.starts_with(&spec.home));
    profile.add("allow file-read-data", "literal", above.map(Path::to_owned));
    profile.add(
        "allow file-read-data file-write* network-outbound",
        "subpath",
        spec.own_folders(),
    );
    profile
}

struct Profile {
    text: String,
    /// They go in as parameters, so that none is ever read as part of the text.
    paths: Vec<PathBuf>,
}

impl Profile {
    fn new(network: Network) -> Self {
        let network = match network {
            Network::Open => NETWORK,
            Network::Proxy => "",
            Network::Off => NO_NETWORK,
        };
        Self {
            text: [BASE, network].concat(),
            paths: Vec::new(),
        }
    }

    fn add(&mut self, rule: &str, filter: &str, paths: impl IntoIterator<Item = PathBuf>) {
        for path in paths {
            self.text += &format!("({rule} ({filter} (param \"P{}\")))\n", self.paths.len());
            self.paths.push(path);
        }
    }

    /// Git and Yarn 1 stop at a settings file that is there and cannot be read, so these seem not to be there.
    fn hide(&mut self, files: impl IntoIterator<Item = PathBuf>) {
        self.add(
            "deny file-read* file-test-existence (with errno ENOENT)",
            "literal",
            files,
        );
    }

    fn finish(self) -> Mechanism {
        let mut arguments = vec![OsString::from(PROGRAM)];
        for (index, path) in self.paths.into_iter().enumerate() {
            arguments.push(OsString::from_iter([
                format!("-DP{index}=").into(),
                path.into_os_string(),
            ]));
        }
        arguments.extend(["-p".into(), self.text.into()]);
        Mechanism::Wrapper(arguments)
    }
}
