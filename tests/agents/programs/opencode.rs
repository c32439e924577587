//! OpenCode as a user has it: a command, and a config file that names a provider.

use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use convene_protocol::AcpAgent;
use convene_tests::ModelServer;
use serde_json::json;
use tempfile::TempDir;

use super::{Started, installed};

/// Whoever runs [`Self::command`] owns the process.
pub struct OpenCode {
    home: TempDir,
    bin: TempDir,
}

impl OpenCode {
    /// It offers the models `scripted/opencode`, its default, and `scripted/other`.
    pub fn new(model: &ModelServer) -> Self {
        let [home, bin] = [(); 2].map(|()| TempDir::new().expect("a temporary folder"));
        let this = Self { home, bin };
        fs::create_dir_all(this.home().join(".config/opencode")).expect("a folder");
        // A link, because a script that was just written can be busy when it is to run.
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/agents/programs/opencode.sh");
        symlink(script, this.bin().join("opencode")).expect("a link");
        symlink(installed("bin/opencode"), this.bin().join("real")).expect("a link");
        let limits = json!({ "limit": { "context": 100_000, "output": 4096 } });
        let config = json!({
            "autoupdate": false, "share": "disabled", "lsp": false, "formatter": false,
            "snapshot": false, "enabled_providers": ["scripted"], "model": "scripted/opencode",
            "agent": { "title": { "disable": true } },
            "provider": { "scripted": {
                "npm": "@ai-sdk/openai-compatible",
                "options": { "baseURL": model.url(), "apiKey": "none" },
                "models": { "opencode": limits, "other": limits },
            }},
        });
        fs::write(this.config(), config.to_string()).expect("a config file");
        this
    }

    /// It holds the program `opencode`, so it can go on a PATH.
    pub fn bin(&self) -> &Path {
        self.bin.path()
    }

    pub fn config(&self) -> PathBuf {
        self.home().join(".config/opencode/opencode.json")
    }

    pub fn command(&self) -> Vec<String> {
        let mut words = vec!["env".to_owned(), self.variable()];
        for (kind, folder) in [
            ("CONFIG", ".config"),
            ("DATA", "data"),
            ("CACHE", "cache"),
            ("STATE", "state"),
        ] {
            words.push(format!(
                "XDG_{kind}_HOME={}",
                self.home().join(folder).display()
            ));
        }
        words.extend([
            self.bin().join("opencode").display().to_string(),
            "acp".into(),
        ]);
        words
    }

    pub fn agent(&self) -> AcpAgent {
        AcpAgent {
            command: self.command(),
            ..AcpAgent::default()
        }
    }
}

impl Started for OpenCode {
    fn home(&self) -> &Path {
        self.home.path()
    }
}
