//! Claude Code, Codex and Gemini CLI as a user has them, behind a script whose name tells nothing.

use std::{fs, os::unix::fs::symlink, path::Path};

use convene_protocol::AcpAgent;
use convene_tests::{Caller, ModelServer};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Started, installed, offline};

const KEY: &str = "made-up-key";

/// Whoever runs [`Self::command`] owns the process.
pub struct RealAgent {
    caller: Caller,
    program: &'static str,
    provider: String,
    home: TempDir,
    /// Holds its script and its variables.
    bin: TempDir,
}

impl RealAgent {
    /// Only in a test that is [`offline`](fn@offline).
    pub fn new(caller: Caller, model: &ModelServer) -> Self {
        assert!(offline::is_offline(), "it would reach the network");
        let [home, bin] = [(); 2].map(|()| TempDir::new().expect("a temporary folder"));
        let (program, provider) = ("", model.origin());
        let mut this = Self {
            caller,
            program,
            provider,
            home,
            bin,
        };
        this.program = match caller {
            Caller::ClaudeCode => {
                this.set("ANTHROPIC_BASE_URL", &model.origin());
                this.set("ANTHROPIC_API_KEY", KEY);
                this.set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
                "claude-code/node_modules/.bin/claude-agent-acp"
            }
            Caller::Codex => {
                this.set("SCRIPTED_KEY", KEY);
                this.codex_config(&format!(
                    "model_provider = 'scripted'\n\
                     model_providers.scripted = {{ name = 'Scripted', base_url = '{}', env_key = 'SCRIPTED_KEY' }}",
                    model.url()
                ));
                "codex/node_modules/.bin/codex-acp"
            }
            Caller::Gemini => {
                this.set("GOOGLE_GEMINI_BASE_URL", &model.origin());
                this.set("GEMINI_API_KEY", KEY);
                // Otherwise it starts twice, to give itself more memory.
                this.set("GEMINI_CLI_NO_RELAUNCH", "1");
                this.gemini_settings(json!({}));
                "gemini/node_modules/.bin/gemini"
            }
            other => panic!("{other:?} has a type of its own"),
        };
        // A link, because a script that was just written can be busy when it is to run.
        let script = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/agents/programs/coding-agent.sh"
        );
        symlink(script, this.script("agent")).expect("a link");
        this
    }

    pub fn script(&self, name: &str) -> String {
        self.bin.path().join(name).display().to_string()
    }

    /// Node, and the program itself.
    pub fn bare(&self) -> [String; 2] {
        [installed("bin/node"), installed(self.program)]
    }

    /// Has its script give it a variable.
    pub fn set(&self, name: &str, value: &str) {
        let file = self.script("variables");
        let earlier = fs::read_to_string(&file).unwrap_or_default();
        fs::write(file, format!("{earlier}export {name}='{value}'\n")).expect("a file");
    }

    /// In its home folder.
    pub fn write(&self, path: &str, text: &str) {
        let file = self.home().join(path);
        fs::create_dir_all(file.parent().expect("it is in a folder")).expect("a folder");
        fs::write(file, text).expect("a file");
    }

    pub fn read(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.home().join(path)).ok()
    }

    pub fn codex_config(&self, lines: &str) {
        let quiet = "check_for_update_on_startup = false\nanalytics.enabled = false";
        self.write(".codex/config.toml", &format!("{quiet}\n{lines}\n"));
    }

    pub fn gemini_settings(&self, mut settings: Value) {
        settings["security"]["auth"]["selectedType"] = json!("gemini-api-key");
        settings["privacy"]["usageStatisticsEnabled"] = json!(false);
        settings["general"]["enableAutoUpdate"] = json!(false);
        self.write(".gemini/settings.json", &settings.to_string());
    }

    pub fn command(&self) -> Vec<String> {
        let [node, program] = self.bare();
        let mut words = vec![
            "env".to_owned(),
            self.variable(),
            format!("PROVIDER={}", self.provider),
            format!("NODE={node}"),
            format!("PROGRAM={program}"),
            self.script("agent"),
        ];
        words.extend((self.caller == Caller::Gemini).then(|| "--acp".to_owned()));
        words
    }

    /// Its commands run without a question, also where it cannot be confined.
    pub fn agent(&self) -> AcpAgent {
        AcpAgent {
            command: self.command(),
            unconfined_commands: !cfg!(target_os = "linux"),
            ..AcpAgent::default()
        }
    }

    /// Root cannot mount `/proc` in a second sandbox, so for root ours is off.
    #[cfg(target_os = "linux")]
    pub fn in_its_own_sandbox(&self) -> AcpAgent {
        use std::os::unix::fs::MetadataExt;

        let is_root = self.home.path().metadata().expect("its home").uid() == 0;
        AcpAgent {
            unconfined: is_root,
            unconfined_commands: is_root,
            ..self.agent()
        }
    }
}

impl Started for RealAgent {
    fn home(&self) -> &Path {
        self.home.path()
    }
}
