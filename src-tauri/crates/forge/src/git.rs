//! The user's own git, in their repository, with their credentials and hooks.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use convene_protocol::ForgeError;

use crate::{
    Repository, Result,
    program::{self, ProgramOutput},
};

/// A hook may run the project's tests.
const LIMIT: Duration = Duration::from_mins(15);
const SUBJECTS: &str = "--max-count=50";
/// More would not fit on a command line.
const MAX_PATHS: usize = 50;
const SIGN_IN: [&str; 8] = [
    "authentication failed",
    "could not read username",
    "could not read password",
    "permission denied (",
    "access denied",
    "returned error: 401",
    "returned error: 403",
    "host key verification failed",
];

#[derive(Clone)]
pub struct Git(PathBuf);

impl Git {
    pub fn at(folder: &Path) -> Self {
        Self(folder.to_owned())
    }

    /// The one that git would push to comes first.
    pub async fn remotes(&self) -> Result<Vec<String>> {
        let mut remotes = self.lines(&["remote"]).await?;
        let usual = self.ask(&["config", "remote.pushDefault"]).await?;
        remotes.sort_by_key(|it| (Some(it) != usual.as_ref(), it != "origin"));
        Ok(remotes)
    }

    /// A remote's repository, by its address as it is written unless that is an abbreviation. `None` for one on the
    /// disk.
    pub async fn repository(&self, remote: &str) -> Result<Option<Repository>> {
        let written = self
            .ask(&["config", &format!("remote.{remote}.url")])
            .await?;
        let written = written.as_deref().and_then(Repository::of_remote);
        if written.as_ref().is_some_and(|it| it.host.contains('.')) {
            return Ok(written);
        }
        let whole = self.ask(&["remote", "get-url", "--", remote]).await?;
        Ok(whole.as_deref().and_then(Repository::of_remote))
    }

    /// The names of all branches, here and on the remotes, and all tags.
    pub async fn names(&self) -> Result<Vec<String>> {
        self.lines(&[
            "for-each-ref",
            "--format=%(refname:lstrip=2)",
            "refs/heads",
            "refs/remotes",
            "refs/tags",
        ])
        .await
    }

