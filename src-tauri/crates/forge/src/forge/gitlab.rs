//! GitLab's checks and notes.

use convene_protocol::Feedback;
use serde::Deserialize;

use super::wire::{Check, WireComment, WirePull, WireStatus};
use crate::{Result, api::Api};

#[derive(Deserialize)]
struct Note {
    #[serde(flatten)]
    comment: WireComment,
    position: Option<Position>,
    resolved: Option<bool>,
}

#[derive(Default, Deserialize)]
struct Position {
    new_path: Option<String>,
    new_line: Option<u32>,
}

pub async fn reactions(
    api: &Api,
    root: &str,
    pull: &WirePull,
) -> Result<(Vec<Check>, Vec<Feedback>)> {
    let commit = pull.checked_commit();
    let statuses: Vec<WireStatus> = match commit.is_empty() {
        true => Vec::new(),
        false => {
            api.list(
                &format!("{root}/repository/commits/{commit}/statuses"),
                None,
            )
            .await?
        }
    };
    // GitLab's own jobs are among them, under their ids. Another CI's status has no log here.
    let check = |status: WireStatus| Check {
        job: status
            .target_url
            .as_ref()
            .is_none_or(|it| it.contains("/-/jobs/"))
            .then_some(status.id),
        ..status.check(&commit)
    };
    let notes: Vec<Note> = api
        .list(
            &format!("{root}/merge_requests/{}/notes?sort=asc", pull.number),
            None,
        )
        .await?;
    let feedback = notes
        .into_iter()
        .filter(|it| it.resolved != Some(true))
        .filter_map(
            |Note {
                 mut comment,
                 position,
                 ..
             }| {
                let Position { new_path, new_line } = position.unwrap_or_default();
                comment.html_url = Some(format!("{}#note_{}", pull.html_url, comment.id));
                comment.feedback("note", new_path, new_line)
            },
        );
    Ok((
        statuses.into_iter().map(check).collect(),
        feedback.collect(),
    ))
}
