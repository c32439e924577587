//! Has the test runners that a check starts write down their results, whatever starts them.
//!
//! The scripts are in this crate's `probe` folder. Each run of a runner leaves a file in `records`.

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    fs,
    path::{Path, PathBuf},
};

use convene_process::has_program;
use convene_protocol::CommitId;
use convene_workspace::{Probe, Project, Result};

use crate::report::{PYTEST_FALLBACK, RECORDS};

macro_rules! scripts {
    ($($path:literal),* $(,)?) => {
        [$(($path, include_str!(concat!("../../probe/", $path)))),*]
    };
}

const SCRIPTS: [(&str, &str); 15] = scripts![
    "node/jest.cjs",
    "node/mocha.cjs",
    "node/node-test.cjs",
    "node/preload.cjs",
    "node/run.cjs",
    "node/vitest.cjs",
    "python/convene_probe.py",
    "python/convene_pytest.py",
    "python/convene_unittest.py",
    "python/sitecustomize.py",
    "shell/cargo.awk",
    "shell/cargo.sh",
    "shell/common.sh",
    "shell/go-exec.sh",
    "shell/go.awk",
];
const SHIM: &str = include_str!("../../probe/shell/shim.sh");
const SHIMMED: [&str; 6] = ["cargo", "go", "node", "pytest", "python", "python3"];
const PYTEST_SETTINGS: [&str; 7] = [
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    ".pytest.toml",
    "pyproject.toml",
    "setup.cfg",
    "tox.ini",
];
const MAX_SETTINGS_BYTES: usize = 1 << 20;

type Variables = BTreeMap<OsString, OsString>;

#[derive(Debug)]
pub(super) struct Runners {
    /// Only programs that are there get a shim, so that `command -v` answers as before.
    shimmed: Vec<&'static str>,
    has_shell: bool,
    /// What `go env -w` has set, which the variable would hide.
    go_flags: Option<String>,
    /// Pytest writes one report at most, so the project's own comes first.
    has_own_junit: bool,
}

impl Runners {
    pub async fn find(project: &Project, at: &CommitId, commands: &[String]) -> Result<Self> {
        let has_shell = cfg!(unix) && has_program("awk").await;
        let mut shimmed = Vec::new();
        for name in SHIMMED.into_iter().filter(|_| has_shell) {
            shimmed.extend(has_program(name).await.then_some(name));
        }
        let settings = PYTEST_SETTINGS.map(str::to_owned).to_vec();
        let settings = project.texts(at, settings, MAX_SETTINGS_BYTES).await?;
        let mut texts = settings.iter().flatten().chain(commands);
        Ok(Self {
            shimmed,
            has_shell,
            go_flags: stored_go_flags(),
            has_own_junit: texts.any(|text| text.contains("junit")),
        })
    }
}

impl Probe for Runners {
    fn files(&self) -> Vec<(String, &'static str)> {
        let scripts = SCRIPTS.map(|(path, text)| (path.to_owned(), text));
        let shims = (self.shimmed.iter()).map(|name| (format!("bin/{name}"), SHIM));
        let records = (format!("{RECORDS}/.keep"), "");
        scripts.into_iter().chain(shims).chain([records]).collect()
    }

    fn adjust(&self, variables: &mut Variables, probe: &Path, root: &Path) {
        let separator = if cfg!(windows) { ";" } else { ":" };
        let place = |path: &str| {
            let full = PathBuf::from_iter(probe.iter().chain(Path::new(path)));
            full.to_string_lossy().into_owned()
        };
        variables.insert("CONVENE_TESTS".into(), probe.into());
        variables.insert("CONVENE_TESTS_ROOT".into(), root.into());
        prepend(variables, "PYTHONPATH", &place("python"), separator);
        let preload = format!("--require {}", quoted(&place("node/preload.cjs")));
        prepend(variables, "NODE_OPTIONS", &preload, " ");
        if !self.has_own_junit {
            // For `PYTHONPATH=src .venv/bin/pytest`, which neither the variable nor a shim reaches.
            let report = format!("--junitxml={}", quoted(&place(PYTEST_FALLBACK)));
            prepend(variables, "PYTEST_ADDOPTS", &report, " ");
        }
        if !self.has_shell {
            return;
        }
        prepend(variables, "PATH", &place("bin"), separator);
        if let Some(flags) = &self.go_flags {
            variables.entry("GOFLAGS".into()).or_insert(flags.into());
        }
        // Without a count, Go would answer from its cache. Its quotes cannot be escaped.
        let launcher = place("shell/go-exec.sh");
        let flags = match launcher.contains(char::is_whitespace) {
            _ if launcher.contains(['\'', '"']) => "-count=1".to_owned(),
            true => format!(r#"-count=1 "-exec='{launcher}'""#),
            false => format!("-count=1 -exec={launcher}"),
        };
        prepend(variables, "GOFLAGS", &flags, " ");
    }

    fn wants(&self, name: &str) -> bool {
        name.ends_with(".xml") || name.ends_with(".tap")
    }
}

/// The user's own value comes last, and so wins where it is a list of options. A second variable
/// tells the scripts which part is theirs, to take it out for a runner's tests or to put it back.
fn prepend(variables: &mut Variables, name: &str, first: &str, separator: &str) {
    let mut value = OsString::from(first);
    if let Some(own) = variables.get(OsStr::new(name)).filter(|it| !it.is_empty()) {
        value.push(separator);
        value.push(own);
    }
    variables.insert(name.into(), value);
    variables.insert(format!("CONVENE_TESTS_{name}").into(), first.into());
}

/// Quotes a text as both Node and pytest read their options.
fn quoted(text: &str) -> String {
    format!(r#""{}""#, text.replace('\\', r"\\").replace('"', r#"\""#))
}

fn stored_go_flags() -> Option<String> {
    let named = convene_process::user_env::var_os("GOENV").map(PathBuf::from);
    let file = named.or_else(|| Some(dirs::config_dir()?.join("go/env")))?;
    let settings = fs::read_to_string(file).ok()?;
    let flags = settings.lines().find_map(|it| it.strip_prefix("GOFLAGS="));
    flags.map(str::to_owned)
}
