//! The tools that Convene gives to agents, one in each file.
//!
//! To add one, implement [`convene_agent::Tool`], list it in [`StandardTools::iter`], and give it a
//! label in `i18n/tools.json`.

mod ask_agent;
mod ask_user;
mod board_read;
mod board_write;
mod browser;
mod commands;
mod edit_file;
mod fetch_url;
mod list_files;
mod message_send;
mod prelude;
mod process;
mod project;
mod read_file;
mod run_command;
mod search;
mod web_search;
mod write_file;

use std::sync::Arc;

use convene_agent::{AnyTool, step::Call};
use convene_protocol::{Result, ToolState, ToolUse, text::clip};
use serde_json::Value;

pub use self::{
    fetch_url::{Resolver, SystemResolver, fetchable_host},
    web_search::{Hit, SearchClient},
};

/// The tools through which an agent reaches its user and its team. Coding agents get these too,
/// through our MCP server.
pub const TEAM_TOOLS: [&dyn AnyTool; 5] = [
    &ask_user::AskUser,
    &ask_agent::AskAgent,
    &message_send::MessageSend,
    &board_read::BoardRead,
    &board_write::BoardWrite,
];

/// The tools of every built-in agent, as far as its permissions go.
pub struct StandardTools {
    fetch_url: fetch_url::FetchUrl,
    web_search: web_search::WebSearch,
}

impl StandardTools {
    pub fn new(resolver: Arc<dyn Resolver>, service: Option<Result<SearchClient>>) -> Self {
        Self {
            fetch_url: fetch_url::FetchUrl { resolver },
            web_search: web_search::WebSearch { service },
        }
    }

    /// The tools, in the order in which a model is told of them.
    pub fn iter(&self) -> impl Iterator<Item = &dyn AnyTool> {
        let own = [
            &read_file::ReadFile as &dyn AnyTool,
            &list_files::ListFiles,
            &search::Search,
            &write_file::WriteFile,
            &edit_file::EditFile,
            &run_command::RunCommand,
            &process::Process,
            &browser::Browser,
            &self.fetch_url,
            &self.web_search,
        ];
        own.into_iter().chain(TEAM_TOOLS)
    }
}

impl Default for StandardTools {
    fn default() -> Self {
        Self::new(Arc::new(SystemResolver), None)
    }
}

/// A recorded call as a watcher sees it. Another tool's is about all its arguments.
pub fn describe(call: &Call) -> ToolUse {
    let tools = StandardTools::default();
    let tool = tools.iter().find(|tool| tool.tool_name() == call.tool);
    ToolUse {
        tool: call.tool.clone(),
        subject: match tool {
            Some(tool) => tool.subject_of(&call.arguments),
            None if call.arguments.is_empty() => String::new(),
            None => clip(&Value::from(call.arguments.clone()).to_string(), 500),
        },
        state: ToolState::Running,
        output: String::new(),
        diff: tool.map_or(String::new(), |it| it.diff_of(&call.arguments)),
    }
}
