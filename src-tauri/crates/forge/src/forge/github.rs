//! GitHub's checks and comments.

use convene_protocol::{Feedback, PullChecks};
use serde::Deserialize;

use super::wire::{Check, WireComment, WirePull, WireStatus};
use crate::{Result, api::Api};

#[derive(Deserialize)]
struct CheckRun {
    id: u64,
    name: String,
    conclusion: Option<String>,
    html_url: Option<String>,
    output: Output,
    app: Option<App>,
}

#[derive(Deserialize)]
struct Output {
    title: Option<String>,
    summary: Option<String>,
    text: Option<String>,
}

#[derive(Deserialize)]
struct App {
    slug: Option<String>,
}

#[derive(Deserialize)]
struct LineComment {
    #[serde(flatten)]
    comment: WireComment,
    path: String,
    line: Option<u32>,
}

pub async fn reactions(
    api: &Api,
    root: &str,
    pull: &WirePull,
) -> Result<(Vec<Check>, Vec<Feedback>)> {
    let (number, commit) = (pull.number, pull.checked_commit());
    let runs: Vec<CheckRun> = api
        .list(
            &format!("{root}/commits/{commit}/check-runs"),
            Some("check_runs"),
        )
        .await?;
    let statuses: Vec<WireStatus> = api
        .list(&format!("{root}/commits/{commit}/status"), Some("statuses"))
        .await?;
    let checks = runs
        .into_iter()
        .map(check)
        .chain(statuses.into_iter().map(|it| it.check(&commit)));

    let mut feedback = Vec::new();
    for (kind, path) in [
        ("comment", format!("issues/{number}/comments")),
        ("review", format!("pulls/{number}/reviews")),
    ] {
        let comments: Vec<WireComment> = api.list(&format!("{root}/{path}"), None).await?;
        feedback.extend(
            comments
                .into_iter()
                .filter_map(|it| it.feedback(kind, None, None)),
        );
    }
    let on_lines: Vec<LineComment> = api
        .list(&format!("{root}/pulls/{number}/comments"), None)
        .await?;
    feedback.extend(
        on_lines
            .into_iter()
            .filter_map(|it| it.comment.feedback("line", Some(it.path), it.line)),
    );
    Ok((checks.collect(), feedback))
}

fn check(run: CheckRun) -> Check {
    let Output {
        title,
        summary,
        text,
    } = run.output;
    Check {
        key: format!("run/{}", run.id),
        state: match run.conclusion.as_deref() {
            None => PullChecks::Running,
            Some("failure" | "timed_out" | "cancelled" | "action_required") => PullChecks::Failed,
            Some("success") => PullChecks::Passed,
            Some(_) => PullChecks::None,
        },
        name: run.name,
        text: Vec::from_iter([title, summary, text].into_iter().flatten()).join("\n"),
        url: run.html_url,
        // A job of GitHub Actions has its check run's id.
        job: run
            .app
            .and_then(|it| it.slug)
            .filter(|it| it == "github-actions")
            .map(|_| run.id),
    }
}
