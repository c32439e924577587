//! Restrictions that a process is born with, and that need no namespace.

#[cfg(target_os = "linux")]
mod connect;
#[cfg(target_os = "linux")]
mod landlock;
#[cfg(not(target_os = "linux"))]
mod unsupported;

use std::{net::SocketAddr, path::PathBuf};

#[cfg(target_os = "linux")]
pub use self::landlock::{spawn_restricted, spawn_scoped};
#[cfg(not(target_os = "linux"))]
pub use self::unsupported::{spawn_restricted, spawn_scoped};

/// The paths that a process may use, each with all beneath it. Any folder can be listed.
#[derive(Default)]
pub struct Rules {
    pub readable: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
}

/// What a process is about to connect to.
pub enum Peer {
    Address(SocketAddr),
    /// A Unix socket, by its real path.
    Path(PathBuf),
    /// A Unix socket that has none.
    Abstract,
}
