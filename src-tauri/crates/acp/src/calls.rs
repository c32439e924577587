//! Settles what a program asks of us during a prompt: permissions, and calls to our team tools.

use std::{collections::VecDeque, path::Path};

use agent_client_protocol::v1::schema::ToolCallId;
use convene_protocol::{Action, Result};
use convene_runtime::{outside::Policy, team_tools::Returned};
use futures::future::BoxFuture;
use serde_json::Value;
use tokio::sync::oneshot;

use crate::{
    fingerprint,
    permission::{self, Request},
    server,
    transcript::Tool,
};

/// One at a time and in order, as a built-in agent's calls are.
///
/// A call is named by what it asks and by how many were settled before it, a number that is recorded
/// before the program hears the outcome. So after a restart the question that was left open gets the
/// user's answer to it, and no answer is used twice.
pub struct Calls<'a> {
    policy: &'a Policy<'a>,
    folder: &'a Path,
    waiting: VecDeque<Asked>,
    current: Option<BoxFuture<'a, Result<Settled>>>,
    /// A program may ask twice about one tool call, and the user is asked once.
    allowed: Option<(ToolCallId, Vec<Action>)>,
}

pub enum Asked {
    Permission(Box<Request>, Box<Tool>),
    Call(server::Call),
}

pub enum Settled {
    /// With what was allowed, unless it was refused.
    Permission(Box<Request>, Option<Vec<Action>>),
    Call(oneshot::Sender<Returned>, Returned),
}

impl<'a> Calls<'a> {
    pub fn new(policy: &'a Policy<'a>, folder: &'a Path) -> Self {
        Self {
            policy,
            folder,
            waiting: VecDeque::new(),
            current: None,
            allowed: None,
        }
    }

    pub fn push(&mut self, asked: Asked) {
        self.waiting.push_back(asked);
    }

    pub fn is_empty(&self) -> bool {
        self.current.is_none() && self.waiting.is_empty()
    }

    /// Safe to cancel. With nothing to settle it never returns.
    pub async fn next(&mut self, settled: u64) -> Result<Settled> {
        if self.current.is_none() {
            self.current = (self.waiting.pop_front()).map(|asked| self.settle(asked, settled));
        }
        let Some(current) = &mut self.current else {
            return std::future::pending().await;
        };
        let outcome = current.await;
        self.current = None;
        outcome
    }

    pub fn tell(&mut self, settled: Settled) {
        match settled {
            Settled::Permission(request, allowed) => {
                self.allowed = allowed.map(|it| (request.call.tool_call_id.clone(), it));
                request.answer(self.allowed.is_some());
            }
            // The program may have stopped waiting.
            Settled::Call(reply, returned) => drop(reply.send(returned)),
        }
    }

    fn settle(&self, asked: Asked, number: u64) -> BoxFuture<'a, Result<Settled>> {
        let policy = self.policy;
        let name = move |what: String| format!("call-{number}-{}", fingerprint(what));
        match asked {
            Asked::Permission(request, tool) => {
                let actions = permission::actions(&tool, policy.turn, self.folder);
                let is_known = self.allowed.as_ref().is_some_and(|(call, allowed)| {
                    *call == request.call.tool_call_id && Some(allowed) == actions.as_ref()
                });
                Box::pin(async move {
                    let open = actions.clone().filter(|_| !is_known).unwrap_or_default();
                    for action in open {
                        if !policy.allows(&name(format!("{action:?}")), action).await? {
                            return Ok(Settled::Permission(request, None));
                        }
                    }
                    Ok(Settled::Permission(request, actions))
                })
            }
            Asked::Call(call) => Box::pin(async move {
                let (tool, arguments) = (call.tool, &call.arguments);
                let name = name(format!("{}{}", tool.name(), Value::from(arguments.clone())));
                let returned = tool
                    .call(&name, arguments, policy.turn, policy.host)
                    .await?;
                Ok(Settled::Call(call.reply, returned))
            }),
        }
    }
}
