//! A sandboxed command's only way to the network: an HTTP proxy, and ports that lead to local services.

mod http;
mod proxies;
mod registries;
mod upstream;

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
    mem::take,
    net::Ipv4Addr,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
    time::Duration,
};

use convene_platform::namespace::{Handshake, Sockets, Watcher};
use convene_protocol::Reach;
use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
    process::Command,
    sync::Mutex as AsyncMutex,
    task::JoinSet,
};

use crate::user_env;

pub use self::{
    proxies::{Proxies, is_loopback},
    registries::registries,
};

/// In a namespace, where it is all ours. No well-known server uses it.
const PORT: u16 = 29_417;
/// The same, for [`Proxy::aside`].
const SIDE_PORT: u16 = PORT + 1;
const MAX_CONNECTIONS: usize = 256;
/// The most hosts that the user is asked about at once.
const MAX_UNREACHED: usize = 5;

const PROXY_VARIABLES: [&str; 9] = [
    "ALL_PROXY",
    "CARGO_HTTP_PROXY",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "YARN_HTTPS_PROXY",
    "YARN_HTTP_PROXY",
    "all_proxy",
    "http_proxy",
    "https_proxy",
];
/// The command's own servers.
const NO_PROXY: &str = "localhost,127.0.0.1,::1,0.0.0.0,.localhost,127.0.0.0/8";

/// The proxy of one command or program. Its clones are the same proxy.
#[derive(Clone)]
pub struct Proxy(Arc<Gate>);

/// Keeps a proxy serving until it is dropped.
pub(crate) struct ProxyGuard {
    pub port: u16,
    _tasks: JoinSet<()>,
}

/// What the connections of one command share.
#[derive(Default)]
struct Gate {
    allowed: BTreeSet<Reach>,
    /// Allowed for a while.
    admitted: Mutex<BTreeSet<Reach>>,
    /// Refused, and never worth a question.
    ignored: BTreeSet<Reach>,
    refused: Mutex<BTreeSet<Reach>>,
    /// The ports that the command tried on its own loopback, and whether anything ever listened there.
    ports: Mutex<BTreeMap<u16, bool>>,
    /// What fills `ports`. It is locked from a command's start until they are here.
    watchers: Arc<AsyncMutex<Vec<Arc<Watcher>>>>,
    /// Served beside this one in a sandbox that others join.
    side: OnceLock<Proxy>,
    is_side: bool,
}

impl Proxy {
    pub fn new(allowed: impl IntoIterator<Item = Reach>, ignored: &[Reach]) -> Self {
        Self(Arc::new(Gate {
            allowed: allowed.into_iter().collect(),
            ignored: ignored.iter().cloned().collect(),
            ..Gate::default()
        }))
    }

    /// A proxy to the same hosts, whose refusals are kept apart. A browser calls its maker unasked, which
    /// must not pass for what a command lacks. In a namespace, this must be called before it is served.
    pub fn aside(&self) -> Self {
        let side = || {
            Self(Arc::new(Gate {
                allowed: self.0.allowed.clone(),
                is_side: true,
                ..Gate::default()
            }))
        };
        self.0.side.get_or_init(side).clone()
    }

    /// Allows this host too, until [`Self::dismiss`].
    pub fn admit(&self, host: Reach) {
        lock(&self.0.admitted).insert(host);
    }

    pub fn dismiss(&self) {
        lock(&self.0.admitted).clear();
    }

    /// The hosts that were refused since this was last asked, and the services on this machine that were looked for in
    /// vain.
    pub async fn take_unreached(&self) -> Vec<Reach> {
        for watcher in self.0.watchers.lock().await.iter() {
            self.0.note_ports(watcher);
        }
        let ports = take(&mut *lock(&self.0.ports));
        let mut missed = Vec::from_iter(ports.into_iter().filter(|it| !it.1).map(|it| it.0));
        if !missed.is_empty() {
            let listening = listening_ports();
            missed.retain(|port| listening.contains(port));
        }
        let local = missed.into_iter().map(Reach::of_local_port);
        let refused = take(&mut *lock(&self.0.refused));
        BTreeSet::from_iter(local.chain(refused))
            .into_iter()
            .take(MAX_UNREACHED)
            .collect()
    }

    /// Points `command` at the proxy. Its bubblewrap must take part in a [`Handshake`].
    pub(crate) fn serve_in_namespace(&self, command: &mut Command) -> io::Result<ProxyGuard> {
        let (mut tasks, gate) = (JoinSet::new(), self.0.clone());
        let handshake = Handshake::offer(command)?;
        let local = gate.allowed.iter().filter_map(Reach::local_port);
        let side = gate.side.get().map(|_| SIDE_PORT);
        let ports = BTreeSet::from_iter(local.chain([PORT]).chain(side));
        let watchers = gate.watchers.clone().try_lock_owned();
        tasks.spawn(async move {
            match handshake.finish(ports.into_iter().collect()).await {
                Ok(Sockets {
                    listeners,
                    watchers: made,
                }) => {
                    let made = Vec::from_iter(made.into_iter().map(Arc::new));
                    watchers.into_iter().for_each(|mut it| it.clone_from(&made));
                    gate.serve(listeners, made, PORT).await;
                }
                Err(error) => tracing::warn!(%error, "a command has no network"),
            }
        });
        point_at(PORT, command);
        Ok(ProxyGuard {
            port: PORT,
            _tasks: tasks,
        })
    }

    /// The same, for a command that joins a sandbox in which this is served already.
    pub(crate) fn serve_in_joined(&self, command: &mut Command) -> ProxyGuard {
        let port = if self.0.is_side { SIDE_PORT } else { PORT };
        point_at(port, command);
        ProxyGuard {
            port,
            _tasks: JoinSet::new(),
        }
    }

