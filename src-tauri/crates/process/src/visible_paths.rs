//! What a sandbox shows of the user's files: the system, and of the home folder only what is listed.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsStr,
    fs,
    path::{Component, Path, PathBuf},
};

use convene_protocol::Reach;

use crate::{Settings, is_program, places, toolchains};

/// Commands get their own of each. The session's sockets live here.
const PRIVATE: [&str; 4] = ["/run", "/tmp", "/var/tmp", "/dev"];
/// The folders at the root that are the system's. All others hold somebody's data, and are hidden like the home folder.
const SYSTEM: [&str; 15] = [
    "bin", "etc", "gnu", "lib", "lib32", "lib64", "libx32", "nix", "opt", "proc", "sbin", "snap",
    "sys", "usr", "var",
];
/// Other people's homes, and disks such as those of Windows beside WSL. None is shown or offered whole.
const SHARED: [&str; 6] = ["/home", "/media", "/mnt", "/opt", "/root", "/srv"];
/// These hold data too, although they lie within the system.
const DATA_IN_SYSTEM: [&str; 4] = ["/var/backups", "/var/mail", "/var/spool", "/var/www"];
/// These hold the system's files, but where the project is in one, others are likely to be there too.
const BESIDE_PROJECT: [&str; 4] = ["/opt", "/usr/local/src", "/usr/src", "/var/lib"];
/// These hold much besides tools, so none is shown or offered whole.
const CROWDED: [&str; 5] = ["", ".config", ".local", ".local/share", ".local/state"];
/// As many as Linux follows.
const MAX_LINKS: usize = 40;
/// The most paths of a command's output that are looked at, and that are offered.
const MAX_MENTIONS: usize = 200;
const MAX_OFFERED: usize = 3;

/// All paths are real ones.
pub struct VisiblePaths {
    project: PathBuf,
    data: PathBuf,
    home: Option<PathBuf>,
    /// The folders of data that are hidden besides the home folder.
    pub storage: Vec<PathBuf>,
    /// Read-only, within those, the home folder and the private ones. None lies in another.
    pub shown: Vec<PathBuf>,
    /// The links that lead to those and would be hidden, each with its target.
    pub links: BTreeMap<PathBuf, PathBuf>,
    /// These would be in sight, and must not be. None lies in another.
    pub hidden: Vec<PathBuf>,
    /// These are shown without their secrets.
    pub settings: Vec<Settings>,
}

/// What a sandbox shows besides toolchains and caches.
#[derive(Default)]
pub struct Shown {
    /// At the user's word, even if they are credentials.
    pub allowed: Vec<PathBuf>,
    /// Each comes with the package that it is part of.
    pub programs: Vec<PathBuf>,
    /// Such as the repository that the project is part of.
    pub others: Vec<PathBuf>,
}

impl VisiblePaths {
    /// `secrets` are hidden like the usual credentials.
    pub fn new(
        (project, data): (&Path, &Path),
        search_path: &OsStr,
        Shown {
            allowed,
            programs,
            others,
        }: &Shown,
        secrets: impl IntoIterator<Item = PathBuf>,
    ) -> Self {
        let named_home = std::env::home_dir();
        let home = named_home
            .as_ref()
            .and_then(|it| dunce::canonicalize(it).ok());
        let mut visible = Self {
            project: project.to_owned(),
            data: data.to_owned(),
            home: home.filter(|it| it.parent().is_some()),
            storage: storage(project),
            shown: Vec::new(),
            links: BTreeMap::new(),
            hidden: Vec::new(),
            settings: Settings::all()
                .into_iter()
                .chain(Settings::above(project))
                .collect(),
        };
        let mut named = toolchains::find(search_path, project);
        named.extend(visible.settings.iter().flat_map(Settings::certificates));
        named.extend(others.iter().cloned());
        named.extend(programs.iter().flat_map(|it| visible.needed_by(it)));
        // It may be a link to the name server's folder in `/run`.
        named.push("/etc/resolv.conf".into());
        let granted = Vec::from_iter(allowed.iter().filter_map(|it| dunce::canonicalize(it).ok()));
        let mut shown = Vec::from_iter(named.iter().filter_map(|it| dunce::canonicalize(it).ok()));
        shown.retain(|path| !visible.is_crowded(path) && !path.starts_with(data));
        shown.extend(granted.iter().cloned());
        shown.retain(|path| {
            visible.is_covered(path)
                && !path.starts_with(project)
                && !path.starts_with("/dev")
                && !PRIVATE.iter().any(|it| path == Path::new(it))
        });
        visible.shown = outermost(shown);

        visible
            .settings
            .retain(|it| !granted.contains(&it.real) && !it.real.starts_with(project));
        let settings = visible.settings.iter().map(|it| &it.named);
        let ways = named
            .iter()
            .chain(allowed)
            .chain(settings)
            .chain(&named_home);
        let links = BTreeMap::from_iter(ways.flat_map(|path| links_to(path)));
        let is_lost = |link: &Path| {
            (visible.is_users(link) && !Self::is_private(link) || link.starts_with("/tmp"))
                && !visible.would_show(link)
                && !link.starts_with(project)
        };
        visible.links = links.into_iter().filter(|it| is_lost(&it.0)).collect();

        let mut hidden = Vec::from_iter(places::credentials().into_iter().chain(secrets));
        hidden.retain(|path| !granted.contains(path));
        hidden.push(data.to_owned());
        hidden.retain(|path| visible.would_show(path) && !path.starts_with(project));
        visible.hidden = outermost(hidden);
        visible
    }

