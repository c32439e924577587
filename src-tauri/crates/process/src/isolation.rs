//! What holds a process in as it starts.

use std::{collections::BTreeSet, ffi::OsString, io, net::IpAddr, path::PathBuf};

use convene_platform::{
    namespace::Namespaces,
    restrict::{Peer, Rules, spawn_restricted, spawn_scoped},
};
use convene_protocol::Reach;
use process_wrap::tokio::{ChildWrapper, CommandWrap};

use crate::{
    Proxy,
    network::{ProxyGuard, listening_ports},
};

#[derive(Default)]
pub struct Isolation {
    pub mechanism: Mechanism,
    /// Its way to the network, unless it has all of that or none.
    pub proxy: Option<Proxy>,
}

#[derive(Default)]
pub enum Mechanism {
    #[default]
    None,
    /// The program and its arguments, which take the process's after them.
    Bubblewrap(Vec<OsString>),
    /// The same for a sandbox that needs nothing more: Seatbelt, or Windows' restricted token.
    Wrapper(Vec<OsString>),
    /// A bubblewrap that is running already. Its proxy is served there.
    Joined(Namespaces),
    Landlock {
        rules: Rules,
        has_whole_network: bool,
        /// The ports of the machine's own servers. Without them, all that listens now counts.
        services: Option<BTreeSet<u16>>,
    },
}

impl Isolation {
    pub(crate) fn wrapper(&self) -> &[OsString] {
        match &self.mechanism {
            Mechanism::Bubblewrap(words) | Mechanism::Wrapper(words) => words,
            Mechanism::None | Mechanism::Joined(_) | Mechanism::Landlock { .. } => &[],
        }
    }

    /// `command` begins with the [`Self::wrapper`].
    pub(crate) fn spawn(
        &self,
        mut command: CommandWrap,
    ) -> io::Result<(Box<dyn ChildWrapper>, Option<ProxyGuard>)> {
        let serve = |proxy: &Proxy| match self.mechanism {
            Mechanism::Bubblewrap(_) => proxy.serve_in_namespace(command.command_mut()),
            Mechanism::Joined(_) => Ok(proxy.serve_in_joined(command.command_mut())),
            _ => proxy.serve_on_loopback(command.command_mut()),
        };
        let serving = self.proxy.as_ref().map(serve).transpose()?;
        let child = match &self.mechanism {
            Mechanism::None | Mechanism::Wrapper(_) => command.spawn()?,
            Mechanism::Bubblewrap(_) => spawn_scoped(|| command.spawn())?,
            Mechanism::Joined(namespaces) => {
                namespaces.enter(command.command_mut());
                // In a network of their own, the only abstract sockets are each other's.
                match namespaces.has_own_network {
                    true => command.spawn()?,
                    false => spawn_scoped(|| command.spawn())?,
                }
            }
            Mechanism::Landlock {
                rules,
                has_whole_network,
                services,
            } => {
                let services = services.clone().unwrap_or_else(listening_ports);
                let proxy = self.proxy.clone().zip(serving.as_ref().map(|it| it.port));
                let admits =
                    connections(rules.writable.clone(), *has_whole_network, services, proxy);
                spawn_restricted(rules, admits, &mut command)?
            }
        };
        Ok((child, serving))
    }
}

/// The test for a connection that is allowed. Without a network of its own, a command's own servers are those that were
/// not there when it began.
fn connections(
    own: Vec<PathBuf>,
    has_whole_network: bool,
    services: BTreeSet<u16>,
    proxy: Option<(Proxy, u16)>,
) -> impl Fn(&Peer) -> bool + Send + 'static {
    let is_local = |ip: IpAddr| ip.to_canonical().is_loopback() || ip.is_unspecified();
    move |peer| match peer {
        Peer::Path(path) => own.iter().any(|folder| path.starts_with(folder)),
        Peer::Abstract => false,
        Peer::Address(_) if has_whole_network => true,
        Peer::Address(address) if !is_local(address.ip()) => false,
        Peer::Address(address) => {
            let port = address.port();
            let is_allowed = |(proxy, own): &(Proxy, u16)| {
                port == *own || proxy.admits(&Reach::of_local_port(port))
            };
            port != NAME_SERVER
                && (!services.contains(&port) || proxy.as_ref().is_some_and(is_allowed))
        }
    }
}

/// A name that is looked up leaves the machine.
const NAME_SERVER: u16 = 53;
