//! A sandbox that stays up, so that its commands reach each other's servers.

use std::{collections::BTreeSet, path::Path};

use convene_platform::namespace::Namespaces;
use convene_protocol::FolderError;

use crate::{
    Background, Isolation, Launch, Mechanism, OwnNetwork, Proxy, limits::family,
    network::listening_ports,
};

/// It has no name by which a command would kill it in passing, as `sleep` has.
const STAY: &str = "while :; do kill -s STOP $$; done";

pub struct SharedSandbox(Kind);

enum Kind {
    /// One bubblewrap, with one network and one set of mounts, which later commands join.
    Bubblewrap {
        holder: Background,
        namespaces: Namespaces,
        proxy: Option<Proxy>,
        network: Option<OwnNetwork>,
    },
    /// Commands share the machine's loopback anyway. These ports were in use before any of them ran.
    Loopback { services: BTreeSet<u16> },
}

impl SharedSandbox {
    /// Sets up the sandbox that `launch` would run in. Its commands start in `folder`, as they see it.
    pub async fn start(command: &str, launch: Launch, folder: &Path) -> Result<Self, FolderError> {
        if !matches!(launch.isolation.mechanism, Mechanism::Bubblewrap(_)) {
            let services = listening_ports();
            return Ok(Self(Kind::Loopback { services }));
        }
        let (script, proxy) = (STAY.to_owned(), launch.isolation.proxy.clone());
        // It is served from the start, since nothing can be added later.
        if let Some(proxy) = &proxy {
            proxy.aside();
        }
        let holder = Background::start(command, Launch { script, ..launch })?;
        let mut printed = holder.progress.printed.clone();
        if printed.wait_for(|it| it.has_begun).await.is_err() {
            holder.progress.ended().await?;
        }
        let mut namespaces = Err(std::io::ErrorKind::NotFound.into());
        for process in holder.id.map(family).unwrap_or_default() {
            namespaces = namespaces.or_else(|_| Namespaces::of(process, folder));
        }
        let namespaces = namespaces.map_err(|error| FolderError::CannotRun {
            command: command.to_owned(),
            cause: error.to_string(),
        })?;
        Ok(Self(Kind::Bubblewrap {
            network: OwnNetwork::of(&namespaces),
            holder,
            namespaces,
            proxy,
        }))
    }

    /// Has a process start in this sandbox, and not in a new one of the same kind.
    pub fn admit(&self, isolation: &mut Isolation) {
        match (&self.0, &mut isolation.mechanism) {
            (
                Kind::Bubblewrap {
                    namespaces, proxy, ..
                },
                mechanism,
            ) => {
                *mechanism = Mechanism::Joined(namespaces.clone());
                isolation.proxy.clone_from(proxy);
            }
            (Kind::Loopback { services: before }, Mechanism::Landlock { services, .. }) => {
                *services = Some(before.clone());
            }
            (Kind::Loopback { .. }, _) => {}
        }
    }

    /// `None` where its commands share the machine's loopback.
    pub fn own_network(&self) -> Option<OwnNetwork> {
        match &self.0 {
            Kind::Bubblewrap { network, .. } => network.clone(),
            Kind::Loopback { .. } => None,
        }
    }

    /// A command can kill it, and so can a limit.
    pub fn is_up(&self) -> bool {
        match &self.0 {
            Kind::Bubblewrap { holder, .. } => holder.progress.end().is_none(),
            Kind::Loopback { .. } => true,
        }
    }

    /// Like dropping it, but waits until it has gone.
    pub async fn stop(self) {
        if let Kind::Bubblewrap { holder, .. } = self.0
            && let Err(error) = holder.stop().await
        {
            tracing::warn!(?error, "a sandbox's end was not seen");
        }
    }
}
