//! Reads a provider's address as people type it.

use convene_protocol::ProviderKind;
use url::{Host, Url};

/// The address to which the client library adds its paths.
pub fn base_url(kind: ProviderKind, typed: &str) -> Option<Url> {
    let mut url = with_scheme(typed.trim())?;
    let path = url.path().trim_end_matches('/');
    let path = match kind {
        ProviderKind::Openai => openai_path(path),
        _ => root_path(path).to_owned(),
    };
    url.set_path(&path);
    url.set_query(None);
    url.set_fragment(None);
    Some(url)
}

/// Without a password, and as one would type it.
pub fn shown(url: &Url) -> String {
    url.origin().ascii_serialization() + url.path().trim_end_matches('/')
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
    match path.strip_suffix("/chat/completions") {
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
