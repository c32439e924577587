#![allow(unsafe_code, reason = "the standard library cannot enter a namespace")]

use std::{
    fs::File,
    io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    os::{
        fd::{AsRawFd, FromRawFd, OwnedFd, RawFd},
        unix::net,
    },
};

use libc::c_int;
use socket2::{SockFilter, Socket};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, UdpSocket, UnixStream},
    process::Command,
};

use super::{FLAGS_AT, SYN, Sockets, Watcher};

const MAX_INFO_BYTES: u64 = 4096;
const IPV4_HEADER_BYTES: usize = 20;
const ACK: u8 = 0x10;
const RST: u8 = 0x04;

/// Holds a sandbox's command back until our sockets are in its namespace.
pub struct Handshake(net::UnixStream);

impl Handshake {
    /// `command` must lead to a bubblewrap with [`super::BUBBLEWRAP_ARGUMENTS`].
    pub fn offer(command: &mut Command) -> io::Result<Self> {
        let (ours, theirs) = net::UnixStream::pair()?;
        // SAFETY: the descriptor is new, so nothing else owns it. It is above those that it is copied to.
        let theirs = unsafe {
            let copy = libc::fcntl(theirs.as_raw_fd(), libc::F_DUPFD_CLOEXEC, 10);
            OwnedFd::from_raw_fd(checked(copy)?)
        };
        // SAFETY: `dup2` may be called between a fork and an exec.
        unsafe {
            command.pre_exec(move || {
                checked(libc::dup2(theirs.as_raw_fd(), 4))?;
                checked(libc::dup2(theirs.as_raw_fd(), 5)).map(drop)
            })
        };
        ours.set_nonblocking(true)?;
        Ok(Self(ours))
    }

    /// Listens on these ports in the namespace. The command then begins, also if that has failed.
    pub async fn finish(self, ports: Vec<u16>) -> io::Result<Sockets> {
        let mut channel = UnixStream::from_std(self.0)?;
        let mut info = Vec::new();
        let mut reader = BufReader::new((&mut channel).take(MAX_INFO_BYTES));
        reader.read_until(b'}', &mut info).await?;
        let opening = move || open(first_process(&String::from_utf8_lossy(&info))?, &ports);
        let sockets = tokio::task::spawn_blocking(opening).await;
        channel.write_all(b"\n").await?;
        sockets?
    }
}

fn first_process(info: &str) -> io::Result<u32> {
    let (_, rest) = info.split_once(r#""child-pid":"#).unwrap_or_default();
    let digits = rest
        .trim_start()
        .split(|c: char| !c.is_ascii_digit())
        .next();
    digits.unwrap_or_default().parse().map_err(io::Error::other)
}

fn open(process: u32, ports: &[u16]) -> io::Result<Sockets> {
    let families = [libc::AF_INET, libc::AF_INET6];
    let listening = ports
        .iter()
        .flat_map(|port| families.map(|it| (it, Some(*port))));
    let wanted = Vec::from_iter(listening.chain(families.map(|it| (it, None))));
    let kinds = wanted.iter().map(|(family, port)| match port {
        Some(_) => (*family, libc::SOCK_STREAM),
        None => (*family, libc::SOCK_RAW),
    });
    let network = File::open(format!("/proc/{process}/ns/net"))?;
    let made = sockets_within(&network, &Vec::from_iter(kinds))?;
    let mut sockets = Sockets::default();
    for ((family, port), socket) in wanted.into_iter().zip(made) {
        let is_v4 = family == libc::AF_INET;
        let added = match port {
            Some(port) => listen(socket, is_v4, port).map(|it| sockets.listeners.push((port, it))),
            None => watch(socket, is_v4).map(|it| sockets.watchers.push(it)),
        };
        // A kernel may lack IPv6.
        added.or_else(|error| if is_v4 { Err(error) } else { Ok(()) })?;
    }
    Ok(sockets)
}

/// Listens on every address, since the namespace has only loopback, and that may not be up yet.
fn listen(socket: Socket, is_v4: bool, port: u16) -> io::Result<TcpListener> {
    let address = match is_v4 {
        true => SocketAddr::from((Ipv4Addr::UNSPECIFIED, port)),
        false => {
            socket.set_only_v6(true)?;
            SocketAddr::from((Ipv6Addr::UNSPECIFIED, port))
        }
    };
    socket.bind(&address.into())?;
    socket.listen(1024)?;
    TcpListener::from_std(socket.into())
}

/// Lets through the two answers to a connection's first packet: SYN with ACK, and a reset numbered 0.
fn watch(socket: Socket, is_v4: bool) -> io::Result<Watcher> {
    use libc::{BPF_ABS, BPF_B, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W};
    let offset = if is_v4 { IPV4_HEADER_BYTES } else { 0 };
    let step =
        |code: u32, yes, no, value: usize| SockFilter::new(code as u16, yes, no, value as u32);
    socket.attach_filter(&[
        step(BPF_LD | BPF_B | BPF_ABS, 0, 0, offset + FLAGS_AT),
        step(BPF_JMP | BPF_JEQ, 3, 0, (SYN | ACK).into()),
        step(BPF_JMP | BPF_JEQ, 0, 3, (RST | ACK).into()),
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0, offset + 4),
        step(BPF_JMP | BPF_JEQ, 0, 1, 0),
        step(BPF_RET, 0, 0, 64),
        step(BPF_RET, 0, 0, 0),
    ])?;
    let direct = socket.try_clone()?.into();
    let socket = UdpSocket::from_std(socket.into())?;
    Ok(Watcher {
        socket,
        direct,
        offset,
    })
}

