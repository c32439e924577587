//! Runs an agent's tool calls, as far as its permissions go.

mod catalog;
mod extra;
mod fetch;
mod fit;
mod page;
mod public;
mod search;

use std::{
    path::{Component, Path},
    time::UNIX_EPOCH,
};

use convene_protocol::{
    Access, Action, CheckResult, Error, Exit, FolderError, Language, ProjectAccess, Reach, Result,
    Sandbox,
};
use convene_workspace::{Purpose, Worktree, explain_placeholders};

use crate::{
    Definition, ExtraTool, Host, Turn,
    keys::Keys,
    session::{Pending, Session},
    step::{Call, Outcome, Start, Step},
    team_tools::{Returned, TeamTool},
};
use catalog::{Job, Work};

pub use catalog::{Tool, subject};
pub use fetch::{Resolver, SystemResolver, fetchable_host};
pub use fit::fit;

const BROKEN: &str = "Nothing was done: the arguments were cut off or are not valid JSON. If they \
                      were long, send less at once: write a short file, then extend it by edits.";
const NO_TOOLS_NOW: &str = "No tool runs in this turn. Answer with the JSON object alone.";
const DENIED: &str = "The user did not allow this. Do without it, or say that you are blocked.";
const ACCESS_ASKED: &str = "The user has been asked since. If you need it, try again.";
const ACCESS_REFUSED: &str =
    "The user has refused that. Do without it, or say that you are blocked.";
const INTERRUPTED_COMMAND: &str = "The command was interrupted, and may have done part of its \
                                   work. Check what it left before you run it again.";
const INTERRUPTED_EDIT: &str = "The edit was interrupted, and may already have been made. Read \
                                the file before you try again.";

pub struct Toolbox<'a> {
    turn: &'a Turn,
    host: &'a dyn Host,
    resolver: &'a dyn Resolver,
    offered: Vec<Tool>,
    extra: &'a [Box<dyn ExtraTool>],
    definitions: Vec<Definition>,
}

impl<'a> Toolbox<'a> {
    pub fn new(
        turn: &'a Turn,
        extra: &'a [Box<dyn ExtraTool>],
        host: &'a dyn Host,
        resolver: &'a dyn Resolver,
    ) -> Self {
        let usable = |tool: &Tool| {
            tool.access(turn) != Access::Deny
                && (turn.worktree.is_some()
                    || matches!(tool, Tool::FetchUrl | Tool::WebSearch | Tool::Team(_)))
        };
        // A file with one of these in it must not come back with the mark that `Keys` leaves.
        if let Some(worktree) = &turn.worktree {
            worktree.withhold(Keys::of(turn).all());
        }
        let offered: Vec<_> = Tool::all().filter(usable).collect();
        let own = offered.iter().map(|tool| tool.definition());
        let definitions = own.chain(extra.iter().map(|tool| tool.definition().clone()));
        Self {
            turn,
            host,
            resolver,
            definitions: definitions.collect(),
            offered,
            extra,
        }
    }

    pub fn definitions(&self) -> &[Definition] {
        &self.definitions
    }

    /// A call that fails or is refused has an outcome too, for the model to read. An error is the
    /// host's or the machine's, and ends the turn.
    pub async fn run(&self, pending: &Pending, session: &mut Session<'_>) -> Result<Outcome> {
        if !Tool::all().any(|tool| tool.name() == pending.call.tool) {
            return self.run_extra(pending, session).await;
        }
        let (tool, job) = match self.read(pending) {
            Ok(read) => read,
            Err(refusal) => return Ok(Outcome::failed(refusal)),
        };
        if pending.started.is_none() && !self.permitted(tool, &job, &pending.name).await? {
            return Ok(Outcome::failed(DENIED));
        }
        match (job, &self.turn.worktree) {
            (Job::Fetch { url }, _) => {
                let page = fetch::fetch(url, &self.turn.allowed_hosts, self.resolver).await;
                Ok(page.map_or_else(Outcome::failed, Outcome::done))
            }
            (Job::Find { query }, _) => Ok(search::search(self.turn.search.as_ref(), query).await),
            (Job::Team(tool), _) => {
                let arguments = &pending.call.arguments;
                let Returned { text, failed } = tool
                    .call(&pending.name, arguments, self.turn, self.host)
                    .await?;
                let from_user = tool == TeamTool::AskUser && !failed;
                Ok(Outcome {
                    text,
                    failed,
                    from_user,
                })
            }
            (Job::Work(work), Some(worktree)) => {
                self.work(worktree, work, pending.started.as_ref(), session)
                    .await
            }
            (Job::Work(_), None) => Ok(Outcome::failed(self.not_offered(tool.name()))),
        }
    }

