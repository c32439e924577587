//! Other programs' tools, and the permissions of ours that they come to.

use convene_protocol::{Access, Permissions};
use globset::Glob;

use super::plain;
use crate::team_file::quote;

/// Ours, each with the names that files have for it.
const TOOLS: [(&str, &[&str]); 9] = [
    ("read_file", &["read"]),
    ("list_files", &["glob", "ls", "list"]),
    ("search", &["grep"]),
    ("write_file", &["write"]),
    ("edit_file", &["edit", "multiedit", "patch", "applypatch"]),
    ("run_command", &["bash", "shell", "powershell"]),
    ("fetch_url", &["webfetch"]),
    ("web_search", &["websearch"]),
    ("ask_user", &["askuserquestion", "question"]),
];

/// We have none of these, so forbidding one changes nothing.
const FOREIGN: &str = "agent bashoutput batch codesearch croncreate crondelete cronlist doomloop \
    enterplanmode enterworktree exitplanmode exitworktree externaldirectory killbash killshell \
    listmcpresourcestool lsp monitor notebookedit notebookread planenter planexit \
    readmcpresourcetool sendmessage skill slashcommand subagent task taskcreate taskget tasklist \
    taskoutput taskstop taskupdate teamcreate teamdelete todoread todowrite toolsearch";

/// What a file says of each of our tools.
#[derive(Clone, Default)]
pub struct Tools {
    /// `None` for one that is only not listed, unlike one that is forbidden by name.
    access: [Option<Access>; TOOLS.len()],
    left_out: Vec<String>,
}

pub struct Granted {
    pub permissions: Permissions,
    pub tools: Vec<String>,
    pub added: Vec<String>,
    pub left_out: Vec<String>,
}

impl Tools {
    pub fn all() -> Self {
        Self {
            access: [Some(Access::Allow); TOOLS.len()],
            left_out: Vec::new(),
        }
    }

    /// One rule, which overrides those before it. `name` may hold wildcards.
    pub fn set(&mut self, name: &str, pattern: Option<&str>, access: Access) {
        let pattern = pattern.filter(|pattern| !covers_all(pattern));
        let tools = matching(name);
        if pattern.is_some() || (tools.is_empty() && access != Access::Deny) {
            let rule = pattern.map_or(name.to_owned(), |pattern| format!("{name}({pattern})"));
            self.leave_out(&rule);
        }
        for tool in tools {
            let before = self.access[tool];
            self.access[tool] = match pattern {
                None if name == "*" && access == Access::Deny => None,
                None => Some(access),
                Some(_) if before.unwrap_or(Access::Deny) == access => before,
                // We have no rules by path or by command, so the user judges each call.
                Some(_) => Some(Access::Ask),
            };
        }
    }

    /// Lets `edit` stand for every way to change a file, as it does among OpenCode's permissions.
    pub fn write_as_edit(&mut self) {
        let [_, _, _, write, edit, ..] = &mut self.access;
        *write = *edit;
    }

    /// Allows nothing that `limit` does not.
    pub fn narrow(&mut self, limit: Self) {
        for (own, limit) in self.access.iter_mut().zip(limit.access) {
            *own = own.zip(limit).map(|(own, limit)| stricter(own, limit));
        }
        limit.left_out.iter().for_each(|rule| self.leave_out(rule));
    }

    pub fn leave_out(&mut self, what: &str) {
        let what = quote(what);
        if !self.left_out.contains(&what) {
            self.left_out.push(what);
        }
    }

    /// Tools that share a permission get the strictest that the file gives any of them.
    pub fn grant(mut self) -> Granted {
        let [read, list, search, write, edit, run, fetch, find, ask] = self.access;
        let shared = |tools: &[Option<Access>]| {
            let said = tools.iter().flatten().copied();
            said.reduce(stricter).unwrap_or(Access::Deny)
        };
        // Leave to find files is not leave to read them.
        let read = read.map_or(Access::Deny, |_| shared(&[read, list, search]));
        let (write, commands, questions) = (shared(&[write, edit]), shared(&[run]), shared(&[ask]));
        // A page can talk an agent into leaking what it has read.
        let web = stricter(shared(&[fetch, find]), Access::Ask);

        let given = [
            read, read, read, write, write, commands, web, web, questions,
        ];
        let (mut tools, mut added) = (Vec::new(), Vec::new());
        for (((name, _), said), given) in TOOLS.into_iter().zip(self.access).zip(given) {
            match (said, given) {
                (None | Some(Access::Deny), Access::Deny) => continue,
                (_, Access::Deny) => self.leave_out(name),
                (Some(_), _) => tools.push(name.to_owned()),
                (None, _) => {
                    tools.push(name.to_owned());
                    added.push(name.to_owned());
                }
            }
        }
        Granted {
            permissions: Permissions {
                read,
                write,
                commands,
                web,
                questions,
            },
            tools,
            added,
            left_out: self.left_out,
        }
    }
}

/// Whether `name` plainly means one of our tools.
pub fn is_ours(name: &str) -> bool {
    !name.contains('*') && !matching(name).is_empty()
}

/// Whether `name` is surely no misspelling.
pub fn is_known(name: &str) -> bool {
    let is_foreign = FOREIGN.split(' ').any(|tool| tool == plain(name));
    is_ours(name) || is_foreign || name.contains('*') || name.starts_with("mcp__")
}

/// Such as `*`, `**/*` or `./**`.
fn covers_all(pattern: &str) -> bool {
    let pattern = pattern.trim().trim_start_matches("./");
    let parts = Vec::from_iter(pattern.split('/'));
    matches!(parts[..], ["*" | "**"] | ["**", "*" | "**"])
}

fn matching(name: &str) -> Vec<usize> {
    let glob = name.contains('*').then(|| Glob::new(&name.to_lowercase()));
    let glob = glob.and_then(Result::ok).map(|glob| glob.compile_matcher());
    let name = plain(name);
    let matches = |tool: &usize| match (TOOLS[*tool], &glob) {
        ((_, theirs), Some(glob)) => theirs.iter().any(|it| glob.is_match(it)),
        ((ours, theirs), None) => plain(ours) == name || theirs.contains(&name.as_str()),
    };
    (0..TOOLS.len()).filter(matches).collect()
}

fn stricter(one: Access, other: Access) -> Access {
    match (one, other) {
        (Access::Deny, _) | (_, Access::Deny) => Access::Deny,
        (Access::Allow, Access::Allow) => Access::Allow,
        _ => Access::Ask,
    }
}
