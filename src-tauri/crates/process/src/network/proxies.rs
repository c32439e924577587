//! Which proxy a request goes through: the one in the user's variables, or else the system's.

use hyper_util::client::proxy::matcher::Matcher;
use url::{Host, Url};

use crate::user_env;

const SCHEMES: &[&str] = &["http", "https", "socks4", "socks4a", "socks5h"];

/// The settings as they were when it was made.
pub struct Proxies {
    http: Option<Url>,
    https: Option<Url>,
    /// Intercepts what `NO_PROXY` does not name.
    unexcepted: Matcher,
    system: Matcher,
}

impl Proxies {
    pub fn read() -> Self {
        let named = |name: &str| {
            let proxy = address(&variable(name)?);
            if proxy.is_none() {
                // Its value may hold a password.
                tracing::warn!(name, "this variable holds no proxy's address");
            }
            proxy
        };
        let all = named("ALL_PROXY");
        let exceptions = variable("NO_PROXY").unwrap_or_default();
        Self {
            http: named("HTTP_PROXY").or_else(|| all.clone()),
            https: named("HTTPS_PROXY").or(all),
            unexcepted: Matcher::builder().all("any.invalid").no(exceptions).build(),
            system: Matcher::from_system(),
        }
    }

    /// A proxy's loopback is not ours, so loopback has none.
    pub fn to(&self, url: &Url) -> Option<Url> {
        if is_loopback(url) {
            return None;
        }
        let origin = url.origin().ascii_serialization().parse().ok()?;
        self.unexcepted.intercept(&origin)?;
        let named = match url.scheme() {
            "https" => self.https.clone(),
            _ => self.http.clone(),
        };
        named.or_else(|| address(&self.system.intercept(&origin)?.uri().to_string()))
    }
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(ip)) => ip.is_loopback() || ip.is_unspecified(),
        Some(Host::Ipv6(ip)) => ip.to_canonical().is_loopback() || ip.is_unspecified(),
        None => false,
    }
}

fn variable(name: &str) -> Option<String> {
    let spellings = [name.to_owned(), name.to_lowercase()];
    let mut values = spellings.iter().filter_map(|name| user_env::var(name));
    values.find(|value| !value.trim().is_empty())
}

/// A SOCKS5 proxy is always given the host's name, as browsers do: where one is needed, local
/// look-ups are often blocked or forged. `socks://` is how GNOME writes its setting.
fn address(text: &str) -> Option<Url> {
    let text = text.trim();
    let (scheme, rest) = text.split_once("://").unwrap_or(("http", text));
    let scheme = match scheme.to_ascii_lowercase() {
        scheme if matches!(&*scheme, "socks" | "socks5") => "socks5h".to_owned(),
        scheme => scheme,
    };
    let url = Url::parse(&format!("{scheme}://{rest}")).ok()?;
    (SCHEMES.contains(&url.scheme()) && url.has_host()).then_some(url)
}
