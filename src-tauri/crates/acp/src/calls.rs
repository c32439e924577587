//! Settles what a program asks of us during a prompt: permissions, and calls to our team tools.

use std::{collections::VecDeque, path::Path};

use agent_client_protocol::v1::schema::ToolCallId;
use convene_agent::{Policy, step::Outcome, tool::Context};
use convene_protocol::{Action, Result};
use futures::future::BoxFuture;
use serde_json::Value;
use tokio::sync::oneshot;

use crate::{
    fingerprint,
    permission::{self, Request},
    team_tool::{self, TeamTool},
    tool::Tool,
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
    is_settling_call: bool,
    pub refused: Vec<Tool>,
    /// What team tools returned after the program had stopped waiting, as some do within minutes.
    pub late: Vec<(TeamTool, Outcome)>,
    is_over: bool,
}

pub enum Asked {
    Permission(Box<Request>, Box<Tool>),
    Call(team_tool::Call),
}

pub enum Settled {
    Allowed(Box<Request>, Vec<Action>),
    Refused(Box<Request>, Box<Tool>),
    Call(TeamTool, oneshot::Sender<Outcome>, Outcome),
}

impl<'a> Calls<'a> {
    pub fn new(policy: &'a Policy<'a>, folder: &'a Path) -> Self {
        Self {
            policy,
            folder,
            waiting: VecDeque::new(),
            current: None,
            allowed: None,
            is_settling_call: false,
            refused: Vec::new(),
            late: Vec::new(),
            is_over: false,
        }
    }

    pub fn push(&mut self, asked: Asked) {
        self.waiting.push_back(asked);
    }

    pub fn is_empty(&self) -> bool {
        self.current.is_none() && self.waiting.is_empty()
    }

    /// The prompt has ended. Its requests are void, but the user may be answering its question.
    pub fn close(&mut self) {
        self.is_over = true;
        self.waiting.retain(|it| matches!(it, Asked::Call(_)));
        self.current.take_if(|_| !self.is_settling_call);
    }

    /// Safe to cancel. With nothing to settle it never returns.
    pub async fn next(&mut self, settled: u64) -> Result<Settled> {
        if self.current.is_none() {
            self.is_settling_call = matches!(self.waiting.front(), Some(Asked::Call(_)));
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
            Settled::Allowed(request, actions) => {
                self.allowed = Some((request.call.tool_call_id.clone(), actions));
                request.answer(true);
            }
            Settled::Refused(request, tool) => {
                self.allowed = None;
                self.refused.push(*tool);
                request.answer(false);
            }
            Settled::Call(tool, reply, returned) => {
                if reply.send(returned.clone()).is_err() || self.is_over {
                    self.late.push((tool, returned));
                }
            }
        }
    }

    fn settle(&self, asked: Asked, number: u64) -> BoxFuture<'a, Result<Settled>> {
        let policy = self.policy;
        let name = move |what: String| format!("call-{number}-{}", fingerprint(&what));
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
                            return Ok(Settled::Refused(request, tool));
                        }
                    }
                    Ok(match actions {
                        Some(actions) => Settled::Allowed(request, actions),
                        None => Settled::Refused(request, tool),
                    })
                })
            }
            Asked::Call(call) => Box::pin(async move {
                let (tool, arguments) = (call.tool, &call.arguments);
                let name = name(format!(
                    "{}{}",
                    tool.tool_name(),
                    Value::from(arguments.clone())
                ));
                let mut context = Context {
                    turn: policy.turn,
                    host: policy.host,
                    call: &name,
                    session: None,
                };
                let returned = tool.call(arguments, None, &mut context).await?.into();
                Ok(Settled::Call(tool, call.reply, returned))
            }),
        }
    }
}
