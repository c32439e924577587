//! Running the project's own command on a result, in the sandbox, for the user to look at.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Mutex,
    time::Duration,
};

use convene_flow::Run;
use convene_process::Forward;
use convene_protocol::{
    AppError, ChatId, CommitId, FolderError, Result, Trial, TrialState,
    command::{ChatStopTrial, ChatTrial, RunTrialCommands, RunTry},
};
use convene_workspace::{Environment, Processes, Project, Wait};
use tokio::{sync::watch, task::JoinSet};
use url::Url;

use super::lease::LeaseFile;
use crate::{Engine, data::project_key, driver::RunProject, internal, lock};

const OUTPUT_BYTES: usize = 64_000;
const PAUSE: Duration = Duration::from_millis(400);
const MAX_PAGES: usize = 8;
const LOOPBACK: [&str; 5] = ["localhost", "127.0.0.1", "0.0.0.0", "[::]", "[::1]"];

/// The command that the user has last tried on each conversation's result.
#[derive(Default)]
pub(crate) struct Trials(Mutex<HashMap<ChatId, Started>>);

struct Started {
    head: CommitId,
    trial: watch::Receiver<Trial>,
    /// The command ends when this is dropped.
    task: JoinSet<()>,
}

impl Trials {
    pub async fn stop(&self, chat: &ChatId) {
        let started = lock(&self.0).remove(chat);
        if let Some(mut started) = started {
            started.task.shutdown().await;
        }
    }

    pub async fn stop_all(&self) {
        let all = std::mem::take(&mut *lock(&self.0));
        for mut started in all.into_values() {
            started.task.shutdown().await;
        }
    }
}

impl Engine {
    pub async fn run_trial_commands(&self, request: RunTrialCommands) -> Result<Vec<String>> {
        let driver = self.runs.driver(&request.run)?;
        let result = driver.standing_result()?;
        let project = RunProject::open(&driver).await?.project;
        let last = self.store().trial_command(&project_key(project.folder()))?;
        let mut commands = project.start_commands(&result.head).await?;
        commands.retain(|it| Some(it) != last.as_ref());
        Ok(last.into_iter().chain(commands).collect())
    }

    pub async fn run_try(&self, RunTry { run, command }: RunTry) -> Result<()> {
        let (driver, command) = (self.runs.driver(&run)?, command.trim().to_owned());
        if command.is_empty() {
            return Err(AppError::NoCommand.into());
        }
        let (chat, head) = (driver.chat.clone(), driver.standing_result()?.head);
        let run = RunProject::open(&driver).await?;
        run.require_no_edits().await?;
        let (environment, project) = (run.environment()?, run.project);
        let mut remembered = command.clone();
        convene_process::user_env::load().await;
        self.keys.secrets()?.redact(&mut remembered);
        if remembered == command {
            self.store()
                .save_trial_command(&project_key(project.folder()), &command)?;
        }
        self.trials.stop(&chat).await;
        let lease = LeaseFile::take(&self.data.home, &project).await?;
        let (shown, trial) = watch::channel(Trial {
            command,
            output: String::new(),
            pages: Vec::new(),
            state: TrialState::Running,
            outdated: false,
        });
        let (mut task, at) = (JoinSet::new(), head.clone());
        task.spawn(async move {
            let state = serve(&project, &lease, &at, &environment, &shown).await;
            let state = state.unwrap_or_else(|error| TrialState::Failed { error });
            shown.send_modify(|it| (it.state, it.pages) = (state, Vec::new()));
        });
        lock(&self.trials.0).insert(chat, Started { head, trial, task });
        Ok(())
    }

    pub async fn chat_trial(&self, ChatTrial { chat }: ChatTrial) -> Result<Option<Trial>> {
        let latest = self.runs.latest_in(&chat)?;
        let latest = latest.map(|it| it.read(Run::standing_result)).transpose()?;
        let shown = |it: &Started| Trial {
            outdated: matches!(&latest, Some(Ok(result)) if result.head != it.head),
            ..it.trial.borrow().clone()
        };
        Ok(lock(&self.trials.0).get(&chat).map(shown))
    }

    pub async fn chat_stop_trial(&self, ChatStopTrial { chat }: ChatStopTrial) -> Result<()> {
        self.trials.stop(&chat).await;
        Ok(())
    }
}

/// Runs the command, and shows its state until it ends.
async fn serve(
    project: &Project,
    lease: &LeaseFile,
    at: &CommitId,
    environment: &Environment,
    shown: &watch::Sender<Trial>,
) -> Result<TrialState> {
    let (processes, command) = (Processes::default(), shown.borrow().command.clone());
    let owner = format!("{}/trial", lease.owner());
    let copy = project.worktree(&owner, at, lease.owner(), environment);
    let copy = copy.await?.with_processes(&processes);
    let setting_up = |output| shown.send_modify(|it| it.output = output);
    let starting = copy.start_background(&command, PAUSE, &setting_up);
    let mut printed = starting.await?.map_err(internal)?;
    let (mut output, mut named) = (String::new(), BTreeMap::new());
    let mut forwards = BTreeMap::<u16, Forward>::new();
    let cannot_run = |error: std::io::Error| FolderError::CannotRun {
        command: command.clone(),
        cause: error.to_string(),
    };
    loop {
        for page in pages_in(&printed.output).take(MAX_PAGES.saturating_sub(named.len())) {
            let port = page.port_or_known_default().unwrap_or_default();
            named.entry(port).or_insert(page);
        }
        output += &printed.output;
        output.drain(..output.ceil_char_boundary(output.len().saturating_sub(OUTPUT_BYTES)));
        let mut pages = Vec::from_iter(named.iter().map(|(port, page)| address(*port, Some(page))));
        if let Some(network) = processes.own_network().await {
            let mut ports = Vec::from_iter(network.ports());
            ports.sort_by_key(|port| !named.contains_key(port));
            pages.clear();
            for port in ports.into_iter().take(MAX_PAGES) {
                let forward = match forwards.remove(&port) {
                    Some(forward) => forward,
                    None => network.forward(port).await.map_err(cannot_run)?,
                };
                pages.push(address(forward.port, named.get(&port)));
                forwards.insert(port, forward);
            }
        }
        shown.send_modify(|it| (it.output, it.pages) = (output.clone(), pages));
        if let Some(exit) = printed.exit {
            let unreached = printed.unreached;
            return Ok(TrialState::Ended { exit, unreached });
        }
        let reading = copy.read_background(printed.number, Wait::ForEnd(PAUSE), &drop);
        printed = reading.await?.map_err(internal)?;
    }
}

/// The addresses on this machine that a server has printed.
fn pages_in(output: &str) -> impl Iterator<Item = Url> {
    let words = output.split(|c: char| !c.is_ascii_graphic() || "()<>\"'".contains(c));
    let urls = words.filter_map(|word| {
        Url::parse(word[word.find("http")?..].trim_end_matches(['.', ','])).ok()
    });
    urls.filter(|url| {
        matches!(url.scheme(), "http" | "https")
            && url.host_str().is_some_and(|it| LOOPBACK.contains(&it))
    })
}

fn address(port: u16, named: Option<&Url>) -> String {
    let (scheme, rest) = named.map_or(("http", "/"), |it| {
        (it.scheme(), &it[url::Position::BeforePath..])
    });
    format!("{scheme}://localhost:{port}{rest}")
}
