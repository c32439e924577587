//! The commands that start a project, as its own files tell.

use convene_protocol::CommitId;

use super::Project;
use crate::error::Result;

impl Project {
    /// Commands that start the project as `commit` has it, the likeliest first.
    pub async fn start_commands(&self, commit: &CommitId) -> Result<Vec<String>> {
        let commit = commit.clone();
        self.work(move |_, repo, _| {
            let files = repo.files(&commit)?;
            let text = |path: &str| {
                Some(
                    convene_documents::decode(repo.blob(*files.get(path)?).ok()?.content())
                        .into_owned(),
                )
            };
            Ok(commands(text))
        })
        .await
    }
}

/// `file` gives a file's text.
fn commands(file: impl Fn(&str) -> Option<String>) -> Vec<String> {
    let package: Option<serde_json::Value> =
        file("package.json").and_then(|it| serde_json::from_str(&it).ok());
    let manager = [("pnpm", "pnpm-lock.yaml"), ("yarn", "yarn.lock")]
        .into_iter()
        .find(|it| file(it.1).is_some());
    let names = ["dev", "start", "serve", "run"];
    let scripts = names.iter().filter(|name| {
        package
            .as_ref()
            .is_some_and(|it| it["scripts"][**name].is_string())
    });
    let mut commands = Vec::from_iter(
        scripts.map(|name| format!("{} run {name}", manager.map_or("npm", |it| it.0))),
    );
    let rules = file("Makefile").unwrap_or_default();
    let targets = names.iter().filter(|name| {
        rules
            .lines()
            .any(|line| line.starts_with(&format!("{name}:")))
    });
    commands.extend(targets.map(|name| format!("make {name}")));
    commands.extend(
        file("Procfile")
            .iter()
            .flat_map(|it| it.lines())
            .filter_map(|line| Some(line.strip_prefix("web:")?.trim().to_owned())),
    );
    let python = if cfg!(windows) { "python" } else { "python3" };
    let by_file = [
        ("manage.py", format!("{python} manage.py runserver")),
        ("app.py", format!("{python} app.py")),
        ("main.py", format!("{python} main.py")),
        ("src/main.rs", "cargo run".to_owned()),
        ("main.go", "go run .".to_owned()),
        (
            "index.html",
            format!("{python} -u -m http.server --bind 127.0.0.1 8000"),
        ),
    ];
    commands.extend(
        by_file
            .into_iter()
            .filter(|it| file(it.0).is_some())
            .map(|it| it.1),
    );
    commands
}
