//! Starts a process inside a sandbox that is already running.
#![allow(unsafe_code, reason = "the standard library cannot enter a namespace")]

use std::{
    ffi::CString,
    fs::{self, File},
    io,
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
    os::{
        fd::{AsRawFd, FromRawFd},
        unix::{ffi::OsStrExt, fs::MetadataExt},
    },
    path::Path,
    sync::Arc,
};

use tokio::{
    net::{TcpSocket, TcpStream},
    process::Command,
};

use super::linux::{checked, sockets_within};

const KINDS: [&str; 6] = ["mnt", "net", "ipc", "uts", "cgroup", "pid"];
/// `_LINUX_CAPABILITY_VERSION_3`, whose sets take six words.
const CAPABILITY_VERSION: u32 = 0x2008_0522;

/// The namespaces of a sandbox, and the folder in which its processes start.
#[derive(Clone)]
pub struct Namespaces {
    /// In the order in which they are entered.
    files: Arc<[File]>,
    folder: CString,
    network: Arc<File>,
    /// One of the sandbox's.
    pub process: u32,
    pub has_own_network: bool,
}

impl Namespaces {
    /// Fails unless `process` has process numbers and mounts apart from ours.
    pub fn of(process: u32, folder: &Path) -> io::Result<Self> {
        let open = |kind: &str| File::open(format!("/proc/{process}/ns/{kind}"));
        let ours = |kind: &str| fs::metadata(format!("/proc/self/ns/{kind}")).map(|it| it.ino());
        let is_apart = |kind: &str| io::Result::Ok(open(kind)?.metadata()?.ino() != ours(kind)?);
        if !(is_apart("pid")? && is_apart("mnt")?) {
            return Err(io::Error::other("it is in no sandbox"));
        }
        // Bubblewrap may end in a user namespace within the one that owns the others.
        let mounts = open("mnt")?;
        // SAFETY: the request takes no argument, and gives a new descriptor.
        let owner = unsafe {
            let owner = libc::ioctl(mounts.as_raw_fd(), libc::NS_GET_USERNS);
            File::from_raw_fd(checked(owner)?)
        };
        let (outer, inner) = (owner.metadata()?.ino(), open("user")?);
        let mut files = Vec::from_iter((outer != ours("user")?).then_some(owner));
        for kind in KINDS {
            if is_apart(kind)? {
                files.push(open(kind)?);
            }
        }
        files.extend((inner.metadata()?.ino() != outer).then_some(inner));
        Ok(Self {
            files: files.into(),
            folder: CString::new(folder.as_os_str().as_bytes())?,
            network: Arc::new(open("net")?),
            process,
            has_own_network: is_apart("net")?,
        })
    }

    /// Connects to a port of the sandbox's own loopback.
    pub async fn connect(&self, port: u16) -> io::Result<TcpStream> {
        let network = self.network.clone();
        let kinds = [libc::AF_INET, libc::AF_INET6].map(|family| (family, libc::SOCK_STREAM));
        let sockets =
            tokio::task::spawn_blocking(move || sockets_within(&network, &kinds)).await??;
        let mut refusal = io::ErrorKind::ConnectionRefused.into();
        for (socket, address) in sockets.into_iter().zip([
            IpAddr::from(Ipv4Addr::LOCALHOST),
            Ipv6Addr::LOCALHOST.into(),
        ]) {
            match TcpSocket::from_std_stream(socket.into())
                .connect((address, port).into())
                .await
            {
                Ok(stream) => return Ok(stream),
                Err(error) => refusal = error,
            }
        }
        Err(refusal)
    }

    /// `command` must be a shell that does nothing but start the real one: only its children have the
    /// sandbox's process numbers. Like all else in there, it has no capabilities and can gain none.
    pub fn enter(&self, command: &mut Command) {
        let Self { files, folder, .. } = self.clone();
        // SAFETY: between the fork and the exec it only makes system calls, on memory that it owns.
        unsafe {
            command.pre_exec(move || {
                for file in files.iter() {
                    checked(libc::setns(file.as_raw_fd(), 0))?;
                }
                checked(libc::chdir(folder.as_ptr()))?;
                for capability in 0..u64::BITS {
                    match checked(libc::prctl(
                        libc::PR_CAPBSET_DROP,
                        u64::from(capability),
                        0,
                        0,
                        0,
                    )) {
                        Err(error) if error.raw_os_error() == Some(libc::EINVAL) => break,
                        dropped => dropped?,
                    };
                }
                let (header, none) = ([CAPABILITY_VERSION, 0], [0_u32; 6]);
                checked(libc::syscall(libc::SYS_capset, header.as_ptr(), none.as_ptr()) as i32)?;
                checked(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)).map(drop)
            })
        };
    }
}
