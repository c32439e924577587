//! The tool that lists files, and the globs by which it and the search choose them.

use globset::{GlobBuilder, GlobSetBuilder};

use super::{Worktree, read::MAX_OUTPUT_BYTES};
use crate::error::ToolError;

const MAX_LISTED: usize = 500;

impl Worktree {
    /// The files beneath `path` that are not ignored.
    pub async fn list_files(
        &self,
        path: Option<&str>,
        glob: Option<&str>,
    ) -> Result<String, ToolError> {
        let (path, glob) = (path.unwrap_or_default().to_owned(), glob.map(str::to_owned));
        self.hold(move |held| {
            let source = held.source(&path)?;
            let mut files = held.files_of(&source)?;
            keep_matching(&mut files, &source.path, glob.as_deref())?;
            if files.is_empty() {
                return Ok("No files. Ignored ones are not listed.".into());
            }
            // When not all fit, those near the top say most about a project.
            let total = files.len();
            files.sort_by_key(|path| path.matches('/').count());
            let mut bytes = 0;
            let fitting = files.iter().take(MAX_LISTED).take_while(|path| {
                bytes += path.len() + 1;
                bytes <= MAX_OUTPUT_BYTES
            });
            files.truncate(fitting.count());
            files.sort();
            if total > files.len() {
                files.push(format!(
                    "[{} more. Narrow the path or the glob.]",
                    total - files.len()
                ));
            }
            files.extend(source.note());
            Ok(files.join("\n"))
        })
        .await
    }
}

/// A glob without `/` matches names at any depth. Any other begins at the project's root, or at `root`.
pub(super) fn keep_matching(
    files: &mut Vec<String>,
    root: &str,
    glob: Option<&str>,
) -> Result<(), ToolError> {
    let glob = match glob.unwrap_or_default() {
        "" => return Ok(()),
        not if not.starts_with('!') => {
            return Err(ToolError::Refused("A glob cannot begin with `!`.".into()));
        }
        path if path.contains('/') => path.trim_start_matches("./").to_owned(),
        name => format!("**/{name}"),
    };
    let refuse = |error: globset::Error| ToolError::Refused(error.to_string());
    // Brackets are common in file names, as in `app/[id]/page.tsx`.
    let literal = glob.replace('[', "[[]");
    let mut set = GlobSetBuilder::new();
    for form in [glob, literal] {
        let form = GlobBuilder::new(&form).literal_separator(true).build();
        set.add(form.map_err(refuse)?);
    }
    let set = set.build().map_err(refuse)?;
    files.retain(|it| set.is_match(it) || set.is_match(it[root.len()..].trim_start_matches('/')));
    Ok(())
}
