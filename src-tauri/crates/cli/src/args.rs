//! The command line. Its help is `cli.about_<command>`, `cli.examples_<command>` and
//! `cli.help_<argument>`. That of `eval` is in `eval-cli`.

use std::{num::NonZeroUsize, path::PathBuf};

use clap::{
    Arg, ArgAction, Args, Command, CommandFactory, FromArgMatches, Parser,
    error::{ContextKind, ErrorKind},
};
use clap_complete::Shell;
use convene_protocol::{Handle, TaskId};

use crate::{
    exit::Exit,
    terminal,
    wording::{say, words},
};

#[derive(Parser)]
#[command(
    name = "convene",
    version,
    disable_version_flag = true,
    disable_help_subcommand = true
)]
pub enum Action {
    Run {
        #[command(flatten)]
        start: Start,
        #[command(flatten)]
        flags: RunFlags,
    },
    Resume {
        #[command(flatten)]
        which: RunArg,
        #[arg(long, value_name = "TOKENS", value_parser = clap::value_parser!(u64).range(1..))]
        budget: Option<u64>,
        #[arg(long)]
        excuse: bool,
        #[arg(long, value_name = "TASK@AGENT", value_parser = entry)]
        pick: Option<(TaskId, Handle)>,
        #[command(flatten)]
        flags: RunFlags,
    },
    Show {
        #[command(flatten)]
        which: RunArg,
        #[arg(long)]
        json: bool,
    },
    List {
        #[arg(long)]
        json: bool,
    },
    Apply(Target),
    Undo {
        #[command(flatten)]
        target: Target,
        #[arg(long)]
        outside: bool,
    },
    Diff(RunArg),
    Branch {
        #[command(flatten)]
        which: RunArg,
        #[arg(long = "name", id = "branch", value_name = "NAME", required = true, value_parser = not_blank)]
        name: Option<String>,
        #[arg(short = 'm', long = "message", id = "commit_message", value_name = "TEXT", value_parser = not_blank)]
        message: Option<String>,
    },
    Discard(RunArg),
    Pr(Pr),
    Completions {
        shell: Shell,
    },
    Verify(Verify),
    Eval(Eval),
    Allow(Allow),
    Notes(Notes),
    Import(Import),
    Export {
        #[arg(value_name = "TEAM")]
        name: String,
    },
}

#[derive(Args)]
pub struct Pr {
    #[command(flatten)]
    pub which: RunArg,
    #[arg(long = "name", id = "branch", value_name = "NAME", value_parser = not_blank)]
    pub name: Option<String>,
    #[arg(short = 'm', long = "message", id = "commit_message", value_name = "TEXT", value_parser = not_blank)]
    pub message: Option<String>,
    #[arg(long, value_name = "REMOTE", value_parser = not_blank)]
    pub remote: Option<String>,
    #[arg(long = "base", id = "into", value_name = "BRANCH", value_parser = not_blank)]
    pub base: Option<String>,
    #[arg(long)]
    pub with_secrets: bool,
    #[arg(long, value_name = "BRANCH", value_parser = not_blank)]
    pub on_branch: Option<String>,
    #[arg(long)]
    pub status: bool,
    #[arg(long, overrides_with = "status")]
    pub answer: bool,
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Allow {
    #[arg(value_name = "WHAT", value_parser = not_blank)]
    pub reaches: Vec<String>,
    #[arg(long = "dir", id = "place", value_name = "DIR")]
    pub dir: Option<PathBuf>,
    #[arg(long, requires = "reaches")]
    pub refuse: bool,
    #[arg(long, requires = "reaches", overrides_with = "refuse")]
    pub forget: bool,
}

#[derive(Args)]
pub struct Notes {
    #[arg(long = "dir", id = "place", value_name = "DIR")]
    pub dir: Option<PathBuf>,
    #[arg(long = "add", id = "add_note", value_name = "TEXT", value_parser = not_blank)]
    pub add: Vec<String>,
    #[arg(long = "delete", id = "delete_note", value_name = "NUMBER")]
    pub delete: Vec<NonZeroUsize>,
}

#[derive(Args)]
pub struct Verify {
    #[arg(long = "dir", id = "project", value_name = "DIR")]
    pub dir: Option<PathBuf>,
    #[arg(long, value_name = "REF", value_parser = not_blank)]
    pub base: Option<String>,
    #[arg(long, value_name = "COMMAND", value_parser = not_blank)]
    pub check: Vec<String>,
    #[arg(long, value_name = "COMMAND", value_parser = not_blank)]
    pub setup: Option<String>,
    #[arg(long, value_name = "GLOB")]
    pub changes_tests: Vec<String>,
    #[arg(long, value_name = "FILE")]
    pub receipt: Option<PathBuf>,
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Eval {
    #[arg(long = "team", value_name = "FILE|NAME", required = true, num_args = 1..)]
    pub teams: Vec<String>,
    #[arg(long)]
    pub dir: Option<PathBuf>,
    #[arg(long, value_name = "COUNT")]
    pub cases: Option<u32>,
    #[arg(long, value_name = "TOKENS", value_parser = clap::value_parser!(u64).range(1..))]
    pub budget: Option<u64>,
    #[arg(long, value_name = "COMMAND", value_parser = not_blank)]
    pub check: Vec<String>,
    #[arg(long, value_name = "COMMAND", value_parser = not_blank)]
    pub setup: Option<String>,
    #[arg(long)]
    pub fresh: bool,
    #[arg(long)]
    pub yes: bool,
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Import {
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[arg(long, alias = "dry-run")]
    pub preview: bool,
    #[arg(long = "yes")]
    pub accept: bool,
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Start {
    #[arg(long, value_name = "FILE|NAME")]
    pub team: String,
    #[arg(long)]
    pub dir: Option<PathBuf>,
    #[arg(long)]
    pub r#continue: bool,
    #[arg(long, value_name = "FILE")]
    pub attach: Vec<PathBuf>,
    pub message: String,
}

#[derive(Args, Clone)]
pub struct RunArg {
    pub run: Option<String>,
}

#[derive(Args)]
pub struct Target {
    #[command(flatten)]
    pub which: RunArg,
    #[arg(long, value_name = "BRANCH", value_parser = not_blank)]
    pub on_branch: Option<String>,
}

#[derive(Args, Clone, Copy, Default)]
pub struct RunFlags {
    #[arg(long)]
    pub yes: bool,
    #[arg(long)]
    pub apply: bool,
    #[arg(long)]
    pub json: bool,
}

/// An unset variable in a script would otherwise become a check that always passes.
fn not_blank(text: &str) -> Result<String, &'static str> {
    match is_blank(text) {
        true => Err("blank"),
        false => Ok(text.to_owned()),
    }
}

fn entry(text: &str) -> Result<(TaskId, Handle), &'static str> {
    let (task, agent) = text.split_once('@').ok_or("no agent")?;
    Ok((task.into(), agent.into()))
}

fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}

pub fn completions(shell: Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), "convene", &mut script);
    script
}

