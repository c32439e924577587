//! With a designer on the team, tasks that touch UI files come after a design task.

use std::collections::BTreeSet;

use convene_protocol::{Plan, PlanError};

use crate::{Setup, scope::Scope};

const EXTENSIONS: [&str; 16] = [
    "astro",
    "css",
    "htm",
    "html",
    "jsx",
    "less",
    "qml",
    "sass",
    "scss",
    "storyboard",
    "svelte",
    "tsx",
    "ui",
    "vue",
    "xaml",
    "xib",
];
const FOLDERS: [&str; 6] = ["components", "frontend", "screens", "styles", "ui", "views"];
/// The most samples that a run keeps.
const MAX_SAMPLES: usize = 2_000;

/// Works on a glob too.
fn is_ui(path: &str) -> bool {
    let path = path.to_lowercase();
    let name = path.rsplit('/').next().unwrap_or_default();
    let endings = name.rsplit_once('.').map(|(_, endings)| endings);
    let mut endings = endings.into_iter().flat_map(|it| it.split(['{', ',', '}']));
    endings.any(|ending| EXTENSIONS.contains(&ending))
        || path.split('/').any(|part| FOLDERS.contains(&part))
}

/// One UI file for each folder and extension: enough to tell whether a broad scope covers any.
pub fn samples(paths: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut kinds = BTreeSet::new();
    let is_new = |path: &String| {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let ending = name.rsplit('.').next().map(str::to_owned);
        is_ui(path) && kinds.insert((folder.to_owned(), ending))
    };
    paths.into_iter().filter(is_new).take(MAX_SAMPLES).collect()
}

pub(crate) fn validate(plan: &Plan, setup: &Setup, samples: &[String]) -> Result<(), PlanError> {
    let Some(designer) = setup.designer() else {
        return Ok(());
    };
    let designs = plan.tasks.iter().filter(|it| setup.is_designer(&it.agent));
    let mut designed = BTreeSet::from_iter(designs.map(|task| &task.id));
    loop {
        let before = designed.len();
        for task in &plan.tasks {
            if task.after.iter().any(|id| designed.contains(id)) {
                designed.insert(&task.id);
            }
        }
        if designed.len() == before {
            break;
        }
    }
    for task in plan.tasks.iter().filter(|it| !designed.contains(&it.id)) {
        let scope = Scope::new(&task.writes)?;
        if task.writes.iter().any(|glob| is_ui(glob))
            || samples.iter().any(|path| scope.covers(path))
        {
            return Err(PlanError::DesignFirst {
                task: task.id.to_string(),
                designer: designer.handle.to_string(),
            });
        }
    }
    Ok(())
}
