//! The well-known coding agents, and where this machine has them.

use std::path::{Path, PathBuf};

use convene_process::find_program;
use convene_protocol::{AcpAgent, AcpError, CodingAgent, Presence, Result};
use tokio::{fs::File, io::AsyncReadExt};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    ClaudeCode,
    Codex,
    Gemini,
    OpenCode,
}

#[derive(Debug)]
pub struct Preset {
    pub kind: Kind,
    pub id: &'static str,
    pub name: &'static str,
    /// What it calls itself when it is greeted, without a package's scope.
    own_names: &'static [&'static str],
    /// What the user runs in a terminal.
    cli: &'static str,
    /// What speaks ACP: the same, or an adapter.
    program: &'static str,
    arguments: &'static [&'static str],
    pub package: &'static str,
    pub version: &'static str,
    /// The package does not work without its install script.
    pub needs_scripts: bool,
    /// What follows `cli`.
    sign_in: &'static str,
    /// Its own credentials, which no other program would use.
    variables: &'static [&'static str],
    /// Those of its provider and its sign-in.
    pub hosts: &'static [&'static str],
    /// Variables that begin so may name another provider.
    pub variable_prefixes: &'static [&'static str],
    /// The mode in which it asks before it acts.
    pub asking_mode: Option<&'static str>,
    /// Roughly, the bytes of its own instructions and tools in each model call.
    pub prompt_bytes: usize,
}

const OPENCODE: Preset = Preset {
    kind: Kind::OpenCode,
    id: "opencode",
    name: "OpenCode",
    own_names: &["opencode"],
    cli: "opencode",
    program: "opencode",
    arguments: &["acp"],
    package: "opencode-ai",
    version: "1.19.5",
    needs_scripts: true,
    sign_in: "auth login",
    variables: &[],
    hosts: &["opencode.ai", "models.opencode.ai", "api.githubcopilot.com"],
    variable_prefixes: &["OPENCODE_", "OLLAMA_", "AZURE_"],
    asking_mode: None,
    prompt_bytes: 17_000,
};

pub static ALL: [Preset; 4] = [
    Preset {
        kind: Kind::ClaudeCode,
        id: "claude-code",
        name: "Claude Code",
        own_names: &["claude-agent-acp", "claude-code-acp"],
        cli: "claude",
        program: "claude-agent-acp",
        arguments: &[],
        package: "@agentclientprotocol/claude-agent-acp",
        version: "0.101.0",
        needs_scripts: false,
        sign_in: "auth login",
        variables: &["CLAUDE_CODE_OAUTH_TOKEN"],
        hosts: &[
            "api.anthropic.com",
            "claude.ai",
            "mcp-proxy.anthropic.com",
            "platform.claude.com",
        ],
        variable_prefixes: &["ANTHROPIC_", "CLAUDE_"],
        asking_mode: Some("default"),
        prompt_bytes: 50_000,
    },
    Preset {
        kind: Kind::Codex,
        id: "codex",
        name: "Codex",
        own_names: &["codex-acp"],
        cli: "codex",
        program: "codex-acp",
        arguments: &[],
        package: "@agentclientprotocol/codex-acp",
        version: "2.13.0",
        needs_scripts: false,
        sign_in: "login",
        variables: &["CODEX_API_KEY"],
        hosts: &["api.openai.com", "auth.openai.com", "chatgpt.com"],
        variable_prefixes: &["CODEX_", "OPENAI_"],
        asking_mode: Some("read-only"),
        prompt_bytes: 70_000,
    },
    Preset {
        kind: Kind::Gemini,
        id: "gemini",
        name: "Gemini CLI",
        own_names: &["gemini-cli"],
        cli: "gemini",
        program: "gemini",
        arguments: &["--acp"],
        package: "@google/gemini-cli",
        version: "0.72.0",
        needs_scripts: false,
        sign_in: "",
        variables: &["GEMINI_API_KEY"],
        hosts: &[
            "aiplatform.googleapis.com",
            "cloudcode-pa.googleapis.com",
            "generativelanguage.googleapis.com",
            "oauth2.googleapis.com",
            "www.googleapis.com",
        ],
        variable_prefixes: &[
            "CODE_ASSIST_",
            "GEMINI_",
            "GOOGLE_GEMINI_",
            "GOOGLE_VERTEX_",
        ],
        asking_mode: Some("default"),
        prompt_bytes: 45_000,
    },
    OPENCODE,
];

pub fn with_id(id: &str) -> Result<&'static Preset> {
    let preset = ALL.iter().find(|preset| preset.id == id);
    Ok(preset.ok_or_else(|| AcpError::UnknownPreset { id: id.to_owned() })?)
}

/// The one that gives itself this name.
pub fn calling_itself(name: &str) -> Option<&'static Preset> {
    let name = name.rsplit('/').next().unwrap_or(name).to_lowercase();
    ALL.iter().find(|it| it.own_names.contains(&name.as_str()))
}

/// The one that a command starts, be it by a path, through `env` or through `npx`.
pub fn started_by(command: &[String]) -> Option<&'static Preset> {
    let mut words = command.iter().filter(|word| !word.contains('='));
    let (first, mut rest) = (words.next()?, words);
    let named = |word: &String| ALL.iter().find(|preset| preset.is_named_by(word));
    // Further on, such a word can as well be a model's name: `my-agent --model gemini`.
    match is_launcher(first) {
        true => rest.find_map(named),
        false => named(first),
    }
}

