//! Requests to a forge, made by the `api` command of its own tool.

use std::{
    fs, io,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use convene_protocol::{ForgeError, text::clip};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    Result,
    program::{self, ProgramOutput},
};

const LIMIT: Duration = Duration::from_secs(90);
const MAX_PAGES: u32 = 40;
const MAX_CAUSE_CHARS: usize = 500;
/// Where a forge says nothing of how long to wait.
const USUAL_WAIT: u64 = 60;
const LONGEST_WAIT: u64 = 24 * 3600;
/// What `gh` ends with when it has no account for the host.
const GH_SIGNED_OUT: i32 = 4;

#[derive(Clone, Debug)]
pub enum Tool {
    Gh,
    Glab,
    Tea { login: String },
}

#[derive(Clone, Debug)]
pub struct Api {
    pub tool: Tool,
    pub host: String,
}

struct Response {
    status: u16,
    headers: Vec<(String, String)>,
    body: String,
}

impl Api {
    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.parse(&self.request(path, &[]).await?.body)
    }

    pub async fn post<T: DeserializeOwned>(
        &self,
        path: &str,
        fields: &[(&str, &str)],
    ) -> Result<T> {
        self.parse(&self.request(path, fields).await?.body)
    }

    pub async fn text(&self, path: &str) -> Result<String> {
        Ok(self.request(path, &[]).await?.body)
    }

    /// All pages. Each is a list, or an object that has the list as `field`.
    pub async fn list<T: DeserializeOwned>(
        &self,
        path: &str,
        field: Option<&str>,
    ) -> Result<Vec<T>> {
        let size = match self.tool {
            Tool::Gh | Tool::Glab => "per_page=100",
            Tool::Tea { .. } => "limit=50",
        };
        let joint = if path.contains('?') { '&' } else { '?' };
        let mut items = Vec::new();
        let mut last = String::new();
        for page in 1..=MAX_PAGES {
            let response = self
                .request(&format!("{path}{joint}{size}&page={page}"), &[])
                .await?;
            // Some of Gitea's lists have no pages, and come whole each time.
            if response.body == last {
                return Ok(items);
            }
            let whole: Value = self.parse(&response.body)?;
            let more = Option::<Vec<T>>::deserialize(field.map_or(&whole, |field| &whole[field]));
            let more = more
                .map_err(|error| self.unreadable(error))?
                .unwrap_or_default();
            let has_more = !more.is_empty() && response.has_more(items.len() + more.len());
            items.extend(more);
            if !has_more {
                return Ok(items);
            }
            last = response.body;
        }
        Err(ForgeError::TooLarge {
            program: self.program().to_owned(),
        })
    }

    /// Makes a request, which with `fields` is a POST.
    async fn request(&self, path: &str, fields: &[(&str, &str)]) -> Result<Response> {
        let failed = |error: io::Error| ForgeError::Failed {
            program: self.program().to_owned(),
            cause: error.to_string(),
        };
        let folder = tempfile::tempdir().map_err(failed)?;
        let mut files = Vec::new();
        for (name, text) in fields {
            fs::write(folder.path().join(name), text).map_err(failed)?;
            files.push(format!("{name}=@{name}"));
        }
        let mut arguments = vec![
            "api",
            "--include",
            "--method",
            if fields.is_empty() { "GET" } else { "POST" },
        ];
        arguments.extend(match &self.tool {
            Tool::Gh | Tool::Glab => ["--hostname", &self.host],
            Tool::Tea { login } => ["--login", login],
        });
        arguments.extend(files.iter().flat_map(|file| ["-F", file]));
        arguments.push(path);
        let run = async |arguments: &[&str]| {
            let ran = program::run(self.program(), arguments, folder.path(), LIMIT).await?;
            ran.ok_or_else(|| ForgeError::NoTool {
                host: self.host.clone(),
            })
        };
        let mut ran = run(&arguments).await?;
        // A recent `gh` holds back a coloured log, and an older one has no such option.
        if fields.is_empty() && ran.errors.contains("--allow-escape-sequences") {
            ran = run(&[&arguments[..], &["--allow-escape-sequences"]].concat()).await?;
        }
        match self.response(&ran) {
            Some(response) if (200..300).contains(&response.status) => Ok(response),
            Some(response) => Err(self.refusal(&response)),
            None if ran.is_unreachable() => Err(ForgeError::Unreachable {
                host: self.host.clone(),
                cause: ran.cause(),
            }),
            None if ran.code == Some(GH_SIGNED_OUT) || ran.errors.contains("oauth2:") => {
                Err(self.sign_in())
            }
            None => Err(ForgeError::Failed {
                program: self.program().to_owned(),
                cause: ran.cause(),
            }),
        }
    }

    fn response(&self, ran: &ProgramOutput) -> Option<Response> {
        let (head, body) = match self.tool {
            Tool::Tea { .. } => (
                &ran.errors[ran.errors.find("HTTP/")?..],
                ran.output.as_str(),
            ),
            Tool::Gh | Tool::Glab => ran.output.split_once("\n\r\n")?,
        };
        let mut lines = head.lines();
        let status = lines
            .next()?
            .strip_prefix("HTTP/")?
            .split(' ')
            .nth(1)?
            .parse()
            .ok()?;
        let headers = lines.filter_map(|line| line.split_once(':'));
        let headers = headers.map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()));
        Some(Response {
            status,
            headers: headers.collect(),
            body: body.to_owned(),
        })
    }

    fn refusal(&self, response: &Response) -> ForgeError {
        let (host, cause) = (self.host.clone(), response.message());
        let is_spent = response.header("x-ratelimit-remaining") == Some("0");
        match response.status {
            401 => self.sign_in(),
            403 | 429 if response.status == 429 || is_spent || cause.contains("rate limit") => {
                let now = SystemTime::now()
                    .duration_since(UNIX_EPOCH)
                    .unwrap_or_default()
                    .as_secs();
                let reset = response
                    .number("x-ratelimit-reset")
                    .filter(|_| is_spent)
                    .or(response.number("ratelimit-reset"));
                let wait = response
                    .number("retry-after")
                    .or(reset.map(|at| at.saturating_sub(now)));
                ForgeError::RateLimited {
                    host,
                    seconds: wait.unwrap_or(USUAL_WAIT).clamp(1, LONGEST_WAIT) as u32,
                }
            }
            404 => ForgeError::NotFound { host },
            status => ForgeError::Refused {
                host,
                status,
                cause,
            },
        }
    }

    fn sign_in(&self) -> ForgeError {
        let command = match &self.tool {
            Tool::Gh | Tool::Glab => {
                format!("{} auth login --hostname {}", self.program(), self.host)
            }
            Tool::Tea { .. } => "tea login edit".to_owned(),
        };
        ForgeError::SignIn {
            host: self.host.clone(),
            command,
        }
    }

    fn program(&self) -> &'static str {
        match self.tool {
            Tool::Gh => "gh",
            Tool::Glab => "glab",
            Tool::Tea { .. } => "tea",
        }
    }

    fn parse<T: DeserializeOwned>(&self, body: &str) -> Result<T> {
        serde_json::from_str(body).map_err(|error| self.unreadable(error))
    }

    fn unreadable(&self, error: serde_json::Error) -> ForgeError {
        ForgeError::Unreadable {
            host: self.host.clone(),
            cause: clip(&error.to_string(), MAX_CAUSE_CHARS),
        }
    }
}

