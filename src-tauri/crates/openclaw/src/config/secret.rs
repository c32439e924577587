//! The token or password of a config, which may only say where that is kept.

use convene_protocol::{GatewayError, Result, Secret};
use serde_json::Value;

use super::{Config, file, variables::is_name};
use crate::text;

impl Config {
    /// `None` for a gateway that asks for none.
    pub fn token(&self) -> Result<Option<Secret>> {
        let auth = &self.root["gateway"]["auth"];
        let remote = &self.root["gateway"]["remote"];
        let mode = self.text(&auth["mode"]).unwrap_or_default();
        let kinds: &[&str] = match mode.as_str() {
            _ if self.is_remote() => &["token", "password"],
            "none" => return Ok(None),
            "token" => &["token"],
            "password" => &["password"],
            _ => &["token", "password"],
        };
        // The secret of the gateway on this machine is not for one on another.
        let section = if self.is_remote() { remote } else { auth };
        let mut written = kinds.iter().map(|kind| &section[kind]);
        let secret = match written.find(|it| !it.is_null() && *it != "") {
            Some(written) => self.secret(written),
            None => kinds.iter().find_map(|kind| {
                let name = format!("OPENCLAW_GATEWAY_{}", kind.to_uppercase());
                self.variables.get(&name).map(str::to_owned)
            }),
        };
        let path = self.path.display().to_string();
        let secret = secret.filter(|secret| !secret.trim().is_empty());
        let secret = secret.ok_or(GatewayError::TokenElsewhere { path })?;
        Ok(Some(Secret::new(&secret)))
    }

    fn secret(&self, written: &Value) -> Option<String> {
        let variable = |name| self.variables.get(name).map(str::to_owned);
        if let Some(name) = text(written).strip_prefix('$').filter(|it| is_name(it)) {
            return variable(name);
        }
        match text(&written["source"]) {
            "" => self.text(written),
            "env" => variable(text(&written["id"])),
            "file" => {
                let provider = &self.root["secrets"]["providers"][text(&written["provider"])];
                let path = self.variables.resolve(&self.text(&provider["path"])?);
                if provider["mode"] == "singleValue" {
                    return file::text(&path).ok();
                }
                let secrets = file::parse(&path).ok()?;
                let secret = secrets.pointer(text(&written["id"]))?;
                secret.as_str().map(str::to_owned)
            }
            // A program to run, or OpenClaw's own store.
            _ => None,
        }
    }
}
