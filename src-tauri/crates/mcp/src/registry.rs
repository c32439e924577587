//! Searches the official MCP registry. Anyone can publish there, so an entry is only ever shown.

use std::{collections::BTreeMap, time::Duration};

use convene_agent::net;
use convene_protocol::{
    KeySource, ServerSettings, ToolError, ToolSuggestion, Transport, text::clip,
};
use futures::future::try_join_all;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use crate::{
    Need, Result, check,
    template::{self, KEY},
};

pub const OFFICIAL_REGISTRY: &str = "https://registry.modelcontextprotocol.io";
/// No more of a report than this many words leaves the machine.
const MOST_WORDS: usize = 5;
const PATIENCE: Duration = Duration::from_secs(20);
const LARGEST_PAGE: usize = 4 << 20;

#[derive(Deserialize)]
struct Page {
    /// Read one by one, so that an odd entry spoils no other.
    servers: Option<Vec<Value>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Listing {
    name: String,
    description: String,
    packages: Vec<Package>,
    remotes: Vec<Remote>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Package {
    registry_type: String,
    identifier: String,
    version: String,
    transport: Remote,
    package_arguments: Vec<Input>,
    environment_variables: Vec<Input>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Remote {
    r#type: String,
    url: String,
    headers: Vec<Input>,
}

/// An argument, a variable or a header.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Input {
    r#type: String,
    name: String,
    value_hint: String,
    value: Option<String>,
    default: Option<String>,
    is_required: bool,
    is_secret: bool,
}

/// What it lists under the report's words, unranked. `keeping` is where a server's key would go.
pub async fn search_registry(
    registry: &str,
    need: &Need,
    keeping: &KeySource,
) -> Result<Vec<ToolSuggestion>> {
    let url = Url::parse(&format!("{registry}/v0.1/servers")).map_err(|error| failed(&error))?;
    let client = net::Clients::default().to(&url);
    let client = client.map_err(|error| failed(&error))?;
    let words = need.search_words().take(MOST_WORDS);
    let pages = try_join_all(words.map(|word| search(&client, url.clone(), word))).await?;
    let mut listed = Vec::new();
    for entry in pages.iter().flatten() {
        let suggestion = suggestion(entry, keeping);
        listed.extend(suggestion.filter(|it| !listed.contains(it)));
    }
    Ok(listed)
}

async fn search(client: &reqwest::Client, mut url: Url, word: &str) -> Result<Vec<Value>> {
    // It matches any part of a name, and most names begin with `io.github.`.
    let word = match "io.github".contains(word) {
        true => format!("/{word}"),
        false => word.to_owned(),
    };
    let query = [("search", &*word), ("version", "latest"), ("limit", "30")];
    url.query_pairs_mut().extend_pairs(query);
    let sent = client.get(url).timeout(PATIENCE).send().await;
    let sent = sent.and_then(reqwest::Response::error_for_status);
    let mut response = sent.map_err(|error| failed(&error.without_url()))?;
    let mut body = Vec::new();
    while body.len() < LARGEST_PAGE
        && let Some(chunk) = response.chunk().await.map_err(|error| failed(&error))?
    {
        body.extend(chunk);
    }
    let page: Page = serde_json::from_slice(&body).map_err(|error| failed(&error))?;
    Ok(page.servers.unwrap_or_default())
}

fn failed(error: &dyn std::error::Error) -> ToolError {
    let cause = net::root_cause(error);
    ToolError::RegistryFailed { cause }
}

/// `None` for an entry that is withdrawn, or that we could not start.
fn suggestion(entry: &Value, keeping: &KeySource) -> Option<ToolSuggestion> {
    let status = entry["_meta"]["io.modelcontextprotocol.registry/official"]["status"].as_str();
    if status.is_some_and(|status| status != "active") {
        return None;
    }
    let listing = Listing::deserialize(&entry["server"]).ok()?;
    let packages = listing.packages.iter().filter_map(Package::transport);
    let mut transports = packages.chain(listing.remotes.iter().filter_map(Remote::transport));
    let transport = transports.next()?;
    // `com.stripe/mcp` is known by its publisher.
    let (publisher, name) = listing.name.split_once('/')?;
    let name = match name {
        "mcp" | "mcp-server" | "server" => publisher.rsplit('.').next()?,
        name => name,
    };
    let mut settings = ServerSettings {
        name: clip(name, 100),
        key: match template::uses_key(&transport) {
            true => keeping.clone(),
            false => KeySource::None,
        },
        transport,
    };
    let description = format!("{} ({})", listing.description, listing.name);
    let description = clip(&description, 500);
    matches!(check(&mut settings), Ok(None)).then_some(ToolSuggestion::Listed {
        settings,
        description,
    })
}

impl Package {
    /// How to start it at the listed version, so that what the user accepts is what runs.
    fn transport(&self) -> Option<Transport> {
        let is_plain = |text: &str| {
            let is_allowed = |c: char| c.is_ascii_alphanumeric() || "@/._-+".contains(c);
            !text.is_empty() && !text.starts_with('-') && text.chars().all(is_allowed)
        };
        if self.transport.r#type != "stdio"
            || !is_plain(&self.identifier)
            || !is_plain(&self.version)
        {
            return None;
        }
        let package = format!("{}@{}", self.identifier, self.version);
        let mut command = match &*self.registry_type {
            "npm" => vec!["npx".to_owned(), "-y".to_owned(), package],
            "pypi" => vec!["uvx".to_owned(), package],
            _ => return None,
        };
        let mut placeholders = Placeholders::default();
        let variables = placeholders.table(&self.environment_variables)?;
        for argument in self.package_arguments.iter().filter(|it| it.is_needed()) {
            command.extend((argument.r#type == "named").then(|| argument.name.clone()));
            command.push(placeholders.fill(argument)?);
        }
        Some(Transport::Stdio {
            command,
            variables,
            folder: None,
            unconfined: false,
        })
    }
}

impl Remote {
    fn transport(&self) -> Option<Transport> {
        let is_whole = self.url.starts_with("https://") && !self.url.contains('{');
        (self.r#type == "streamable-http" && is_whole).then_some(Transport::Http {
            url: self.url.clone(),
            headers: Placeholders::default().table(&self.headers)?,
        })
    }
}

impl Input {
    fn is_needed(&self) -> bool {
        self.is_required || self.value.is_some()
    }
}

/// The first secret is the server's key. What else the user must give is a variable with a name of
/// ours, so that an entry cannot help itself to one that is already set.
#[derive(Default)]
struct Placeholders {
    has_key: bool,
}

impl Placeholders {
    fn table(&mut self, inputs: &[Input]) -> Option<BTreeMap<String, String>> {
        let needed = inputs.iter().filter(|input| input.is_needed());
        needed
            .map(|input| Some((input.name.clone(), self.fill(input)?)))
            .collect()
    }

    fn fill(&mut self, input: &Input) -> Option<String> {
        let given = match input.value.as_ref().or(input.default.as_ref()) {
            Some(given) if given.contains("${") => return None,
            Some(given) if !given.contains('{') => return Some(given.clone()),
            Some(given) => given,
            None if input.name.eq_ignore_ascii_case("authorization") => "Bearer {}",
            None => "{}",
        };
        let (before, rest) = given.split_once('{')?;
        let after = rest.split_once('}')?.1;
        let blank = match input.is_secret && !std::mem::replace(&mut self.has_key, true) {
            true => KEY.to_owned(),
            false => {
                let name = format!("{}{}", input.name, input.value_hint).to_uppercase();
                let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
                format!("${{MCP_{}}}", name.trim_matches('_'))
            }
        };
        (!after.contains('{') && !before.contains('$')).then(|| format!("{before}{blank}{after}"))
    }
}
