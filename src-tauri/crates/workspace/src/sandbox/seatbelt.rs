//! The sandbox on macOS. It cannot move paths, so the worktree is used where it is.

use std::{ffi::OsString, path::PathBuf};

use convene_process::{Mechanism, Sight, places};
use convene_protocol::Network;

use super::SandboxSpec;

const PROGRAM: &str = "/usr/bin/sandbox-exec";

/// Of two rules that match, the later one holds.
const BASE: &str = r#"(version 1)
(allow default)
(deny file-write*)
(allow file-write* (literal "/dev/null" "/dev/zero" "/dev/tty" "/dev/ptmx" "/dev/dtracehelper") (subpath "/dev/fd"))
(deny signal)
(allow signal (target same-sandbox))
(deny appleevent-send)
(deny lsopen)
(deny mach-lookup (global-name "com.apple.SecurityServer" "com.apple.securityd.xpc" "com.apple.pasteboard.1"))
(deny network-outbound)
(allow network-outbound (remote ip "localhost:*"))
"#;

const NETWORK: &str = r#"(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
"#;

pub(super) fn trial() -> Mechanism {
    Mechanism::Seatbelt(vec![
        PROGRAM.into(),
        "-p".into(),
        [BASE, NETWORK].concat().into(),
    ])
}

pub(super) fn for_command(spec: &SandboxSpec, sight: &Sight) -> Mechanism {
    let mut own = vec![spec.tree.clone(), spec.temp()];
    own.extend(spec.is_observed.then(|| spec.probe()));
    let secrets = places::credentials()
        .into_iter()
        .chain(places::npm_settings())
        .chain(sight.hidden.iter().cloned())
        .chain([spec.home.clone()]);
    let rules: [(&str, Vec<PathBuf>); 4] = [
        ("allow file-write*", places::downloads()),
        ("deny file-read-data", secrets.collect()),
        ("allow file-read-data", spec.stores.clone()),
        ("allow file-read-data file-write* network-outbound", own),
    ];
    let mut arguments = vec![OsString::from(PROGRAM)];
    let mut profile = [
        BASE,
        if spec.network == Network::Open {
            NETWORK
        } else {
            ""
        },
    ]
    .concat();
    let rules = rules
        .iter()
        .flat_map(|(rule, paths)| paths.iter().map(move |path| (rule, path)));
    // Paths go in as parameters, so that none is ever read as part of the profile.
    for (index, (rule, path)) in rules.enumerate() {
        profile += &format!("({rule} (subpath (param \"P{index}\")))\n");
        let mut parameter = OsString::from(format!("-DP{index}="));
        parameter.push(path);
        arguments.push(parameter);
    }
    arguments.extend(["-p".into(), profile.into()]);
    Mechanism::Seatbelt(arguments)
}
