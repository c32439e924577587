//! The user's own repository, where they have one. Everything here only reads it.
//!
//! Embedded git cannot read every format: reftable, SHA-256, a split or sparse index. Only git itself
//! makes those, so it is there to be asked.

use std::{
    collections::BTreeSet,
    env, fs, io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use convene_process::user_env;
use git2::{Config, ObjectType, Oid, Repository};

use crate::{
    disk,
    error::{GitContext, Result},
};

pub(crate) struct Origin {
    repository: Result<Repository>,
    /// The top of its work tree.
    pub root: PathBuf,
    /// Where the project lies beneath `root`; empty if it is all of it.
    pub prefix: String,
}

impl Origin {
    /// The repository whose work tree has its top at `root`.
    pub fn at(root: &Path) -> Option<Self> {
        let git = root.join(".git");
        (git.is_file() || git.join("HEAD").exists()).then(|| Self {
            repository: Repository::open(root).git(),
            root: root.to_owned(),
            prefix: String::new(),
        })
    }

    /// The repository that `folder` is in. One around the data folder has nothing to do with the
    /// projects that Convene keeps there.
    pub fn around(folder: &Path, home: &Path) -> Option<Self> {
        let mut roots = folder.ancestors().take_while(|root| *root != home);
        let origin = roots.find_map(Self::at)?;
        let prefix = disk::slashed(folder.strip_prefix(&origin.root).ok()?);
        Some(Self { prefix, ..origin })
    }

    pub fn repository(&self) -> Result<&Repository> {
        self.repository.as_ref().map_err(Clone::clone)
    }

    pub fn into_repository(self) -> Result<Repository> {
        self.repository
    }

    /// The project's files in the index, from the project's root.
    pub fn tracked(&self) -> BTreeSet<String> {
        let paths = match self.repository().and_then(|it| it.index().git()) {
            Ok(index) => Vec::from_iter(index.iter().map(|entry| entry.path)),
            Err(_) => {
                let listed = self.ask_git(&["ls-files", "-z"]).unwrap_or_default();
                Vec::from_iter(listed.split(|byte| *byte == 0).map(<[u8]>::to_vec))
            }
        };
        let prefix = disk::join(&self.prefix, "");
        let paths = paths.iter().filter_map(|path| str::from_utf8(path).ok());
        let paths = paths.filter_map(|path| path.strip_prefix(&prefix));
        paths
            .filter(|path| !path.is_empty())
            .map(str::to_owned)
            .collect()
    }

    /// The repository's folders above the project, the outermost first, each with the project's path from there.
    pub fn folders_above(&self) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        let prefix = self.prefix.as_str();
        let between = prefix
            .match_indices('/')
            .map(|(at, _)| (&prefix[..at], &prefix[at + 1..]));
        (!prefix.is_empty())
            .then_some(("", prefix))
            .into_iter()
            .chain(between)
    }

    /// The project's folder in a commit, if it has one.
    pub fn project_tree(&self, commit: Oid) -> Result<Option<Oid>> {
        let commit = self.repository()?.find_commit(commit).git()?;
        if self.prefix.is_empty() {
            return Ok(Some(commit.tree_id()));
        }
        let entry = commit.tree().git()?.get_path(self.prefix.as_ref()).ok();
        Ok(entry
            .filter(|it| it.kind() == Some(ObjectType::Tree))
            .map(|it| it.id()))
    }

    /// The name of the branch that it is on, or `HEAD` if it is on none.
    pub fn branch(&self) -> Option<String> {
        let name = match self.repository() {
            Ok(repository) => {
                let head = repository.find_reference("HEAD").ok()?;
                head.symbolic_target_bytes().unwrap_or_default().to_vec()
            }
            Err(_) => self.ask_git(&["branch", "--show-current"])?,
        };
        let name = String::from_utf8_lossy(&name);
        Some(match name.trim() {
            "" => "HEAD".to_owned(),
            name => name.strip_prefix("refs/heads/").unwrap_or(name).to_owned(),
        })
    }

    /// The ignore files that belong to the repository and not to a folder, weakest first.
    pub fn exclude_files(&self) -> Vec<PathBuf> {
        let (shared, config) = match self.repository() {
            Ok(repository) => (repository.commondir().to_owned(), repository.config()),
            Err(_) => {
                let shared = self.shared_folder();
                let config = Config::open(&shared.join("config"));
                (shared, config)
            }
        };
        let personal = config.and_then(|config| config.get_path("core.excludesFile"));
        let personal = (personal.ok()).or_else(ignore::gitignore::gitconfig_excludes_path);
        let shared = shared.join("info/exclude");
        personal.into_iter().chain([shared]).collect()
    }

    /// The folder to which a submodule's or a linked work tree's `.git` leads.
    fn shared_folder(&self) -> PathBuf {
        let follow = |folder: &Path, file: &str, label: &str| {
            let text = fs::read_to_string(folder.join(file)).ok()?;
            Some(folder.join(text.strip_prefix(label)?.trim()))
        };
        let own = follow(&self.root, ".git", "gitdir:").unwrap_or(self.root.join(".git"));
        follow(&own, "commondir", "").unwrap_or(own)
    }

    /// Packs all that `tips` lead to and `known` do not, from `objects` into the new store `target`.
    /// Embedded git would compress it all again, which takes minutes.
    pub fn pack(
        &self,
        tips: &[Oid],
        known: &[Oid],
        objects: &Path,
        target: &Path,
    ) -> io::Result<()> {
        let without = known.iter().map(|known| format!("^{known}\n"));
        let wanted = lines(tips) + &String::from_iter(without);
        self.pack_with(&["--revs", "--missing=allow-any"], &wanted, objects, target)
    }

    /// The same for exactly these objects.
    pub fn pack_only(&self, wanted: &[Oid], objects: &Path, target: &Path) -> io::Result<()> {
        self.pack_with(&[], &lines(wanted), objects, target)
    }

    fn pack_with(
        &self,
        options: &[&str],
        wanted: &str,
        objects: &Path,
        target: &Path,
    ) -> io::Result<()> {
        fs::create_dir_all(target.join("info"))?;
        fs::create_dir_all(target.join("pack"))?;
        fs::write(
            target.join("info/alternates"),
            disk::slashed(objects) + "\n",
        )?;
        let mut git = self.git()?;
        // Git writes its temporary files among its objects, which must not be the user's.
        git.env("GIT_OBJECT_DIRECTORY", target);
        git.args([
            "pack-objects",
            "--quiet",
            "--window=0",
            "--delta-base-offset",
        ]);
        git.args(options).arg(target.join("pack/pack"));
        output_with(&mut git, wanted.as_bytes(), target).map(drop)
    }

    /// These trees, and all that is in them.
    pub fn objects_in(&self, trees: &[Oid], scratch: &Path) -> io::Result<Vec<Oid>> {
        let mut git = self.git()?;
        git.args("rev-list --objects --no-object-names --missing=allow-any --stdin".split(' '));
        let listed = output_with(&mut git, lines(trees).as_bytes(), scratch)?;
        let listed = String::from_utf8_lossy(&listed);
        let ids = listed
            .lines()
            .map(|it| Oid::from_str(it).map_err(io::Error::other));
        ids.collect()
    }

    /// Each version of a file that one of these commits brought, with its path, in their order. Each
    /// is given with its first parent.
    pub fn versions(
        &self,
        commits: &[(Oid, Option<Oid>)],
        scratch: &Path,
    ) -> io::Result<Vec<(Oid, String)>> {
        let line = |(commit, parent): &(Oid, Option<Oid>)| match parent {
            Some(parent) => format!("{commit} {parent}\n"),
            None => format!("{commit}\n"),
        };
        let listed = String::from_iter(commits.iter().map(line));
        let mut git = self.git()?;
        git.args("diff-tree --stdin --root -r -z --no-renames --no-commit-id".split(' '));
        git.args((!self.prefix.is_empty()).then(|| format!("--relative={}/", self.prefix)));
        let changes = output_with(&mut git, listed.as_bytes(), scratch)?;
        let fields = Vec::from_iter(changes.split(|byte| *byte == 0));
        let version = |pair: &[&[u8]]| {
            // Such as `:100644 100644 OLD NEW M`, and then the path.
            let parts = Vec::from_iter(str::from_utf8(pair[0]).ok()?.split(' '));
            let id = parts.get(3).filter(|_| parts[1].starts_with("100"))?;
            Some((
                Oid::from_str(id).ok()?,
                str::from_utf8(pair[1]).ok()?.to_owned(),
            ))
        };
        Ok(fields.chunks_exact(2).filter_map(version).collect())
    }

    fn ask_git(&self, arguments: &[&str]) -> Option<Vec<u8>> {
        let output = self
            .git()
            .and_then(|mut git| output_of(git.args(arguments)));
        let warn = |error: &io::Error| {
            tracing::warn!(%error, root = ?self.root, ?arguments, "git could not read the repository");
        };
        output.inspect_err(warn).ok()
    }

    /// The repository may be someone else's, so the one program that its settings could start here is off.
    fn git(&self) -> io::Result<Command> {
        let found = which::which_in_global("git", user_env::var_os("PATH"));
        let program = found.map_err(io::Error::other)?.next();
        let mut git = Command::new(program.ok_or(io::ErrorKind::NotFound)?);
        for (name, _) in env::vars_os() {
            if name.as_encoded_bytes().starts_with(b"GIT_") {
                git.env_remove(name);
            }
        }
        git.args(["--git-dir=.git", "-c", "core.fsmonitor=false"]);
        // A partial clone would fetch what it lacks, by whatever means its settings name.
        git.env("GIT_ALLOW_PROTOCOL", "none");
        git.current_dir(&self.root).stdin(Stdio::null());
        Ok(git)
    }
}

fn lines(ids: &[Oid]) -> String {
    ids.iter().map(|id| format!("{id}\n")).collect()
}

/// The input goes through a file in `scratch`, so that neither side waits for the other.
fn output_with(command: &mut Command, input: &[u8], scratch: &Path) -> io::Result<Vec<u8>> {
    let file = scratch.join("input");
    fs::create_dir_all(scratch).and_then(|()| fs::write(&file, input))?;
    output_of(command.stdin(fs::File::open(file)?))
}

fn output_of(command: &mut Command) -> io::Result<Vec<u8>> {
    let output = command.output()?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(io::Error::other(String::from_utf8_lossy(&output.stderr))),
    }
}