/// A socket belongs to the namespace in which it was made. A process with threads cannot enter a
/// user namespace, so a child makes them, in the table of descriptors that it shares with us.
///
/// One that could not be made stays a placeholder, on which every call fails.
pub(super) fn sockets_within(network: &File, kinds: &[(c_int, c_int)]) -> io::Result<Vec<Socket>> {
    // SAFETY: the request takes no argument, and gives a new descriptor.
    let owner = unsafe {
        let owner = libc::ioctl(network.as_raw_fd(), libc::NS_GET_USERNS);
        OwnedFd::from_raw_fd(checked(owner)?)
    };
    let places = kinds.iter().map(|_| network.try_clone());
    let places = places.collect::<io::Result<Vec<_>>>()?;
    // SAFETY: without `CLONE_VM` this is a fork. The child makes only system calls, and never returns.
    let child = unsafe {
        let flags = (libc::CLONE_FILES | libc::SIGCHLD) as libc::c_ulong;
        let child = libc::syscall(libc::SYS_clone, flags, 0_usize, 0_usize, 0_usize, 0_usize);
        if child == 0 {
            // This fails where the owner is our own namespace, and is then not needed.
            libc::setns(owner.as_raw_fd(), libc::CLONE_NEWUSER);
            if libc::setns(network.as_raw_fd(), libc::CLONE_NEWNET) < 0 {
                libc::_exit(*libc::__errno_location());
            }
            for ((family, kind), place) in kinds.iter().zip(&places) {
                let kind = kind | libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK;
                let socket = libc::socket(*family, kind, libc::IPPROTO_TCP);
                if socket >= 0 {
                    libc::dup3(socket, place.as_raw_fd(), libc::O_CLOEXEC);
                    libc::close(socket);
                }
            }
            libc::_exit(0);
        }
        checked(child as c_int)?
    };
    match exit_code(child)? {
        0 => Ok(places
            .into_iter()
            .map(|it| OwnedFd::from(it).into())
            .collect()),
        code => Err(io::Error::from_raw_os_error(code)),
    }
}

fn exit_code(child: libc::pid_t) -> io::Result<c_int> {
    let mut status = 0;
    // SAFETY: `status` outlives the call.
    while let Err(error) = checked(unsafe { libc::waitpid(child, &mut status, 0) }) {
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    match libc::WIFEXITED(status) {
        true => Ok(libc::WEXITSTATUS(status)),
        false => Err(io::ErrorKind::Interrupted.into()),
    }
}

pub(super) fn checked(result: RawFd) -> io::Result<RawFd> {
    match result {
        ..0 => Err(io::Error::last_os_error()),
        _ => Ok(result),
    }
}
