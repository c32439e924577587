//! What commands may reach beyond their copy of a project.

use std::{fmt, net::IpAddr};

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{EnumIter, IntoStaticStr};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    Type,
    EnumIter,
    IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Network {
    /// Package registries, and the hosts that the user has allowed for the project.
    #[default]
    Proxy,
    Off,
    Open,
}

/// Something outside the sandbox: `host:port`, an absolute path, or `unconfined` for all of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Type)]
#[serde(transparent)]
pub struct Reach(String);

const UNCONFINED: &str = "unconfined";
/// What every name and address of this machine is called.
const LOCALHOST: &str = "localhost";
const MAX_HOST_BYTES: usize = 253;

impl Reach {
    pub fn unconfined() -> Self {
        Self(UNCONFINED.to_owned())
    }

    pub fn of_path(path: &str) -> Option<Self> {
        path.starts_with('/').then(|| Self(path.to_owned()))
    }

    pub fn of_local_port(port: u16) -> Self {
        Self(format!("{LOCALHOST}:{port}"))
    }

    /// An IPv6 address is in brackets.
    pub fn of_host(host: &str, port: u16) -> Option<Self> {
        let host = host.trim_end_matches('.').to_ascii_lowercase();
        let bare = host.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
        let address = bare.unwrap_or(&host).parse::<IpAddr>().ok();
        let is_name = (1..=MAX_HOST_BYTES).contains(&host.len())
            && (host.chars()).all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-' | '_'));
        let is_local = host == LOCALHOST
            || address.is_some_and(|it| it.to_canonical().is_loopback() || it.is_unspecified());
        match (is_name || bare.and(address).is_some()) && port > 0 {
            true if is_local => Some(Self::of_local_port(port)),
            true => Some(Self(format!("{host}:{port}"))),
            false => None,
        }
    }

    /// Reads a reach as a user writes it. A host without a port means HTTPS.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        if text == UNCONFINED || text.starts_with('/') {
            return Some(Self(text.to_owned()));
        }
        let (usual, address) = match text.split_once("://") {
            Some(("http", rest)) => (80, rest.split('/').next()?),
            Some((_, rest)) => (443, rest.split('/').next()?),
            None => (443, text),
        };
        match address.rsplit_once(':').filter(|_| !address.ends_with(']')) {
            Some((host, port)) => Self::of_host(host, port.parse().ok()?),
            None => Self::of_host(address, usual),
        }
    }

    pub fn path(&self) -> Option<&str> {
        self.0.starts_with('/').then_some(&self.0)
    }

    pub fn host(&self) -> Option<(&str, u16)> {
        let (host, port) = self.0.rsplit_once(':').filter(|_| self.path().is_none())?;
        Some((host, port.parse().ok()?))
    }

    /// The port, if it is a service on this machine.
    pub fn local_port(&self) -> Option<u16> {
        let (host, port) = self.host()?;
        (host == LOCALHOST).then_some(port)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Reach {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The user's answers for one project.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, Type)]
pub struct ProjectAccess {
    pub allowed: Vec<Reach>,
    pub refused: Vec<Reach>,
}

impl ProjectAccess {
    /// Those of `wanted` that the user has yet to be asked about.
    pub fn unanswered(&self, wanted: &[Reach]) -> Vec<Reach> {
        let is_open = |it: &&Reach| !self.allowed.contains(it) && !self.refused.contains(it);
        wanted.iter().filter(is_open).cloned().collect()
    }
}

/// What a command can use too much of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Resource {
    Memory,
    Processes,
    Disk,
}

impl Resource {
    /// Tells a model why its command was ended.
    pub fn overrun(self, most: u32) -> String {
        match self {
            Self::Memory => format!("ended for using more than {most} MB of memory"),
            Self::Processes => format!("ended for running more than {most} processes"),
            Self::Disk => format!(
                "ended for writing more than {most} MB; its temporary and large files were deleted"
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_of_writing_a_host_gives_one_name() {
        for (written, name) in [
            ("Example.COM.", Some("example.com:443")),
            ("http://example.com/a:1", Some("example.com:80")),
            ("https://example.com:8443/", Some("example.com:8443")),
            ("127.0.0.2:5432", Some("localhost:5432")),
            ("[::1]:5432", Some("localhost:5432")),
            ("[2001:db8::1]", Some("[2001:db8::1]:443")),
            ("/srv/a:1", Some("/srv/a:1")),
            ("example.com:0", None),
            ("example.com:http", None),
            ("user@example.com", None),
            ("a b", None),
            ("../lib", None),
            ("", None),
        ] {
            let parsed = Reach::parse(written);
            assert_eq!(parsed.as_ref().map(Reach::as_str), name, "{written}");
        }
    }
}
