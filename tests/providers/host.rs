//! The engine's side of a turn, kept in memory, and turns to take with it.

use std::{
    fs,
    sync::{Mutex, MutexGuard},
    time::Duration,
};

use async_trait::async_trait;
use convene_agent::{Endpoint, Host, Progress, Reply, Runner, Turn};
use convene_builtin::{BuiltIn, BuiltInRunner, Timing};
use convene_protocol::{
    Access, Action, ContextFill, Error, KeySource, LiveState, ModelError, ModelFacts, Permissions,
    Price, Provider, ProviderKind, ProviderSettings, Question, Result, StoredStep, TeamCall, Usage,
};
use convene_tests::Gate;
use convene_translations::words;
use convene_workspace::{Environment, Project, Worktree};
use tempfile::TempDir;
use tokio::{process::Command, sync::Notify};

pub const QUICK: Timing = Timing {
    silence: Duration::from_secs(120),
    backoff: Duration::from_millis(1),
    sample_answer: Duration::ZERO,
};

pub trait TakeTurn {
    /// As an agent with no search service, skills or MCP servers.
    fn take_turn(&self, turn: &Turn, host: &dyn Host) -> impl Future<Output = Result<Reply>>;
}

impl TakeTurn for BuiltIn {
    async fn take_turn(&self, turn: &Turn, host: &dyn Host) -> Result<Reply> {
        let runner = BuiltInRunner::new(self, None, Vec::new());
        runner.take_turn(turn, host).await
    }
}

#[derive(Default)]
pub struct TestHost {
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
pub struct State {
    pub entries: Vec<StoredStep>,
    pub progress: Vec<Progress>,
    pub asked: Vec<(String, Action)>,
    pub questions: Vec<(String, Vec<Question>)>,
    pub answers: Vec<String>,
    pub messages: Vec<String>,
    pub denies: bool,
    /// The user decides when this opens.
    pub deciding: Option<Gate>,
    /// Recording fails beyond this many entries, as if the app had died there.
    pub dies_after: Option<usize>,
    pub budget: Option<u64>,
}

/// Stands for any error of the host's.
pub fn host_error() -> Error {
    let cause = "the host".to_owned();
    ModelError::UnreadableHistory { cause }.into()
}

impl TestHost {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("not poisoned")
    }

    pub async fn take(&self, turn: &Turn) -> Result<Reply> {
        let runtime = BuiltIn::new(words).with_timing(QUICK);
        runtime.take_turn(turn, self).await
    }

    pub async fn text(&self, turn: &Turn) -> String {
        self.take(turn).await.expect("the turn succeeds").text
    }

    pub async fn error(&self, turn: &Turn) -> ModelError {
        match self.take(turn).await {
            Err(Error::Model(error)) => error,
            other => panic!("expected a model's error: {other:?}"),
        }
    }

    pub async fn until(&self, seen: impl Fn(&Progress) -> bool) {
        while !self.state().progress.iter().any(&seen) {
            self.changed.notified().await;
        }
    }

    pub async fn until_retries(&self, count: usize) {
        while self.retries().len() < count {
            self.changed.notified().await;
        }
    }

    pub fn usage(&self) -> Usage {
        let mut total = Usage::default();
        self.state().entries.iter().for_each(|it| total += it.usage);
        total
    }

    /// At the latest answer.
    pub fn context(&self) -> ContextFill {
        let latest = self.state().entries.iter().rev().find_map(|it| it.context);
        latest.expect("an answer")
    }

    /// The text that a watcher has on screen.
    pub fn screen(&self) -> String {
        let show = |screen: String, progress: &Progress| match progress {
            Progress::NewText => String::new(),
            Progress::Text(text) => screen + text,
            _ => screen,
        };
        self.state().progress.iter().fold(String::new(), show)
    }

    /// Each failure that was shown, with when the next attempt was due.
    pub fn retries(&self) -> Vec<(ModelError, u64)> {
        let retry = |progress: &Progress| match progress.clone() {
            Progress::State(LiveState::Retrying {
                error: Error::Model(error),
                at,
            }) => Some((error, at)),
            _ => None,
        };
        self.state().progress.iter().filter_map(retry).collect()
    }
}

#[async_trait]
impl Host for TestHost {
    async fn history(&self) -> Result<Vec<StoredStep>> {
        Ok(self.state().entries.clone())
    }

    async fn record(&self, entry: &StoredStep) -> Result<()> {
        self.record_now(entry)
    }

    fn record_now(&self, entry: &StoredStep) -> Result<()> {
        let mut state = self.state();
        if state.dies_after == Some(state.entries.len()) {
            return Err(host_error());
        }
        state.entries.push(entry.clone());
        Ok(())
    }

    async fn may_call(&self) -> Result<()> {
        let spent = self.usage().total();
        match self.state().budget {
            Some(budget) if spent >= budget => Err(host_error()),
            _ => Ok(()),
        }
    }

