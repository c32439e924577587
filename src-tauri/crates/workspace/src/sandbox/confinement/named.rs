//! The user's files that a program's command names.

use std::path::{Path, PathBuf};

use convene_process::{Located, is_program};

use super::SandboxSpec;

/// These fetch the program that they are to start.
const FETCHERS: [&str; 8] = ["bunx", "npm", "npx", "pipx", "pnpm", "pnpx", "uv", "uvx"];
/// A sandbox has its own, whatever is named.
const RESERVED: [&str; 4] = ["/dev", "/proc", "/run", "/sys"];

/// The paths that a command names and that exist, each as the command has it.
pub(super) struct NamedPaths {
    pub programs: Vec<PathBuf>,
    pub others: Vec<PathBuf>,
    /// The command, if it fetches its program. That is then cached, and not fetched for each process.
    pub fetching: Option<String>,
}

impl NamedPaths {
    /// `values` count like its arguments.
    pub fn by(program: &Located, values: Vec<String>) -> Self {
        let arguments = program
            .arguments
            .iter()
            .filter_map(|it| it.rsplit('=').next());
        let words = arguments.chain(values.iter().map(String::as_str));
        let paths = words
            .filter(|it| !it.is_empty())
            .map(|it| program.folder.join(it));
        let (mut programs, others): (Vec<_>, _) = paths
            .filter(|it| it.exists())
            .partition(|it| is_program(it));
        programs.push(program.file.clone());
        let mut starters = program
            .arguments
            .iter()
            .map(Path::new)
            .chain([&*program.file]);
        let fetches = starters.any(|word| FETCHERS.iter().any(|it| word.ends_with(it)));
        Self {
            programs,
            others,
            fetching: fetches.then(|| format!("{:?} {:?}", program.file, program.arguments)),
        }
    }

    pub fn all(&self) -> Vec<PathBuf> {
        [&self.programs[..], &self.others].concat()
    }

    /// The real paths of those that are no programs, and of the folder in which it starts if that has nothing to lose.
    pub fn writable(&self, folder: &Path, spec: &SandboxSpec) -> Vec<PathBuf> {
        let is_empty = folder.read_dir().is_ok_and(|mut it| it.next().is_none());
        let paths = self
            .others
            .iter()
            .map(PathBuf::as_path)
            .chain(is_empty.then_some(folder));
        let is_reserved = |path: &PathBuf| {
            path.parent().is_none()
                || path.starts_with(&spec.home)
                || path.starts_with(&spec.folder)
                || RESERVED
                    .iter()
                    .any(|it| path.starts_with(it) && path.is_dir())
        };
        let real = paths.flat_map(dunce::canonicalize);
        real.filter(|it| !is_reserved(it)).collect()
    }
}
