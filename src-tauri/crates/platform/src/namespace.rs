//! Sockets of ours inside a sandbox's network namespace. They are its only way out.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod unsupported;

use tokio::net::{TcpListener, UdpSocket};

#[cfg(target_os = "linux")]
pub use self::linux::Handshake;
#[cfg(not(target_os = "linux"))]
pub use self::unsupported::Handshake;

/// With these, bubblewrap names its first process and then waits for [`Handshake::finish`].
pub const BUBBLEWRAP_ARGUMENTS: [&str; 4] = ["--info-fd", "4", "--block-fd", "5"];

#[derive(Default)]
pub struct Sockets {
    /// Each with its port.
    pub listeners: Vec<(u16, TcpListener)>,
    pub watchers: Vec<Watcher>,
}

/// Sees how each attempt to connect within the namespace is answered.
pub struct Watcher {
    /// A raw socket, which is read as any that takes datagrams.
    socket: UdpSocket,
    /// Where in a packet its TCP header begins.
    offset: usize,
}

const SYN: u8 = 0x02;
const FLAGS_AT: usize = 13;

impl Watcher {
    /// The port that was connected to, and whether something listened on it.
    pub async fn next(&self) -> std::io::Result<(u16, bool)> {
        let mut packet = [0; 64];
        self.socket.recv(&mut packet).await?;
        let header = &packet[self.offset..];
        let port = u16::from_be_bytes([header[0], header[1]]);
        Ok((port, header[FLAGS_AT] & SYN != 0))
    }
}