    /// The same, for a command that shares the machine's loopback.
    pub(crate) fn serve_on_loopback(&self, command: &mut Command) -> io::Result<ProxyGuard> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let port = listener.local_addr()?.port();
        listener.set_nonblocking(true)?;
        let listeners = vec![(port, TcpListener::from_std(listener)?)];
        let mut tasks = JoinSet::new();
        tasks.spawn(self.0.clone().serve(listeners, Vec::new(), port));
        point_at(port, command);
        Ok(ProxyGuard {
            port,
            _tasks: tasks,
        })
    }

    /// A refusal is noted.
    pub(crate) fn admits(&self, host: &Reach) -> bool {
        self.0.admits(host)
    }
}

fn point_at(port: u16, command: &mut Command) {
    let address = format!("http://127.0.0.1:{port}");
    command.envs(PROXY_VARIABLES.map(|name| (name, &address)));
    command.envs(["NO_PROXY", "no_proxy"].map(|name| (name, NO_PROXY)));
    for name in ["proxy", "https_proxy", "noproxy"].map(|it| format!("npm_config_{it}")) {
        command.env_remove(name.to_uppercase()).env_remove(name);
    }
    // Java reads no variable for it.
    let properties =
        ["http", "https"].map(|it| format!(" -D{it}.proxyHost=127.0.0.1 -D{it}.proxyPort={port}"));
    for name in ["GRADLE_OPTS", "MAVEN_OPTS"] {
        let own = command.as_std().get_envs().find(|it| it.0 == name);
        let mut options = own.and_then(|it| it.1).unwrap_or_default().to_owned();
        options.push(properties.concat() + " -Daether.connector.http.useSystemProperties=true");
        command.env(name, options);
    }
}

impl Gate {
    async fn serve(
        self: Arc<Self>,
        listeners: Vec<(u16, TcpListener)>,
        watchers: Vec<Arc<Watcher>>,
        proxy_port: u16,
    ) {
        user_env::load().await;
        let mut tasks = JoinSet::new();
        for (port, listener) in listeners {
            tasks.spawn(
                match self
                    .side
                    .get()
                    .filter(|_| (proxy_port, port) == (PORT, SIDE_PORT))
                {
                    Some(side) => side.0.clone().accept(listener, None),
                    None => self
                        .clone()
                        .accept(listener, (port != proxy_port).then_some(port)),
                },
            );
        }
        for watcher in watchers {
            tasks.spawn(self.clone().watch(watcher));
        }
        tasks.join_all().await;
    }

    /// Serves a listener, whose connections with a `service` go to that port of this machine.
    async fn accept(self: Arc<Self>, listener: TcpListener, service: Option<u16>) {
        let mut connections = JoinSet::new();
        loop {
            while connections.try_join_next().is_some() {}
            if connections.len() >= MAX_CONNECTIONS {
                connections.join_next().await;
            }
            let mut client = match listener.accept().await {
                Ok((client, _)) => client,
                Err(error) => {
                    // Most likely there are no descriptors left for now.
                    tracing::warn!(%error, "a command's connection was not taken");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                    continue;
                }
            };
            let gate = self.clone();
            let serving = async move {
                client.set_nodelay(true)?;
                let Some(port) = service else {
                    return http::serve(&gate, client).await;
                };
                let mut server = TcpStream::connect(("localhost", port)).await?;
                server.set_nodelay(true)?;
                copy_bidirectional(&mut client, &mut server).await.map(drop)
            };
            connections.spawn(async {
                if let Err(error) = serving.await {
                    tracing::debug!(%error, "a command's connection broke");
                }
            });
        }
    }

    async fn watch(self: Arc<Self>, watcher: Arc<Watcher>) {
        while watcher.wait().await.inspect_err(log_blindness).is_ok() && self.note_ports(&watcher) {
        }
    }

    /// Says whether the watcher still works.
    fn note_ports(&self, watcher: &Watcher) -> bool {
        let mut ports = lock(&self.ports);
        let read = watcher.drain(|port, was_taken| *ports.entry(port).or_default() |= was_taken);
        read.inspect_err(log_blindness).is_ok()
    }

    fn admits(&self, host: &Reach) -> bool {
        let is_allowed = self.allowed.contains(host) || lock(&self.admitted).contains(host);
        let mut refused = lock(&self.refused);
        if !is_allowed && !self.ignored.contains(host) && refused.len() < MAX_UNREACHED {
            refused.insert(host.clone());
        }
        is_allowed
    }
}

fn log_blindness(error: &io::Error) {
    tracing::warn!(%error, "missed local services go unnamed");
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The ports that are listened on, from the kernel's tables. Nothing is connected to.
pub(crate) fn listening_ports() -> BTreeSet<u16> {
    listening_ports_of("self")
}

/// The ports that are listened on in the network of a process, as `/proc` names it.
pub(crate) fn listening_ports_of(process: &str) -> BTreeSet<u16> {
    const LISTEN: &str = "0A";
    let tables = ["tcp", "tcp6"]
        .map(|it| fs::read_to_string(format!("/proc/{process}/net/{it}")).unwrap_or_default());
    let port = |line: &str| match Vec::from_iter(line.split_whitespace().take(4))[..] {
        [_, local, _, LISTEN] => u16::from_str_radix(local.rsplit_once(':')?.1, 16).ok(),
        _ => None,
    };
    tables
        .iter()
        .flat_map(|it| it.lines())
        .filter_map(port)
        .collect()
}
