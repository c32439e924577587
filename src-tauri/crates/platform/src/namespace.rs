//! Ways into a sandbox's namespaces: for our sockets, which are its only way out, and for further processes.

#[cfg(target_os = "linux")]
mod entry;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod unsupported;

use std::io;

use tokio::net::{TcpListener, UdpSocket};

#[cfg(not(target_os = "linux"))]
pub use self::unsupported::{Handshake, Namespaces};
#[cfg(target_os = "linux")]
pub use self::{entry::Namespaces, linux::Handshake};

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
    /// The same one, to read it without going by what the runtime has noticed so far.
    direct: std::net::UdpSocket,
    /// Where in a packet its TCP header begins.
    offset: usize,
}

/// More than a socket's buffer holds.
const MAX_PACKETS: usize = 10_000;
const SYN: u8 = 0x02;
const FLAGS_AT: usize = 13;

impl Watcher {
    /// Returns once there is something to [`Self::drain`].
    pub async fn wait(&self) -> io::Result<()> {
        self.socket.peek(&mut [0]).await.map(drop)
    }

    /// Tells of each attempt since the last call: its port, and whether something listened on it.
    pub fn drain(&self, mut see: impl FnMut(u16, bool)) -> io::Result<()> {
        let mut packet = [0; 64];
        // A command that never stops connecting must not keep this from returning.
        for _ in 0..MAX_PACKETS {
            match self.direct.recv(&mut packet) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                received => received?,
            };
            let header = &packet[self.offset..];
            see(
                u16::from_be_bytes([header[0], header[1]]),
                header[FLAGS_AT] & SYN != 0,
            );
        }
        Ok(())
    }
}
