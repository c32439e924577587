//! The usual team, with one member's turns taken by the runtime under test.

use std::ops::{Deref, DerefMut};

use convene_tests::Caller;
use tokio::sync::MutexGuard;

use crate::{
    desk::*,
    programs::{OpenClaw, OpenCode, RealAgent, Relay, Started},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Runtime {
    BuiltIn,
    ClaudeCode,
    Codex,
    Gemini,
    OpenCode,
    OpenClaw,
}

impl Runtime {
    pub fn caller(self) -> Caller {
        match self {
            Self::BuiltIn => Caller::Convene,
            Self::ClaudeCode => Caller::ClaudeCode,
            Self::Codex => Caller::Codex,
            Self::Gemini => Caller::Gemini,
            Self::OpenCode => Caller::OpenCode,
            Self::OpenClaw => Caller::OpenClaw,
        }
    }
}

pub struct Seat {
    desk: Desk,
    peer: Peer,
}

/// What the engine talks to.
enum Peer {
    Provider(Relay),
    OpenCode(OpenCode),
    Real(RealAgent),
    Gateway {
        relay: Relay,
        _held: MutexGuard<'static, OpenClaw>,
    },
}

impl Seat {
    /// The member's commands run without a question, as a built-in agent's do in the sandbox.
    pub async fn new(runtime: Runtime, handle: &str, desk: Desk) -> Self {
        let (peer, runner) = match runtime {
            Runtime::BuiltIn => {
                let relay = Relay::to(desk.model.port()).await;
                let url = format!("http://127.0.0.1:{}/v1", relay.port);
                let edited = desk.edit_provider(None, |provider| provider.base_url = url);
                edited.await.expect("valid settings");
                (Peer::Provider(relay), RunnerSettings::BuiltIn)
            }
            Runtime::OpenCode => {
                let program = OpenCode::new(&desk.model);
                let agent = AcpAgent {
                    unconfined_commands: !cfg!(target_os = "linux"),
                    ..program.agent()
                };
                (Peer::OpenCode(program), RunnerSettings::Acp(agent))
            }
            Runtime::ClaudeCode | Runtime::Codex | Runtime::Gemini => {
                let program = RealAgent::new(runtime.caller(), &desk.model);
                let runner = RunnerSettings::Acp(program.agent());
                (Peer::Real(program), runner)
            }
            Runtime::OpenClaw => {
                let gateway = OpenClaw::shared(&desk.model).await;
                let relay = Relay::to(gateway.port).await;
                let saved = desk.gateway_save(GatewaySave {
                    id: None,
                    settings: GatewaySettings {
                        url: format!("ws://127.0.0.1:{}", relay.port),
                        ..gateway.settings()
                    },
                    token: None,
                });
                let agent = GatewayAgent {
                    gateway: saved.await.expect("valid settings").id,
                    agent: OpenClaw::AGENT.into(),
                    unconfined_commands: true,
                };
                let _held = gateway;
                (
                    Peer::Gateway { relay, _held },
                    RunnerSettings::Openclaw(agent),
                )
            }
        };
        desk.edit_agent(handle, |agent| agent.runner = runner).await;
        Self { desk, peer }
    }

    pub async fn coder(runtime: Runtime, desk: Desk) -> Self {
        Self::new(runtime, "coder", desk).await
    }

    /// Kills the process, or cuts the connection, on which the member's turn depends.
    pub async fn sever(&self) {
        match &self.peer {
            Peer::Provider(relay) | Peer::Gateway { relay, .. } => relay.cut().await,
            Peer::OpenCode(program) => program.kill(),
            Peer::Real(program) => program.kill(),
        }
    }

    /// The replies in the team's chat.
    pub async fn replies(&self) -> Vec<String> {
        let text = |body| match body {
            MessageBody::Reply { text, .. } => Some(text),
            _ => None,
        };
        let history = self.history(&self.bound().await.chat).await;
        history.into_iter().filter_map(text).collect()
    }

    /// Applies a run that must be done, and returns what the file then holds.
    pub async fn applied(&self, view: &RunView, path: &str) -> String {
        ends(view, Outcome::Done);
        self.apply(&view.id).await.expect("it applies");
        self.read(path).expect("the file is there")
    }

    pub async fn retry(&self, run: &RunId, task: &str) -> RunView {
        let retried = self.run_remedy(RunRemedy {
            run: run.clone(),
            task: task.into(),
            remedy: Remedy::Retry,
        });
        retried.await.expect("it can be retried");
        self.wait(run).await
    }
}

impl Deref for Seat {
    type Target = Desk;

    fn deref(&self) -> &Desk {
        &self.desk
    }
}

impl DerefMut for Seat {
    fn deref_mut(&mut self) -> &mut Desk {
        &mut self.desk
    }
}
