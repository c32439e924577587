use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use convene_protocol::{CheckResult, CommitId, RuleFile};
use convene_workspace::{
    CommandKind, Environment, Excerpt, Project, Query, Range, Replacement, ToolError, Worktree,
};
use tempfile::TempDir;

/// Set in a test that runs in a process of its own, to a folder that its parent made.
const CHILD: &str = "CONVENE_TEST_CHILD";

/// A user's folder and a data folder.
pub struct Site {
    pub root: PathBuf,
    pub folder: PathBuf,
    pub home: PathBuf,
    _temp: Option<TempDir>,
}

impl Site {
    /// `script` fills the user's folder.
    pub fn new(script: &str) -> Self {
        Self::within(&env::temp_dir(), script)
    }

    /// Outside `/tmp`, which the sandbox replaces whole.
    pub fn in_sight(script: &str) -> Self {
        Self::within(Path::new(env!("CARGO_TARGET_TMPDIR")), script)
    }

    fn within(parent: &Path, script: &str) -> Self {
        let temp = TempDir::new_in(parent).expect("a temp folder");
        let root = dunce::canonicalize(temp.path()).expect("a real path");
        let site = Self {
            _temp: Some(temp),
            ..Self::at(root)
        };
        fs::create_dir(&site.folder).expect("a new folder");
        site.sh(script);
        site
    }

    fn at(root: PathBuf) -> Self {
        let (folder, home) = (root.join("my 项目"), root.join("app data"));
        Self {
            root,
            folder,
            home,
            _temp: None,
        }
    }

    /// With all that `script` made in a first commit.
    pub fn repository(script: &str) -> Self {
        Self::new(&format!(
            "git init -qb main\n{script}\ngit add -A; git commit -qm first"
        ))
    }

    /// With this folder of it as the project.
    pub fn narrowed(mut self, path: &str) -> Self {
        self.folder.push(path);
        self
    }

    /// The parent's site, if this process is the child of [`Self::child`].
    pub fn of_parent() -> Option<Self> {
        env::var_os(CHILD).map(|root| Self::at(root.into()))
    }

    /// Runs one test again, in a process whose shell has first run `prelude`.
    pub fn child(&self, test: &str, prelude: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", &format!("{prelude}\nexec \"$0\" --exact {test}")]);
        command.arg(env::current_exe().expect("the test binary"));
        command.env(CHILD, &self.root).current_dir(&self.root);
        command
    }

    pub fn passes_as_child(&self, test: &str, prelude: &str) {
        let output = self
            .child(test, prelude)
            .output()
            .expect("the test binary runs");
        let text = String::from_utf8_lossy(&output.stdout);
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(
            text.contains(" 1 passed"),
            "after `{prelude}`:\n{text}{errors}"
        );
    }

    pub fn sh(&self, script: &str) -> String {
        sh(&self.folder, script)
    }

    pub fn read(&self, path: &str) -> String {
        read(&self.folder, path)
    }

    pub async fn open(&self) -> Project {
        Project::open(&self.home, &self.folder)
            .await
            .expect("the project opens")
    }

    pub async fn start(&self) -> (Project, CommitId) {
        let project = self.open().await;
        let base = project.snapshot().await.expect("a snapshot");
        (project, base)
    }

    pub async fn worktree(&self, environment: &Environment) -> (Project, CommitId, Worktree) {
        let (project, base) = self.start().await;
        let tree = project.worktree("run/task", &base, "1", environment).await;
        (project, base, tree.expect("a worktree"))
    }

    /// Everything in the user's folder, with the times at which it last changed.
    pub fn fingerprint(&self) -> BTreeMap<PathBuf, (i64, i64, u64)> {
        let mut found = BTreeMap::new();
        let mut pending = vec![self.folder.clone()];
        while let Some(path) = pending.pop() {
            let metadata = path.symlink_metadata().expect("metadata");
            if metadata.is_dir() {
                let entries = fs::read_dir(&path).expect("a folder");
                pending.extend(entries.map(|entry| entry.expect("an entry").path()));
            }
            #[cfg(unix)]
            let changed = {
                use std::os::unix::fs::MetadataExt;
                (metadata.ctime(), metadata.ctime_nsec())
            };
            #[cfg(windows)]
            let changed = (
                std::os::windows::fs::MetadataExt::last_write_time(&metadata) as i64,
                0,
            );
            found.insert(path, (changed.0, changed.1, metadata.len()));
        }
        found
    }

    /// Names and contents, without times.
    pub fn contents(&self) -> String {
        self.sh("find . -name .git -prune -o -print | sort; find . -name .git -prune -o -type f -exec cksum {} + | sort")
    }
}