    fn read<'c>(&self, pending: &'c Pending) -> Result<(Tool, Job<'c>), String> {
        let call = &pending.call;
        let tool = self.offered.iter().find(|tool| tool.name() == call.tool);
        let tool = *self.runnable(call, tool)?;
        Ok((tool, tool.read(&call.arguments)?))
    }

    /// `tool` is the offered one that the call names. The error is for the model.
    fn runnable<T>(&self, call: &Call, tool: Option<T>) -> Result<T, String> {
        if self.turn.schema.is_some() {
            return Err(NO_TOOLS_NOW.into());
        }
        let tool = tool.ok_or_else(|| self.not_offered(&call.tool))?;
        if call.broken {
            return Err(BROKEN.into());
        }
        Ok(tool)
    }

    fn not_offered(&self, tool: &str) -> String {
        let names: Vec<_> = self.definitions.iter().map(|tool| &*tool.name).collect();
        let names = names.join(", ");
        format!("Refused: {tool} is not available to you here. Your tools: [{names}].")
    }

    async fn permitted(&self, tool: Tool, job: &Job<'_>, name: &str) -> Result<bool> {
        let mut ask = tool.access(self.turn) == Access::Ask;
        let action = match *job {
            Job::Team(_) => return Ok(true),
            Job::Find { query } => match &self.turn.search {
                Some(Ok(service)) => Action::Fetch {
                    url: service.shown(query),
                },
                // Nothing will be sent.
                _ => return Ok(true),
            },
            Job::Fetch { url } => Action::Fetch { url: url.into() },
            Job::Work(Work::Read { path, .. }) => Action::Read { path: path.into() },
            Job::Work(Work::List { path, .. } | Work::Search { path, .. }) => Action::Read {
                path: path.unwrap_or(".").into(),
            },
            Job::Work(Work::Write { path, .. } | Work::Edit { path, .. }) => {
                Action::Write { path: path.into() }
            }
            Job::Work(Work::Run { command }) => {
                let sandboxed = convene_workspace::sandbox().await != Sandbox::None;
                ask |= !sandboxed;
                let command = command.into();
                Action::Command { command, sandboxed }
            }
        };
        Ok(!ask || self.host.permit(name, &action).await?)
    }

    async fn work(
        &self,
        worktree: &Worktree,
        work: Work<'_>,
        interrupted: Option<&Start>,
        session: &mut Session<'_>,
    ) -> Result<Outcome> {
        let may_write = |path: &str| self.host.may_write(path);
        let result = match work {
            Work::Read { path, first, lines } => worktree.read_file(path, first, lines).await,
            Work::List { path, glob } => worktree.list_files(path, glob).await,
            Work::Search { pattern, path } => worktree.search(pattern, path).await,
            Work::Write { path, content } => worktree.write_file(path, content, &may_write).await,
            Work::Edit { path, old, new } => {
                let file = stamp(worktree, path).await;
                match interrupted.map(|start| &start.file) {
                    None => session.record(Step::Started(Start { file })).await?,
                    Some(None) => return Ok(Outcome::failed(INTERRUPTED_EDIT)),
                    Some(before) if *before == file => {}
                    Some(_) => return Ok(Outcome::done(format!("Edited {path}."))),
                }
                worktree.edit_file(path, old, new, &may_write).await
            }
            Work::Run { .. } if interrupted.is_some() => {
                return Ok(Outcome::failed(INTERRUPTED_COMMAND));
            }
            Work::Run { command } => {
                session.record(Step::Started(Start::default())).await?;
                return Ok(match worktree.run(command, Purpose::Agent).await {
                    Ok(result) => command_outcome(&result, worktree.access()),
                    // No other command would fare better.
                    Err(
                        error @ (FolderError::Io { .. }
                        | FolderError::Git { .. }
                        | FolderError::SetupFailed { .. }),
                    ) => {
                        return Err(error.into());
                    }
                    Err(error) => match Error::from(error) {
                        question if question.wanted().is_some() => return Err(question),
                        error => {
                            Outcome::failed(convene_i18n::Words::of(Language::En).error(&error))
                        }
                    },
                });
            }
        };
        Ok(match result {
            Ok(text) => Outcome::done(explain_placeholders(text)),
            Err(error) => Outcome::failed(error.refusal()?),
        })
    }
}

/// Differs once the file has been edited, which tells a resumed turn whether its edit was made.
async fn stamp(worktree: &Worktree, path: &str) -> Option<String> {
    let descends = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if !Path::new(path).components().all(descends) {
        return None;
    }
    let file = tokio::fs::metadata(worktree.path().join(path)).await.ok()?;
    let changed = file.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
    Some(format!("{} {}", file.len(), changed.as_nanos()))
}

fn command_outcome(result: &CheckResult, access: &ProjectAccess) -> Outcome {
    let end = match result.exit {
        Exit::Code { code } => format!("Exit code {code}"),
        Exit::Killed => "Killed".to_owned(),
        Exit::TimedOut => "Timed out".to_owned(),
        Exit::OverLimit { resource, most } => format!("It was {}.", resource.overrun(most)),
    };
    let text = explain_placeholders(format!("{end}\n{}", result.output));
    let text = text + &explain_missed(&result.unreached, access);
    Outcome {
        failed: !result.passed(),
        ..Outcome::done(text)
    }
}

/// Tells a model what the sandbox kept a call from, in a line for each.
pub fn explain_missed(missed: &[Reach], access: &ProjectAccess) -> String {
    let line = |reach| {
        let then = match access.refused.contains(reach) {
            true => ACCESS_REFUSED,
            false => ACCESS_ASKED,
        };
        format!("\n[The sandbox kept it from {reach}. {then}]")
    };
    missed.iter().map(line).collect()
}
