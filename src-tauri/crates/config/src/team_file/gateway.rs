//! An agent's `openclaw` section.

use convene_protocol::{FileError, GatewayAgent, GatewayId, GatewaySettings, TokenSource};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    Result, Services,
    node::{Node, filled},
    value::{read_key, unless, write_key},
};

/// What a gateway is called unless the file says otherwise.
const NAME: &str = "OpenClaw";

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct GatewaySection {
    url: Option<String>,
    agent: Option<String>,
    token_env: Option<String>,
    fingerprint: Option<String>,
    name: Option<String>,
}

/// The gateway, which is added to `services`, and the agent there. Agents that name the same one share it.
pub fn read(node: Node, services: &mut Services) -> Result<(GatewayId, String)> {
    let section: GatewaySection = node.section("[agents.openclaw]")?;
    let agent = filled(section.agent).unwrap_or_else(|| "main".to_owned());
    let url = node.get("url").require(filled(section.url))?;
    if convene_openclaw::address(&url).is_err() {
        let place = node.get("url").place();
        return Err(FileError::BadGateway { place });
    }
    let key = read_key(node.get("token_env"))?;
    let settings = GatewaySettings {
        name: filled(section.name).unwrap_or_else(|| NAME.to_owned()),
        url,
        token: TokenSource::Key { key },
        fingerprint: filled(section.fingerprint),
    };
    if let Some((id, _)) = services.gateways.iter().find(|(_, it)| *it == settings) {
        return Ok((id.clone(), agent));
    }
    let id = GatewayId::from(format!("gateway-{}", services.gateways.len() + 1));
    services.gateways.push((id.clone(), settings));
    Ok((id, agent))
}

pub fn write(agent: &GatewayAgent, services: &Services) -> Option<Value> {
    let (_, gateway) = services.gateways.iter().find(|it| it.0 == agent.gateway)?;
    Some(json!(GatewaySection {
        url: Some(gateway.url.clone()),
        agent: Some(agent.agent.clone()),
        token_env: match &gateway.token {
            TokenSource::Key { key } => write_key(key),
            TokenSource::Config { .. } => None,
        },
        fingerprint: gateway.fingerprint.clone(),
        name: unless(gateway.name.clone(), NAME),
    }))
}
