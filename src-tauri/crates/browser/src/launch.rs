//! Finds a browser, and says how to start it.

use std::path::{Path, PathBuf};

use convene_process::find_program;

use crate::{BrowserError, Result};

const PROGRAMS: [&str; 6] = [
    "google-chrome",
    "google-chrome-stable",
    "chromium",
    "microsoft-edge",
    "microsoft-edge-stable",
    "chromium-browser",
];
const APPS: [&str; 3] = ["Google Chrome", "Chromium", "Microsoft Edge"];
const MISSING: &str = "No browser is installed. Tell the user to install Google Chrome, Chromium or \
Microsoft Edge, and not as a snap or a Flatpak, which cannot run in the sandbox.";

/// The browser takes its pipe as descriptors 3 and 4. It has a socket among its temporary files,
/// whose path must be short.
const SCRIPT: &str = r#"folder=$(mktemp -d "$TMPDIR/browser.XXXXXX") && cd "$folder" || exit
HOME=$folder XDG_CONFIG_HOME=$folder XDG_CACHE_HOME=$folder TMPDIR=. \
  "$@" "--user-data-dir=$folder/profile" 3<&0 4>&1 >&2 </dev/null
exit $?"#;
/// What the browser asks of its maker goes to a proxy that does not exist. Pages get the real one.
const OPTIONS: [&str; 16] = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-extensions",
    "--disable-gpu",
    "--disable-quic",
    // What frames of other sites show must be searched for secrets too.
    "--disable-site-isolation-trials",
    "--disable-sync",
    "--mute-audio",
    "--password-store=basic",
    "--use-mock-keychain",
    "--proxy-server=nowhere.invalid",
    "--host-resolver-rules=MAP nowhere.invalid ~NOTFOUND",
];

pub async fn find() -> Result<PathBuf> {
    if cfg!(windows) {
        return Err(BrowserError::Refused(
            "The browser tool does not work on Windows.".into(),
        ));
    }
    for name in PROGRAMS {
        if let Some(program) = find_program(name)
            .await
            .filter(|it| !it.starts_with("/snap"))
        {
            return Ok(program);
        }
    }
    let mut apps = APPS
        .iter()
        .map(|app| PathBuf::from(format!("/Applications/{app}.app/Contents/MacOS/{app}")));
    apps.find(|it| it.is_file())
        .ok_or_else(|| BrowserError::Refused(MISSING.into()))
}

/// A shell and its arguments. The browser's own sandbox cannot start within another, or as root.
pub fn command(program: &Path, is_sandboxed: bool) -> (PathBuf, Vec<String>) {
    let own_sandbox = match is_sandboxed {
        true => r#"set -- "$@" --no-sandbox"#,
        false => r#"[ "$(/usr/bin/id -u)" != 0 ] || set -- "$@" --no-sandbox"#,
    };
    let start = [
        "-c".into(),
        format!("{own_sandbox}\n{SCRIPT}"),
        "sh".into(),
        program.display().to_string(),
    ];
    (
        "/bin/sh".into(),
        start.into_iter().chain(OPTIONS.map(String::from)).collect(),
    )
}