impl Response {
    fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|it| it.0 == name)
            .map(|it| it.1.as_str())
    }

    fn number(&self, name: &str) -> Option<u64> {
        self.header(name)?.parse().ok()
    }

    fn has_more(&self, read: usize) -> bool {
        self.header("link")
            .is_some_and(|it| it.contains(r#"rel="next""#))
            || self.number("x-next-page").is_some()
            || self
                .number("x-total-count")
                .is_some_and(|total| total > read as u64)
    }

    /// The texts of an error's JSON, or else all of it.
    fn message(&self) -> String {
        let Ok(error) = serde_json::from_str::<Value>(&self.body) else {
            return clip(self.body.trim(), MAX_CAUSE_CHARS);
        };
        let parts = ["message", "error", "error_description", "errors"].map(|field| &error[field]);
        let parts = parts.into_iter().flat_map(|it| {
            it.as_array()
                .map_or(std::slice::from_ref(it), Vec::as_slice)
        });
        let text = |part: &Value| {
            part.as_str()
                .or(part["message"].as_str())
                .map_or_else(|| part.to_string(), str::to_owned)
        };
        clip(
            &Vec::from_iter(parts.filter(|it| !it.is_null()).map(text)).join(": "),
            MAX_CAUSE_CHARS,
        )
    }
}
