//! A program's request for permission, put in the terms of our rules.

use std::path::Path;

use agent_client_protocol::v1::{
    Responder,
    schema::{
        PermissionOption, PermissionOptionKind as Kind, RequestPermissionOutcome,
        RequestPermissionRequest, RequestPermissionResponse, SelectedPermissionOutcome,
        ToolCallUpdate, ToolKind,
    },
};
use convene_agent::Turn;
use convene_protocol::{Access, Action, text::clip};

use crate::tool::Tool;

/// Characters of a tool's arguments that the user is shown.
const ARGUMENTS: usize = 20_000;

/// Dropped unanswered, it answers that the prompt was cancelled.
pub struct Request {
    pub call: ToolCallUpdate,
    options: Vec<PermissionOption>,
    responder: Option<Responder<RequestPermissionResponse>>,
}

impl Request {
    pub fn new(
        request: RequestPermissionRequest,
        responder: Responder<RequestPermissionResponse>,
    ) -> Self {
        Self {
            call: request.tool_call,
            options: request.options,
            responder: Some(responder),
        }
    }

    /// Never "always allow", after which the program would not ask again. Where that is the only
    /// yes, the request is cancelled.
    pub fn answer(mut self, allowed: bool) {
        let kinds: &[Kind] = match allowed {
            true => &[Kind::AllowOnce],
            false => &[Kind::RejectOnce, Kind::RejectAlways],
        };
        let of_kind = |kind| self.options.iter().find(|option| option.kind == kind);
        if let Some(option) = kinds.iter().copied().find_map(of_kind) {
            let selected = SelectedPermissionOutcome::new(option.option_id.clone());
            self.respond(RequestPermissionOutcome::Selected(selected));
        }
    }

    fn respond(&mut self, outcome: RequestPermissionOutcome) {
        if let Some(responder) = self.responder.take()
            && let Err(error) = responder.respond(RequestPermissionResponse::new(outcome))
        {
            tracing::debug!(%error, "the program that asked has gone");
        }
    }
}

impl Drop for Request {
    fn drop(&mut self) {
        self.respond(RequestPermissionOutcome::Cancelled);
    }
}

/// All that has to be allowed for the call to run, or `None` if nothing can allow it.
pub fn actions(tool: &Tool, turn: &Turn, folder: &Path) -> Option<Vec<Action>> {
    if tool.team_tool().is_some() {
        return Some(Vec::new());
    }
    let paths = tool.paths.iter().cloned();
    let unknown = || Action::Tool {
        tool: tool.name(),
        arguments: clip(&tool.arguments(), ARGUMENTS),
    };
    let permissions = &turn.permissions;
    Some(match tool.kind {
        ToolKind::Read | ToolKind::Search if tool.paths.is_empty() => {
            let path = tool.text(&["path", "file_path", "filePath"]).unwrap_or(".");
            vec![Action::Read { path: path.into() }]
        }
        ToolKind::Read | ToolKind::Search => paths.map(|path| Action::Read { path }).collect(),
        ToolKind::Edit | ToolKind::Delete | ToolKind::Move if tool.paths.is_empty() => {
            (permissions.write != Access::Deny).then(|| vec![unknown()])?
        }
        ToolKind::Edit | ToolKind::Delete | ToolKind::Move => {
            paths.map(|path| Action::Write { path }).collect()
        }
        ToolKind::Execute => {
            let command = tool.command().unwrap_or_else(|| tool.title.clone());
            // The same words do something else in another folder.
            let command = match tool.folder() {
                Some(place) if folder.join(place) != folder => format!("cd {place} && {command}"),
                _ => command,
            };
            // The policy knows better.
            let sandboxed = false;
            vec![Action::Command { command, sandboxed }]
        }
        _ if tool.kind == ToolKind::Fetch || tool.name() == "websearch" => {
            let url = tool.text(&["url", "query"]).unwrap_or(&tool.title).into();
            vec![Action::Fetch { url }]
        }
        _ => vec![unknown()],
    })
}
