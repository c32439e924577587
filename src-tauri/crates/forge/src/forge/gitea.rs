//! Gitea's checks and comments.

use convene_protocol::Feedback;
use serde::{Deserialize, de::IgnoredAny};

use super::wire::{Check, WireComment, WirePull, WireStatus};
use crate::{Result, api::Api};

#[derive(Deserialize)]
struct Review {
    #[serde(flatten)]
    comment: WireComment,
    comments_count: u32,
}

#[derive(Deserialize)]
struct LineComment {
    #[serde(flatten)]
    comment: WireComment,
    path: String,
    /// The line of the new file, or 0.
    position: u32,
    resolver: Option<IgnoredAny>,
}

pub async fn reactions(
    api: &Api,
    root: &str,
    pull: &WirePull,
) -> Result<(Vec<Check>, Vec<Feedback>)> {
    let (number, commit) = (pull.number, pull.checked_commit());
    let statuses: Vec<WireStatus> = api
        .list(&format!("{root}/commits/{commit}/status"), Some("statuses"))
        .await?;
    let comments: Vec<WireComment> = api.get(&format!("{root}/issues/{number}/comments")).await?;
    let mut feedback = Vec::from_iter(
        comments
            .into_iter()
            .filter_map(|it| it.feedback("comment", None, None)),
    );
    let reviews = format!("{root}/pulls/{number}/reviews");
    for Review {
        comment,
        comments_count,
    } in api.list(&reviews, None).await?
    {
        let has_lines = comments_count > 0 && comment.state.as_deref() != Some("PENDING");
        let on_lines: Vec<LineComment> = match has_lines {
            true => {
                api.get(&format!("{reviews}/{}/comments", comment.id))
                    .await?
            }
            false => Vec::new(),
        };
        feedback.extend(comment.feedback("review", None, None));
        let open = on_lines.into_iter().filter(|it| it.resolver.is_none());
        feedback.extend(open.filter_map(|it| {
            it.comment
                .feedback("comment", Some(it.path), Some(it.position))
        }));
    }
    Ok((
        statuses.into_iter().map(|it| it.check(&commit)).collect(),
        feedback,
    ))
}
