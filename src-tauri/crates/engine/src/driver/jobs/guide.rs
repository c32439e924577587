//! Reads what the rules must know of a project before any agent is briefed.

use convene_flow::{
    Setup, Span, design,
    guide::{Guide, MAX_READ_CHARS, RULE_FILES, RuleFile},
};
use convene_protocol::Result;

use crate::driver::RunProject;

/// Rules come from the user's folder, so that no agent's unapplied edit can change them.
pub(super) async fn read(run: &RunProject<'_>, setup: &Setup, span: &Span) -> Result<Guide> {
    let (usual, named) = setup.settings.usual_and_named_rules();
    let mut paths = RULE_FILES.map(str::to_owned).to_vec();
    // What the project ignores is private, unless the user has named it.
    for path in usual {
        paths.extend(run.project.paths_within(&span.base, path).await?);
    }
    paths.extend_from_slice(named);
    let redactor = run.redactor().await?;
    let rules =
        convene_workspace::read_rules(run.project.folder(), &paths, MAX_READ_CHARS, &redactor)
            .await?;
    Ok(Guide {
        rules: rules
            .into_iter()
            .map(|(path, text)| RuleFile { path, text })
            .collect(),
        ui_files: match setup.designer() {
            Some(_) => design::samples(run.project.paths(&span.head).await?),
            None => Vec::new(),
        },
    })
}
