//! What is particular to Gemini CLI.
//!
//! It uses MCP servers, ours too, only in a folder that it trusts. But there it also takes the
//! project's settings and `.env`, and so starts the project's servers and hooks. Only a session that
//! it loads goes by the settings of the folder in which the program was started. So it is started in
//! a trusted folder of ours, whose settings turn the trust check off, and each new session is loaded
//! again. The copy itself is never trusted: a release that read its settings on loading would lose
//! our tools, and start nothing.

use std::{path::Path, time::Duration};

use agent_client_protocol::v1::schema::{SessionUpdate, ToolCallId};
use convene_process::Program;
use convene_protocol::Result;
use serde_json::json;

use crate::{
    aside::{Aside, Retry},
    fingerprint, text_of,
    variables::assign,
    write_once,
};

/// It drops any tool that is named as its own `ask_user` is.
pub const ASK_USER: &str = "ask_user_questions";

pub async fn configure(program: &mut Program, folder: &Path, may_search: bool) -> Result<()> {
    let mut settings = json!({ "security": { "folderTrust": { "enabled": false } } });
    if !may_search {
        // It asks nobody before a search.
        settings["tools"] = json!({ "exclude": ["google_web_search"] });
    }
    let settings = settings.to_string();
    let start = folder
        .join("start")
        .join(fingerprint(&format!("{} {settings}", folder.display())));
    let trusted = start.join(".gemini").join("trustedFolders.json");
    let trust = json!({ start.display().to_string(): "TRUST_FOLDER" });
    write_once(&start.join(".gemini").join("settings.json"), &settings).await?;
    write_once(&trusted, &trust.to_string()).await?;
    let trusted = trusted.display().to_string();
    assign(program, "GEMINI_CLI_TRUSTED_FOLDERS_PATH", trusted);
    program.folder = start;
    Ok(())
}

pub fn aside(update: &SessionUpdate) -> Option<Aside> {
    match update {
        SessionUpdate::AgentMessageChunk(chunk) => {
            let mode = text_of(&chunk.content).strip_prefix("[MODE_UPDATE] ")?;
            (mode.chars().all(char::is_alphabetic)).then_some(Aside::Remark)
        }
        SessionUpdate::AgentThoughtChunk(chunk) => match &chunk.meta {
            Some(meta) if meta.contains_key("retry") => Some(Aside::Restart),
            _ => retry(text_of(&chunk.content)).map(Aside::Retry),
        },
        _ => None,
    }
}

/// Reads `[Retry 1/10] CAUSE. Retrying in 5s...`.
fn retry(text: &str) -> Option<Retry> {
    let (_, rest) = text.strip_prefix("[Retry ")?.split_once("] ")?;
    let (cause, seconds) = rest.strip_suffix("s...")?.rsplit_once(". Retrying in ")?;
    Some(Retry {
        cause: cause.to_owned(),
        wait: Duration::from_secs(seconds.parse().ok()?),
        refuses_key: false,
    })
}

/// A call has no name and no arguments, but its id begins with the name.
pub fn tool_name(call: &ToolCallId) -> Option<String> {
    let id = call.to_string();
    id.split_once("__").map(|(name, _)| name.to_owned())
}

/// The folder of a command that is to run in another, from the call's explanation.
pub fn command_folder(explanation: &str) -> Option<&str> {
    Some(explanation.strip_prefix("[in ")?.split_once(']')?.0)
}
