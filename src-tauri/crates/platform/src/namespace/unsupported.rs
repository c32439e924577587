use std::{io, path::Path};

use tokio::process::Command;

use super::Sockets;

/// A type with no values, since only Linux has namespaces.
pub enum Handshake {}

impl Handshake {
    pub fn offer(_: &mut Command) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub async fn finish(self, _: Vec<u16>) -> io::Result<Sockets> {
        match self {}
    }
}

/// Nor is there ever one of these.
#[derive(Clone)]
pub struct Namespaces {
    pub process: u32,
    pub has_own_network: bool,
    never: std::convert::Infallible,
}

impl Namespaces {
    pub fn of(_: u32, _: &Path) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub async fn connect(&self, _: u16) -> io::Result<tokio::net::TcpStream> {
        match self.never {}
    }

    pub fn enter(&self, _: &mut Command) {
        match self.never {}
    }
}
