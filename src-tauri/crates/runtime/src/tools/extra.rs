//! Runs a call of a tool that is not one of our own.

use convene_protocol::{Action, Result};
use serde_json::Value;

use super::{DENIED, Toolbox};
use crate::{
    session::{Pending, Session},
    step::{Outcome, Start, Step},
};

const INTERRUPTED: &str = "The call was interrupted, and may have done some or all of its work. \
                           Check what it did before you make it again.";

impl Toolbox<'_> {
    pub(super) async fn run_extra(
        &self,
        pending: &Pending,
        session: &mut Session<'_>,
    ) -> Result<Outcome> {
        // This holds even if the tool is no longer offered.
        if pending.started.is_some() {
            return Ok(Outcome::failed(INTERRUPTED));
        }
        let call = &pending.call;
        let mut tools = self.extra.iter();
        let tool = tools.find(|tool| tool.definition().name == call.tool);
        let tool = match self.runnable(call, tool) {
            Ok(tool) => tool,
            Err(refusal) => return Ok(Outcome::failed(refusal)),
        };
        if !self.turn.writing_task && !tool.is_read_only() {
            // So that a lasting permission covers the same arguments in any order.
            let mut arguments = Value::from(call.arguments.clone());
            arguments.sort_all_objects();
            let action = Action::Tool {
                tool: call.tool.clone(),
                arguments: arguments.to_string(),
            };
            if !self.host.permit(&pending.name, &action).await? {
                return Ok(Outcome::failed(DENIED));
            }
        }
        session.record(Step::Started(Start::default())).await?;
        let returned = tool.call(&call.arguments).await;
        Ok(Outcome {
            failed: returned.failed,
            ..Outcome::done(returned.text)
        })
    }
}
