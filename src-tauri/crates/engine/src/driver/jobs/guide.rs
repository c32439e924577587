//! Reads what the rules must know of a project before any agent is briefed.

use std::{collections::BTreeSet, env::consts, time::SystemTime};

use convene_flow::{
    Setup, Span, design,
    guide::{Guide, MAX_READ_CHARS, Surroundings},
};
use convene_protocol::Result;
use convene_workspace::CommandKind;

use crate::driver::RunProject;

const MAX_TOP_LEVEL: usize = 60;

pub(super) async fn read(run: &RunProject<'_>, setup: &Setup, span: &Span) -> Result<Guide> {
    let (project, redactor) = (&run.project, run.redactor().await?);
    let places = setup.settings.usual_and_named_rules();
    let paths = project.paths(&span.head).await?;
    let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    let surroundings = Surroundings {
        system: format!("{} {}", consts::OS, consts::ARCH),
        shell: if cfg!(windows) { "cmd.exe" } else { "bash" }.to_owned(),
        date: now.split('T').take(1).collect(),
        sandbox: convene_workspace::sandbox().await,
        limit_minutes: CommandKind::Agent.time_limit().as_secs() / 60,
        top_level: top_level(&paths),
        usual: convene_workspace::suggest(project.folder()).await?,
    };
    let rules = project.read_rules(&span.base, places, MAX_READ_CHARS, &redactor);
    let ui_files = setup.designer().map(|_| design::samples(paths));
    Ok(Guide {
        rules: rules.await?,
        ui_files: ui_files.unwrap_or_default(),
        surroundings: Some(surroundings),
    })
}

/// Folders come first, and hidden names last.
fn top_level(paths: &[String]) -> Vec<String> {
    let names = paths.iter().filter_map(|it| it.split_inclusive('/').next());
    let names = BTreeSet::from_iter(names.map(|it| (it.starts_with('.'), !it.ends_with('/'), it)));
    let first = names.into_iter().take(MAX_TOP_LEVEL);
    first.map(|it| it.2.to_owned()).collect()
}