    /// The home folder, unless something else takes its place already.
    pub fn veil(&self) -> Option<&Path> {
        let home = self.home.as_deref();
        home.filter(|it| !Self::is_private(it) && !it.starts_with(&self.project))
    }

    /// The places of which it shows only what is listed.
    pub fn covered(&self) -> impl Iterator<Item = PathBuf> {
        PRIVATE
            .iter()
            .map(PathBuf::from)
            .chain(self.home.clone())
            .chain(self.storage.clone())
    }

    /// Whether a command has a folder of its own in this place.
    pub fn is_private(path: &Path) -> bool {
        PRIVATE.iter().any(|private| path.starts_with(private))
    }

    /// What a failed command's output says that it looked for, and that the user has but it could not see.
    pub fn missed_in(&self, output: &str) -> Vec<Reach> {
        let roots = Vec::from_iter(
            self.home
                .iter()
                .chain(&self.storage)
                .map(|it| format!("{}/", it.display())),
        );
        let never = [
            places::credentials(),
            places::start_up_files(),
            vec![self.data.clone()],
        ]
        .concat();
        let mentioned = mentions(output, &roots, &self.project).into_iter();
        let mentioned = mentioned.chain(linked_mentions(output, &self.project));
        let missed = mentioned.filter(|path| {
            let is_settings = self.settings.iter().any(|it| it.real == *path);
            let is_seen = self.would_show(path)
                || path.starts_with(&self.project)
                || self.project.starts_with(path);
            self.is_users(path)
                && !is_seen
                && !is_settings
                && !never.iter().any(|it| path.starts_with(it))
        });
        let mut offered = outermost(
            missed
                .map(|it| self.whole(it))
                .filter(|it| !self.is_crowded(it))
                .collect(),
        );
        let settings = self.settings.iter().filter(|it| it.is_missed_in(output));
        offered.extend(settings.map(|it| it.real.clone()));
        let offered = offered.iter().filter_map(|it| Reach::of_path(it.to_str()?));
        offered.take(MAX_OFFERED).collect()
    }

    /// The settings that a failed command's output names, where those with secrets cannot be read at all.
    pub fn unreadable_in(&self, output: &str) -> Vec<Reach> {
        let is_named = |it: &&Settings| output.contains(&*it.named.to_string_lossy());
        let named = self.settings.iter().filter(is_named);
        let withheld = named.filter(|it| it.has_secrets());
        withheld
            .filter_map(|it| Reach::of_path(it.real.to_str()?))
            .collect()
    }

    /// A program or script, with what it is likely to load.
    fn needed_by(&self, program: &Path) -> Vec<PathBuf> {
        let mut paths = vec![program.to_owned()];
        let files = [Ok(program.to_owned()), dunce::canonicalize(program)];
        for folder in files.iter().flatten().filter_map(|it| it.parent()) {
            paths.extend(toolchains::installation(folder));
            if self.is_covered(folder) {
                // A wrapper often starts a program that is linked beside it.
                paths.extend(toolchains::links_in(folder).filter(|it| is_program(it)));
            }
            let package = self.whole(folder.to_owned());
            // A script that lies in `~/Downloads` or `~/.claude` needs nothing else of that folder.
            if package.parent() != self.home.as_deref() || is_package(&package) {
                paths.push(package);
            }
        }
        paths
    }

    /// The package or checkout that a path is part of, so that one question covers it.
    fn whole(&self, path: PathBuf) -> PathBuf {
        let above = path
            .ancestors()
            .take_while(|it| !self.is_crowded(it) && !self.project.starts_with(it));
        let marked = above.filter(|it| is_package(it));
        marked.last().unwrap_or(&path).to_owned()
    }

    fn is_covered(&self, path: &Path) -> bool {
        Self::is_private(path) || self.is_users(path)
    }

    fn is_users(&self, path: &Path) -> bool {
        self.home
            .iter()
            .chain(&self.storage)
            .any(|it| path.starts_with(it))
    }

