//! Answers an outside agent's request for permission, by the rules that bind a built-in one.

use std::path::{Component, Path, PathBuf};

use convene_protocol::{Access, Action, Result};

use crate::{Host, Turn};

pub struct Policy<'a> {
    pub turn: &'a Turn,
    pub host: &'a dyn Host,
    /// The user has said that allowed commands need no question, although no sandbox holds them.
    pub unconfined_commands: bool,
    pub is_sandboxed: bool,
}

impl Policy<'_> {
    /// Waits for the user where it is theirs to say. `call` must be unique within the turn, and paths
    /// may be absolute.
    pub async fn allows(&self, call: &str, action: Action) -> Result<bool> {
        let permissions = &self.turn.permissions;
        let at_least_ask = |access| match access {
            Access::Allow => Access::Ask,
            other => other,
        };
        let (access, action) = match action {
            // A repair turn only restates an answer.
            _ if self.turn.is_repair() => return Ok(false),
            Action::Read { path } => match self.within(&path) {
                Some(path) => (permissions.read, Action::Read { path }),
                // A command could read it as well.
                None if self.is_sandboxed && permissions.commands == Access::Allow => {
                    (permissions.read, Action::Read { path })
                }
                None => (at_least_ask(permissions.read), Action::Read { path }),
            },
            Action::Write { path } => match self.within(&path) {
                Some(path) if self.host.may_write(&path).is_ok() => {
                    (permissions.write, Action::Write { path })
                }
                _ => return Ok(false),
            },
            Action::Command { command, .. } => {
                let sandboxed = self.is_sandboxed;
                let access = match sandboxed || self.unconfined_commands {
                    true => permissions.commands,
                    false => at_least_ask(permissions.commands),
                };
                (access, Action::Command { command, sandboxed })
            }
            Action::Fetch { .. } => (permissions.web, action),
            Action::Tool { .. } => (Access::Ask, action),
            Action::KeepOutsideScope { .. } | Action::ChangeTests { .. } | Action::Amend { .. } => {
                return Ok(false);
            }
        };
        match access {
            Access::Allow => Ok(true),
            Access::Ask => self.host.permit(call, &action).await,
            Access::Deny => Ok(false),
        }
    }

    /// The path from the project's root, with links resolved. `None` outside the turn's copy, and in its `.git`.
    fn within(&self, path: &str) -> Option<String> {
        let root = self.turn.worktree.as_ref()?.path();
        let path = resolved(&root.join(path))?;
        let inside = path.strip_prefix(dunce::canonicalize(root).ok()?).ok()?;
        let parts = inside.iter().map(|part| part.to_str());
        let parts = parts.collect::<Option<Vec<_>>>()?;
        match parts.as_slice() {
            [] => Some(".".to_owned()),
            parts if parts.iter().any(|part| part.eq_ignore_ascii_case(".git")) => None,
            parts => Some(parts.join("/")),
        }
    }
}

/// The path with its links resolved, also for a file that is yet to be made.
fn resolved(path: &Path) -> Option<PathBuf> {
    let existing = path.ancestors().find(|it| it.symlink_metadata().is_ok())?;
    let rest = path.strip_prefix(existing).ok()?;
    let mut parts = rest.components();
    let descends = parts.all(|part| matches!(part, Component::Normal(_)));
    descends.then_some(dunce::canonicalize(existing).ok()?.join(rest))
}
