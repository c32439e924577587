//! What is particular to coding agents. The real ones show what they can; the test plays any other program.

mod claude;
mod codex;
mod commands;
#[cfg(target_os = "linux")]
mod confinement;
mod gemini;
mod litter;
mod opencode;
mod permissions;
mod puppet;
mod real;
mod sessions;
mod trouble;

use std::time::Duration;

use convene_acp::{AcpRunner, CodingAgents, Setting, Timing};
use convene_agent::{Progress, Reply, Turn};
use convene_protocol::{AcpAgent, AcpError, Error, Result};
use tempfile::TempDir;

use crate::{host::TestHost, support::process::soon};

const NEVER: Duration = Duration::from_secs(24 * 60 * 60);
/// A test shortens the one limit that it is about.
const PATIENT: Timing = Timing {
    request: NEVER,
    silence: NEVER,
    tool: NEVER,
    blocked: NEVER,
    stop: NEVER,
    idle: NEVER,
};

/// One member, and the record of one of its sessions.
struct Bench {
    agents: CodingAgents,
    agent: AcpAgent,
    host: TestHost,
    home: TempDir,
}

impl Bench {
    fn new(agent: AcpAgent) -> Self {
        Self::with_timing(agent, PATIENT)
    }

    fn with_timing(agent: AcpAgent, timing: Timing) -> Self {
        let home = TempDir::new().expect("a temporary folder");
        Self {
            agents: CodingAgents::with_timing(home.path(), timing),
            agent,
            host: TestHost::default(),
            home,
        }
    }

    /// As if the app had been killed and started again.
    fn restart(&mut self) {
        self.agents = CodingAgents::with_timing(self.home.path(), PATIENT);
    }

    async fn take(&self, turn: &Turn) -> Result<Reply> {
        self.take_with(turn, &self.host).await
    }

    async fn take_with(&self, turn: &Turn, host: &TestHost) -> Result<Reply> {
        let runner = AcpRunner {
            agents: &self.agents,
            id: &"coder".into(),
            agent: &self.agent,
            setting: Setting::default(),
        };
        soon(
            "the turn",
            convene_agent::Runner::take_turn(&runner, turn, host),
        )
        .await
    }

    /// The turn's answer, while `program` plays its part.
    async fn text<T>(&self, turn: &Turn, program: impl Future<Output = T>) -> (String, T) {
        let taking = async { self.take(turn).await.expect("the turn succeeds").text };
        tokio::join!(taking, program)
    }

    async fn error(&self, turn: &Turn) -> AcpError {
        match self.take(turn).await {
            Err(Error::Acp(error)) => error,
            other => panic!("expected a coding agent's error: {other:?}"),
        }
    }

    /// Drops the turn once `program` has played its part.
    async fn interrupt<T>(&self, turn: &Turn, program: impl Future<Output = T>) -> T {
        tokio::select! {
            ended = self.take(turn) => panic!("the turn ended by itself: {ended:?}"),
            played = program => played,
        }
    }

    fn warnings(&self) -> Vec<Error> {
        let warning = |progress: &Progress| match progress {
            Progress::Warning(error) => Some(error.clone()),
            _ => None,
        };
        let state = self.host.state();
        state.progress.iter().filter_map(warning).collect()
    }
}

/// In a personal chat's folder, with everything allowed.
fn chat(words: &str) -> Turn {
    Turn {
        id: words.into(),
        brief: format!("[turn: chat]\n{words}"),
        models: Vec::new(),
        ..crate::host::turn("")
    }
}

/// In a task's copy, with everything allowed.
fn work(desk: &crate::host::Desk, task: &str) -> Turn {
    Turn {
        id: task.into(),
        session: task.into(),
        brief: format!("[turn: execute {task}]\nDo it."),
        worktree: Some(desk.worktree.clone()),
        ..chat("")
    }
}

fn command(words: &[&str]) -> AcpAgent {
    AcpAgent {
        command: crate::desk::strings(words),
        ..AcpAgent::default()
    }
}