    fn is_crowded(&self, path: &Path) -> bool {
        let is_in = |home: &PathBuf| CROWDED.iter().any(|it| home.join(it).starts_with(path));
        let mut shared = SHARED.iter().flat_map(dunce::canonicalize);
        self.home.as_ref().is_some_and(is_in) || shared.any(|it| it == path)
    }

    fn would_show(&self, path: &Path) -> bool {
        !self.is_covered(path) || self.shown.iter().any(|it| path.starts_with(it))
    }
}

/// The real folders that hold somebody's data, and are hidden like the home folder.
fn storage(project: &Path) -> Vec<PathBuf> {
    let system = SYSTEM.map(|name| Path::new("/").join(name));
    // `/home` may be a link into `/var`, which has data beside the system's own.
    let is_system = |path: &Path| {
        let mut system = system.iter();
        system.any(|it| it.starts_with(path) || path.starts_with(it) && !it.ends_with("var"))
    };
    let entries = fs::read_dir("/").into_iter().flatten().flatten();
    let others = entries.filter(|it| !system.contains(&it.path()));
    let mut real = Vec::from_iter(others.flat_map(|it| dunce::canonicalize(it.path())));
    real.retain(|path| !is_system(path));
    real.extend(DATA_IN_SYSTEM.iter().flat_map(dunce::canonicalize));
    let beside = BESIDE_PROJECT.iter().flat_map(dunce::canonicalize);
    real.extend(beside.filter(|it| project.starts_with(it)));
    real.retain(|path| {
        path.is_dir() && !VisiblePaths::is_private(path) && !path.starts_with(project)
    });
    outermost(real)
}

fn is_package(folder: &Path) -> bool {
    const MARKS: [&str; 6] = [
        ".git",
        "Cargo.toml",
        "go.mod",
        "package.json",
        "pom.xml",
        "pyproject.toml",
    ];
    MARKS.iter().any(|mark| folder.join(mark).exists())
}

fn outermost(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.sort();
    paths.dedup_by(|inner, outer| inner.starts_with(outer));
    paths
}

/// The links that are followed on the way to `path`, each with its target.
fn links_to(path: &Path) -> Vec<(PathBuf, PathBuf)> {
    let (mut links, mut real, mut rest) = (Vec::new(), PathBuf::new(), path.to_owned());
    loop {
        let mut parts = rest.components();
        let part = parts.next().filter(|_| links.len() < MAX_LINKS);
        let mut after = parts.as_path().to_owned();
        match part {
            None => return links,
            Some(Component::ParentDir) => drop(real.pop()),
            Some(Component::CurDir) => {}
            Some(part) => real.push(part),
        }
        match fs::read_link(&real) {
            Ok(target) => {
                after = target.join(after);
                links.push((real.clone(), target));
                real.pop();
            }
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return links,
            Err(_) => {}
        }
        rest = after;
    }
}

/// The real paths in a text that begin with one of `roots` or lie above the project.
fn mentions(text: &str, roots: &[String], project: &Path) -> BTreeSet<PathBuf> {
    let starts =
        (roots.iter().flat_map(|root| text.match_indices(root))).chain(text.match_indices("../"));
    let written = starts
        .filter(|(at, _)| !text[..*at].ends_with(['/', '.']) || text[..*at].ends_with("//"))
        .map(|(at, _)| {
            let ends = ['\n', '"', '\'', '`', ':', ')', '>', ',', '‘', '’'];
            text[at..].split(ends).next().unwrap_or_default()
        });
    // A name may have spaces in it, and words may follow it.
    let longest = |written: &str| {
        let ends = written.rmatch_indices(' ').map(|it| it.0);
        let ends = [written.len(), written.trim_end_matches('.').len()]
            .into_iter()
            .chain(ends);
        ends.take(16)
            .find_map(|end| dunce::canonicalize(project.join(&written[..end])).ok())
    };
    let written = BTreeSet::from_iter(written).into_iter().take(MAX_MENTIONS);
    written.filter_map(longest).collect()
}

/// The targets of the project's links that a text names, such as one that `npm link` has made.
fn linked_mentions(text: &str, project: &Path) -> Vec<PathBuf> {
    let packages = project.join("node_modules");
    let entries = fs::read_dir(&packages).into_iter().flatten().flatten();
    let scopes = entries.filter(|it| it.file_name().to_string_lossy().starts_with('@'));
    let folders = scopes
        .map(|it| it.path())
        .chain([packages.clone(), project.to_owned()]);
    let words =
        BTreeSet::from_iter(text.split(|c: char| !(c.is_alphanumeric() || "-_.".contains(c))));
    let is_named = |link: &PathBuf| {
        link.file_name()
            .and_then(OsStr::to_str)
            .is_some_and(|it| words.contains(it))
    };
    let links = folders.flat_map(|it| Vec::from_iter(toolchains::links_in(&it)));
    links
        .filter(is_named)
        .flat_map(dunce::canonicalize)
        .collect()
}