fn command() -> Command {
    let version = Arg::new("version")
        .short('V')
        .long("version")
        .action(ArgAction::Version);
    worded(Action::command().arg(version).mut_subcommands(worded))
        .subcommand_help_heading(say!("commands"))
}

/// An error means that help or a complaint has been printed.
pub fn parse() -> Result<Action, Exit> {
    let parsed = command()
        .try_get_matches()
        .and_then(|matches| Action::from_arg_matches(&matches));
    parsed.map_err(|error| match error.kind() {
        ErrorKind::DisplayHelp
        | ErrorKind::DisplayVersion
        | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => error.exit(),
        _ => {
            terminal::note(&complaint(&error));
            Exit::BadInput
        }
    })
}

fn worded(command: Command) -> Command {
    let name = command.get_name();
    let namespace = if name == "eval" { "eval-cli" } else { "cli" };
    let text = |key: &str| words().text(&format!("{namespace}.{key}"));
    let about = text(&format!("about_{name}"));
    let examples = text(&format!("examples_{name}"));
    let mut notes = vec![format!("{}:\n{examples}", say!("examples"))];
    notes.extend(matches!(name, "convene" | "run").then(|| say!("chat_commands")));
    notes.extend((name == "convene").then(|| say!("exit_codes")));
    notes.extend((name == "verify").then(|| say!("verdict_codes")));
    notes.extend((name == "eval").then(|| text("exit_codes")));
    let help = Arg::new("help")
        .short('h')
        .long("help")
        .action(ArgAction::Help);
    let template = format!(
        "{{about}}\n\n{}: {{usage}}\n\n{{all-args}}{{after-help}}",
        say!("usage")
    );
    command
        .about(about)
        .after_help(notes.join("\n\n"))
        .help_template(template)
        .disable_help_flag(true)
        .arg(help)
        .mut_args(|arg| {
            let heading = match arg.is_positional() {
                true => say!("arguments"),
                false => say!("options"),
            };
            let help = text(&format!("help_{}", arg.get_id()));
            arg.help(help).help_heading(heading)
        })
}

/// clap's own complaints are in English only.
fn complaint(error: &clap::Error) -> String {
    let first = |kinds: &[ContextKind]| {
        let mut texts = kinds
            .iter()
            .filter_map(|kind| error.get(*kind))
            .map(ToString::to_string);
        texts.find(|text| !text.is_empty())
    };
    let argument =
        first(&[ContextKind::InvalidArg, ContextKind::InvalidSubcommand]).unwrap_or_default();
    let mut lines = vec![match (error.kind(), first(&[ContextKind::InvalidValue])) {
        (ErrorKind::InvalidSubcommand, _) => say!("unknown_command", argument = argument),
        (ErrorKind::UnknownArgument, _) => say!("unexpected", argument = argument),
        (ErrorKind::ArgumentConflict, _) => say!("repeated", argument = argument),
        (ErrorKind::InvalidUtf8, _) => say!("not_unicode"),
        (ErrorKind::ValueValidation, value) if value.as_deref().is_none_or(is_blank) => {
            say!("blank", argument = argument)
        }
        (_, Some(value)) => say!("bad_value", argument = argument, value = value),
        (_, None) => say!("missing", argument = argument),
    }];
    let similar = first(&[ContextKind::SuggestedArg, ContextKind::SuggestedSubcommand]);
    lines.extend(similar.map(|similar| say!("similar", similar = similar)));
    lines.push(say!("see_help"));
    lines.join("\n")
}
