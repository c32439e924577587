//! A data folder, a project and a team file that belong to one test, and the programs run on them.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Stdio,
};

use convene_protocol::PRESETS;
use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;

use super::process::{Ended, Process};

/// A lead and a coder. Whatever a test adds after this belongs to the coder.
const TEAM: &str = r#"
[providers.local]
kind = "openai"
base_url = "{url}"

[[agents]]
id = "lead"
role = "lead"
models = ["local/scripted"]

[[agents]]
id = "coder"
role = "implementer"
models = ["local/scripted"]
"#;

pub struct Stage {
    root: TempDir,
    pub project: PathBuf,
    pub locale: &'static str,
    /// For every program, over those that the stage sets or removes.
    pub variables: Vec<(&'static str, String)>,
}

impl Default for Stage {
    fn default() -> Self {
        let root = TempDir::new().expect("a temporary folder");
        let project = dunce::canonicalize(root.path())
            .expect("it exists")
            .join("my 项目");
        fs::create_dir(&project).expect("a project folder");
        fs::create_dir(root.path().join("home")).expect("a home folder");
        fs::write(project.join("README.md"), "A project.\n").expect("a file in it");
        Self {
            root,
            project,
            locale: "en_US",
            variables: Vec::new(),
        }
    }
}

impl Stage {
    /// With `team.toml` beside the project: `settings`, then the lead and the coder, then `coder`.
    pub fn with_team(url: &str, settings: &str, coder: &str) -> Self {
        let stage = Self::default();
        let team = TEAM.replace("{url}", url);
        stage.write(
            "team.toml",
            format!("name = \"API team\"\n{settings}\n{team}{coder}\n"),
        );
        stage
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    /// The user's home folder, for the engine and for every program.
    pub fn home(&self) -> PathBuf {
        self.path("home")
    }

    /// Writes beside the project.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).expect("the stage is writable");
    }

    /// A file of the project, if it is there.
    pub fn read(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.project.join(path)).ok()
    }

    /// Starts in the project, and sees none of the developer's data, keys, proxies, servers, language or login shell.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .current_dir(&self.project)
            .env("HOME", self.home())
            .env("USERPROFILE", self.home())
            .env("CONVENE_HOME", self.path("data"))
            .env("XDG_CACHE_HOME", self.path("xdg/cache"))
            .env("XDG_CONFIG_HOME", self.path("xdg/config"))
            .env("XDG_DATA_HOME", self.path("xdg/data"))
            .env(
                "DBUS_SESSION_BUS_ADDRESS",
                format!("unix:path={}", self.path("no-bus").display()),
            )
            .env("LANGUAGE", self.locale)
            // Only an address on loopback is asked for its models, so these are not.
            .env("OLLAMA_HOST", "nowhere.invalid")
            .env("LMSTUDIO_HOST", "nowhere.invalid")
            .env_remove("SHELL")
            .stdin(Stdio::null())
            .kill_on_drop(true);
        for variable in PRESETS.iter().filter_map(|preset| preset.key_variable) {
            command.env_remove(variable);
        }
        for variable in ["ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"] {
            command
                .env_remove(variable)
                .env_remove(variable.to_lowercase());
        }
        command.envs(self.variables.iter().cloned());
        command
    }

    /// Runs a script in the project, as the user, and gives what it prints.
    pub async fn sh(&self, script: &str) -> String {
        let mut shell = self.command("sh");
        for who in ["AUTHOR", "COMMITTER"] {
            shell
                .env(format!("GIT_{who}_NAME"), "User")
                .env(format!("GIT_{who}_EMAIL"), "user@example.com");
        }
        Process::start(shell.args(["-ec", script]))
            .end()
            .await
            .exits(0)
            .stdout
    }

    /// Programs in this folder come first on every program's `PATH`.
    pub fn prefer_programs_in(&mut self, folder: &Path) {
        let path = env::var("PATH").expect("a search path");
        self.variables
            .push(("PATH", format!("{}:{path}", folder.display())));
    }

    pub fn start(&self, arguments: &[&str]) -> Process {
        Process::start(self.command(program("convene")).args(arguments))
    }

    /// On a terminal, which util-linux's `script` provides. A shell reads `arguments`, and leaves the
    /// id of the process in `pid`, beside the project.
    pub fn on_terminal(&self, arguments: &str) -> Process {
        let line = format!(r#"unset SHELL; echo $$ > ../pid; exec "$CONVENE" {arguments}"#);
        let mut command = self.command("script");
        command
            .args(["-qefc", &line, "/dev/null"])
            .env("SHELL", "/bin/sh")
            .env("CONVENE", program("convene"));
        Process::start(command.stdin(Stdio::piped()))
    }

    pub async fn convene(&self, arguments: &[&str]) -> Ended {
        self.start(arguments).end().await
    }

    /// Starts `convene run` on the team file, with these flags and the message.
    pub fn start_run(&self, arguments: &[&str]) -> Process {
        self.start(&[&["run", "--team", "../team.toml"], arguments].concat())
    }

    pub async fn run(&self, arguments: &[&str]) -> Ended {
        self.start_run(arguments).end().await
    }

    /// The latest run, as `convene show` has it.
    pub async fn shown(&self) -> Value {
        self.convene(&["show", "--json"]).await.json()
    }
}

/// One of our own programs, which cargo puts beside the benchmark, and a folder above a test's binary.
pub fn program(name: &str) -> PathBuf {
    let test = env::current_exe().expect("the test has a path");
    let mut folders = test.ancestors().skip(1);
    let folder = folders.find(|folder| !folder.ends_with("deps"));
    let path = folder
        .expect("a target folder")
        .join(name)
        .with_extension(env::consts::EXE_EXTENSION);
    assert!(path.exists(), "build {name} first, as scripts/test does");
    path
}
