//! A change as its tests and its product, and the trees that have one without the other.

use std::collections::{BTreeSet, HashMap, HashSet};

use convene_protocol::{ChangeKind, CommitId, FileChange, FolderError};
use convene_workspace::{Edit, Project, Result};

use crate::{
    report::TestId,
    source::{self, Role, TestCase},
    syntax::mentions,
    test_data,
};

/// A larger file is judged by its name alone.
pub(crate) const MAX_FILE_BYTES: usize = 1 << 20;
/// So are all that come after this much has been read.
const MAX_TOTAL_BYTES: usize = 128 << 20;
const FILES_AT_ONCE: usize = 64;

pub(crate) struct Change {
    pub base: CommitId,
    pub head: CommitId,
    pub files: Vec<File>,
    /// The places of the old and of the new tests, by function.
    places: [HashMap<String, Vec<(usize, usize)>>; 2],
}

pub(crate) struct File {
    pub path: String,
    pub kind: ChangeKind,
    pub role: Role,
    /// Both are empty unless both could be read.
    pub old: String,
    pub new: String,
    pub old_tests: Vec<TestCase>,
    pub new_tests: Vec<TestCase>,
    /// For a product file whose tests or test settings have changed.
    grafts: Option<Grafts>,
}

/// Two mixes of a file's old and new text, each with the tests of one and the code of the other.
struct Grafts {
    with_old_tests: String,
    without_change: String,
}

#[derive(Clone, Copy)]
pub(crate) enum Side {
    Old,
    New,
}

#[derive(Clone, Copy)]
pub(crate) struct Located<'a> {
    pub file: &'a File,
    pub case: &'a TestCase,
}

impl File {
    fn new(
        change: FileChange,
        old: Option<String>,
        new: Option<String>,
        checks: &[String],
        for_tests: &HashSet<String>,
    ) -> Self {
        let FileChange { path, kind, .. } = change;
        let (old, new) = match (kind, old, new) {
            (_, Some(old), Some(new)) => (old, new),
            (ChangeKind::Added, _, Some(new)) => (String::new(), new),
            (ChangeKind::Deleted, Some(old), _) => (old, String::new()),
            _ => Default::default(),
        };
        let earliest = if kind == ChangeKind::Added {
            &new
        } else {
            &old
        };
        let role = match source::role(&path, earliest, checks) {
            Role::Product if for_tests.contains(&path) => Role::Test,
            role => role,
        };
        let grafts = (role == Role::Product).then(|| Grafts {
            with_old_tests: source::graft(&path, &new, &old, checks),
            without_change: source::graft(&path, &old, &new, checks),
        });
        Self {
            grafts: grafts.filter(|it| it.with_old_tests != new || it.without_change != old),
            old_tests: source::tests(&path, &old),
            new_tests: source::tests(&path, &new),
            path,
            kind,
            role,
            old,
            new,
        }
    }

    pub fn changes_tests(&self) -> bool {
        self.role != Role::Product || self.grafts.is_some()
    }

    pub fn changes_product(&self) -> bool {
        let ink = |text: &str| text.split_whitespace().collect::<String>();
        self.role == Role::Product
            && (self.grafts.as_ref()).is_none_or(|it| ink(&it.without_change) != ink(&self.new))
    }

    /// Whether it holds settings by which tests are run, rather than tests.
    pub fn changes_settings(&self) -> bool {
        self.role == Role::Runner || self.grafts.is_some() && self.is_manifest()
    }

    pub fn is_manifest(&self) -> bool {
        self.role == Role::Product && !source::is_program(&self.path)
    }

    /// The text to show as the old one beside `new`, where only its tests matter.
    pub fn with_old_tests(&self) -> &str {
        match &self.grafts {
            Some(grafts) if self.kind != ChangeKind::Deleted => &grafts.with_old_tests,
            _ => &self.old,
        }
    }

    pub fn tests(&self, side: Side) -> &[TestCase] {
        match side {
            Side::Old => &self.old_tests,
            Side::New => &self.new_tests,
        }
    }

    fn is_named_by(&self, checks: &[String]) -> bool {
        let name = self.path.rsplit('/').next().unwrap_or_default();
        let stem = name.split('.').find(|it| !it.is_empty()).unwrap_or(name);
        let is_new_test = self.role == Role::Test && !stem.starts_with("__");
        checks
            .iter()
            .any(|check| check.contains(name) || is_new_test && mentions(check, stem))
    }
}

