//! Takes turns through an OpenClaw gateway.
//!
//! A run is recorded before it is sent, and what became of it is asked of the gateway, so a dropped
//! connection and a restart of either side are all met in the same way. No run has the admin scope,
//! and the gateway's config is only ever read.

mod address;
mod approvals;
pub mod config;
mod device;
mod ending;
mod error;
mod follow;
mod handshake;
mod link;
mod outage;
mod placeholders;
mod run;
mod session;
mod stop;
mod target;
mod tls;
mod transcript;
mod turn;
mod watch;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;
use convene_agent::{Host, Reply, Runner, Turn, lock, sha256};
use convene_protocol::{Error, GatewayAgent, GatewayError, GatewayOffer, OfferedAgent, Result};
use serde_json::{Value, json};
use tokio::time::timeout;
use url::Url;

use crate::{
    device::Device,
    error::{ClientError, ClientResult},
    handshake::{LinkRole, Peer},
    stop::Stops,
};

pub use address::address;
pub use target::Target;
pub use tls::Fingerprint;

/// How long a gateway that does not answer may hold up a run's start.
const PROBE: Duration = Duration::from_secs(5);
/// How long stopped runs may hold up the app's end.
const PARTING: Duration = Duration::from_secs(5);

pub struct Gateways {
    folder: PathBuf,
    stops: Stops,
    /// What each gateway last said of working in our copies.
    probed: Mutex<HashMap<Url, Option<GatewayError>>>,
}

/// One agent of a gateway, as the engine sees it.
pub struct GatewayRunner<'a> {
    pub gateways: &'a Gateways,
    pub target: Target,
    pub agent: &'a GatewayAgent,
}

#[async_trait]
impl Runner for GatewayRunner<'_> {
    async fn take_turn(&self, turn: &Turn, host: &dyn Host) -> Result<Reply> {
        let mut turn = turn.clone();
        turn.secrets.extend(self.target.token.clone());
        let peer = self.gateways.peer(self.target.clone())?;
        turn::take(&peer, &self.gateways.stops, self.agent, &turn, host).await
    }
}

impl Gateways {
    pub fn new(home: &Path) -> Self {
        Self {
            folder: home.join("openclaw"),
            stops: Stops::default(),
            probed: Mutex::default(),
        }
    }

    pub async fn offer(&self, target: Target) -> Result<GatewayOffer> {
        let peer = self.peer(target)?;
        let offer = async {
            let (link, _) = peer.connect(LinkRole::Read).await?;
            let listed = link.call("agents.list", json!({})).await?;
            let agents = items(&listed["agents"]).iter().filter_map(offered);
            Ok(GatewayOffer {
                version: link.version.clone(),
                agents: agents.collect(),
                read_only: self.probe(&peer).await?.map(Error::from),
            })
        };
        offer.await.map_err(|error| peer.target.error(error))
    }

    /// Why its agents cannot work in our copies. If the gateway does not answer in time, its last
    /// answer is used. One that has never answered counts as able, since a turn that cannot have its
    /// copy fails all the same.
    pub async fn restriction(&self, target: Target) -> Option<Error> {
        let peer = self.peer(target).ok()?;
        let cause = match timeout(PROBE, self.probe(&peer)).await {
            Ok(Ok(cause)) => cause,
            _ => lock(&self.probed).get(&peer.target.url)?.clone(),
        };
        cause.map(Error::from)
    }

    /// Gives the runs of dropped turns a moment to be stopped.
    pub async fn shutdown(&self) {
        if timeout(PARTING, self.stops.all_done()).await.is_err() {
            tracing::warn!("a gateway has not confirmed that its run is stopped");
        }
    }

    async fn probe(&self, peer: &Peer) -> ClientResult<Option<GatewayError>> {
        // A loopback address can be a tunnel or a container. This asks without making a session.
        let path = json!({ "path": self.folder.to_string_lossy() });
        let cause = match peer.administer(LinkRole::Place).await? {
            Err(cause) => Some(cause),
            Ok((admin, _)) => match admin.call("fs.listDir", path).await {
                Err(ClientError::Refused(refusal)) if refusal.is_about_a_folder() => {
                    Some(peer.target.no_folder(&refusal))
                }
                Ok(_) | Err(ClientError::Refused(_)) => None,
                Err(error) => return Err(error),
            },
        };
        lock(&self.probed).insert(peer.target.url.clone(), cause.clone());
        Ok(cause)
    }

    fn peer(&self, target: Target) -> Result<Peer> {
        Ok(Peer {
            target: Arc::new(target),
            device: Arc::new(Device::open(&self.folder)?),
        })
    }
}

fn offered(agent: &Value) -> Option<OfferedAgent> {
    let id = agent["id"].as_str()?;
    let name = [&agent["name"], &agent["identity"]["name"]].map(text);
    let name = name.into_iter().find(|name| !name.trim().is_empty());
    Some(OfferedAgent {
        id: id.to_owned(),
        name: name.unwrap_or(id).to_owned(),
        model: agent["model"]["primary"].as_str().map(str::to_owned),
    })
}

/// Replies are read leniently, because their fields come and go between versions.
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
