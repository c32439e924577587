//! Reads what the rules must know of a project before any agent is briefed.

use convene_flow::{
    Setup, design,
    guide::{Guide, MAX_READ_CHARS, RULE_FILES, RuleFile},
};
use convene_protocol::{CommitId, Result};

use super::Site;

/// Rules come from the user's folder, so that no agent's unapplied edit can change them.
pub(super) async fn read(site: &Site<'_>, setup: &Setup, result: &CommitId) -> Result<Guide> {
    let paths = [
        &RULE_FILES.map(str::to_owned)[..],
        &setup.settings.rule_paths,
    ]
    .concat();
    let rules =
        convene_workspace::read_rules(site.project.folder(), &paths, MAX_READ_CHARS).await?;
    Ok(Guide {
        rules: rules
            .into_iter()
            .map(|(path, text)| RuleFile { path, text })
            .collect(),
        ui_files: match setup.designer() {
            Some(_) => design::samples(site.project.paths(result).await?),
            None => Vec::new(),
        },
    })
}