impl Change {
    pub async fn read(
        project: &Project,
        base: &CommitId,
        head: &CommitId,
        checks: &[String],
    ) -> Result<Self> {
        let (changes, mut room) = (project.changes(base, head).await?, MAX_TOTAL_BYTES);
        let mut versions = Vec::new();
        for chunk in changes.chunks(FILES_AT_ONCE) {
            let paths = || chunk.iter().map(|file| file.path.clone()).collect();
            let limit = MAX_FILE_BYTES.min(room);
            let old = project.texts(base, paths(), limit).await?;
            let new = project.texts(head, paths(), limit).await?;
            room = room.saturating_sub(old.iter().chain(&new).flatten().map(String::len).sum());
            versions.extend(old.into_iter().zip(new));
        }
        let before = test_modules(project, base, &changes).await?;
        let after = test_modules(project, head, &changes).await?;
        let is_for_tests = |file: &&FileChange| {
            (file.kind == ChangeKind::Added || before.contains(&file.path))
                && (file.kind == ChangeKind::Deleted || after.contains(&file.path))
        };
        let for_tests = changes.iter().filter(is_for_tests);
        let mut for_tests: HashSet<_> = for_tests.map(|file| file.path.clone()).collect();
        for_tests.extend(test_data::find(project, [base, head], &changes).await?);
        let checks = checks.to_vec();
        let files = computed(move || {
            let file = |(change, (old, new))| File::new(change, old, new, &checks, &for_tests);
            Vec::from_iter(changes.into_iter().zip(versions).map(file))
        });
        Ok(Self::of(base.clone(), head.clone(), files.await?))
    }

    fn of(base: CommitId, head: CommitId, files: Vec<File>) -> Self {
        let places = [Side::Old, Side::New].map(|side| {
            let mut places = HashMap::<_, Vec<_>>::new();
            for (at, file) in files.iter().enumerate() {
                for (index, case) in file.tests(side).iter().enumerate() {
                    let function = case.function.clone();
                    places.entry(function).or_default().push((at, index));
                }
            }
            places
        });
        Self {
            base,
            head,
            files,
            places,
        }
    }

    pub fn changes_product(&self) -> bool {
        self.files.iter().any(File::changes_product)
    }

