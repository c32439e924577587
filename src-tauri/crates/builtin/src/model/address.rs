//! Reads a provider's address as people type it.

use convene_protocol::ProviderKind;
use url::{Host, Url};

/// The address to which the client library adds its paths.
pub fn base_url(kind: ProviderKind, typed: &str) -> Option<Url> {
    let mut url = with_scheme(typed.trim())?;
    let path = url.path().trim_end_matches('/');
    let path = match kind {
        ProviderKind::Openai => azure_path(&url).unwrap_or_else(|| openai_path(path)),
        _ => root_path(path).to_owned(),
    };
    url.set_path(&path);
    url.set_query(None);
    url.set_fragment(None);
    Some(url)
}

/// An address without its password, and as one would type it.
pub fn shown(url: &Url) -> String {
    url.origin().ascii_serialization() + url.path().trim_end_matches('/')
}

pub fn is_in(url: &Url, domain: &str) -> bool {
    let before = url.domain().and_then(|host| host.strip_suffix(domain));
    before.is_some_and(|before| before.is_empty() || before.ends_with('.'))
}

/// The deployment that a Target URI of Azure's names.
pub fn deployment(typed: &str) -> Option<String> {
    let url = with_scheme(typed.trim())?;
    let (_, rest) = url.path().split_once("/openai/deployments/")?;
    let name = rest.split('/').next().filter(|name| !name.is_empty());
    name.map(str::to_owned)
}

/// Azure shows a resource's address in several forms. `/openai/v1` serves all that they do, needs
/// no API version, and takes a deployment's name as the model.
fn azure_path(url: &Url) -> Option<String> {
    const DOMAINS: [&str; 3] = [
        "openai.azure.com",
        "cognitiveservices.azure.com",
        "services.ai.azure.com",
    ];
    let is_versioned = url.query_pairs().any(|(name, _)| name == "api-version");
    let is_azure = DOMAINS.iter().any(|domain| is_in(url, domain));
    match format!("{}/", url.path()).split_once("/openai/") {
        Some((root, rest)) if is_azure || is_versioned && !rest.starts_with("v1/") => {
            Some(format!("{root}/openai/v1"))
        }
        None if is_azure => Some("/openai/v1".to_owned()),
        _ => None,
    }
}

fn with_scheme(typed: &str) -> Option<Url> {
    if typed.contains("://") {
        let url = Url::parse(typed).ok()?;
        return matches!(url.scheme(), "http" | "https").then_some(url);
    }
    let secure = Url::parse(&format!("https://{typed}")).ok()?;
    match secure.host()? {
        Host::Domain(name) if name.contains('.') && secure.port().is_none() => Some(secure),
        _ => Url::parse(&format!("http://{typed}")).ok(),
    }
}

fn openai_path(path: &str) -> String {
    let is_version = |part: &str| matches!(part.as_bytes(), [b'v', b'0'..=b'9', ..]);
    match (path.strip_suffix("/chat/completions")).or(path.strip_suffix("/responses")) {
        // The whole endpoint, spelt out, is how to name a server that has no version in its path.
        Some(base) if !base.is_empty() => base.to_owned(),
        base => {
            let base = base.or(path.strip_suffix("/models")).unwrap_or(path);
            match base.split('/').any(is_version) {
                true => base.to_owned(),
                false => format!("{base}/v1"),
            }
        }
    }
}

fn root_path(path: &str) -> &str {
    const ENDINGS: [&str; 6] = [
        "/v1/chat/completions",
        "/v1/messages",
        "/v1beta/models",
        "/api/chat",
        "/v1beta",
        "/v1",
    ];
    let root = ENDINGS.iter().find_map(|end| path.strip_suffix(end));
    root.unwrap_or(path)
}
