//! Gets a page from a public address. Its errors are for the model.

use std::{
    io,
    net::{IpAddr, SocketAddr},
    time::{Duration, Instant},
};

use async_trait::async_trait;
use convene_agent::net;
use convene_process::{Proxies, user_env};
use convene_protocol::{Reach, text::clip};
use reqwest::{
    ClientBuilder, Response,
    header::{CONTENT_TYPE, LOCATION},
};
use url::{Host, Url};

use super::{
    page,
    public::{is_public, is_public_name, leads_to_public},
};

const MAX_REDIRECTS: usize = 5;
const MAX_BYTES: usize = 2 << 20;
/// A document cannot be read in part.
const MAX_DOCUMENT_BYTES: usize = 20 << 20;
const MAX_CHARACTERS: usize = 30_000;
const MAX_TIME: Duration = Duration::from_secs(30);

/// Looks up a host name.
#[async_trait]
pub trait Resolver: Send + Sync {
    async fn resolve(&self, host: &str) -> io::Result<Vec<IpAddr>>;
}

pub struct SystemResolver;

#[async_trait]
impl Resolver for SystemResolver {
    async fn resolve(&self, host: &str) -> io::Result<Vec<IpAddr>> {
        let addresses = tokio::net::lookup_host((host, 0)).await?;
        Ok(addresses.map(|address| address.ip()).collect())
    }
}

pub async fn fetch(
    url: &str,
    allowed: &[String],
    resolver: &dyn Resolver,
) -> Result<String, String> {
    let deadline = Instant::now() + MAX_TIME;
    let page = async {
        let mut url = Url::parse(url.trim()).map_err(|error| format!("Not a URL: {error}."))?;
        for _ in 0..=MAX_REDIRECTS {
            let response = get(&url, allowed, resolver).await?;
            let location = response.headers().get(LOCATION);
            let Some(target) = location.filter(|_| response.status().is_redirection()) else {
                return read(response, deadline).await;
            };
            let target = url.join(&String::from_utf8_lossy(target.as_bytes()));
            url = target.map_err(|error| format!("It redirects to a bad URL: {error}."))?;
        }
        Err(format!("It redirects more than {MAX_REDIRECTS} times."))
    };
    let page = tokio::time::timeout_at(deadline.into(), page).await;
    page.map_err(|_| format!("The page took more than {MAX_TIME:?}."))?
}

/// Connects to the very addresses that it checked, so a name cannot answer differently the second
/// time. Where the user has a proxy, a host that is not private is left to that.
async fn get(url: &Url, allowed: &[String], resolver: &dyn Resolver) -> Result<Response, String> {
    let client = client_for(url, allowed, resolver).await?;
    let request = client.build().map_err(failed)?.get(url.clone());
    request.send().await.map_err(failed)
}

/// The host of an address that a built-in agent could fetch.
pub async fn fetchable_host(url: &str, allowed: &[String]) -> Option<Reach> {
    let url = Url::parse(url.trim()).ok()?;
    drop(client_for(&url, allowed, &SystemResolver).await.ok()?);
    Reach::of_host(url.host_str()?, url.port_or_known_default()?)
}

async fn client_for(
    url: &Url,
    allowed: &[String],
    resolver: &dyn Resolver,
) -> Result<ClientBuilder, String> {
    let is_web = matches!(url.scheme(), "http" | "https");
    let host = url.host().filter(|_| is_web);
    let host = host.ok_or("Only http and https URLs can be fetched.")?;
    user_env::load().await;
    let proxy = Proxies::read().to(url);
    let is_allowed = allowed.iter().any(|entry| covers(entry, url));
    let (ips, public) = match host {
        Host::Ipv4(ip) => (vec![ip.into()], is_public(ip.into())),
        Host::Ipv6(ip) => (vec![ip.into()], is_public(ip.into())),
        Host::Domain(name) => match resolver.resolve(name).await {
            Ok(ips) if !ips.is_empty() => {
                let public = leads_to_public(name, &ips);
                (ips, public)
            }
            // In some networks only the proxy can look names up.
            _ if proxy.is_some() => (Vec::new(), is_public_name(name)),
            Ok(_) => return Err(format!("Could not look up {name}: it has no address.")),
            Err(error) => return Err(format!("Could not look up {name}: {error}.")),
        },
    };
    if !public && !is_allowed {
        return Err(format!(
            "Refused: {host} is on this machine or a private network. The user can allow the \
             host in the team's settings."
        ));
    }
    let client = net::client(url, proxy.filter(|_| public || ips.is_empty())).map_err(failed)?;
    let addresses: Vec<_> = ips.into_iter().map(|ip| SocketAddr::new(ip, 0)).collect();
    Ok(client.resolve_to_addrs(&host.to_string(), &addresses))
}

/// An entry is a host, with or without a port, or a URL of that host.
fn covers(entry: &str, url: &Url) -> bool {
    let entry = entry.trim();
    let entry = entry.split_once("://").map_or(entry, |(_, rest)| rest);
    let entry = entry.split('/').next().unwrap_or(entry);
    let host = url.host_str().unwrap_or_default();
    let port = url.port_or_known_default().unwrap_or_default();
    let with_port = format!("{host}:{port}");
    let names = [host, host.trim_matches(['[', ']']), &with_port];
    names.iter().any(|name| name.eq_ignore_ascii_case(entry))
}

async fn read(mut response: Response, deadline: Instant) -> Result<String, String> {
    let status = response.status();
    if !status.is_success() {
        return Err(format!("The server answered {status}."));
    }
    let kind = response.headers().get(CONTENT_TYPE);
    let kind = kind.and_then(|kind| kind.to_str().ok());
    let kind = kind.unwrap_or("text/plain").to_lowercase();
    let textual = ["text/", "json", "xml", "javascript", "yaml", "toml"];
    let document = document_name(&kind, response.url());
    if document.is_none() && !textual.iter().any(|word| kind.contains(word)) {
        return Err(format!("It is {kind}, not text."));
    }

    let limit = document.as_ref().map_or(MAX_BYTES, |_| MAX_DOCUMENT_BYTES);
    let bytes = net::read_up_to(&mut response, limit)
        .await
        .map_err(failed)?;
    let text = match document {
        Some(_) if bytes.len() >= limit => {
            return Err(format!("The document is larger than {} MB.", limit >> 20));
        }
        Some(name) => (convene_documents::text_of(&name, bytes).await)
            .map_err(|error| format!("The document could not be read: {error}"))?,
        None => tokio::task::spawn_blocking(move || page::text(&bytes, &kind, deadline))
            .await
            .map_err(|error| format!("The page could not be read: {error}."))??,
    };
    Ok(match text.chars().count() > MAX_CHARACTERS {
        true => clip(&text, MAX_CHARACTERS) + "\n[The rest of the page is left out.]",
        false => text,
    })
}

/// A file name that tells the format, for what may be a document.
fn document_name(kind: &str, url: &Url) -> Option<String> {
    let names = [
        ("/pdf", "document.pdf"),
        ("wordprocessingml", "document.docx"),
        ("presentationml", "document.pptx"),
        ("spreadsheetml", "document.xlsx"),
        ("octet-stream", url.path()),
    ];
    let known = names.into_iter().find(|(word, _)| kind.contains(word));
    known.map(|(_, name)| name.to_owned())
}

fn failed(error: reqwest::Error) -> String {
    format!("Could not fetch it: {}.", net::root_cause(&error))
}
