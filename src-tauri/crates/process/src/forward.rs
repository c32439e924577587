//! Lets the user's browser reach the servers of a sandbox that has a network of its own.

use std::{collections::BTreeSet, io, net::Ipv4Addr};

use convene_platform::namespace::Namespaces;
use tokio::{net::TcpListener, task::JoinSet};

use crate::network::listening_ports_of;

#[derive(Clone)]
pub struct OwnNetwork {
    namespaces: Namespaces,
    /// Those of the proxy.
    ours: BTreeSet<u16>,
}

/// A port of the machine's loopback that leads into the sandbox, until this is dropped.
pub struct Forward {
    pub port: u16,
    _serving: JoinSet<()>,
}

impl OwnNetwork {
    /// The way into a sandbox's network, in which no command must have started yet.
    pub(crate) fn of(namespaces: &Namespaces) -> Option<Self> {
        namespaces.has_own_network.then(|| Self {
            ours: listening_ports_of(&namespaces.process.to_string()),
            namespaces: namespaces.clone(),
        })
    }

    /// The ports that its commands listen on.
    pub fn ports(&self) -> BTreeSet<u16> {
        &listening_ports_of(&self.namespaces.process.to_string()) - &self.ours
    }

    /// Forwards to `inner`, from the same port if that is free, since a page may name it.
    pub async fn forward(&self, inner: u16) -> io::Result<Forward> {
        let is_taken = crate::network::listening_ports().contains(&inner);
        let listener = match TcpListener::bind((
            Ipv4Addr::LOCALHOST,
            if is_taken { 0 } else { inner },
        ))
        .await
        {
            Ok(listener) => listener,
            Err(_) => TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?,
        };
        let (port, mut serving) = (listener.local_addr()?.port(), JoinSet::new());
        serving.spawn(serve(listener, self.namespaces.clone(), inner));
        Ok(Forward {
            port,
            _serving: serving,
        })
    }
}

async fn serve(listener: TcpListener, namespaces: Namespaces, port: u16) {
    let mut connections = JoinSet::new();
    loop {
        let mut outer = match listener.accept().await {
            Ok((outer, _)) => outer,
            Err(error) => {
                return tracing::warn!(%error, port, "a sandbox's port is no longer forwarded");
            }
        };
        let namespaces = namespaces.clone();
        connections.spawn(async move {
            let relayed = async {
                tokio::io::copy_bidirectional(&mut outer, &mut namespaces.connect(port).await?)
                    .await
            };
            if let Err(error) = relayed.await {
                tracing::debug!(%error, port, "a connection into a sandbox has ended");
            }
        });
        while connections.try_join_next().is_some() {}
    }
}