    pub async fn commit_of(&self, revision: &str) -> Result<Option<String>> {
        self.ask(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ])
        .await
    }

    /// The name of the branch that work is merged into, on `remote` or with none, here.
    pub async fn default_branch(&self, remote: Option<&str>) -> Result<Option<String>> {
        let folder = remote.map_or("refs/heads/".to_owned(), |remote| {
            format!("refs/remotes/{remote}/")
        });
        if let Some(target) = self
            .ask(&["symbolic-ref", "--quiet", &format!("{folder}HEAD")])
            .await?
        {
            return Ok(target.strip_prefix(&folder).map(str::to_owned));
        }
        for name in ["main", "master", "trunk", "develop"] {
            if self.commit_of(&format!("{folder}{name}")).await?.is_some() {
                return Ok(Some(name.to_owned()));
            }
        }
        Ok(None)
    }

    /// How many commits a range has, if both its ends are known here.
    pub async fn count(&self, range: &str) -> Result<Option<u32>> {
        let counted = self
            .ask(&["rev-list", "--count", "--end-of-options", range])
            .await?;
        Ok(counted.and_then(|it| it.parse().ok()))
    }

    /// What the branch at `tip` was just before `merged` was merged into it. `None` where no merge commit did that.
    pub async fn before_merging(&self, merged: &str, tip: &str) -> Result<Option<String>> {
        let merges = self
            .lines(&[
                "rev-list",
                "--ancestry-path",
                "--merges",
                "--parents",
                &format!("{merged}..{tip}"),
            ])
            .await?;
        let parents = |line: &String| match Vec::from_iter(line.split(' '))[..] {
            [_, first, second] if second == merged => Some(first.to_owned()),
            _ => None,
        };
        Ok(merges.iter().find_map(parents))
    }

    /// The subjects of the latest commits that touch these paths, or with none, of all.
    pub async fn subjects(&self, paths: &[String]) -> Result<Vec<String>> {
        let mut arguments = vec![
            "--literal-pathspecs",
            "log",
            "--no-merges",
            "--no-show-signature",
            "--format=%s",
            SUBJECTS,
            "--",
        ];
        arguments.extend(paths.iter().take(MAX_PATHS).map(String::as_str));
        self.lines(&arguments).await
    }

    pub async fn is_ancestor(&self, commit: &str, of: &str) -> Result<bool> {
        Ok(self
            .run(&["merge-base", "--is-ancestor", commit, of])
            .await?
            .has_succeeded())
    }

    pub async fn message_of(&self, commit: &str) -> Result<Option<String>> {
        self.ask(&[
            "log",
            "--max-count=1",
            "--no-show-signature",
            "--format=%B",
            commit,
            "--",
        ])
        .await
    }

    /// The commit with this message, and with the user's signature where their git signs commits.
    pub async fn finished(&self, commit: String, message: &str) -> Result<String> {
        let signs = self
            .ask(&["config", "--bool", "commit.gpgSign"])
            .await?
            .as_deref()
            == Some("true");
        if !signs && self.message_of(&commit).await?.as_deref() == Some(message) {
            return Ok(commit);
        }
        let tree = format!("{commit}^{{tree}}");
        let parent = self.commit_of(&format!("{commit}^")).await?;
        let mut arguments = vec!["commit-tree", &tree, "-m", message];
        arguments.extend(signs.then_some("-S"));
        arguments.extend(parent.iter().flat_map(|parent| ["-p", parent]));
        let ran = self.run(&arguments).await?;
        let cause = ran.cause();
        ran.answer().ok_or(ForgeError::Failed {
            program: "git".to_owned(),
            cause,
        })
    }

    pub async fn fetch_branch(&self, remote: &str, branch: &str) -> Result<Option<String>> {
        self.fetch(remote, &format!("refs/heads/{branch}")).await
    }

    /// The commit that a remote has under the full name `reference`. It is fetched, and no name here moves.
    pub async fn fetch(&self, remote: &str, reference: &str) -> Result<Option<String>> {
        let listed = self
            .reach(remote, &["ls-remote", "--", remote, reference])
            .await?;
        let mut lines = listed.lines().filter_map(|line| line.split_once('\t'));
        let Some((commit, _)) = lines.find(|(_, name)| *name == reference) else {
            return Ok(None);
        };
        if self.commit_of(commit).await?.is_none() {
            let options = [
                "fetch",
                "--no-tags",
                "--no-write-fetch-head",
                "--no-recurse-submodules",
                "--refmap=",
            ];
            self.reach(remote, &[&options[..], &["--", remote, reference]].concat())
                .await?;
        }
        Ok(Some(commit.to_owned()))
    }

    /// Pushes only this commit to this branch, and never by force.
    pub async fn push(&self, remote: &str, commit: &str, branch: &str) -> Result<()> {
        let wanted = format!("{commit}:refs/heads/{branch}");
        match self
            .reach(remote, &["push", "--no-follow-tags", "--", remote, &wanted])
            .await
        {
            Err(ForgeError::Failed { cause, .. }) => Err(ForgeError::Rejected {
                remote: remote.to_owned(),
                cause,
            }),
            pushed => pushed.map(drop),
        }
    }

    async fn reach(&self, remote: &str, arguments: &[&str]) -> Result<String> {
        let mut ran = self.run(arguments).await?;
        if ran.has_succeeded() {
            return Ok(ran.output);
        }
        // A hook of the user's may say why on either stream.
        let is_refusal = ran.errors.contains("failed to push some refs");
        ran.errors.insert_str(0, &ran.output);
        let (remote, cause) = (remote.to_owned(), ran.cause());
        let wants_sign_in = SIGN_IN
            .iter()
            .any(|sign| cause.to_lowercase().contains(sign));
        Err(match () {
            () if wants_sign_in && !is_refusal => ForgeError::GitSignIn { remote, cause },
            () if ran.is_unreachable() && !is_refusal => ForgeError::Unreachable {
                host: remote,
                cause,
            },
            () => ForgeError::Failed {
                program: "git".to_owned(),
                cause,
            },
        })
    }

    /// `None` where git says no, as it does for what is not set or not there.
    async fn ask(&self, arguments: &[&str]) -> Result<Option<String>> {
        Ok(self.run(arguments).await?.answer())
    }

    async fn lines(&self, arguments: &[&str]) -> Result<Vec<String>> {
        Ok(self
            .ask(arguments)
            .await?
            .unwrap_or_default()
            .lines()
            .map(str::to_owned)
            .collect())
    }

    async fn run(&self, arguments: &[&str]) -> Result<ProgramOutput> {
        program::run("git", arguments, &self.0, LIMIT)
            .await?
            .ok_or(ForgeError::NoGit)
    }
}
