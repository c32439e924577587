//! An OpenClaw gateway with one agent, on loopback.

use std::{
    env, fs,
    io::Write,
    net::TcpListener,
    os::unix::process::CommandExt,
    path::PathBuf,
    process::{Child, Command, Stdio},
    sync::LazyLock,
    time::{Duration, Instant},
};

use convene_protocol::{GatewaySettings, TokenSource};
use convene_tests::{ModelServer, Switchboard};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    sync::{Mutex, MutexGuard},
    time::sleep,
};

use super::installed;
use crate::support::process::{kill, patience};

/// When its input closes, as it does however the tests end, it kills the process group that it was
/// last told of, and removes the folder.
const KEEPER: &str = r#"
while read -r line; do group=$line; done
[ -z "$group" ] || kill -s KILL -- "-$group"
rm -rf "$0" || { sleep 1; rm -rf "$0"; }
"#;

/// A starting gateway gives one of its own threads five seconds, which no setting changes. On a busy
/// machine it ends with these words, and for this cause alone it is started again.
const STARVED: &str = "state lease heartbeat did not become ready";
const OUTPUT: &str = "output";

pub struct OpenClaw {
    pub port: u16,
    /// Its home and state folder.
    pub folder: PathBuf,
    process: Option<Child>,
    /// It has been ready once.
    has_state: bool,
    keeper: Child,
    switchboard: Switchboard,
    _claim: TcpListener,
}

impl OpenClaw {
    pub const AGENT: &str = "main";
    pub const TOKEN: &str = "the-test-gateways-token";

