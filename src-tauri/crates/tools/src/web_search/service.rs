//! The search services' wire formats.

use std::time::Duration;

use convene_agent::net;
use convene_protocol::{ModelError, SearchService, Secret, text::clip};
use reqwest::header::ACCEPT;
use serde_json::{Value, json};
use url::Url;

const MAX_HITS: usize = 8;
const MAX_BYTES: usize = 4 << 20;
const MAX_TIME: Duration = Duration::from_secs(30);

#[derive(Clone, Debug)]
pub struct SearchClient {
    service: SearchService,
    endpoint: Url,
    pub key: Option<Secret>,
}

pub struct Hit {
    pub title: String,
    pub url: String,
    pub excerpt: String,
}

impl SearchClient {
    /// `address` is the server's or its endpoint's. A hosted service needs none.
    pub fn at(service: SearchService, address: &str) -> Option<Self> {
        let (home, path) = match service {
            SearchService::Searxng => ("", "/search"),
            SearchService::Brave => ("https://api.search.brave.com", "/res/v1/web/search"),
            SearchService::Tavily => ("https://api.tavily.com", "/search"),
        };
        let address = Some(address.trim()).filter(|it| !it.is_empty());
        let mut endpoint = Url::parse(address.unwrap_or(home)).ok()?;
        let given = endpoint.path().trim_end_matches('/');
        // What was typed may end with any part of the path.
        let typed = (1..=path.len()).rev().find(|&end| {
            given.ends_with(&path[..end]) && (end == path.len() || path[end..].starts_with('/'))
        });
        let whole = format!("{given}{}", &path[typed.unwrap_or(0)..]);
        endpoint.set_path(&whole);
        endpoint.set_query(None);
        matches!(endpoint.scheme(), "http" | "https").then_some(Self {
            service,
            endpoint,
            key: None,
        })
    }

    pub fn name(service: SearchService) -> &'static str {
        match service {
            SearchService::Searxng => "SearXNG",
            SearchService::Brave => "Brave",
            SearchService::Tavily => "Tavily",
        }
    }

    /// What goes where, for the user to allow.
    pub(crate) fn shown(&self, query: &str) -> String {
        format!("{}{}?q={query}", self.address(), self.endpoint.path())
    }

    pub async fn find(&self, query: &str) -> Result<Vec<Hit>, ModelError> {
        let sent = self.send(query).await;
        let (status, bytes) = sent.map_err(|error| ModelError::Unreachable {
            provider: Self::name(self.service).to_owned(),
            address: self.address(),
            cause: net::root_cause(&error.without_url()),
        })?;
        let mut text = String::from_utf8_lossy(&bytes).into_owned();
        if let Some(key) = &self.key {
            text = key.redact(&text);
        }
        let body: Value = serde_json::from_str(&text).unwrap_or_default();
        let (hits, excerpt) = match self.service {
            // It leaves out `web` when it finds nothing.
            SearchService::Brave if body["type"] == "search" && body["web"].is_null() => {
                return Ok(Vec::new());
            }
            SearchService::Brave => (&body["web"]["results"], "description"),
            SearchService::Searxng | SearchService::Tavily => (&body["results"], "content"),
        };
        let hits = hits.as_array().filter(|_| status == 200);
        let hits = hits.ok_or_else(|| self.refusal(status, &body))?;
        let read = |hit: &Value| {
            let field = |name: &str, limit| clip(hit[name].as_str().unwrap_or_default(), limit);
            Some(Hit {
                url: clip(hit["url"].as_str()?, 2000),
                title: field("title", 200),
                excerpt: field(excerpt, 500),
            })
        };
        Ok(hits.iter().filter_map(read).take(MAX_HITS).collect())
    }

    async fn send(&self, query: &str) -> reqwest::Result<(u16, Vec<u8>)> {
        let client = net::Clients::default().to(&self.endpoint)?;
        let get = |more: &[(&str, &str)]| {
            let mut url = self.endpoint.clone();
            url.query_pairs_mut()
                .append_pair("q", query)
                .extend_pairs(more);
            client.get(url)
        };
        let request = match self.service {
            SearchService::Searxng => get(&[("format", "json")]),
            SearchService::Brave => get(&[("text_decorations", "false")]),
            SearchService::Tavily => client
                .post(self.endpoint.clone())
                .json(&json!({"query": query, "max_results": MAX_HITS})),
        };
        let request = match (&self.key, self.service) {
            (None, _) => request,
            (Some(key), SearchService::Brave) => {
                request.header("X-Subscription-Token", key.expose())
            }
            (Some(key), _) => request.bearer_auth(key.expose()),
        };
        let request = request.header(ACCEPT, "application/json").timeout(MAX_TIME);
        let mut response = request.send().await?;
        let bytes = net::read_up_to(&mut response, MAX_BYTES).await?;
        Ok((response.status().as_u16(), bytes))
    }

    fn refusal(&self, status: u16, body: &Value) -> ModelError {
        let provider = Self::name(self.service).to_owned();
        let said = [&body["error"]["detail"], &body["detail"]["error"]];
        let mut cause = match said.into_iter().find_map(Value::as_str) {
            Some(said) => clip(said, 300),
            None => format!("HTTP {status}"),
        };
        match status {
            // SearXNG refuses JSON until its settings list that format.
            403 if self.service == SearchService::Searxng => {
                cause += " (settings.yml → search.formats: [html, json])";
            }
            401 | 403 => return ModelError::Unauthorized { provider },
            _ if body["error"]["code"] == "SUBSCRIPTION_TOKEN_INVALID" => {
                return ModelError::Unauthorized { provider };
            }
            402 | 432 | 433 => return ModelError::OutOfCredit { provider, cause },
            429 => return ModelError::RateLimited { provider, cause },
            400 | 422 => return ModelError::Rejected { provider, cause },
            500.. => return ModelError::Unavailable { provider, cause },
            _ => {}
        }
        ModelError::WrongService {
            provider,
            address: self.address(),
            cause,
        }
    }

    /// The service's address, without a password that the user has put in it.
    fn address(&self) -> String {
        self.endpoint.origin().ascii_serialization()
    }
}