/// Whether a command starts one with no other variables than those that it inherits and assigns.
pub async fn is_started_directly(command: &[String]) -> bool {
    match command.iter().find(|word| !is_prelude(word)) {
        Some(word) if ALL.iter().any(|it| it.is_named_by(word)) => !is_wrapper(word).await,
        _ => false,
    }
}

/// Whether a word of a command only leads up to its program.
pub fn is_prelude(word: &str) -> bool {
    is_launcher(word)
        || ["-y", "--yes", "dlx", "exec"].contains(&word)
        || (word.contains('=') && !word.starts_with('-'))
}

/// A script under a program's name. The programs themselves are binaries, or scripts for Node.js.
async fn is_wrapper(name: &str) -> bool {
    let Some(path) = find_program(name).await else {
        return false;
    };
    let mut start = Vec::new();
    let reading = async {
        File::open(path)
            .await?
            .take(256)
            .read_to_end(&mut start)
            .await
    };
    if reading.await.is_err() {
        return true;
    }
    let start = String::from_utf8_lossy(&start);
    let interpreter = start.lines().next().and_then(|it| it.strip_prefix("#!"));
    interpreter.is_some_and(|it| !it.split_whitespace().any(|word| has_stem(word, "node")))
}

fn is_launcher(word: &str) -> bool {
    let launchers = ["env", "npx", "bunx", "pnpx", "pnpm", "yarn", "node", "nice"];
    launchers.iter().any(|launcher| has_stem(word, launcher))
}

fn has_stem(word: &str, stem: &str) -> bool {
    let own = Path::new(word).file_stem();
    own.is_some_and(|own| own.eq_ignore_ascii_case(stem))
}

impl Preset {
    fn is_named_by(&self, word: &str) -> bool {
        let version = word.strip_prefix(self.package);
        has_stem(word, self.program)
            || version.is_some_and(|it| it.is_empty() || it.starts_with('@'))
    }

    /// Whether a command or a script may start it.
    pub fn is_mentioned_in(&self, text: &str) -> bool {
        let call = [&[self.program], self.arguments].concat().join(" ");
        let path = format!("/{}", self.program);
        let mut words = text.split(|c: char| c.is_whitespace() || c == '"');
        text.contains(&call) || text.contains(self.package) || words.any(|it| it.ends_with(&path))
    }

    /// The folder in which npm installs it for us.
    pub fn prefix(&self, folder: &Path) -> PathBuf {
        (folder.join("packages")).join(format!("{}-{}", self.id, self.version))
    }

    /// Our copy, if `name` is its program and the user has none of their own.
    pub async fn stand_in(&self, name: &str, folder: &Path) -> Option<String> {
        if name != self.program || find_program(name).await.is_some() {
            return None;
        }
        let ending = if cfg!(windows) { ".cmd" } else { "" };
        let programs = self.prefix(folder).join("node_modules").join(".bin");
        let file = programs.join(format!("{name}{ending}"));
        file.is_file().then(|| file.display().to_string())
    }

    pub async fn sign_in(&self, folder: &Path) -> String {
        let cli = match self.stand_in(self.cli, folder).await {
            Some(path) => quoted(&path),
            None => self.cli.to_owned(),
        };
        format!("{cli} {}", self.sign_in).trim_end().to_owned()
    }

    pub async fn describe(&self, folder: &Path) -> CodingAgent {
        let is_ours = self.stand_in(self.program, folder).await.is_some();
        let presence = if is_ours || find_program(self.program).await.is_some() {
            Presence::Ready
        } else if find_program(self.cli).await.is_some() {
            Presence::AdapterMissing
        } else {
            Presence::Missing
        };
        let owned = |words: &[&str]| words.iter().map(|word| (*word).to_owned()).collect();
        let install = install_command(self, &self.prefix(folder));
        CodingAgent {
            id: self.id.to_owned(),
            name: self.name.to_owned(),
            agent: AcpAgent {
                command: owned(&[&[self.program], self.arguments].concat()),
                variables: owned(self.variables),
                ..AcpAgent::default()
            },
            presence,
            install: Vec::from_iter(install.iter().map(|word| quoted(word))).join(" "),
            sign_in: self.sign_in(folder).await,
        }
    }
}

pub fn install_command(preset: &Preset, prefix: &Path) -> Vec<String> {
    let mut words = Vec::from(["npm", "install", "--no-audit", "--no-fund"].map(String::from));
    words.extend((!preset.needs_scripts).then(|| "--ignore-scripts".to_owned()));
    words.extend(["--prefix".to_owned(), prefix.display().to_string()]);
    words.push(package(preset));
    words
}

/// Quotes a word for a user to paste into a terminal.
pub fn quoted(word: &str) -> String {
    match word.contains(char::is_whitespace) {
        true => format!("\"{word}\""),
        false => word.to_owned(),
    }
}

pub fn package(preset: &Preset) -> String {
    format!("{}@{}", preset.package, preset.version)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_preset_is_guessed_from_its_command() {
        for (command, id) in [
            ("opencode acp", Some("opencode")),
            ("/opt/bin/OpenCode.exe acp", Some("opencode")),
            ("env HOME=/x/gemini opencode acp", Some("opencode")),
            ("npx -y opencode-ai@1.19.5 acp", Some("opencode")),
            ("npx @agentclientprotocol/codex-acp", Some("codex")),
            ("npx opencode-ai-fork", None),
            ("my-agent --model gemini", None),
            ("", None),
        ] {
            let words = Vec::from_iter(command.split_whitespace().map(str::to_owned));
            assert_eq!(started_by(&words).map(|it| it.id), id, "{command}");
        }
    }
}
