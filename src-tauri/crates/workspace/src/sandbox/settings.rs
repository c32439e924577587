//! Tools' settings, for the sandboxes that cannot put one file in another's place.

use std::path::PathBuf;

use convene_process::VisiblePaths;
use convene_protocol::Network;

use super::{SandboxSpec, Variables};
use crate::{
    disk::{Disk, Kind},
    error::Result,
};

/// The settings that their tools can be told to read from another file.
const MOVABLE: [(&str, &str); 5] = [
    (".gitconfig", "GIT_CONFIG_GLOBAL"),
    (".npmrc", "NPM_CONFIG_USERCONFIG"),
    ("go/env", "GOENV"),
    ("pip.conf", "PIP_CONFIG_FILE"),
    ("uv.toml", "UV_CONFIG_FILE"),
];

#[derive(Default)]
pub(super) struct Files {
    pub readable: Vec<PathBuf>,
    /// Those with a password in them.
    pub hidden: Vec<PathBuf>,
}

/// Points the tools that allow it at copies without the secrets.
pub(super) fn stand_in(
    spec: &SandboxSpec,
    visible: &VisiblePaths,
    variables: &mut Variables,
) -> Result<Files> {
    let (slot, mut files) = (Disk::open(&spec.slot)?, Files::default());
    for (index, settings) in visible.settings.iter().enumerate() {
        match settings.has_secrets() {
            true => files.hidden.push(settings.real.clone()),
            false => files.readable.push(settings.real.clone()),
        }
        if let Some((_, variable)) = MOVABLE.iter().find(|it| settings.named.ends_with(it.0)) {
            let name = format!("settings/{index}");
            let text = settings.without_secrets(spec.network == Network::Proxy);
            slot.put_back(&name, Kind::Plain, text.as_bytes(), Some(0o600))?;
            variables.insert(variable.into(), slot.full(&name).into());
            files.readable.push(slot.full(&name));
        }
    }
    Ok(files)
}
