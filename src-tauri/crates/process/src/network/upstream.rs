//! Connects to an allowed host, through the user's own proxy where there is one.

use std::{io, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use convene_protocol::Reach;
use hyper::{Uri, header::HeaderValue};
use hyper_util::client::legacy::connect::{
    HttpConnector,
    proxy::{SocksV4, SocksV5, Tunnel},
};
use percent_encoding::percent_decode_str;
use tokio::net::TcpStream;
use tower_service::Service;
use url::Url;

use super::Proxies;

const CONNECT_LIMIT: Duration = Duration::from_secs(20);

pub(super) struct Route {
    target: Uri,
    proxy: Option<Url>,
}

impl Route {
    /// `scheme` chooses among the user's proxies.
    pub fn to(host: &Reach, scheme: &str) -> io::Result<Self> {
        let address = format!("{scheme}://{host}");
        Ok(Self {
            proxy: Proxies::read().to(&Url::parse(&address).map_err(io::Error::other)?),
            target: address.parse().map_err(io::Error::other)?,
        })
    }

    /// A connection to the host itself.
    pub async fn stream(&self) -> io::Result<TcpStream> {
        let target = self.target.clone();
        let Some(proxy) = &self.proxy else {
            return open(connector(), target).await;
        };
        let address = address(proxy)?;
        match proxy.scheme() {
            "http" => {
                let tunnel = Tunnel::new(address, connector());
                open(
                    self.authorization()
                        .into_iter()
                        .fold(tunnel, Tunnel::with_auth),
                    target,
                )
                .await
            }
            "socks5h" => {
                let socks = SocksV5::new(address, connector());
                let with_login =
                    |socks: SocksV5<_>, (user, password)| socks.with_auth(user, password);
                open(self.login().into_iter().fold(socks, with_login), target).await
            }
            "socks4" | "socks4a" => {
                let socks = SocksV4::new(address, connector());
                open(socks.local_dns(proxy.scheme() == "socks4"), target).await
            }
            other => Err(io::Error::other(format!(
                "your own proxy speaks {other}, which it cannot follow"
            ))),
        }
    }

    /// A connection to the user's proxy, if that takes plain requests whole.
    pub fn http_proxy(&self) -> Option<impl Future<Output = io::Result<TcpStream>>> {
        let proxy = self.proxy.as_ref().filter(|it| it.scheme() == "http")?;
        Some(async { open(connector(), address(proxy)?).await })
    }

    pub fn authorization(&self) -> Option<HeaderValue> {
        let (user, password) = self.login()?;
        let encoded = BASE64_STANDARD.encode(format!("{user}:{password}"));
        format!("Basic {encoded}").parse().ok()
    }

    fn login(&self) -> Option<(String, String)> {
        let proxy = self.proxy.as_ref().filter(|it| !it.username().is_empty())?;
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        Some((
            decoded(proxy.username()),
            decoded(proxy.password().unwrap_or_default()),
        ))
    }
}

fn address(proxy: &Url) -> io::Result<Uri> {
    let host = proxy.host_str().unwrap_or_default();
    let port = proxy.port_or_known_default().unwrap_or(1080);
    format!("http://{host}:{port}")
        .parse()
        .map_err(io::Error::other)
}

fn connector() -> HttpConnector {
    let mut connector = HttpConnector::new();
    connector.enforce_http(false);
    connector.set_nodelay(true);
    connector
}

async fn open<S>(mut service: S, target: Uri) -> io::Result<TcpStream>
where
    S: Service<Uri, Response = hyper_util::rt::TokioIo<TcpStream>>,
    S::Error: std::error::Error + Send + Sync + 'static,
{
    let opening = async {
        std::future::poll_fn(|context| service.poll_ready(context)).await?;
        service.call(target).await
    };
    let opened = tokio::time::timeout(CONNECT_LIMIT, opening).await?;
    Ok(opened.map_err(io::Error::other)?.into_inner())
}
