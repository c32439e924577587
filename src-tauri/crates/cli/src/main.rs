//! The `convene` command: the same engine and data as the window, with no window.

mod access;
mod args;
mod attach;
mod board;
mod eval;
mod exit;
mod folder;
mod follower;
mod interrupt;
mod json;
mod list;
mod notes;
mod progress;
mod questions;
mod report;
mod ship;
mod terminal;
mod transcript;
mod transfer;
mod verify;
mod wording;

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use convene_engine::{Engine, Outgoing, WhichConversation};
use convene_protocol::{
    AppError, FolderError, Need, Notice, Outcome, Remedy, Result, RunId, RunView, Team,
    command::{AgentWait, GetRunView, RunDiscard, RunRemedy, RunTakeEdits},
};

use args::{Action, RunArg, RunFlags, Start, Target};
use exit::Exit;
use follower::RunFollower;
use interrupt::Interrupt;
use transcript::Transcript;
use wording::{say, words};

fn main() -> ExitCode {
    convene_documents::serve_if_child();
    convene_platform::token::launch_if_child();
    let action = match args::parse() {
        Ok(action) => action,
        Err(exit) => return exit.into(),
    };
    // A shell may ask at each of its starts, and that must not need the data folder.
    if let Action::Completions { shell } = action {
        return conclude(terminal::print_bytes(&args::completions(shell)).map(|()| Exit::Success));
    }
    let runtime = tokio::runtime::Runtime::new().expect("a new process can start a few threads");
    let exit = conclude(runtime.block_on(with_engine(action)));
    // Ctrl-C at a question leaves a thread waiting for the answer.
    runtime.shutdown_background();
    exit
}

fn conclude(outcome: Result<Exit>) -> ExitCode {
    let exit = outcome.unwrap_or_else(|error| {
        terminal::note(&words().error(&error));
        Exit::of_error(&error)
    });
    exit.into()
}

async fn with_engine(action: Action) -> Result<Exit> {
    let interrupt = Interrupt::listen();
    let home = convene_engine::home()?;
    convene_engine::start_log(&home)?;
    let engine = Engine::open(&home, convene_translations::words).await?;
    terminal::note_each(engine.notice().map(|it| words().notice(it)));
    let exit = perform(&engine, action, interrupt).await;
    engine.shutdown().await;
    exit
}

async fn perform(engine: &Engine, action: Action, mut interrupt: Interrupt) -> Result<Exit> {
    match action {
        Action::Run { start, flags } => {
            let follower = RunFollower::new(engine, flags, interrupt).leaving_plans();
            let run = begin(engine, start).await?;
            terminal::note_each(report::usual_checks(engine, &run).await?);
            follower.follow(run).await
        }
        Action::Resume {
            which,
            budget,
            excuse,
            pick,
            flags,
        } => {
            let follower = RunFollower::new(engine, flags, interrupt);
            let view = find(engine, which).await?;
            let run = view.id.clone();
            folder::tell(&view);
            engine.reload_team_of(&run).await?;
            if excuse {
                follower::excuse(engine, &view).await?;
            }
            let resumes = budget.is_some() || pick.is_none() && !awaits_user_alone(&view);
            if let Some((task, agent)) = pick {
                let (run, remedy) = (run.clone(), Remedy::Pick { agent });
                engine.run_remedy(RunRemedy { run, task, remedy }).await?;
            }
            if resumes {
                follower::resume(engine, run.clone(), budget).await?;
            }
            follower.follow(run).await
        }
        Action::Show { which, json } => {
            let mut view = find(engine, which).await?;
            let mut transcript = Transcript::default();
            transcript.catch_up(engine, &view).await?;
            let failure = transcript.fail_if_unanswered(&mut view);
            let (answer, findings) = (transcript.answer(&view), transcript.findings(&view));
            let advice = report::advice(engine, &view).await?;
            if json {
                let object = json::run(&view, answer, findings, failure, advice.as_deref());
                terminal::print(&object)?;
            } else {
                let answer = answer.or(failure.map(|error| words().error(error)));
                terminal::print(&report::page(engine, &view, answer, advice.as_deref()).await?)?;
            }
            Ok(Exit::of_run(&view))
        }
        Action::Diff(which) => {
            ship::diff(engine, &with_edits(engine, which, &mut interrupt).await?.id).await
        }
        Action::Branch {
            which,
            name,
            message,
        } => {
            let view = with_edits(engine, which, &mut interrupt).await?;
            ship::branch(engine, view, name, message).await
        }
        Action::Pr(pr) if pr.status => {
            ship::status(engine, &find_shipped(engine, pr.which).await?, pr.json).await
        }
        Action::Pr(pr) if pr.answer => {
            let flags = RunFlags {
                json: pr.json,
                ..RunFlags::default()
            };
            let follower = RunFollower::new(engine, flags, interrupt).leaving_results();
            let run = ship::answer(engine, &find_shipped(engine, pr.which).await?).await?;
            follower.follow(run).await
        }
        Action::Pr(pr) => {
            let view = with_edits(engine, pr.which.clone(), &mut interrupt).await?;
            ship::pull_request(engine, view, pr).await
        }
        Action::Discard(which) => {
            let view = find(engine, which).await?;
            folder::tell(&view);
            engine.run_discard(RunDiscard { run: view.id }).await?;
            terminal::note(&words().notice(&Notice::Discarded));
            Ok(Exit::Success)
        }
        Action::Completions { .. } => Ok(Exit::Success),
        Action::Apply(Target { which, on_branch }) => {
            let view = with_edits(engine, which, &mut interrupt).await?;
            folder::tell(&view);
            folder::apply(engine, &view, on_branch, &mut interrupt).await?;
            folder::tell_applied(&engine.run_view(GetRunView { run: view.id }).await?);
            Ok(Exit::Success)
        }
        Action::Undo {
            target: Target { which, on_branch },
            outside,
        } => {
            let view = find(engine, which).await?;
            folder::tell(&view);
            match outside {
                true => folder::take_back(engine, view.id).await?,
                false => folder::undo(engine, &view, on_branch, &mut interrupt).await?,
            }
            Ok(Exit::Success)
        }
        Action::List { json } => list::list(engine, json).await,
        Action::Allow(args) => access::allow(engine, args).await,
        Action::Notes(args) => notes::notes(engine, args).await,
        Action::Verify(args) => verify::verify(engine, args, interrupt).await,
        Action::Eval(args) => eval::eval(engine, args, interrupt).await,
        Action::Import(import) => transfer::import(engine, import, interrupt).await,
        Action::Export { name } => transfer::export(engine, &name).await,
    }
}