pub fn sh(folder: &Path, script: &str) -> String {
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(folder);
    command
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env("LC_ALL", "C");
    for role in ["AUTHOR", "COMMITTER"] {
        command.env(format!("GIT_{role}_NAME"), "User");
        command.env(format!("GIT_{role}_EMAIL"), "user@example.com");
    }
    let output = command.output().expect("a shell");
    let text = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(
        output.status.success(),
        "{script}\n{text}{}",
        String::from_utf8_lossy(&output.stderr)
    );
    text
}

pub fn read(folder: &Path, path: &str) -> String {
    fs::read_to_string(folder.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

pub async fn lease(project: &Project, owner: &str, at: &CommitId, stamp: &str) -> Worktree {
    let environment = Environment::default();
    project
        .worktree(owner, at, stamp, &environment)
        .await
        .expect("a worktree")
}

/// What a task that ran `script` would hand in.
pub async fn edit(project: &Project, base: &CommitId, script: &str) -> CommitId {
    let tree = lease(project, "run/edit", base, "1").await;
    sh(tree.path(), script);
    let commit = tree.commit(base).await.expect("a commit");
    project.release("run/edit").await.expect("a release");
    commit
}

pub async fn changed(project: &Project, from: &CommitId, to: &CommitId) -> Vec<String> {
    let changes = project.changes(from, to).await.expect("changes");
    changes.into_iter().map(|change| change.path).collect()
}

/// The output of a check that must pass.
pub async fn output(tree: &Worktree, command: &str) -> String {
    let result = tree
        .run(command, CommandKind::Check)
        .await
        .expect("the command starts");
    assert!(result.passed(), "{result:#?}");
    result.output
}

/// A check that must fail.
pub async fn failure(tree: &Worktree, command: &str) -> CheckResult {
    let result = tree.run(command, CommandKind::Check).await;
    let result = result.expect("the command starts");
    assert!(!result.passed(), "{result:#?}");
    result
}

#[cfg(target_os = "linux")]
pub fn allowing(allowed: &[convene_protocol::Reach]) -> Environment {
    let (allowed, refused) = (allowed.to_vec(), Vec::new());
    Environment {
        access: convene_protocol::ProjectAccess { allowed, refused },
        ..Environment::default()
    }
}

/// Makes `user`, beside the project, the home folder, and leaves nothing that points elsewhere.
#[cfg(target_os = "linux")]
pub const OWN_HOME: &str = "mkdir -p user; export HOME=$PWD/user
unset SHELL CARGO_HOME XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME GRADLE_USER_HOME GOPATH GOMODCACHE PNPM_HOME
unset ALL_PROXY HTTP_PROXY HTTPS_PROXY NO_PROXY all_proxy http_proxy https_proxy no_proxy
for name in $(env | grep -ioE '^(npm_config|pip)_[a-z_]*'); do unset $name; done";

pub fn anywhere(_: &str) -> Result<(), String> {
    Ok(())
}

/// The limit only keeps a broken test from hanging.
pub async fn eventually(what: &str, condition: impl Fn() -> bool) {
    for _ in 0..6_000 {
        if condition() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("never happened: {what}");
}

pub const NO_SANDBOX: &str = "export CONVENE_SANDBOX=none";

/// Puts first on the PATH a bubblewrap that, like those before 0.11, has no overlays.
pub const OLD_BUBBLEWRAP: &str = r#"mkdir -p old; real=$(command -v bwrap)
printf '#!/bin/sh\ncase "$*" in *--overlay-src*) echo Unknown option >&2; exit 1;; esac\nexec %s "$@"\n' "$real" > old/bwrap
chmod +x old/bwrap; export PATH="$PWD/old:$PATH"; unset SHELL"#;

/// Puts first on the PATH a bubblewrap that fails, as where AppArmor blocks it.
pub const LANDLOCK: &str = r#"mkdir -p broken; printf '#!/bin/sh\nexit 1' > broken/bwrap
chmod +x broken/bwrap; export PATH="$PWD/broken:$PATH"; unset SHELL"#;

/// Runs `body` with the sandbox, with an old one, with Landlock and with none, each in its own process.
/// Windows has one mode.
pub async fn in_every_mode(test: &str, make: impl Fn() -> Site, body: impl AsyncFn(Site)) {
    if let Some(site) = Site::of_parent() {
        return body(site).await;
    }
    let site = make();
    if cfg!(windows) {
        let before = site.fingerprint();
        body(Site::at(site.root.clone())).await;
        return assert_eq!(site.fingerprint(), before);
    }
    let old = cfg!(target_os = "linux").then_some([OLD_BUBBLEWRAP, LANDLOCK]);
    for prelude in ["", NO_SANDBOX]
        .into_iter()
        .chain(old.into_iter().flatten())
    {
        let before = site.fingerprint();
        site.passes_as_child(test, prelude);
        assert_eq!(site.fingerprint(), before, "after `{prelude}`");
        sh(&site.root, "chmod -R u+rwx 'app data'; rm -r 'app data'");
    }
}

/// The file tools, called in their simplest form.
pub trait FileTools {
    async fn read(
        &self,
        path: &str,
        first_line: Option<usize>,
        lines: Option<usize>,
    ) -> Result<String, ToolError>;
    async fn edit(
        &self,
        path: &str,
        old: &str,
        new: &str,
        may_write: &(dyn Fn(&str) -> Result<(), String> + Sync),
    ) -> Result<String, ToolError>;
    async fn find(&self, pattern: &str, path: Option<&str>) -> Result<String, ToolError>;
}

impl FileTools for Worktree {
    /// Without the lines' numbers.
    async fn read(
        &self,
        path: &str,
        first_line: Option<usize>,
        lines: Option<usize>,
    ) -> Result<String, ToolError> {
        let column = None;
        let Excerpt { lines, notes } = self
            .read_file(
                path,
                Range {
                    first_line,
                    lines,
                    column,
                },
            )
            .await?;
        let text = String::from_iter(lines.into_iter().map(|it| it.1));
        let is_apart = notes.is_empty() || text.is_empty() || text.ends_with('\n');
        Ok(text + if is_apart { "" } else { "\n" } + &notes.join("\n"))
    }

    async fn edit(
        &self,
        path: &str,
        old: &str,
        new: &str,
        may_write: &(dyn Fn(&str) -> Result<(), String> + Sync),
    ) -> Result<String, ToolError> {
        let (old, new, all) = (old.into(), new.into(), false);
        (self.edit_file(path, vec![Replacement { old, new, all }], may_write)).await
    }

    async fn find(&self, pattern: &str, path: Option<&str>) -> Result<String, ToolError> {
        let (pattern, path) = (pattern.into(), path.map(Into::into));
        self.search(Query {
            pattern,
            path,
            ..Query::default()
        })
        .await
    }
}

/// With these as the team's own `rule_paths`, beside the usual ones.
pub async fn rules(site: &Site, named: &[String], max_chars: usize) -> Vec<RuleFile> {
    let ((project, base), usual) = (site.start().await, [".cursor/rules".to_owned()]);
    let redactor = Default::default();
    let rules = project.read_rules(&base, (&usual, named), max_chars, &redactor);
    rules.await.expect("the rules are read")
}
