//! A team and a project to measure with.

use std::{fs, path::Path};

use crate::desk::*;

/// Large enough that nothing is compacted, but known, as a real model's is.
const CONTEXT_TOKENS: u32 = 2_000_000;

/// The usual team, on a server that shares no thread with the engine and keeps no request.
pub async fn desk(special: impl Fn(&Call) -> Option<Answer> + Send + Sync + 'static) -> Desk {
    let mut desk = Desk::new(|_| None).await;
    desk.model = ModelServer::apart(move |call| special(call).unwrap_or_else(|| usual(call)));
    let facts = |model: &str| ModelFacts {
        model: model.into(),
        context_tokens: Some(CONTEXT_TOKENS),
        price: None,
    };
    let edited = desk.edit_provider(None, |settings| {
        settings.base_url = desk.model.url();
        settings.models = vec![facts("lead"), facts("coder")];
    });
    edited.await.expect("valid settings");
    desk
}

/// Has this many members beside the lead, who can all be in flight at once.
pub async fn enlarge(desk: &mut Desk, members: usize) {
    for number in 1..members {
        desk.hire(&format!("Member{number}"), Role::Architect).await;
    }
    desk.set(|settings| settings.max_parallel = members as u32)
        .await;
}

/// Twenty files to a folder, and twenty folders to a package.
pub fn path_of(file: usize) -> String {
    format!(
        "package{}/module{}/file{file}.rs",
        file / 400,
        file / 20 % 20
    )
}

/// Each file is different, and about `bytes` long.
pub fn fill(project: &Path, files: usize, bytes: usize) {
    for file in 0..files {
        let path = project.join(path_of(file));
        let mut text = String::new();
        while text.len() < bytes {
            let at = text.len();
            text += &format!("pub fn item_{file}_{at}() -> &'static str {{ \"number {at}\" }}\n");
        }
        fs::create_dir_all(path.parent().expect("it is in a folder")).expect("a folder");
        fs::write(path, text).expect("a file");
    }
}

/// A task that rewrites one of the project's files. [`rewrite`] does it.
pub fn rewriting(file: usize, after: &[usize], checked: bool) -> serde_json::Value {
    let path = path_of(file);
    let checks = Vec::from_iter(checked.then(|| format!("grep -q right {path}")));
    json!({
        "id": file.to_string(), "title": format!("Rewrite {path}"), "agent": "coder", "brief": "Do it.",
        "writes": [path], "after": Vec::from_iter(after.iter().map(usize::to_string)), "checks": checks,
    })
}

pub fn number_of_task(call: &Call) -> usize {
    let number = call.task.as_ref().and_then(|task| task.parse().ok());
    number.expect("a numbered task")
}

pub fn rewrite(call: &Call) -> Answer {
    using(call, &[writing(&path_of(number_of_task(call)), "right\n")])
}

/// Approves the plan, and gives the seconds until its run is done.
pub async fn carry_out(desk: &Desk, plan: RunView) -> f64 {
    let began = std::time::Instant::now();
    let view = desk.wait(&desk.approve(plan).await).await;
    let seconds = began.elapsed().as_secs_f64();
    let succeeded = view.tasks.iter().all(|task| task.state.succeeded());
    assert!(succeeded, "{:?} {:?}", view.status, states(&view));
    seconds
}
