//! HTTP clients, and words for what goes wrong with them.

use std::{error::Error, sync::OnceLock, time::Duration};

use convene_process::Proxies;
pub use convene_process::is_loopback;
use reqwest::{Client, ClientBuilder, Proxy, Response, redirect::Policy};
use url::Url;

/// Goes through the user's proxy, where there is one.
pub fn client() -> ClientBuilder {
    let proxies = Proxies::read();
    direct_client().proxy(Proxy::custom(move |url| proxies.to(url)))
}

/// An HTTP client that follows no redirect: one could carry a key, or a fetch, to a host that nobody chose.
pub fn direct_client() -> ClientBuilder {
    // This fails only when a provider has been installed before, which serves as well.
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but needs no more than a C compiler"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder()
        .user_agent(concat!("Convene/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(10))
        .redirect(Policy::none())
        .no_proxy()
}

/// Built on first use, because that reads the system's certificates.
#[derive(Default)]
pub struct Clients {
    direct: OnceLock<Client>,
    proxied: OnceLock<Client>,
}

impl Clients {
    /// A proxy's loopback is not ours, so loopback skips it.
    pub fn to(&self, url: &Url) -> reqwest::Result<Client> {
        let (cell, builder): (_, fn() -> ClientBuilder) = match is_loopback(url) {
            true => (&self.direct, direct_client),
            false => (&self.proxied, client),
        };
        if let Some(client) = cell.get() {
            return Ok(client.clone());
        }
        let client = builder().build()?;
        Ok(cell.get_or_init(|| client).clone())
    }
}

/// The outer errors only say that a request failed; the innermost says why.
pub fn root_cause(mut error: &dyn Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}

/// A body as far as the first chunk that brings it to `limit` bytes.
pub async fn read_up_to(response: &mut Response, limit: usize) -> reqwest::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while bytes.len() < limit
        && let Some(chunk) = response.chunk().await?
    {
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}