    pub fn product(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| file.changes_product())
    }

    pub fn tests(&self, side: Side) -> impl Iterator<Item = Located<'_>> {
        self.files.iter().flat_map(move |file| {
            let cases = file.tests(side).iter();
            cases.map(move |case| Located { file, case })
        })
    }

    pub fn tests_called(&self, side: Side, function: &str) -> impl Iterator<Item = Located<'_>> {
        let places = self.places[side as usize].get(function);
        places.into_iter().flatten().map(move |(file, index)| {
            let file = &self.files[*file];
            let case = &file.tests(side)[*index];
            Located { file, case }
        })
    }

    /// The source of a test that a runner has named, if it is in a changed file.
    pub fn source_of(&self, side: Side, test: &TestId) -> Option<Located<'_>> {
        let is_in_file = |it: &Located| test.file.as_ref().is_none_or(|file| *file == it.file.path);
        let fit = |it: &Located| {
            let folders = it.file.path.split(['/', '.']);
            let around = it.case.within.iter().map(String::as_str).chain(folders);
            around.filter(|name| test.name.contains(name)).count()
        };
        let called = self.tests_called(side, &test.function);
        called.filter(is_in_file).max_by_key(fit)
    }

    /// Whether the change brings this test, under a name that none had before.
    pub fn adds(&self, test: &TestId) -> bool {
        let is_in_new_file =
            |file: &File| file.kind == ChangeKind::Added && test.file.as_ref() == Some(&file.path);
        self.source_of(Side::Old, test).is_none()
            && (self.source_of(Side::New, test).is_some() || self.files.iter().any(is_in_new_file))
    }

    /// Whether a check names a file of tests that the starting point lacks.
    pub fn checks_need_new_tests(&self, checks: &[String]) -> bool {
        let mut added = self.added(Role::Test);
        added.any(|file| file.is_named_by(checks))
    }

    pub fn added(&self, role: Role) -> impl Iterator<Item = &File> {
        let is_added = move |file: &&File| file.kind == ChangeKind::Added && file.role == role;
        self.files.iter().filter(is_added)
    }

    /// The new product with the old tests and their settings. Files of new tests stay if asked.
    pub async fn with_old_tests(
        &self,
        project: &Project,
        checks: &[String],
        keep_new_files: bool,
    ) -> Result<CommitId> {
        let edit = |file: &File| {
            let path = file.path.clone();
            let is_program = source::is_program(&path);
            match (file.role, file.kind, &file.grafts) {
                (Role::Test, ChangeKind::Added, _) if keep_new_files => None,
                (Role::Runner, ChangeKind::Added, _) if file.is_named_by(checks) => None,
                (Role::Test | Role::Runner, ..) => Some(Edit::Take {
                    path,
                    from: self.base.clone(),
                }),
                (Role::Product, ChangeKind::Deleted, _) if is_program => None,
                (Role::Product, _, grafts) => Some(Edit::Write {
                    path,
                    bytes: grafts.as_ref()?.with_old_tests.clone().into_bytes(),
                }),
            }
        };
        let edits = self.files.iter().filter_map(edit).collect();
        project.edit(&self.head, edits).await
    }

    /// The old product with the new tests and their settings.
    pub async fn without_product(&self, project: &Project) -> Result<CommitId> {
        let edit = |file: &File| {
            let path = file.path.clone();
            match &file.grafts {
                Some(grafts) if file.kind == ChangeKind::Modified || !source::is_program(&path) => {
                    let bytes = grafts.without_change.clone().into_bytes();
                    Edit::Write { path, bytes }
                }
                _ => Edit::Take {
                    path,
                    from: self.base.clone(),
                },
            }
        };
        project
            .edit(&self.head, self.product().map(edit).collect())
            .await
    }

    /// A commit of its product with the tests of `other`, which is a change to the same commit.
    pub async fn with_tests_of(
        &self,
        project: &Project,
        other: &Self,
        checks: &[String],
    ) -> Result<CommitId> {
        let edit = |file: &File| {
            let path = file.path.clone();
            let theirs = other
                .files
                .iter()
                .find(|it| it.path == path && it.grafts.is_some());
            let text = match theirs {
                _ if file.new.is_empty() => None,
                Some(theirs) => Some(source::graft(&path, &file.new, &theirs.new, checks)),
                None => file.grafts.as_ref().map(|it| it.with_old_tests.clone()),
            };
            match text {
                Some(text) => Edit::Write {
                    path,
                    bytes: text.into_bytes(),
                },
                None => Edit::Take {
                    path,
                    from: self.head.clone(),
                },
            }
        };
        let tests = other.without_product(project).await?;
        project
            .edit(&tests, self.product().map(edit).collect())
            .await
    }
}

/// The code of `product`, with the tests and runner settings of `tests` in the place of its own.
pub async fn with_tests_of(
    project: &Project,
    product: &CommitId,
    tests: &CommitId,
    checks: &[String],
) -> Result<CommitId> {
    let change = Change::read(project, product, tests, checks).await?;
    change.without_product(project).await
}

/// Those of the changed files that Rust builds only for tests at this commit.
async fn test_modules(
    project: &Project,
    at: &CommitId,
    changes: &[FileChange],
) -> Result<HashSet<String>> {
    let paths = || changes.iter().map(|file| &file.path);
    let declarers = paths().flat_map(|path| source::declarers(path));
    let declarers = Vec::from_iter(BTreeSet::from_iter(declarers.map(|(file, _)| file)));
    let mut declared = HashMap::new();
    for chunk in declarers.chunks(FILES_AT_ONCE) {
        let texts = project.texts(at, chunk.to_vec(), MAX_FILE_BYTES).await?;
        let names = |text: Option<String>| source::test_modules(&text.unwrap_or_default());
        let names = computed(move || Vec::from_iter(texts.into_iter().map(names))).await?;
        declared.extend(chunk.iter().zip(names));
    }
    let is_declared = |(file, name): (String, &str)| {
        (declared.get(&file)).is_some_and(|names| names.iter().any(|it| it == name))
    };
    let found = paths().filter(|path| source::declarers(path).into_iter().any(is_declared));
    Ok(found.cloned().collect())
}

/// Parsing a large change takes too long for an async thread.
pub(crate) async fn computed<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    let joined = tokio::task::spawn_blocking(work).await;
    joined.map_err(|error| match error.try_into_panic() {
        Ok(panic) => std::panic::resume_unwind(panic),
        Err(_) => FolderError::Released,
    })
}