    /// The gateway that the tests share, because it is slow to start. One test has it at a time,
    /// and may kill it, but not change its config.
    pub async fn shared(model: &ModelServer) -> MutexGuard<'static, Self> {
        static SHARED: LazyLock<Mutex<OpenClaw>> =
            LazyLock::new(|| Mutex::new(OpenClaw::prepare(|_| {})));
        let mut gateway = SHARED.lock().await;
        gateway.switchboard.connect(model);
        gateway.start().await;
        gateway
    }

    /// A gateway for one test, with changes to its config.
    pub async fn own(model: &ModelServer, edit: impl FnOnce(&mut Value)) -> Self {
        let mut gateway = Self::prepare(edit);
        gateway.switchboard.connect(model);
        gateway.start().await;
        gateway
    }

    fn prepare(edit: impl FnOnce(&mut Value)) -> Self {
        let folder = TempDir::new().expect("a temporary folder").keep();
        let mut keeper = Command::new("sh");
        keeper.args(["-c", KEEPER]).arg(&folder).process_group(0);
        keeper.stdin(Stdio::piped()).stdout(Stdio::null());
        let (port, claim) = claim_port();
        let gateway = Self {
            port,
            folder,
            process: None,
            has_state: false,
            keeper: keeper.stderr(Stdio::null()).spawn().expect("a shell"),
            switchboard: Switchboard::start(),
            _claim: claim,
        };
        let mut config = gateway.usual_config();
        edit(&mut config);
        fs::write(gateway.config(), format!("{config:#}")).expect("a config file");
        gateway
    }

    fn usual_config(&self) -> Value {
        let off = json!({ "enabled": false });
        json!({
            "gateway": {
                "mode": "local", "bind": "loopback", "port": self.port, "controlUi": off,
                "auth": { "mode": "token", "token": Self::TOKEN },
            },
            "update": { "checkOnStart": false }, "discovery": { "mdns": { "mode": "off" } },
            "telemetry": off, "plugins": off, "cron": off, "browser": off,
            "logging": { "file": self.folder.join("log.jsonl") },
            "models": { "mode": "replace", "catalogRefresh": off, "providers": { "scripted": {
                "baseUrl": self.switchboard.url(), "apiKey": "none", "api": "openai-completions",
                "models": [{ "id": "openclaw", "name": "Scripted", "contextWindow": 1_000_000 }],
            }}},
            "agents": {
                "ownership": "explicit",
                "defaults": {
                    "model": "scripted/openclaw", "heartbeat": { "every": "0m" }, "maxConcurrent": 64,
                },
                "entries": { Self::AGENT: {} },
            },
        })
    }

    pub fn url(&self) -> String {
        format!("ws://127.0.0.1:{}", self.port)
    }

    pub fn config(&self) -> PathBuf {
        self.folder.join("openclaw.json")
    }

    /// As they are found in its config file.
    pub fn settings(&self) -> GatewaySettings {
        let path = self.config().display().to_string();
        GatewaySettings {
            name: "OpenClaw".into(),
            url: self.url(),
            token: TokenSource::Config { path },
            fingerprint: None,
        }
    }

    /// What it has printed.
    pub fn log(&self) -> String {
        fs::read_to_string(self.folder.join(OUTPUT)).unwrap_or_default()
    }

    /// The program `openclaw`, with this gateway's config and none of the developer's variables.
    pub fn command(&self) -> Command {
        let path = env::var("PATH").expect("a PATH");
        let mut command = Command::new(installed("bin/node"));
        command
            .arg(installed("openclaw/node_modules/openclaw/openclaw.mjs"))
            .current_dir(&self.folder)
            .env_clear()
            .env("PATH", format!("{}:{path}", installed("bin")))
            .envs(["HOME", "TMPDIR", "OPENCLAW_STATE_DIR"].map(|name| (name, &self.folder)))
            .env("OPENCLAW_NO_RESPAWN", "1")
            .env("OPENCLAW_SKIP_CHANNELS", "1")
            .env("OPENCLAW_DISABLE_BONJOUR", "1")
            .env("OPENCLAW_NO_AUTO_UPDATE", "1")
            .env("OPENCLAW_EXEC_SHELL_SNAPSHOT", "0")
            .stdin(Stdio::null());
        command
    }

    /// Starts it if it is not running, on the same port and state, and waits until it is ready.
    pub async fn start(&mut self) {
        let deadline = Instant::now() + 3 * patience();
        let mut earlier = self.log().len();
        loop {
            let process = match &mut self.process {
                Some(process) => process,
                None => self.spawn(),
            };
            let ended = process.try_wait().expect("it can be waited for");
            if is_ready(self.port).await.unwrap_or(false) {
                self.has_state = true;
                return;
            }
            let is_late = Instant::now() > deadline;
            if ended.is_some() || is_late {
                self.kill();
                let log = self.log();
                let was_starved = log[earlier..].contains(STARVED) && !is_late;
                assert!(was_starved, "the gateway did not start ({ended:?}):\n{log}");
                earlier = log.len();
                if !self.has_state {
                    self.remove_state();
                }
            }
            sleep(Duration::from_millis(200)).await;
        }
    }

    fn spawn(&mut self) -> &mut Child {
        let mut options = fs::File::options();
        let log = options.create(true).append(true);
        let log = || log.open(self.folder.join(OUTPUT)).expect("a log");
        let mut command = self.command();
        command.args(["gateway", "run"]).process_group(0);
        let process = command.stdout(log()).stderr(log()).spawn().expect("Node");
        self.tell_keeper(&process.id().to_string());
        self.process.insert(process)
    }

    /// A first start that was given up leaves its databases half made.
    fn remove_state(&self) {
        for entry in fs::read_dir(&self.folder).expect("its folder") {
            let path = entry.expect("an entry").path();
            if path.is_dir() {
                fs::remove_dir_all(path).expect("nothing uses it");
            }
        }
    }

    /// As a crash would.
    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            kill("KILL", &format!("-{}", process.id()));
            process.wait().expect("it can be waited for");
            self.tell_keeper("");
        }
    }

    fn tell_keeper(&mut self, group: &str) {
        let input = self.keeper.stdin.as_mut().expect("piped");
        writeln!(input, "{group}").expect("the keeper is reading");
    }
}

impl Drop for OpenClaw {
    fn drop(&mut self) {
        self.kill();
        self.keeper.wait().expect("it can be waited for");
    }
}

/// A gateway binds its port long after it is chosen, so it gets one that the system never hands
/// out. Holding the port below keeps other tests from choosing the same.
fn claim_port() -> (u16, TcpListener) {
    let bind = |port: u16| TcpListener::bind(("127.0.0.1", port)).ok();
    let claim = |port| Some((port + 1, bind(port).filter(|_| bind(port + 1).is_some())?));
    let claimed = (21_000..31_000).step_by(20).find_map(claim);
    claimed.expect("a free port")
}

async fn is_ready(port: u16) -> std::io::Result<bool> {
    let mut stream = TcpStream::connect(("127.0.0.1", port)).await?;
    let request = "GET /readyz HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n";
    stream.write_all(request.as_bytes()).await?;
    let mut response = String::new();
    stream.read_to_string(&mut response).await?;
    Ok(response.starts_with("HTTP/1.1 200"))
}
