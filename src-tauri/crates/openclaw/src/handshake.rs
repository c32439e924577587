//! Opens a connection, with no more scopes than its purpose needs.

use std::{env::consts::OS, sync::Arc, time::Duration};

use convene_protocol::{Error, GatewayError};
use serde_json::{Value, json};
use tokio::{net::TcpStream, time::timeout};
use tokio_tungstenite::{
    Connector, client_async_tls_with_config,
    tungstenite::{self, protocol::WebSocketConfig},
};
use url::Host;

use crate::{
    Target,
    device::Device,
    error::{ClientError, ClientResult},
    items,
    link::{self, Frames, Link, Socket, lost},
    text,
    tls::Trust,
};

const PROTOCOL: u32 = 4;
/// A gateway knows only its own list of clients. These are what it offers to others' apps.
const CLIENT: &str = "gateway-client";
const MODE: &str = "ui";
const ROLE: &str = "operator";
const HANDSHAKE: Duration = Duration::from_secs(60);
/// Above the 50 MiB that a gateway buffers for one client.
const LARGEST_FRAME: usize = 64 << 20;

/// A run that is begun with the admin scope gets a tool that changes the gateway's config, so that
/// scope has connections of its own, which begin no run.
#[derive(Clone, Copy, PartialEq)]
pub enum LinkRole {
    /// For runs that only read.
    Read,
    /// For runs that write. They ask for approvals with the scopes of the connection that began them.
    Write,
    /// To set a session's folder.
    Place,
    /// That, and to answer approvals, which only an admin is shown.
    Approve,
}

impl LinkRole {
    fn scopes(self) -> &'static [&'static str] {
        match self {
            Self::Read => &["operator.read", "operator.write"],
            Self::Write => &["operator.read", "operator.write", "operator.approvals"],
            Self::Place | Self::Approve => &["operator.admin"],
        }
    }

    fn capabilities(self) -> &'static [&'static str] {
        match self {
            Self::Read | Self::Write => &["tool-events"],
            Self::Place => &[],
            Self::Approve => &["exec-approvals"],
        }
    }
}

/// A gateway, and who we are to it.
#[derive(Clone)]
pub struct Peer {
    pub target: Arc<Target>,
    pub device: Arc<Device>,
}

impl Peer {
    pub async fn connect(&self, kind: LinkRole) -> ClientResult<(Link, Frames)> {
        let connecting = timeout(HANDSHAKE, self.greet(kind)).await;
        connecting.map_err(|_| lost("it does not answer"))?
    }

    /// A connection with the admin scope, or why this gateway's agents cannot work in our copies.
    pub async fn administer(
        &self,
        kind: LinkRole,
    ) -> ClientResult<Result<(Link, Frames), GatewayError>> {
        let gateway = self.target.name.clone();
        if !self.target.is_local() {
            return Ok(Err(GatewayError::Remote { gateway }));
        }
        let fault = match self.connect(kind).await {
            Ok(connected) => return Ok(Ok(connected)),
            Err(fault) => fault,
        };
        match self.target.error(fault.clone()) {
            Error::Gateway(GatewayError::Pairing { request, .. }) => {
                Ok(Err(GatewayError::AdminPairing { gateway, request }))
            }
            Error::Gateway(GatewayError::MissingScope { .. }) => {
                Ok(Err(GatewayError::NoAdmin { gateway }))
            }
            _ => Err(fault),
        }
    }

    async fn greet(&self, kind: LinkRole) -> ClientResult<(Link, Frames)> {
        let mut socket = self.open().await?;
        // The token goes only to a server that has begun as a gateway does.
        let challenge = link::receive(&mut socket).await?;
        if challenge["event"] != "connect.challenge" {
            return Err(self.target.wrong_service("it sent no challenge"));
        }
        let params = self.introduction(kind, &challenge["payload"]);
        link::send(&mut socket, "connect", "connect", params).await?;
        let hello = loop {
            let frame = link::receive(&mut socket).await?;
            if frame["type"] == "res" {
                break link::payload(frame)?;
            }
        };
        // A gateway can say yes, and grant less than was asked.
        let granted = items(&hello["auth"]["scopes"]);
        let has = |scope: &str| {
            granted
                .iter()
                .any(|it| it == scope || it == "operator.admin")
        };
        match kind.scopes().iter().find(|scope| !has(scope)) {
            Some(scope) => Err(ClientError::from(GatewayError::MissingScope {
                gateway: self.target.name.clone(),
                scope: (*scope).to_owned(),
            })),
            None => Ok(Link::start(socket, &hello)),
        }
    }

    async fn open(&self) -> ClientResult<Socket> {
        let Target { url, .. } = &*self.target;
        let host = match url.host() {
            // A resolver could send `x.localhost` elsewhere, and the token with it.
            Some(Host::Domain(_)) if self.target.is_local() => "localhost".to_owned(),
            Some(Host::Ipv6(address)) => address.to_string(),
            _ => url.host_str().unwrap_or_default().to_owned(),
        };
        let port = url.port_or_known_default().unwrap_or_default();
        let stream = TcpStream::connect((host, port)).await.map_err(lost)?;
        stream.set_nodelay(true).map_err(lost)?;

        let limits = WebSocketConfig::default()
            .max_message_size(Some(LARGEST_FRAME))
            .max_frame_size(Some(LARGEST_FRAME));
        let trust = Trust::new(self.target.fingerprint.clone());
        let tls = Connector::Rustls(Arc::new(trust.config().map_err(lost)?));
        let opened = client_async_tls_with_config(url.as_str(), stream, Some(limits), Some(tls));
        match (opened.await, trust.refused()) {
            (Ok((socket, _)), _) => Ok(socket),
            (Err(_), Some(shown)) => Err(ClientError::from(GatewayError::Untrusted {
                gateway: self.target.name.clone(),
                fingerprint: shown.to_string(),
            })),
            (Err(error), None) if is_another_service(&error) => {
                Err(self.target.wrong_service(error))
            }
            (Err(error), None) => Err(lost(error)),
        }
    }

    fn introduction(&self, kind: LinkRole, challenge: &Value) -> Value {
        let token = self.target.token().map_or("", |token| token.expose());
        let (id, scopes) = (self.device.id(), kind.scopes().join(","));
        let (at, nonce) = (&challenge["ts"], text(&challenge["nonce"]));
        let signed = format!("v3|{id}|{CLIENT}|{MODE}|{ROLE}|{scopes}|{at}|{token}|{nonce}|{OS}|");
        let mut params = json!({
            "minProtocol": PROTOCOL,
            "maxProtocol": PROTOCOL,
            "client": {
                "id": CLIENT,
                "mode": MODE,
                "version": env!("CARGO_PKG_VERSION"),
                "platform": OS,
                "displayName": "Convene",
            },
            "role": ROLE,
            "scopes": kind.scopes(),
            "caps": kind.capabilities(),
            "device": {
                "id": id,
                "publicKey": self.device.public_key(),
                "signature": self.device.sign(&signed),
                "signedAt": at,
                "nonce": nonce,
            },
        });
        if !token.is_empty() {
            params["auth"] = json!({ "token": token });
        }
        params
    }
}

/// A proxy answers with a server error while the gateway behind it restarts.
fn is_another_service(error: &tungstenite::Error) -> bool {
    use tungstenite::error::ProtocolError::HandshakeIncomplete;
    match error {
        tungstenite::Error::Http(response) => !response.status().is_server_error(),
        tungstenite::Error::Io(error) => error.kind() == std::io::ErrorKind::InvalidData,
        tungstenite::Error::Protocol(error) => *error != HandshakeIncomplete,
        _ => true,
    }
}
