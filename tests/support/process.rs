//! A program that a test watches and talks to.

use std::{env, process::Stdio, time::Duration};

use serde_json::Value;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    process::{Child, Command},
    sync::watch,
    time::timeout,
};

/// No test measures time. This only turns a hang into a failure, so it is long.
/// `CONVENE_TEST_PATIENCE`, in seconds, shortens it while one works on a test.
pub fn patience() -> Duration {
    let seconds = env::var("CONVENE_TEST_PATIENCE").map(|text| text.parse().expect("seconds"));
    Duration::from_secs(seconds.unwrap_or(300))
}

pub async fn soon<T>(what: &str, work: impl Future<Output = T>) -> T {
    timeout(patience(), work)
        .await
        .unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}

pub struct Process {
    child: Child,
    pub stdout: Output,
    pub stderr: Output,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn();
        let mut child =
            child.unwrap_or_else(|error| panic!("{:?}: {error}", command.as_std().get_program()));
        Self {
            stdout: Output::collect(child.stdout.take().expect("piped")),
            stderr: Output::collect(child.stderr.take().expect("piped")),
            child,
        }
    }

    pub async fn type_text(&mut self, text: &str) {
        let stdin = self.child.stdin.as_mut().expect("its input is piped");
        stdin
            .write_all(text.as_bytes())
            .await
            .expect("it is reading");
    }

    pub fn id(&self) -> u32 {
        self.child.id().expect("it is running")
    }

    pub fn signal(&self, name: &str) {
        assert!(kill(name, &self.id().to_string()), "it had already ended");
    }

    pub async fn end(self) -> Ended {
        self.end_within(patience()).await
    }

    pub async fn end_within(mut self, patience: Duration) -> Ended {
        // `wait` would close its input, which a terminal passes on as Ctrl-D.
        let _input = self.child.stdin.take();
        let Ok(status) = timeout(patience, self.child.wait()).await else {
            panic!(
                "it did not end:\n{}{}",
                self.stdout.text(),
                self.stderr.text()
            );
        };
        Ended {
            code: status.expect("it can be waited for").code(),
            stdout: self.stdout.all().await,
            stderr: self.stderr.all().await,
        }
    }
}

/// `target` is a process id, or a group's with a minus before it.
pub fn kill(signal: &str, target: &str) -> bool {
    let script = format!("kill -s {signal} -- {target}");
    std::process::Command::new("sh")
        .args(["-c", &script])
        .output()
        .is_ok_and(|output| output.status.success())
}

pub struct Output {
    bytes: watch::Receiver<Vec<u8>>,
    seen: usize,
}

impl Output {
    fn collect(mut pipe: impl AsyncRead + Unpin + Send + 'static) -> Self {
        let (sender, bytes) = watch::channel(Vec::new());
        tokio::spawn(async move {
            let mut buffer = [0; 4096];
            while let Ok(count @ 1..) = pipe.read(&mut buffer).await {
                sender.send_modify(|bytes| bytes.extend(&buffer[..count]));
            }
        });
        Self { bytes, seen: 0 }
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes.borrow()).into_owned()
    }

    /// Waits for `text` to come, after whatever was last waited for.
    pub async fn until(&mut self, text: &str) {
        let seen = self.seen;
        let find = |bytes: &[u8]| {
            bytes[seen..]
                .windows(text.len())
                .position(|part| part == text.as_bytes())
        };
        let found = timeout(
            patience(),
            self.bytes.wait_for(|bytes| find(bytes).is_some()),
        )
        .await;
        let found = found.ok().and_then(|bytes| find(&bytes.ok()?));
        self.seen +=
            text.len() + found.unwrap_or_else(|| panic!("no {text:?} in:\n{}", self.text()));
    }

    async fn all(mut self) -> String {
        soon("the output to close", async {
            while self.bytes.changed().await.is_ok() {}
        })
        .await;
        self.text()
    }
}

pub struct Ended {
    /// `None` when a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ended {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}{}", self.stderr, self.stdout);
        self
    }

    #[track_caller]
    pub fn tells(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "no {text:?} in:\n{}",
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text),
            "no {text:?} in:\n{}",
            self.stdout
        );
        self
    }

    /// Standard output must be one JSON value and nothing else.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}:\n{}{}", self.stderr, self.stdout))
    }
}

/// A loopback port that was free a moment ago, for servers that cannot pick their own.
pub fn free_port() -> u16 {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").expect("a free port");
    listener.local_addr().expect("it is bound").port()
}
