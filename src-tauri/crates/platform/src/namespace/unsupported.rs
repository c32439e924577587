use std::io;

use tokio::process::Command;

use super::Sockets;

/// Only Linux has namespaces, so there is never one of these.
pub enum Handshake {}

impl Handshake {
    pub fn offer(_: &mut Command) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub async fn finish(self, _: Vec<u16>) -> io::Result<Sockets> {
        match self {}
    }
}
