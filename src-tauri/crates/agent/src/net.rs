//! HTTP clients, and words for what goes wrong with them.

use std::{collections::HashMap, error::Error, sync::Mutex, time::Duration};

use convene_process::Proxies;
pub use convene_process::is_loopback;
use reqwest::{Client, ClientBuilder, Proxy, Response, redirect::Policy};
use url::{Origin, Url};

use crate::lock;

/// A client for the origin of `url`. It follows no redirect: one could carry a key, or a fetch, to a host that nobody chose.
pub fn client(url: &Url, proxy: Option<Url>) -> reqwest::Result<ClientBuilder> {
    // This fails only when a provider has been installed before, which serves as well.
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but needs no more than a C compiler"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder = Client::builder()
        .user_agent(concat!("Convene/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(10))
        .redirect(Policy::none())
        .no_proxy();
    // Plain HTTP must also work on a system that has no certificates.
    if proxy.iter().chain([url]).all(|it| it.scheme() != "https") {
        builder = builder.tls_certs_only([]);
    }
    Ok(match proxy {
        Some(proxy) => builder.proxy(Proxy::all(proxy)?),
        None => builder,
    })
}

/// A client for each origin, through the user's proxy. Each is kept, because building one reads the system's certificates.
#[derive(Default)]
pub struct Clients(Mutex<HashMap<Origin, Client>>);

impl Clients {
    pub fn to(&self, url: &Url) -> reqwest::Result<Client> {
        if let Some(client) = lock(&self.0).get(&url.origin()) {
            return Ok(client.clone());
        }
        let client = client(url, Proxies::read().to(url))?.build()?;
        lock(&self.0).insert(url.origin(), client.clone());
        Ok(client)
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