    async fn messages(&self, seen: usize) -> Result<Vec<String>> {
        Ok(self.state().messages.iter().skip(seen).cloned().collect())
    }

    async fn permit(&self, call: &str, action: &Action) -> Result<bool> {
        self.state().asked.push((call.to_owned(), action.clone()));
        let deciding = self.state().deciding.clone();
        if let Some(gate) = deciding {
            gate.pass().await;
        }
        Ok(!self.state().denies)
    }

    async fn ask(&self, call: &str, questions: &[Question]) -> Result<Vec<String>> {
        self.state().questions.push((call.into(), questions.into()));
        let deciding = self.state().deciding.clone();
        if let Some(gate) = deciding {
            gate.pass().await;
        }
        Ok(self.state().answers.clone())
    }

    async fn call_team(&self, _: &str, what: TeamCall) -> Result<Result<String, String>> {
        Ok(Err(format!("There is no team to take {what:?}.")))
    }

    async fn read_board(&self, name: &str) -> Result<Result<String, String>> {
        Ok(Err(format!("There is no board with {name}.")))
    }

    async fn throwaway_copy(&self) -> Result<Option<Worktree>> {
        Ok(None)
    }

    fn may_write(&self, path: &str) -> Result<(), String> {
        match path.starts_with("src/legacy/") {
            true => Err(format!("{path} is off limits")),
            false => Ok(()),
        }
    }

    fn progress(&self, progress: Progress) {
        self.state().progress.push(progress);
        self.changed.notify_one();
    }
}

pub fn endpoint(kind: ProviderKind, url: &str) -> Endpoint {
    let settings = ProviderSettings {
        name: "Acme".into(),
        kind,
        base_url: url.into(),
        key: KeySource::None,
        max_parallel: None,
        models: Vec::new(),
    };
    let id = url.into();
    Endpoint {
        provider: Provider { id, settings },
        key: None,
        model: "m".into(),
        tuning: Default::default(),
    }
}

pub fn everything(access: Access) -> Permissions {
    Permissions {
        read: access,
        write: access,
        commands: access,
        web: access,
        questions: access,
    }
}

/// With no worktree, on an OpenAI-compatible server.
pub fn turn(url: &str) -> Turn {
    Turn {
        id: "turn-1".into(),
        session: "session".into(),
        agent: "coder".into(),
        system: "Be brief.".into(),
        brief: "[turn: execute T-1]\nDo it.".into(),
        models: vec![endpoint(ProviderKind::Openai, url)],
        permissions: everything(Access::Allow),
        writing_task: true,
        worktree: None,
        throwaway: Default::default(),
        allowed_hosts: Vec::new(),
        secrets: Vec::new(),
        servers: true,
        teammates: false,
        board: false,
        schema: None,
        images: Vec::new(),
        sees_images: false,
        image_store: None,
        compact: false,
        recap: None,
    }
}

/// With what the user has entered about its first model.
pub fn with_facts(mut turn: Turn, context_tokens: Option<u32>, price: Option<Price>) -> Turn {
    let Endpoint {
        provider, model, ..
    } = &mut turn.models[0];
    let model = model.clone();
    provider.settings.models = vec![ModelFacts {
        model,
        context_tokens,
        price,
    }];
    turn
}

/// A worktree of a new project.
pub struct Desk {
    pub worktree: Worktree,
    _folder: TempDir,
}

impl Desk {
    /// Holds `a.txt` and `b.txt`.
    pub async fn new() -> Self {
        Self::with(&[("a.txt", "alpha\n"), ("b.txt", "beta\n")]).await
    }

    pub async fn with(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().expect("a temporary folder");
        let [home, root] = ["home", "project"].map(|name| folder.path().join(name));
        for (path, content) in files {
            let path = root.join(path);
            fs::create_dir_all(path.parent().expect("it is in a folder")).expect("a new folder");
            fs::write(path, content).expect("a new file");
        }
        let project = Project::open(&home, &root).await.expect("it opens");
        let start = project.snapshot().await.expect("a snapshot");
        let environment = Environment::default();
        let worktree = project.worktree("run/task", &start, "", &environment).await;
        Self {
            worktree: worktree.expect("a worktree"),
            _folder: folder,
        }
    }

    pub fn turn(&self, url: &str) -> Turn {
        Turn {
            worktree: Some(self.worktree.clone()),
            ..turn(url)
        }
    }

    pub fn file(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.worktree.path().join(path)).ok()
    }
}

/// Runs a test in a process of its own, since all tests here share one environment.
pub async fn passes_with(test: &str, environment: impl FnOnce(&mut Command)) {
    let mut process = Command::new(std::env::current_exe().expect("this program's path"));
    // A login shell would bring back the variables that a test removes.
    environment(process.args(["--exact", test]).env_remove("SHELL"));
    let output = process.output().await.expect("it starts");
    let output = String::from_utf8_lossy(&output.stdout);
    assert!(output.contains("ok. 1 passed"), "{output}");
}
