use std::io;

use process_wrap::tokio::{ChildWrapper, CommandWrap};

use super::{Peer, Rules};

pub fn spawn_scoped<T: Send>(spawn: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
    spawn()
}

pub fn spawn_restricted(
    _: &Rules,
    _: impl Fn(&Peer) -> bool + Send + 'static,
    _: &mut CommandWrap,
) -> io::Result<Box<dyn ChildWrapper>> {
    Err(io::ErrorKind::Unsupported.into())
}
