//! The team's settings, at the top of the file.

use std::num::NonZero;

use convene_flow::scope::Scope;
use convene_protocol::{FileError, ListOf, Network, SETTINGS, SettingKind, TeamSettings};
use serde_json::{Map, Value, json};

use super::{
    Result,
    node::Node,
    quote,
    value::{read_limit, unless, up_to, write_limit},
};

/// Sets those of [`SETTINGS`] that the file has.
pub fn read(top: Node, settings: &mut TeamSettings) -> Result<()> {
    for &(key, setting) in SETTINGS.iter().filter(|it| top.get(it.0).exists()) {
        let node = top.get(key);
        match setting {
            SettingKind::Switch(of) => *of(settings) = node.read()? == Some(true),
            SettingKind::Count(of, most) => *of(settings) = node.require(up_to(node, most)?)?,
            SettingKind::Limit(of) => *of(settings) = read_limit(node)?.flatten().map(NonZero::get),
            SettingKind::Command(of) => *of(settings) = node.text()?,
            SettingKind::List(of, kind) => {
                let items = node.items()?;
                *of(settings) = items.map(|it| item(it, kind)).collect::<Result<_>>()?;
            }
            SettingKind::Network(of) => {
                let is_open = node.read()? == Some(true);
                *of(settings) = if is_open { Network::Open } else { Network::Off };
            }
        }
    }
    Ok(())
}

fn item((text, node): (String, Node), kind: ListOf) -> Result<String> {
    if kind != ListOf::Texts {
        node.path()?;
    }
    match kind {
        ListOf::Paths => Ok(text.replace('\\', "/")),
        ListOf::Globs if Scope::new(std::slice::from_ref(&text)).is_err() => {
            let (place, pattern) = (node.place(), quote(&text));
            Err(FileError::BadPattern { place, pattern })
        }
        ListOf::Globs | ListOf::Texts => Ok(text),
    }
}

/// Grants are not among them: nobody allows anything on another's behalf.
pub fn write(mut settings: TeamSettings) -> Map<String, Value> {
    let value = |setting, all: &mut TeamSettings| match setting {
        SettingKind::Switch(of) => json!(of(all)),
        SettingKind::Count(of, _) => json!(of(all)),
        SettingKind::Limit(of) => write_limit(*of(all)),
        SettingKind::Command(of) => json!(of(all)),
        SettingKind::List(of, _) => json!(of(all)),
        SettingKind::Network(of) => {
            json!(unless(*of(all), Network::Proxy).map(|it| it == Network::Open))
        }
    };
    let mut default = TeamSettings::default();
    let changed = SETTINGS.iter().filter_map(|&(key, setting)| {
        let own = unless(value(setting, &mut settings), value(setting, &mut default));
        Some((key.to_owned(), own?))
    });
    changed.collect()
}
