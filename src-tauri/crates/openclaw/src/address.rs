//! A gateway's address, as people type it.

use convene_agent::net::is_loopback;
use convene_protocol::{GatewayError, Result};
use url::Url;

/// A `ws://` address on this machine, or a `wss://` one anywhere. The address of the gateway's web
/// page, or a bare host and port, stands for the same.
pub fn address(typed: &str) -> Result<Url> {
    let url = parse(typed.trim()).ok_or(GatewayError::BadAddress)?;
    if url.scheme() == "ws" && !is_loopback(&url) {
        let address = shown(&url);
        return Err(GatewayError::Unencrypted { address }.into());
    }
    Ok(url)
}

pub(crate) fn parse(typed: &str) -> Option<Url> {
    let with = |scheme, rest| Url::parse(&format!("{scheme}://{rest}")).ok();
    let url = match typed.split_once("://") {
        Some((scheme, rest)) => match scheme.to_ascii_lowercase().as_str() {
            "ws" | "http" => with("ws", rest),
            "wss" | "https" => with("wss", rest),
            _ => None,
        },
        // A lone word is more likely a token in the wrong field than a host.
        None if !typed.contains([':', '.']) => None,
        None => with("ws", typed).filter(is_loopback).or(with("wss", typed)),
    }?;
    // Each of these can hold a token, and an address is stored and shown.
    let is_plain = url.username().is_empty()
        && url.password().is_none()
        && url.query().is_none()
        && url.fragment().is_none();
    is_plain.then_some(url)
}

pub(crate) fn shown(url: &Url) -> String {
    match url.path() {
        "/" => url.as_str().trim_end_matches('/').to_owned(),
        _ => url.to_string(),
    }
}
