//! GitHub and GitLab as their API references have them, as far as Convene uses them.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::{SystemTime, UNIX_EPOCH},
};

use axum::{
    Json, Router,
    extract::{Request, State},
    http::{Method, StatusCode},
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};

pub const TOKEN: &str = "made-up-token";
const COMMIT: &str = "0123456789012345678901234567890123456789";
/// More than two pages.
pub const COMMENTS: usize = 205;

#[derive(Clone, Copy, PartialEq)]
pub enum Service {
    GitHub,
    GitLab,
}

#[derive(Default)]
pub struct Records {
    /// What the one pull request was opened with.
    pub pull: Option<Value>,
    pub posted: Vec<Value>,
    pub has_feedback: bool,
    pub is_limited: bool,
    pub is_expired: bool,
    pub requests: usize,
}

pub type Shared = Arc<Mutex<Records>>;

pub fn router(service: Service, records: Shared) -> Router {
    Router::new()
        .fallback(answer)
        .with_state((service, records))
}

async fn answer(State((service, records)): State<(Service, Shared)>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let body = axum::body::to_bytes(body, 1 << 20).await.expect("a body");
    let (body, mut records) = (
        serde_json::from_slice(&body).unwrap_or_default(),
        records.lock().expect("no test has panicked"),
    );
    records.requests += 1;
    let key = head.headers.get(if service == Service::GitHub {
        "authorization"
    } else {
        "private-token"
    });
    let reset = (SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .expect("a clock")
        .as_secs()
        + 3600)
        .to_string();
    match service {
        Service::GitHub
            if records.is_expired || key.is_none_or(|it| *it != format!("token {TOKEN}")) =>
        {
            return refuse(401, json!("Bad credentials"));
        }
        Service::GitLab if records.is_expired || key.is_none_or(|it| it != TOKEN) => {
            return refuse(401, json!("401 Unauthorized"));
        }
        Service::GitHub if records.is_limited => {
            return (
                [
                    ("x-ratelimit-remaining", "0"),
                    ("x-ratelimit-reset", &reset),
                ],
                refuse(403, json!("API rate limit exceeded for user ID 1.")),
            )
                .into_response();
        }
        Service::GitLab if records.is_limited => {
            return (
                StatusCode::TOO_MANY_REQUESTS,
                [("retry-after", "3600"), ("ratelimit-reset", &reset)],
                "Retry later\n",
            )
                .into_response();
        }
        _ => {}
    }
    let root = if service == Service::GitHub {
        "/api/v3/repos/group/shop/"
    } else {
        "/api/v4/projects/group%2Finner%2Fshop/"
    };
    let query = head
        .uri
        .query()
        .unwrap_or_default()
        .split('&')
        .filter_map(|it| it.split_once('='))
        .collect();
    let asked = Asked {
        service,
        path: head.uri.path().strip_prefix(root).unwrap_or_default(),
        query,
        body,
        posts: head.method == Method::POST,
    };
    match service {
        Service::GitHub => github(&asked, &mut records),
        Service::GitLab => gitlab(&asked, &mut records),
    }
}

struct Asked<'a> {
    service: Service,
    path: &'a str,
    query: HashMap<&'a str, &'a str>,
    body: Value,
    posts: bool,
}

impl Asked<'_> {
    /// A page has at most 100 items, however many are asked for.
    fn page(&self, items: Vec<Value>, field: Option<&str>) -> Response {
        let number = |name, usual| {
            self.query
                .get(name)
                .map_or(usual, |it| it.parse().expect("a number"))
        };
        let (size, page) = (number("per_page", 20_usize).min(100), number("page", 1));
        let own = json!(items.chunks(size).nth(page - 1).unwrap_or_default());
        let body = Json(field.map_or(
            own.clone(),
            |field| json!({ "total_count": items.len(), field: own }),
        ));
        match (
            self.service,
            (page * size < items.len()).then_some(page + 1),
        ) {
            (Service::GitHub, Some(next)) => (
                [(
                    "link",
                    format!(
                        r#"<https://hub.test/{}?page={next}>; rel="next""#,
                        self.path
                    ),
                )],
                body,
            )
                .into_response(),
            (Service::GitHub, None) => body.into_response(),
            (Service::GitLab, next) => (
                [(
                    "x-next-page",
                    next.map(|it| it.to_string()).unwrap_or_default(),
                )],
                body,
            )
                .into_response(),
        }
    }

    fn lacks(&self, fields: &[&str]) -> bool {
        fields
            .iter()
            .any(|field| self.body[*field].as_str().is_none_or(str::is_empty))
    }
}

fn refuse(status: u16, message: Value) -> Response {
    (
        StatusCode::from_u16(status).expect("a status"),
        Json(json!({ "message": message })),
    )
        .into_response()
}