/// Resuming would not help it: the follower asks for a budget or for leave, or ends as things are.
fn awaits_user_alone(view: &RunView) -> bool {
    let has_succeeded = view.tasks.iter().all(|task| task.state.succeeded());
    match view.status.need {
        Some(Need::Budget) => true,
        Some(Need::Permission) => view.status.outcome == Some(Outcome::Incomplete) && has_succeeded,
        _ => false,
    }
}

async fn begin(engine: &Engine, start: Start) -> Result<RunId> {
    let dir = start.dir.as_deref().map(existing_folder).transpose()?;
    let files = start.attach.iter().map(|file| attach::read(file));
    let files = files.collect::<Result<_>>()?;
    let (team, dir) = find_team(engine, &start.team, dir).await?;
    let conversation = match start.r#continue {
        true => WhichConversation::Continue,
        false => WhichConversation::New,
    };
    let outgoing = Outgoing {
        message: start.message,
        files,
    };
    engine
        .team_start(&team.id, outgoing, conversation, dir.as_deref())
        .await
}

/// Finds a team by its file or its name, and gives `dir` or else the folder that its file is for.
async fn find_team(
    engine: &Engine,
    named: &str,
    dir: Option<PathBuf>,
) -> Result<(Team, Option<PathBuf>)> {
    let file = Path::new(named);
    // By its ending, a file that is missing is reported as that, and not as an unknown name.
    if !file.is_file() && !transfer::is_team_file(file) {
        return Ok((engine.team_named(named).await?, dir));
    }
    let default_folder = dir.clone().map_or_else(|| folder_or_here(None), Ok)?;
    let team = engine.team_load(file, &default_folder).await?;
    // A team file says where it works, and a stored team only where it usually does.
    let dir = dir.or(team.settings.folder.as_ref().map(PathBuf::from));
    Ok((team, dir))
}

fn existing_folder(path: &Path) -> Result<PathBuf> {
    let folder = dunce::canonicalize(path).ok().filter(|it| it.is_dir());
    let path = path.display().to_string();
    Ok(folder.ok_or(FolderError::Missing { path })?)
}

/// What `--dir` names, or else the current folder.
fn folder_or_here(dir: Option<&Path>) -> Result<PathBuf> {
    existing_folder(dir.unwrap_or(Path::new(".")))
}

/// The run whose result has what the user has edited in the opened one, once that is proven.
async fn with_edits(engine: &Engine, which: RunArg, interrupt: &mut Interrupt) -> Result<RunView> {
    let view = find(engine, which).await?;
    let request = RunTakeEdits {
        run: view.id.clone(),
        language: wording::language(),
    };
    let Some(run) = engine.run_take_edits(request).await? else {
        return Ok(view);
    };
    terminal::note(&say!("taking_edits", run = run));
    let timeout_ms = None;
    let wait = engine.agent_wait(AgentWait { run, timeout_ms });
    let view = interrupt.unless(wait).await.ok_or(AppError::NotNow)??;
    terminal::note_each(wording::verdict(&view));
    let run = view.id.to_string();
    match view.status.outcome {
        Some(Outcome::Done) => Ok(view),
        _ => Err(AppError::EditsUnproven { run }.into()),
    }
}

async fn find_shipped(engine: &Engine, which: RunArg) -> Result<RunView> {
    match which.run {
        Some(_) => find(engine, which).await,
        None => ship::latest_shipped(engine, find(engine, which).await?).await,
    }
}

async fn find(engine: &Engine, which: RunArg) -> Result<RunView> {
    let run = match which.run {
        Some(run) => run.into(),
        None => engine.latest_run(Path::new(".")).await?,
    };
    engine.run_view(GetRunView { run }).await
}
