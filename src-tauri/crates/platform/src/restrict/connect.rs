//! Has the kernel put each `connect` to us. Landlock alone knows ports, but neither hosts nor Unix sockets.
#![expect(
    clippy::disallowed_methods,
    reason = "Linux has one form of a real path"
)]
//!
//! The kernel reads the address again once we have agreed, so this stops an accident and not a program
//! that changes it in between.

#![allow(unsafe_code, reason = "the standard library has no seccomp")]

use std::{
    ffi::OsStr,
    fs::File,
    io,
    mem::{offset_of, zeroed},
    net::{IpAddr, SocketAddr},
    os::{
        fd::{AsRawFd, FromRawFd, OwnedFd},
        unix::{ffi::OsStrExt, fs::FileExt},
    },
    path::Path,
};

use libc::{c_int, seccomp_data, seccomp_notif, seccomp_notif_resp, sock_filter};
use tokio::process::Command;

use super::Peer;

/// The size of `sockaddr_storage`.
const MAX_ADDRESS_BYTES: u64 = 128;

pub(super) struct Listener(OwnedFd);

/// Ubuntu lets us read the memory only of our descendants, so an orphan must stay one.
pub(super) fn keep_descendants(command: &mut Command) {
    // SAFETY: `prctl` may be called between a fork and an exec.
    unsafe {
        command
            .pre_exec(|| checked(libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)).map(drop))
    };
}

impl Listener {
    /// Installs the filter for the calling thread and what it starts. The thread must have given up gaining rights.
    pub fn install() -> io::Result<Self> {
        use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W};
        let step = |code: u32, jf, k| sock_filter {
            code: code as u16,
            jt: 0,
            jf,
            k,
        };
        let mut filter = [
            step(
                BPF_LD | BPF_W | BPF_ABS,
                0,
                offset_of!(seccomp_data, nr) as u32,
            ),
            step(BPF_JMP | BPF_JEQ, 1, libc::SYS_connect as u32),
            step(BPF_RET, 0, libc::SECCOMP_RET_USER_NOTIF),
            // It would connect without the call.
            step(BPF_JMP | BPF_JEQ, 1, libc::SYS_io_uring_setup as u32),
            step(BPF_RET, 0, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
            step(BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
        ];
        let program = libc::sock_fprog {
            len: filter.len() as u16,
            filter: filter.as_mut_ptr(),
        };
        // With the second, a signal does not interrupt a call that we have begun to judge.
        let flags =
            libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
        // SAFETY: the filter outlives the call, which gives a new descriptor.
        unsafe {
            let mode = libc::SECCOMP_SET_MODE_FILTER;
            let listener = libc::syscall(libc::SYS_seccomp, mode, flags, &raw const program);
            Ok(Self(OwnedFd::from_raw_fd(checked(listener as c_int)?)))
        }
    }

    /// Returns when no process has the filter any more.
    pub fn serve(self, admits: impl Fn(&Peer) -> bool) {
        while self.has_call() {
            // SAFETY: the kernel wants it zeroed, and each request has the type that is passed with it.
            // Either fails if the caller has been killed meanwhile, which leaves nothing to do.
            unsafe {
                let mut call: seccomp_notif = zeroed();
                if libc::ioctl(
                    self.0.as_raw_fd(),
                    libc::SECCOMP_IOCTL_NOTIF_RECV,
                    &raw mut call,
                ) == 0
                {
                    let mut answer = answer(&call, &admits);
                    libc::ioctl(
                        self.0.as_raw_fd(),
                        libc::SECCOMP_IOCTL_NOTIF_SEND,
                        &raw mut answer,
                    );
                }
            }
        }
    }

    fn has_call(&self) -> bool {
        let mut wanted = libc::pollfd {
            fd: self.0.as_raw_fd(),
            events: libc::POLLIN,
            revents: 0,
        };
        // SAFETY: `wanted` outlives the call.
        while let Err(error) = checked(unsafe { libc::poll(&mut wanted, 1, -1) }) {
            if error.kind() != io::ErrorKind::Interrupted {
                return false;
            }
        }
        wanted.revents & libc::POLLIN != 0
    }
}

fn answer(call: &seccomp_notif, admits: impl Fn(&Peer) -> bool) -> seccomp_notif_resp {
    let error = match peer(call) {
        Ok(Some(peer)) if !admits(&peer) => libc::ECONNREFUSED,
        Ok(_) => 0,
        Err(error) => error.raw_os_error().unwrap_or(libc::EINVAL),
    };
    seccomp_notif_resp {
        id: call.id,
        val: 0,
        error: -error,
        flags: u32::from(error == 0) * libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
    }
}

/// `None` for a family that leads nowhere else, such as the kernel's own.
fn peer(call: &seccomp_notif) -> io::Result<Option<Peer>> {
    let process = Path::new("/proc").join(call.pid.to_string());
    let [_, at, length, ..] = call.data.args;
    let mut address = vec![0; (length & u64::from(u32::MAX)).min(MAX_ADDRESS_BYTES) as usize];
    File::open(process.join("mem"))?.read_exact_at(&mut address, at)?;
    let short = || io::Error::from_raw_os_error(libc::EINVAL);
    let (family, rest) = address.split_first_chunk().ok_or_else(short)?;
    let on = |ip: Option<IpAddr>| {
        let (ip, port) = ip.zip(rest.first_chunk()).ok_or_else(short)?;
        io::Result::Ok(Peer::Address(SocketAddr::new(
            ip,
            u16::from_be_bytes(*port),
        )))
    };
    let from = |start: usize| rest.get(start..).unwrap_or_default();
    Ok(Some(match c_int::from(u16::from_ne_bytes(*family)) {
        libc::AF_INET => on(from(2).first_chunk::<4>().map(|it| (*it).into()))?,
        libc::AF_INET6 => on(from(6).first_chunk::<16>().map(|it| (*it).into()))?,
        libc::AF_UNIX => match rest.split(|byte| *byte == 0).next().unwrap_or_default() {
            [] => Peer::Abstract,
            path => Peer::Path(
                process
                    .join("cwd")
                    .join(OsStr::from_bytes(path))
                    .canonicalize()?,
            ),
        },
        _ => return Ok(None),
    }))
}

fn checked(result: c_int) -> io::Result<c_int> {
    match result {
        ..0 => Err(io::Error::last_os_error()),
        _ => Ok(result),
    }
}
