//! Finds `SKILL.md` files in a project and the home folder.

mod loader;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use crate::entries;
use convene_documents::{
    front_matter::{self, FrontMatter},
    text_file::{TextFile, unreadable},
};
use convene_protocol::{Error, FileError, Skill, ToolError, text::clip};

pub use loader::{skill_folder, skill_loader};

const FILE: &str = "SKILL.md";
const IN_PROJECT: &[&str] = &[
    ".claude/skills",
    ".agents/skills",
    ".opencode/skills",
    ".opencode/skill",
];
const IN_HOME: &[&str] = &[
    ".claude/skills",
    ".agents/skills",
    ".config/opencode/skills",
    ".config/opencode/skill",
];
/// Skills may be grouped in folders. This also ends a circle of links.
const DEEPEST: usize = 3;
const LONGEST_NAME: usize = 64;
const LONGEST_DESCRIPTION: usize = 1024;

/// Sorted by name, with the files that cannot be used. Of two with one name, the project's counts.
pub fn find_skills(projects: &[PathBuf], home: Option<&Path>) -> (Vec<Skill>, Vec<Error>) {
    let in_projects = projects.iter().map(|project| (&**project, IN_PROJECT));
    let mut found = Vec::new();
    for (root, places) in in_projects.chain(home.map(|home| (home, IN_HOME))) {
        for place in places {
            visit(&root.join(place), DEEPEST, &mut found);
        }
    }
    let (mut skills, mut refused, mut names) = (Vec::new(), Vec::new(), HashSet::new());
    for skill in found {
        match skill {
            Ok(skill) if names.insert(skill.name.clone()) => skills.push(skill),
            Err(error) if !refused.contains(&error) => refused.push(error),
            _ => {}
        }
    }
    skills.sort_by(|a, b| a.name.cmp(&b.name));
    (skills, refused)
}

fn visit(folder: &Path, depth: usize, found: &mut Vec<Result<Skill, Error>>) {
    if !folder.is_dir() {
        return;
    }
    let inside = match entries(folder) {
        Ok(inside) => inside,
        Err(error) => return found.push(Err(unreadable(folder, error).into())),
    };

    match inside.iter().find(|path| is_skill(path)) {
        Some(file) if depth < DEEPEST => found.push(skill(file)),
        _ if depth > 0 => inside.iter().for_each(|it| visit(it, depth - 1, found)),
        _ => {}
    }
}

fn is_skill(path: &Path) -> bool {
    path.file_name()
        .unwrap_or_default()
        .eq_ignore_ascii_case(FILE)
}

fn skill(file: &Path) -> Result<Skill, Error> {
    let (read, path) = (read(file)?, file.display().to_string());
    let switch = read.text("disable-model-invocation").unwrap_or_default();
    if ["true", "yes", "on", "1"].contains(&&*switch.to_lowercase()) {
        return Err(ToolError::SkillNotForAgents { path }.into());
    }
    let Some(opening) = read.body.lines().next() else {
        return Err(ToolError::SkillEmpty { path }.into());
    };
    let folder = file.parent().and_then(Path::file_name).unwrap_or_default();
    let name = read.text("name").unwrap_or(folder.to_string_lossy().into());
    let description = read.text("description");
    let description = description.unwrap_or(opening.trim_start_matches('#').to_owned());
    let when = read.text("when_to_use").unwrap_or_default();
    Ok(Skill {
        name: one_line(&name, LONGEST_NAME),
        description: one_line(&format!("{description} {when}"), LONGEST_DESCRIPTION),
        path,
    })
}

/// Front matter is optional.
fn read(path: &Path) -> Result<FrontMatter, FileError> {
    // A link in a cloned project must not pass off another of the user's files as instructions.
    let target = dunce::canonicalize(path).map_err(|error| unreadable(path, error))?;
    if !is_skill(&target) {
        let path = path.display().to_string();
        return Err(FileError::NotFile { path });
    }
    let file = TextFile::read(path)?;
    match front_matter::parse(&file) {
        Err(FileError::NoFrontMatter { .. }) => Ok(FrontMatter {
            fields: Vec::new(),
            body: file.text.trim().replace("\r\n", "\n"),
        }),
        parsed => parsed,
    }
}

fn one_line(text: &str, limit: usize) -> String {
    clip(&convene_protocol::text::one_line(text), limit)
}
