//! The tools as a model is told of them, and its calls as they are read.
//!
//! Every word here is sent with every request, so there are few.

use convene_protocol::Access;
use serde_json::{Map, Value, json};

use crate::{Definition, Turn, clip, step::Call, team_tools::TeamTool};

#[derive(Clone, Copy, PartialEq)]
pub enum Tool {
    ReadFile,
    ListFiles,
    Search,
    WriteFile,
    EditFile,
    RunCommand,
    FetchUrl,
    WebSearch,
    Team(TeamTool),
}

pub enum Job<'a> {
    Work(Work<'a>),
    Fetch { url: &'a str },
    Find { query: &'a str },
    Team(TeamTool),
}

/// What needs a worktree.
pub enum Work<'a> {
    Read {
        path: &'a str,
        first: Option<usize>,
        lines: Option<usize>,
    },
    List {
        path: Option<&'a str>,
        glob: Option<&'a str>,
    },
    Search {
        pattern: &'a str,
        path: Option<&'a str>,
    },
    Write {
        path: &'a str,
        content: &'a str,
    },
    Edit {
        path: &'a str,
        old: &'a str,
        new: &'a str,
    },
    Run {
        command: &'a str,
    },
}

impl Tool {
    pub fn all() -> impl Iterator<Item = Self> {
        let own = [
            Self::ReadFile,
            Self::ListFiles,
            Self::Search,
            Self::WriteFile,
            Self::EditFile,
            Self::RunCommand,
            Self::FetchUrl,
            Self::WebSearch,
        ];
        own.into_iter().chain(TeamTool::ALL.map(Self::Team))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::ReadFile => "read_file",
            Self::ListFiles => "list_files",
            Self::Search => "search",
            Self::WriteFile => "write_file",
            Self::EditFile => "edit_file",
            Self::RunCommand => "run_command",
            Self::FetchUrl => "fetch_url",
            Self::WebSearch => "web_search",
            Self::Team(tool) => tool.name(),
        }
    }

    pub fn definition(self) -> Definition {
        Definition {
            name: self.name().to_owned(),
            description: self.description().to_owned(),
            schema: self.schema(),
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::ReadFile => {
                "Read a file as text, or a range of its lines: also PDF, DOCX, PPTX, XLSX. Paths \
                 start at the project root."
            }
            Self::ListFiles => {
                "List the files under a folder, optionally only those matching a glob."
            }
            Self::Search => "Find lines that match a regular expression.",
            Self::WriteFile => "Create a file, or replace all of it.",
            Self::EditFile => {
                "Replace `old`, which must occur exactly once in the file, with `new`."
            }
            Self::RunCommand if cfg!(windows) => {
                "Run one line of cmd.exe in the project root. It gets no input."
            }
            Self::RunCommand => "Run a shell command in the project root. It gets no input.",
            Self::FetchUrl => "Get a web page or PDF as text.",
            Self::WebSearch => "Search the web.",
            Self::Team(tool) => tool.description(),
        }
    }

    fn schema(self) -> Value {
        let (required, optional): (&[&str], &[&str]) = match self {
            Self::ReadFile => (&["path"], &["first_line", "lines"]),
            Self::ListFiles => (&[], &["path", "glob"]),
            Self::Search => (&["pattern"], &["path"]),
            Self::WriteFile => (&["path", "content"], &[]),
            Self::EditFile => (&["path", "old", "new"], &[]),
            Self::RunCommand => (&["command"], &[]),
            Self::FetchUrl => (&["url"], &[]),
            Self::WebSearch => (&["query"], &[]),
            Self::Team(tool) => return tool.schema(),
        };
        let property = |name: &&str| match *name {
            "first_line" | "lines" => (name.to_string(), json!({"type": "integer"})),
            _ => (name.to_string(), json!({"type": "string"})),
        };
        let properties: Map<_, _> = required.iter().chain(optional).map(property).collect();
        json!({"type": "object", "properties": properties, "required": required})
    }

    pub fn access(self, turn: &Turn) -> Access {
        let permissions = &turn.permissions;
        match self {
            Self::ReadFile | Self::ListFiles | Self::Search => permissions.read,
            Self::WriteFile | Self::EditFile => permissions.write,
            Self::RunCommand => permissions.commands,
            Self::FetchUrl | Self::WebSearch => permissions.web,
            Self::Team(tool) if tool.is_offered(turn) => Access::Allow,
            Self::Team(_) => Access::Deny,
        }
    }

    /// The error is for the model.
    pub fn read(self, arguments: &Map<String, Value>) -> Result<Job<'_>, String> {
        let given = |name: &str| arguments.get(name).filter(|it| !it.is_null() && *it != "");
        let text = |name: &str| {
            let text = arguments.get(name).and_then(Value::as_str);
            text.ok_or_else(|| format!("{} needs `{name}`, as a string.", self.name()))
        };
        let optional = |name: &str| given(name).map(|_| text(name)).transpose();
        // Small models put numbers in quotes.
        let number = |name: &str| {
            let parse = |value: &Value| value.to_string().trim_matches('"').parse::<usize>();
            let number = given(name).map(parse).transpose();
            number.map_err(|_| format!("`{name}` must be a whole number."))
        };
        Ok(Job::Work(match self {
            Self::FetchUrl => return Ok(Job::Fetch { url: text("url")? }),
            Self::WebSearch => {
                return Ok(Job::Find {
                    query: text("query")?,
                });
            }
            Self::Team(tool) => return Ok(Job::Team(tool)),
            Self::ReadFile => Work::Read {
                path: text("path")?,
                first: number("first_line")?,
                lines: number("lines")?,
            },
            Self::ListFiles => Work::List {
                path: optional("path")?,
                glob: optional("glob")?,
            },
            Self::Search => Work::Search {
                pattern: text("pattern")?,
                path: optional("path")?,
            },
            Self::WriteFile => Work::Write {
                path: text("path")?,
                content: text("content")?,
            },
            Self::EditFile => Work::Edit {
                path: text("path")?,
                old: text("old")?,
                new: text("new")?,
            },
            Self::RunCommand => Work::Run {
                command: text("command")?,
            },
        }))
    }
}

/// What a call is about, for a watcher.
pub fn subject(call: &Call) -> String {
    if let Some(tool) = TeamTool::ALL.iter().find(|tool| tool.name() == call.tool) {
        return clip(&tool.subject(&call.arguments), 500);
    }
    if !Tool::all().any(|tool| tool.name() == call.tool) && !call.arguments.is_empty() {
        return clip(&Value::from(call.arguments.clone()).to_string(), 500);
    }
    let names = ["command", "url", "query", "pattern", "glob", "path"];
    let argument = |name: &&str| call.arguments.get(*name)?.as_str();
    let subject = names.iter().filter_map(argument).find(|it| !it.is_empty());
    clip(subject.unwrap_or_default(), 500)
}
