//! An agent's `openclaw` section.

use convene_protocol::{FileError, GatewayAgent, GatewayId, GatewaySettings, TokenSource};
use serde::{Deserialize, Serialize};

use super::{
    Result, Services,
    node::{Node, filled},
    value::{read_key, unless, write_key},
};

/// What a gateway is called unless the file says otherwise.
const NAME: &str = "OpenClaw";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "[agents.openclaw]")]
pub struct GatewaySection {
    url: Option<String>,
    pub agent: Option<String>,
    token_env: Option<String>,
    fingerprint: Option<String>,
    name: Option<String>,
}

/// Adds the gateway to `services`. Agents that name the same one share it.
pub fn read(node: Node, section: GatewaySection, services: &mut Services) -> Result<GatewayId> {
    let url = node.get("url").require(filled(section.url))?;
    if convene_openclaw::address(&url).is_err() {
        let place = node.get("url").place();
        return Err(FileError::BadGateway { place });
    }
    let key = read_key(node.get("token_env"), section.token_env)?;
    let settings = GatewaySettings {
        name: filled(section.name).unwrap_or_else(|| NAME.to_owned()),
        url,
        token: TokenSource::Key { key },
        fingerprint: filled(section.fingerprint),
    };
    if let Some((id, _)) = services.gateways.iter().find(|(_, it)| *it == settings) {
        return Ok(id.clone());
    }
    let id = GatewayId::from(format!("gateway-{}", services.gateways.len() + 1));
    services.gateways.push((id.clone(), settings));
    Ok(id)
}

pub fn write(agent: &GatewayAgent, services: &Services) -> Option<GatewaySection> {
    let (_, gateway) = services.gateways.iter().find(|it| it.0 == agent.gateway)?;
    Some(GatewaySection {
        url: Some(gateway.url.clone()),
        agent: Some(agent.agent.clone()),
        token_env: match &gateway.token {
            TokenSource::Key { key } => write_key(key),
            TokenSource::Config { .. } => None,
        },
        fingerprint: gateway.fingerprint.clone(),
        name: unless(gateway.name.clone(), NAME),
    })
}
