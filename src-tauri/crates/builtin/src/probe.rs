//! Tests a provider with the smallest call that fails where a turn would.

use std::time::Duration;

use convene_agent::{Definition, Message};
use convene_protocol::{ModelError, TestCall};
use serde_json::{Map, json};

use crate::model::{Failure, Model, NextStep, Request};

/// A local server may have to load the model first.
pub const PATIENCE: Duration = Duration::from_secs(120);
const TOOL: &str = "ping";
/// With room for reasoning.
const MAX_OUTPUT: u64 = 4096;

/// Makes a test call. It tries once, since someone is waiting for the answer.
pub async fn call(
    model: &dyn Model,
    name: &str,
    context: Option<u64>,
) -> Result<TestCall, ModelError> {
    let tools = [Definition {
        name: TOOL.to_owned(),
        description: "Confirms that tools work.".to_owned(),
        schema: json!({
            "type": "object",
            "properties": {"word": {"type": "string"}},
            "required": ["word"],
        }),
    }];
    let request = Request {
        system: "This is a test of the connection.",
        messages: vec![Message::User("Call the ping tool with the word ok.")],
        without_reasoning: false,
        tools: &tools,
        tool_bytes: 0,
        may_call_tools: true,
        schema: None,
        context,
        max_output: Some(MAX_OUTPUT),
        images: Vec::new(),
        temperature: None,
        effort: None,
        options: &Map::new(),
    };
    let called_tool = match model.answer(&request, &mut |_| {}).await {
        Ok((answer, _)) => answer.calls().any(|call| call.tool == TOOL),
        // A turn would go on without tools.
        Err(Failure {
            next_step: NextStep::WithoutTools,
            ..
        }) => false,
        Err(failure) => return Err(failure.error),
    };
    Ok(TestCall {
        model: name.to_owned(),
        called_tool,
    })
}
