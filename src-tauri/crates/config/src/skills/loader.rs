//! `load_skill`, the tool that reads a skill's instructions and the files beside them.

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use convene_agent::{
    AnyTool, Tool, Turn,
    tool::{self, Context, Output},
};
use convene_documents::text_file::TextFile;
use convene_i18n::in_english;
use convene_protocol::{Access, Result, Skill};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{DEEPEST, read};
use crate::entries;

const MOST_FILES: usize = 100;
/// How instructions name their own folder.
const FOLDER_VARIABLES: [&str; 3] = ["${CLAUDE_SKILL_DIR}", "$CLAUDE_SKILL_DIR", "{baseDir}"];

/// Bytes that one call returns.
const LONGEST: usize = 40_000;

struct Loader {
    skills: Vec<Skill>,
}

#[derive(Deserialize, JsonSchema)]
struct Input {
    name: String,
    file: Option<String>,
    first_line: Option<usize>,
}

/// The tool that loads a skill, if there are any. Until it is called, a model sees only names and descriptions.
pub fn skill_loader(skills: Vec<Skill>) -> Option<Box<dyn AnyTool>> {
    (!skills.is_empty()).then(|| Box::new(Loader { skills }) as _)
}

#[async_trait]
impl Tool for Loader {
    type Input = Input;

    fn name(&self) -> &str {
        "load_skill"
    }

    fn description(&self) -> &str {
        "Get a skill's instructions, or with `file`, one of its files. When a skill fits your \
         work, load it first."
    }

    /// The skills are listed here: some providers limit the description of a tool, and none that of an argument.
    fn schema(&self) -> Value {
        let line = |skill: &Skill| format!("{}: {}", skill.name, skill.description);
        let mut schema = <Input as tool::Input>::schema();
        let name = &mut schema["properties"]["name"];
        name["enum"] = self.skills.iter().map(|skill| &*skill.name).collect();
        let lines = Vec::from_iter(self.skills.iter().map(line));
        name["description"] = lines.join("\n").into();
        schema
    }

    fn access(&self, _: &Turn) -> Access {
        Access::Allow
    }

    async fn run(&self, input: Input, context: &mut Context<'_, '_>) -> Result<Output> {
        let skill = self.skills.iter().find(|it| it.name == input.name.trim());
        let seen_at = match (skill.and_then(skill_folder), context.worktree()) {
            (Some(folder), Ok(worktree)) => Some(worktree.seen_path(folder).await?),
            _ => None,
        };
        Ok(self.load(input, seen_at).await.into())
    }
}

impl Loader {
    /// `seen_at` is where commands find the skill's folder. The error is for the model.
    async fn load(&self, input: Input, seen_at: Option<PathBuf>) -> Result<String, String> {
        let skill = self.skills.iter().find(|it| it.name == input.name.trim());
        let skill = skill.ok_or_else(|| {
            let names: Vec<_> = self.skills.iter().map(|skill| &*skill.name).collect();
            format!("`name` must be one of your skills: [{}].", names.join(", "))
        })?;
        let path = PathBuf::from(&skill.path);
        let file = input.file.filter(|it| !it.trim().is_empty());
        let reading = tokio::task::spawn_blocking(move || match file {
            Some(file) => sibling(&path, file.trim()),
            None => instructions(&path, seen_at.as_deref()),
        });
        let whole = reading.await.map_err(|error| error.to_string())??;
        Ok(page(&whole, input.first_line.unwrap_or(1)))
    }
}

fn instructions(skill: &Path, seen_at: Option<&Path>) -> Result<String, String> {
    let mut text = read(skill).map_err(in_english)?.body;
    let folder = folder(skill)?;
    let mut files = Vec::new();
    list(&folder, DEEPEST, &mut files);
    let names = files.iter().filter_map(|it| it.strip_prefix(&folder).ok());
    let names = names.filter(|name| Some(name.as_os_str()) != skill.file_name());
    let names = Vec::from_iter(names.map(Path::to_string_lossy)).join(", ");
    if !names.is_empty() {
        text += &format!("\n\n[This skill's files, which load_skill reads with `file`: {names}.]");
    }
    if let Some(seen_at) = seen_at.map(Path::to_string_lossy) {
        text = FOLDER_VARIABLES
            .iter()
            .fold(text, |text, it| text.replace(it, &seen_at));
        if !names.is_empty() {
            text += &format!("\n[Commands find them in {seen_at}. Run scripts from there.]");
        }
    }
    Ok(text)
}

fn sibling(skill: &Path, file: &str) -> Result<String, String> {
    let folder = folder(skill)?;
    let is_shown = |path: &PathBuf| {
        let is_hidden = |part: &std::ffi::OsStr| part.as_encoded_bytes().starts_with(b".");
        let inside = path.strip_prefix(&folder);
        inside.is_ok_and(|inside| !inside.iter().any(is_hidden))
    };
    let path = dunce::canonicalize(folder.join(file)).ok().filter(is_shown);
    let path = path.ok_or_else(|| format!("This skill has no file {file}."))?;
    Ok(TextFile::read(&path).map_err(in_english)?.text)
}

/// The real path of a skill's folder. `None` if it has gone.
pub fn skill_folder(skill: &Skill) -> Option<PathBuf> {
    folder(Path::new(&skill.path)).ok()
}

/// A skill's folder with links resolved, so that none leads out of it unseen.
fn folder(skill: &Path) -> Result<PathBuf, String> {
    let file =
        dunce::canonicalize(skill).map_err(|error| format!("The skill is gone: {error}."))?;
    Ok(file.parent().unwrap_or(&file).to_owned())
}

fn list(folder: &Path, depth: usize, files: &mut Vec<PathBuf>) {
    // What cannot be listed could not be read either.
    for path in entries(folder).unwrap_or_default() {
        if path.is_file() && files.len() < MOST_FILES {
            files.push(path);
        } else if depth > 0 && path.is_dir() && !path.is_symlink() {
            list(&path, depth - 1, files);
        }
    }
}

fn page(text: &str, first: usize) -> String {
    let skipped = first.saturating_sub(1);
    let rest: String = text.split_inclusive('\n').skip(skipped).collect();
    if rest.len() <= LONGEST {
        return rest;
    }
    let start = &rest[..rest.floor_char_boundary(LONGEST)];
    let shown = start.rsplit_once('\n').map_or(start, |(lines, _)| lines);
    let next = skipped + 1 + shown.split('\n').count();
    format!("{shown}\n[Cut. To read on, call load_skill with first_line {next}.]")
}
