//! What is particular to Codex.

mod key;

use std::time::Duration;

use agent_client_protocol::{
    UntypedMessage,
    v1::schema::{SessionId, SessionUpdate, ToolCallUpdate},
};
use convene_agent::json::merge;
use convene_process::Program;
use convene_protocol::Handle;
use serde_json::{Value, json};

use crate::{
    aside::{Aside, Retry, provider_message},
    variables::{assign, assigned},
};

pub use key::Key;

const CONFIG: &str = "CODEX_CONFIG";

/// Adds to the user's `CODEX_CONFIG`. One that is no JSON object is left for Codex to complain of.
pub fn configure(program: &mut Program, may_search: bool) {
    let given = assigned(program, CONFIG);
    let Ok(mut config @ Value::Object(_)) = serde_json::from_str(given.as_deref().unwrap_or("{}"))
    else {
        return;
    };
    if !program.inherited.is_empty() {
        // A snapshot is a file that holds every variable, keys too.
        merge(
            &mut config,
            json!({ "features": { "shell_snapshot": false } }),
        );
    }
    if !may_search {
        // The provider runs a search, so nobody is asked.
        config["web_search"] = "disabled".into();
    }
    assign(program, CONFIG, config.to_string());
}

/// Codex would have a model think of a title, in a session that gets none of our configuration and
/// whose tokens it does not report.
pub fn set_title(session: &SessionId, agent: &Handle) -> UntypedMessage {
    UntypedMessage {
        method: "session/set_title".to_owned(),
        params: json!({ "sessionId": session, "title": format!("Convene: {agent}") }),
    }
}

pub fn aside(update: &SessionUpdate) -> Option<Aside> {
    let SessionUpdate::SessionInfoUpdate(info) = update else {
        return None;
    };
    let codex = info.meta.as_ref()?.get("codex")?;
    if codex["threadStatus"]["type"] == "systemError" {
        return Some(Aside::Failure);
    }
    let error = &codex["error"];
    let cause = (error["additionalDetails"].as_str()).or(error["message"].as_str())?;
    (error["willRetry"] == true).then(|| {
        Aside::Retry(Retry {
            cause: provider_message(cause),
            wait: Duration::ZERO,
            refuses_key: false,
        })
    })
}

/// The name of the MCP tool that is called, in Claude Code's form. Codex gives it a command's kind.
pub fn mcp_tool(call: &ToolCallUpdate) -> Option<String> {
    let input = call.fields.raw_input.as_ref()?;
    let (server, tool) = (input["server"].as_str()?, input["tool"].as_str()?);
    let is_mcp = call.meta.as_ref()?.get("is_mcp_tool_call")? == true;
    is_mcp.then(|| format!("mcp__{server}__{tool}"))
}
