//! `edit_file`: replaces text in a file.

use std::{
    path::{Component, Path},
    time::UNIX_EPOCH,
};

use convene_workspace::{Replacement, Worktree};

use crate::{prelude::*, project};

const INTERRUPTED: &str = "The edit was interrupted, and may already have been made. Read the \
                           file before you try again.";

const MISSING: &str =
    "Nothing was done: give either `old`, which is not empty, and `new`, or `edits`.";

pub struct EditFile;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    path: String,
    old: Option<String>,
    #[schemars(length(min = 0))]
    new: Option<String>,
    all: Option<bool>,
    edits: Option<Vec<Edit>>,
}

#[derive(Deserialize, JsonSchema)]
struct Edit {
    old: String,
    new: String,
    all: Option<bool>,
}

#[async_trait]
impl Tool for EditFile {
    type Input = Input;

    const SUBJECT: &'static [&'static str] = &["path"];

    fn name(&self) -> &str {
        "edit_file"
    }

    fn description(&self) -> &str {
        "Replace `old` with `new`. It must occur once, unless `all`. Or give several `edits`."
    }

    fn access(&self, turn: &Turn) -> Access {
        project::access(turn, turn.permissions.write)
    }

    fn action(&self, input: &Input) -> Option<Action> {
        let path = input.path.clone();
        Some(Action::Write { path })
    }

    fn diff(&self, input: &Input) -> String {
        let one = input.old.as_ref().zip(input.new.as_ref());
        let several = input.edits.iter().flatten().map(|it| (&it.old, &it.new));
        let edits = one.into_iter().chain(several);
        let diffs = edits.map(|(old, new)| convene_agent::diff(old, new));
        Vec::from_iter(diffs).join("\n …\n")
    }

    async fn run(&self, input: Input, context: &mut Context<'_, '_>) -> Result<Output> {
        let file = stamp(context.worktree()?, &input.path).await;
        context.begin(Start { file }).await?;
        edit(input, context).await
    }

    async fn resume(
        &self,
        input: Input,
        start: &Start,
        context: &mut Context<'_, '_>,
    ) -> Result<Output> {
        match (&start.file, stamp(context.worktree()?, &input.path).await) {
            (None, _) => Ok(Output::failure(INTERRUPTED)),
            (Some(before), Some(now)) if *before == now => edit(input, context).await,
            (Some(_), _) => Ok(Output::text(format!("Edited {}.", input.path))),
        }
    }
}

async fn edit(input: Input, context: &Context<'_, '_>) -> Result<Output> {
    let (mut edits, all) = (input.edits.unwrap_or_default(), input.all);
    match (input.old, input.new) {
        (Some(old), Some(new)) if edits.is_empty() => edits.push(Edit { old, new, all }),
        (None, new) if !edits.is_empty() && new.as_ref().is_none_or(String::is_empty) => {}
        _ => return Ok(Output::failure(MISSING)),
    }
    let replacement = |Edit { old, new, all }| Replacement {
        old,
        new,
        all: all.or(input.all) == Some(true),
    };
    let edits = edits.into_iter().map(replacement).collect();
    let may_write = |path: &str| context.host.may_write(path);
    let worktree = context.worktree()?;
    project::output(worktree.edit_file(&input.path, edits, &may_write).await)
}

/// Differs once the file has been edited, which tells a resumed turn whether its edit was made.
async fn stamp(worktree: &Worktree, path: &str) -> Option<String> {
    let descends = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if !Path::new(path).components().all(descends) {
        return None;
    }
    let file = tokio::fs::metadata(worktree.path().join(path)).await.ok()?;
    let changed = file.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
    Some(format!("{} {}", file.len(), changed.as_nanos()))
}
