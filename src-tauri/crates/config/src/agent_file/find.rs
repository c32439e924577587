//! Where agent files are.

use std::path::{Path, PathBuf};

use convene_documents::{
    front_matter,
    text_file::{TextFile, unreadable},
};
use convene_protocol::FileError;

use super::Result;
use crate::team_file::real;

const CONFIG_FOLDERS: [&str; 3] = [".claude", ".opencode", ".config/opencode"];
const AGENT_FOLDERS: [&str; 2] = ["agents", "agent"];
const CONFIG_FILES: [&str; 2] = ["opencode.json", "opencode.jsonc"];
/// Beside a collection of agents, and none themselves.
const NOTES: &[&str] = &[
    "readme",
    "license",
    "changelog",
    "contributing",
    "agents",
    "claude",
];
/// The folders of a plugin that hold Markdown with front matter, and no agents.
const OTHER_PARTS: [&str; 5] = ["command", "commands", "output-styles", "skill", "skills"];
/// Where a note would have an agent's fields, had its front matter slipped.
const HEAD_LINES: usize = 10;
/// It also ends a circle of links.
const MAX_DEPTH: usize = 5;

pub enum SearchPlace {
    /// A project or the home folder, which need not have any agents.
    Usual(PathBuf),
    /// A file, a folder of them, a project or the home folder, as the user named it.
    Named(PathBuf),
}

pub fn files(place: &SearchPlace) -> Vec<Result<PathBuf>> {
    let mut found = Vec::new();
    match place {
        SearchPlace::Usual(folder) => in_usual_places(folder, &mut found),
        SearchPlace::Named(file) if !file.is_dir() => found.push(Ok(file.clone())),
        SearchPlace::Named(folder) => {
            let has = |name: &&str| folder.join(name).exists();
            if CONFIG_FOLDERS.iter().any(|it| real(folder).ends_with(it)) {
                in_config(folder, &mut found);
            } else if CONFIG_FOLDERS.iter().chain(&CONFIG_FILES).any(has) {
                in_usual_places(folder, &mut found);
            } else {
                below(folder, MAX_DEPTH, &mut found);
                found.retain(|file| !file.as_ref().is_ok_and(|it| is_note(it)));
            }
            if found.is_empty() {
                let path = folder.display().to_string();
                found.push(Err(FileError::NoAgentFiles { path }));
            }
        }
    }
    found
}

/// A Markdown file with no sign of being meant as an agent. One whose front matter has slipped is still refused.
fn is_note(file: &Path) -> bool {
    let has_field = |text: String| {
        let mut lines = text.lines().map(str::trim_start).take(HEAD_LINES);
        lines.any(|it| it.starts_with("name:") || it.starts_with("description:"))
    };
    let matter = front_matter::read(file);
    matches!(matter, Err(FileError::NoFrontMatter { .. }))
        && !TextFile::read(file).is_ok_and(|it| has_field(it.text))
}

pub fn ends_in(file: &Path, endings: &[&str]) -> bool {
    let ending = file.extension().unwrap_or_default();
    endings.iter().any(|it| ending.eq_ignore_ascii_case(it))
}

fn in_usual_places(folder: &Path, found: &mut Vec<Result<PathBuf>>) {
    for name in CONFIG_FOLDERS {
        in_config(&folder.join(name), found);
    }
    config_files(folder, found);
}

fn in_config(folder: &Path, found: &mut Vec<Result<PathBuf>>) {
    for agents in AGENT_FOLDERS.map(|name| folder.join(name)) {
        if agents.is_dir() {
            below(&agents, MAX_DEPTH, found);
        }
    }
    config_files(folder, found);
}

fn config_files(folder: &Path, found: &mut Vec<Result<PathBuf>>) {
    let files = CONFIG_FILES.map(|name| folder.join(name)).into_iter();
    found.extend(files.filter(|file| file.exists()).map(Ok));
}

fn below(folder: &Path, depth: usize, found: &mut Vec<Result<PathBuf>>) {
    let paths = match crate::entries(folder) {
        Ok(paths) => paths,
        Err(error) => return found.push(Err(unreadable(folder, error))),
    };
    for path in paths {
        let name = path.file_stem().unwrap_or_default().display().to_string();
        let name = name.to_lowercase();
        if name == "node_modules" {
            continue;
        }
        if path.is_dir() {
            let is_among_agents = AGENT_FOLDERS.iter().any(|it| folder.ends_with(it));
            if depth > 1 && (is_among_agents || !OTHER_PARTS.contains(&name.as_str())) {
                below(&path, depth - 1, found);
            }
        } else if ends_in(&path, &["md"]) && !NOTES.contains(&name.as_str()) {
            found.push(Ok(path));
        }
    }
}
