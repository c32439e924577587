use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
    time::Duration,
};

use convene_proof::{
    executor::{CheckExecutor, Trial},
    report::Outcome,
};
use convene_protocol::CommitId;
use convene_workspace::{CommandKind, Edit, Environment, Project};
use tempfile::TempDir;

use crate::runners;

/// Set in a test that runs in a process of its own.
const CHILD: &str = "CONVENE_TEST_CHILD";
/// It only keeps a broken test from hanging.
pub const LIMIT: Duration = Duration::from_mins(10);

/// Paths with their text. A file that begins with `#!` can be run.
pub type Files<'a> = &'a [(&'a str, &'a str)];

/// A user's folder, its first snapshot and an executor for it.
pub struct Fixture {
    pub folder: PathBuf,
    pub executor: CheckExecutor,
    pub base: CommitId,
    _temp: TempDir,
}

impl Fixture {
    pub async fn new(files: Files<'_>) -> Self {
        let temp = TempDir::new().expect("a temp folder");
        let root = dunce::canonicalize(temp.path()).expect("a real path");
        let folder = root.join("my 项目");
        fs::create_dir(&folder).expect("a new folder");
        write(&folder, files);
        let project = Project::open(&root.join("app data"), &folder).await;
        let project = project.expect("the project opens");
        Self {
            folder,
            base: project.snapshot().await.expect("a snapshot"),
            executor: CheckExecutor {
                project,
                owner: "run/lab".into(),
                environment: Environment::default(),
            },
            _temp: temp,
        }
    }

    /// With Jest, Vitest and Mocha among its dependencies.
    pub async fn with_node_modules(files: Files<'_>) -> Self {
        let fixture = Self::new(files).await;
        runners::install_node_modules(&fixture.folder);
        fixture
    }

    /// The first snapshot with these files written.
    pub async fn with(&self, files: Files<'_>) -> CommitId {
        let edit = |(path, text): &(&str, &str)| Edit::Write {
            path: (*path).to_owned(),
            bytes: text.as_bytes().to_vec(),
        };
        let edits = files.iter().map(edit).collect();
        let commit = self.executor.project.edit(&self.base, edits).await;
        commit.expect("a commit")
    }

    pub async fn run_all(&self, at: &CommitId, commands: &[&str]) -> Vec<Trial> {
        let commands = Vec::from_iter(commands.iter().map(|it| (*it).to_owned()));
        let trials = self
            .executor
            .run(at, &commands, CommandKind::Check, LIMIT)
            .await;
        trials.expect("the checks start")
    }

    pub async fn run_at(&self, at: &CommitId, command: &str) -> Trial {
        self.run_all(at, &[command]).await.remove(0)
    }

    pub async fn run(&self, command: &str) -> Trial {
        self.run_at(&self.base, command).await
    }

    pub async fn run_with(&self, files: Files<'_>, command: &str) -> Trial {
        self.run_at(&self.with(files).await, command).await
    }
}

pub fn write(folder: &Path, files: Files) {
    for (path, text) in files {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().expect("a folder")).expect("a new folder");
        fs::write(&path, text).expect("a new file");
        #[cfg(unix)]
        if text.starts_with("#!") {
            use std::os::unix::fs::PermissionsExt;
            fs::set_permissions(path, fs::Permissions::from_mode(0o755)).expect("a new mode");
        }
    }
}

/// Runs `body` in a process in which checks find pytest, go and cargo.
pub async fn with_runners(body: impl AsyncFnOnce()) {
    in_children(&[""], body).await;
}

/// The same twice: in the sandbox, and without one.
pub async fn with_and_without_sandbox(body: impl AsyncFnOnce()) {
    in_children(&["", "none"], body).await;
}

async fn in_children(sandboxes: &[&str], body: impl AsyncFnOnce()) {
    if env::var_os(CHILD).is_some() || cfg!(windows) {
        return body().await;
    }
    // The harness names each test's thread after it.
    let test = thread::current().name().expect("a name").to_owned();
    for sandbox in sandboxes {
        let mut command = Command::new(env::current_exe().expect("the test binary"));
        (command.args(["--exact", &test, "--include-ignored"]))
            .envs(runners::variables())
            .envs([(CHILD, "1"), ("CONVENE_SANDBOX", sandbox)])
            .env_remove("SHELL");
        let output = command.output().expect("the test binary runs");
        let text = String::from_utf8_lossy(&output.stdout);
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.success() && text.contains(" 1 passed"),
            "with CONVENE_SANDBOX={sandbox}:\n{text}{errors}"
        );
    }
}

/// Each test of `expected` is its name after `+` if it passed, `-` if it failed or `~` if it was
/// skipped. A last `!` stands for `load_failed`.
#[track_caller]
pub fn assert_tests(trial: &Trial, expected: &[&str]) {
    let (command, output) = (&trial.result.command, &trial.result.output);
    let Some(report) = &trial.report else {
        panic!(
            "`{command}` has no report ({:?}):\n{output}",
            trial.result.tests
        );
    };
    let sign = |outcome: &Outcome| match outcome {
        Outcome::Passed => '+',
        Outcome::Failed => '-',
        Outcome::Skipped => '~',
    };
    let tests = report.tests.iter();
    let mut found = Vec::from_iter(tests.map(|(id, it)| format!("{}{id}", sign(it))));
    found.extend(report.load_failed.then(|| "!".to_owned()));
    assert_eq!(found, expected, "`{command}`:\n{output}");
}

/// The function and the file of the test of this name.
#[track_caller]
pub fn source_of<'a>(trial: &'a Trial, name: &str) -> (&'a str, Option<&'a str>) {
    let mut tests = trial.report.iter().flat_map(|report| report.tests.keys());
    let test = tests.find(|test| test.name == name).expect("such a test");
    (&test.function, test.file.as_deref())
}