fn github(asked: &Asked, records: &mut Records) -> Response {
    let side = |name: &Value| json!({ "ref": name, "sha": COMMIT, "repo": { "id": 1 } });
    let pull = |made: &Value| {
        json!({
            "number": 7, "html_url": "https://hub.test/group/shop/pull/7", "state": "open", "merged_at": null,
            "head": side(&made["head"]), "base": side(&made["base"]),
        })
    };
    let comment = |id: usize, text: &str| json!({ "id": id, "body": text, "user": { "login": "reader" }, "html_url": "https://hub.test/c" });
    let feedback = |items: Vec<Value>, field| {
        asked.page(
            if records.has_feedback {
                items
            } else {
                Vec::new()
            },
            field,
        )
    };
    match (asked.posts, asked.path.replace(COMMIT, "head").as_str()) {
        (false, "issues/3") => {
            Json(json!({ "title": "Add the file", "body": null })).into_response()
        }
        (false, "issues/3/comments") => asked.page(vec![comment(1, "It is urgent.")], None),
        (false, "pulls") => asked.page(records.pull.iter().map(pull).collect(), None),
        (true, "pulls") if records.pull.is_some() || asked.lacks(&["title", "head", "base"]) => {
            refuse(422, json!("Validation Failed"))
        }
        (true, "pulls") => (
            StatusCode::CREATED,
            Json(pull(records.pull.insert(asked.body.clone()))),
        )
            .into_response(),
        (false, "pulls/7") if let Some(made) = &records.pull => Json(pull(made)).into_response(),
        (false, "commits/head/check-runs") => {
            let output = json!({ "title": null, "summary": null, "text": null });
            let run = |id: u64, conclusion| json!({ "id": id, "name": "unit", "conclusion": conclusion, "html_url": null, "output": output, "app": { "slug": "github-actions" } });
            feedback(
                vec![
                    run(40, json!("success")),
                    run(41, json!("failure")),
                    run(42, Value::Null),
                ],
                Some("check_runs"),
            )
        }
        (false, "commits/head/status") => feedback(Vec::new(), Some("statuses")),
        (false, "actions/jobs/41/logs") => "\u{1b}[31mexpected please\u{1b}[0m\n".into_response(),
        (false, "issues/7/comments") => feedback(Vec::new(), None),
        (false, "pulls/7/reviews") => feedback(
            vec![json!({ "id": 1, "body": "Fine by me", "state": "APPROVED", "user": null })],
            None,
        ),
        (false, "pulls/7/comments") => {
            let on_line = |id| json!({ "id": id, "body": "Say please", "user": { "login": "reader" }, "path": "A.txt", "line": 1 });
            feedback((0..COMMENTS).map(on_line).collect(), None)
        }
        (true, "issues/7/comments") if !asked.lacks(&["body"]) => {
            records.posted.push(asked.body.clone());
            (StatusCode::CREATED, Json(comment(9, ""))).into_response()
        }
        _ => refuse(404, json!("Not Found")),
    }
}

fn gitlab(asked: &Asked, records: &mut Records) -> Response {
    let pull = |made: &Value| {
        json!({
            "id": 700, "iid": 7, "web_url": "https://lab.test/group/inner/shop/-/merge_requests/7", "state": "opened", "merged_at": null, "sha": COMMIT,
            "source_branch": made["source_branch"], "target_branch": made["target_branch"], "source_project_id": 1, "target_project_id": 1,
            "head_pipeline": null, "diff_refs": null,
        })
    };
    let note = |id: usize, text: &str, system: bool| {
        json!({
            "id": id, "body": text, "author": { "username": "reader", "state": "active" }, "system": system,
            "position": { "new_path": "A.txt", "new_line": 1 }, "resolved": false,
        })
    };
    let feedback = |items: Vec<Value>| {
        asked.page(
            if records.has_feedback {
                items
            } else {
                Vec::new()
            },
            None,
        )
    };
    match (asked.posts, asked.path.replace(COMMIT, "head").as_str()) {
        (false, "issues/3") => {
            Json(json!({ "title": "Add the file", "description": null })).into_response()
        }
        (false, "issues/3/notes") => asked.page(vec![note(1, "It is urgent.", false)], None),
        (false, "merge_requests") => asked.page(records.pull.iter().map(pull).collect(), None),
        (true, "merge_requests") if records.pull.is_some() => refuse(
            409,
            json!(["Another open merge request already exists for this source branch: !7"]),
        ),
        (true, "merge_requests") if asked.lacks(&["title", "source_branch", "target_branch"]) => {
            refuse(400, json!("title is missing"))
        }
        (true, "merge_requests") => (
            StatusCode::CREATED,
            Json(pull(records.pull.insert(asked.body.clone()))),
        )
            .into_response(),
        (false, "merge_requests/7") if let Some(made) = &records.pull => {
            Json(pull(made)).into_response()
        }
        (false, "repository/commits/head/statuses") => {
            let status = |id: u64, allowed: bool| json!({ "id": id, "name": "unit", "status": "failed", "allow_failure": allowed, "target_url": null, "description": null });
            feedback(vec![status(40, true), status(41, false)])
        }
        (false, "jobs/41/trace") => "\u{1b}[31mexpected please\u{1b}[0m\n".into_response(),
        (false, "merge_requests/7/notes") => feedback(
            (0..=COMMENTS)
                .map(|id| note(id, "Say please", id == 0))
                .collect(),
        ),
        (true, "merge_requests/7/notes") if !asked.lacks(&["body"]) => {
            records.posted.push(asked.body.clone());
            (StatusCode::CREATED, Json(note(900, "", false))).into_response()
        }
        _ => refuse(404, json!("404 Not Found")),
    }
}
